package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/run/agent"
	"github.com/leasehub/leasehub/internal/text"
)

var errNoVerdict = errors.New(agent.ReportFile + " gives no verdict; write " + api.Approve + " or " + api.RequestChanges)

func (a *attempt) reviews() bool { return a.claim.Kind == api.KindReview }

// giveVerdict is handIn for a review. Whatever the agent has done to its clone is dropped.
func (a *attempt) giveVerdict(ctx, agentCtx context.Context, t turn) (_ outcome, problem error) {
	a.unsaved = false
	switch {
	case over(agentCtx):
		return a.stopped(ctx), nil
	case t.ended.kind != completed:
		return t.ended, nil
	case t.invalid != nil:
		return outcome{}, t.invalid
	case t.report.Verdict == "":
		return outcome{}, errNoVerdict
	}
	_, err := a.complete(agentCtx, api.CompleteArgs{Summary: t.ended.said, Verdict: t.report.Verdict, Comments: t.report.Comments})
	switch {
	case err == nil:
		return outcome{kind: completed, said: t.report.Verdict + ". " + t.ended.said}, nil
	case over(agentCtx):
		return a.stopped(ctx), nil
	case isLost(err):
		return newOutcome(lost, "%s", message(err)), nil
	case errors.Is(err, api.InvalidArgument):
		return outcome{}, errors.New(message(err))
	}
	return newOutcome(failed, "the hub did not take the verdict: %s", message(err)), nil
}

// reviewBrief is the task of a reviewer.
func (a *attempt) reviewBrief(ctx context.Context) string {
	claim, base := a.claim, "origin/"+a.clone.base.Name
	var d document
	d.say("# Review the work on issue #%d of %s", claim.IssueNumber, claim.Project)
	d.issue(claim)
	if last := len(claim.Earlier) - 1; last >= 0 && claim.Earlier[last].Message != "" {
		d.heading("What its author says")
		d.quote(claim.Earlier[last].Message)
	}
	if len(claim.Reviews) > 0 {
		d.heading("Earlier reviews")
	}
	for _, r := range claim.Reviews {
		said := []string{fmt.Sprintf("%s, of %.10s: %s", r.Reviewer, r.Commit, r.Verdict), r.Summary}
		for _, c := range r.Comments {
			said = append(said, fmt.Sprintf("%s:%d: %s", text.Name(c.Path), c.Line, c.Body))
		}
		d.quote(strings.Join(said, "\n"))
	}
	d.heading("The change")
	if d.quote(claim.Diff); claim.DiffCut != "" {
		d.say("That is not all of it.")
	}

	d.heading("How to review")
	d.say("Your working folder is a git clone at the commit under review, %s, and `git diff %s...HEAD` shows the whole change. "+
		"Judge whether it resolves the issue correctly, and is fit to land. You may build and test it; whatever you change is dropped.", claim.Commit, base)
	if claim.Verify != "" {
		d.say("The project tests its work with:\n\n%s", indented(claim.Verify))
	}
	d.say("%s", strings.TrimSpace(agent.Instructions(a.opts.Worker)))
	d.say(`You must write %s, with two more keys: "verdict", which is %q or %q, and if you like "comments": [{"path": "...", "line": 1, "body": "..."}]. `+
		"Ask for changes only where they are needed, and say in the summary just what they are. "+
		`If only a person can decide, give a "question" in place of the verdict.`, agent.ReportFile, api.Approve, api.RequestChanges)
	d.ownInstructions(a.readPrompt(ctx))
	return d.String()
}
