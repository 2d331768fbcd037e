package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/text"
)

func shapeAttempt(a coordinator.Attempt) api.Attempt {
	const most = 4000
	a.Message, a.Note = text.Shorten(a.Message, most), text.Shorten(a.Note, most)
	return api.Attempt(a)
}

func shapeRework(r *coordinator.Rework) *api.Rework {
	if r == nil {
		return nil
	}
	paths, _ := fitIn(maxSectionBytes, each(r.Paths, text.Name))
	return &api.Rework{Reason: r.Reason, Round: r.Round, Detail: r.Detail, Paths: paths, Check: r.Check, URL: r.URL, Log: r.Log}
}

func (r *request) shapeClaim(claim *coordinator.ClaimResult, err error) (api.Claim, error) {
	if empty, ok := errors.AsType[*coordinator.NoWorkError](err); ok {
		return api.Claim{
			Status: api.NoWork, Reason: string(empty.Reason), InFlight: empty.InFlight,
			Counts: new(api.Backlog(empty.Backlog)), Details: empty.Details, Next: empty.Advice,
		}, nil
	}
	if err != nil {
		return api.Claim{}, err
	}
	reply := api.Claim{
		Status:        api.Claimed,
		LeaseID:       claim.LeaseID,
		IssueNumber:   claim.Issue.Number,
		Project:       claim.Project,
		Owner:         claim.Owner,
		Repo:          claim.Repo,
		WorkerID:      claim.WorkerID,
		ClaimedAt:     claim.ClaimedAt,
		ExpiresAt:     claim.ExpiresAt,
		Phase:         string(claim.Phase),
		Attempt:       claim.Attempt,
		Branch:        claim.Branch,
		BaseBranch:    claim.BaseBranch,
		BudgetLeftUSD: claim.BudgetLeftUSD,
		Verify:        claim.Verify,
		Issue:         new(shapeIssueText(claim.Issue, 0)),
		Thread:        api.Thread{Comments: each(claim.Comments, shapeThreadComment), EarlierComments: claim.EarlierComments, CommentsLeftOut: claim.CommentsLeftOut},
		Earlier:       each(claim.Earlier, shapeAttempt),
		Next:          checkParts(claim.Family) + "Call heartbeat_issue well before expires_at, then complete_issue or release_issue.",
		Family:        shapeFamily(claim.Family),
		BranchWork:    api.BranchWork{Commit: claim.Commit, PRNumber: claim.PRNumber, Undelivered: claim.Undelivered},
		Rework:        shapeRework(claim.Rework),
		Feedback:      each(claim.Feedback, func(f coordinator.Feedback) api.Feedback { return api.Feedback(f) }),
	}
	if reply.CloneURL, reply.Commands = r.gitAccess(claim); claim.Review != nil {
		return asReview(reply, claim.Review), nil
	}
	if claim.Commit != "" && len(claim.Parts) > 0 {
		reply.Next = "The branch has earlier work, and whatever stays on it is handed in. Merge the default branch into it, or to drop that work " +
			"reset it to the default branch and force-push. " + reply.Next
	} else if claim.Commit != "" {
		reply.Next = "The branch has earlier work: go on from it. " + reply.Next
	}
	if claim.Rework != nil {
		reply.Rework.Commands = updateCommands(claim.Rework.BaseBranch)
		reply.Next = "This work came back: deal with what rework says, and push the change. " + reply.Next
	}
	if last := len(claim.Earlier) - 1; last >= 0 && claim.Earlier[last].Outcome != "completed" && cmp.Or(claim.Earlier[last].Commit, claim.Commit) != claim.Commit {
		reply.Next = fmt.Sprintf("The last holder also left %[1]s, which is not on the branch: git fetch origin %[1]s. %s", claim.Earlier[last].Commit, reply.Next)
	}
	if last := len(claim.Earlier) - 1; last >= 0 && claim.Earlier[last].NotSaved != "" {
		reply.Next = "Not all of the last holder's work was handed over: see not_saved in earlier_attempts. " + reply.Next
	}
	return reply, nil
}

func (r *request) claimOptions(workerID string) coordinator.ClaimOptions {
	return coordinator.ClaimOptions{WorkerID: workerID, IdempotencyKey: r.idempotencyKey}
}

func (r *request) requestWork(ctx context.Context, in api.RequestWorkArgs) (api.Claim, error) {
	ctx, cancel := r.waitContext(ctx)
	defer cancel()
	return r.shapeClaim(r.app.Coordinator.RequestWork(ctx, r.caller, coordinator.WorkRequestOptions{
		ClaimOptions:  r.claimOptions(in.WorkerID),
		Kind:          coordinator.Kind(in.Kind),
		Project:       in.Project,
		Labels:        in.Labels,
		Priority:      in.Priority,
		Complexity:    in.Complexity,
		MaxComplexity: coordinator.Complexity(in.MaxComplexity),
		Wait:          waitTime(in.WaitSeconds),
	}))
}

func (r *request) claimIssue(ctx context.Context, in api.ClaimIssueArgs) (api.Claim, error) {
	return r.shapeClaim(r.app.Coordinator.ClaimIssue(ctx, r.caller, in.Project, int(in.Number), r.claimOptions(in.WorkerID)))
}

func shapeOverlap(o coordinator.Overlap) api.Overlap { return api.Overlap(o) }

func duration(d time.Duration) string { return max(d, 0).Round(time.Second).String() }

func (r *request) heartbeatIssue(ctx context.Context, in api.HeartbeatArgs) (api.Heartbeat, error) {
	var beat *coordinator.HeartbeatResult
	var err error
	if r.keepsAlive {
		beat, err = r.app.Coordinator.KeepAlive(ctx, r.caller, in.LeaseID, coordinator.Usage(in.Usage))
	} else {
		beat, err = r.app.Coordinator.HeartbeatWithUsage(ctx, r.caller, in.LeaseID, in.Note, coordinator.Usage(in.Usage))
	}
	if err != nil {
		return api.Heartbeat{}, err
	}
	reply := api.Heartbeat{
		Status:        "renewed",
		Project:       beat.Project,
		IssueNumber:   beat.IssueNumber,
		ClaimDuration: duration(beat.Duration),
		ExpiresAt:     beat.ExpiresAt,
		ExpiresIn:     beat.Remaining.Seconds(),
		NewComments:   each(beat.NewComments, shapeThreadComment),
		IssueChanged:  beat.IssueChanged,
		Overlaps:      each(beat.Overlaps, shapeOverlap),
		Final:         beat.Final,
		TakenOver:     beat.ForHuman || len(beat.Assignees) > 0,
	}
	switch {
	case beat.Final:
		reply.Warning = "The lease cannot be renewed past expires_at. Complete or release it before then."
	case beat.ForHuman:
		reply.Warning = "The issue is now labelled agent:human. Call release_issue, saying what you have done."
	case len(beat.Assignees) > 0:
		reply.Warning = fmt.Sprintf("The issue is assigned to %s. Unless you work for them, call release_issue.", text.Line(strings.Join(beat.Assignees, ", ")))
	}
	reply.Warning = strings.TrimSpace(reply.Warning + " " + beat.Undelivered)
	return reply, nil
}

func shapeEnd(end *coordinator.EndResult, err error) (api.LeaseEnd, error) {
	if err != nil {
		return api.LeaseEnd{}, err
	}
	return api.LeaseEnd{
		Status: end.Outcome, Project: end.Project, IssueNumber: end.IssueNumber, WorkerID: end.WorkerID,
		ClaimDuration: duration(end.Duration), IssueStatus: end.IssueStatus,
	}, nil
}

func (r *request) releaseIssue(ctx context.Context, in api.ReleaseArgs) (api.LeaseEnd, error) {
	return shapeEnd(r.app.Coordinator.ReleaseWith(ctx, r.caller, in.LeaseID, coordinator.Release{
		Reason: in.Reason, Usage: coordinator.Usage(in.Usage), ProviderFailed: in.ProviderFailed, Question: in.Question, Escalate: in.Escalate,
	}))
}
