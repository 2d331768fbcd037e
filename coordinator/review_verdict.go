package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/code/reviews"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

// Verdict is how a review comes out.
type Verdict string

// The verdicts.
const (
	Approve        Verdict = "approve"
	RequestChanges Verdict = "request_changes"
)

// Findings is what a reviewer reports. A request for changes needs a summary or a comment.
type Findings struct {
	Verdict  Verdict
	Summary  string
	Comments []forge.LineComment
	Usage    Usage
}

// Review is a verdict that has been given.
type Review struct {
	Reviewer string // the token's name
	Commit   string
	Verdict  Verdict
	Summary  string
	Comments []forge.LineComment
	At       time.Time
	// Stale says that other work has been offered for review since, so that it no longer counts.
	Stale bool
}

const (
	maxLineComments       = 50
	maxLineCommentsLength = 30_000 // in all, so that a review fits one comment on the forge
	maxPathLength         = 500
	shownReviews          = 10
	// headTimeout is all that a verdict waits for the forge to confirm its commit.
	headTimeout = 5 * time.Second
)

// cleaned returns the findings as they are stored, or says what is wrong with them.
func (f Findings) cleaned() (Findings, error) {
	clean := Findings{Verdict: Verdict(strings.ToLower(strings.TrimSpace(string(f.Verdict)))), Summary: strings.TrimSpace(text.Clean(f.Summary)), Usage: f.Usage}
	switch {
	case clean.Verdict != Approve && clean.Verdict != RequestChanges:
		return f, Invalid("verdict is %.40q, and must be approve or request_changes", f.Verdict)
	case clean.Verdict == RequestChanges && clean.Summary == "" && len(f.Comments) == 0:
		return f, Invalid("request_changes needs a summary or comments that say what to change")
	case len(f.Comments) > maxLineComments:
		return f, Invalid("there are %d comments, and the limit is %d", len(f.Comments), maxLineComments)
	}
	var all strings.Builder
	for i, c := range f.Comments {
		c.Path, c.Body = strings.TrimPrefix(text.Line(c.Path), "./"), strings.TrimSpace(text.Clean(c.Body))
		if c.Path == "" || c.Body == "" || c.Line < 0 {
			return f, Invalid("comments[%d] needs a path, a body, and a line from 1 or none", i)
		}
		name := fmt.Sprintf("comments[%d]", i)
		if err := cmp.Or(within(name+".path", c.Path, maxPathLength), within(name+".body", c.Body, maxMessageLength)); err != nil {
			return f, err
		}
		all.WriteString(c.Path + c.Body)
		clean.Comments = append(clean.Comments, c)
	}
	return clean, cmp.Or(within("summary", f.Summary, maxMessageLength), within("the text of all comments", all.String(), maxLineCommentsLength), f.Usage.check())
}

// CompleteReview ends the lease of a review with its verdict. It refuses with [LeaseLost] if
// the commit is no longer the head. Repeating it is harmless.
func (c *ForgeWorkCoordinator) CompleteReview(ctx context.Context, caller Caller, leaseID string, f Findings) (result *EndResult, err error) {
	if f, err = f.cleaned(); err != nil {
		return nil, err
	}
	info, err := c.GetLease(ctx, caller, leaseID)
	if err != nil {
		return nil, err
	}
	if info.Reviews == "" {
		return nil, newError(InvalidArgument, "this lease is for work, and only a review has a verdict", "Call complete_issue without verdict and comments")
	}
	head := c.headNow(ctx, info)
	err = c.underLease(ctx, caller, leaseID, func(tx *store.Tx, is *issue, l *lease) (err error) {
		switch {
		case l.outcome == events.Completed:
			if approved, err := reviews.Approves(tx, l.id); err != nil || approved != (f.Verdict == Approve) {
				return cmp.Or[error](err, newError(LeaseLost, "the lease has ended, with the other verdict", "Call add_comment on the pull request to say more"))
			}
		case !l.live():
			return l.lost(is)
		case head != l.commit:
			return cmp.Or(c.outdateReview(tx, is, l, head, f.Usage), l.lost(is))
		default:
			err = c.takeVerdict(tx, is, l, f)
		}
		result = endResult(is, l)
		return err
	})
	return result, err
}

// headNow asks the forge for the head of a live review, since a push may be newer than the last
// poll. Without an answer it is the pinned commit: the verdict counts for no other anyway.
func (c *ForgeWorkCoordinator) headNow(ctx context.Context, l *LeaseInfo) string {
	ctx, cancel := context.WithTimeout(ctx, headTimeout)
	defer cancel()
	p, gone := c.registry.ByKey(l.ProjectKey)
	if gone != nil || l.State != "live" {
		return l.Reviews
	}
	if remote, none := p.Reviews(); none == nil {
		pull, _ := remote.PeekPullRequest(ctx, l.PRNumber)
		return cmp.Or(pull.HeadCommit, l.Reviews)
	}
	if reader, none := p.Reader(); none == nil {
		branch, _ := reader.GetBranch(ctx, branches.Name(l.IssueNumber))
		return cmp.Or(branch.Commit, l.Reviews)
	}
	return l.Reviews
}

// outdateReview ends a review whose commit is stale, and has the merge queue look again.
func (c *ForgeWorkCoordinator) outdateReview(tx *store.Tx, is *issue, l *lease, head string, usage Usage) error {
	r, err := reviews.Load(tx, l.project, l.number)
	if err != nil {
		return err
	}
	r.State = reviews.Outdated
	how := ending{outcome: events.Overruled, message: describeMoved(head), usage: usage}
	return cmp.Or(r.Save(tx), c.endAndSave(tx, is, l, events.Forge, how), tx.Notify(pulls.Topic))
}

func (c *ForgeWorkCoordinator) takeVerdict(tx *store.Tx, is *issue, l *lease, f Findings) error {
	r, err := reviews.Load(tx, l.project, l.number)
	if err != nil {
		return err
	}
	if r.State != reviews.Open || r.Head != l.commit {
		return cmp.Or(c.endAndSave(tx, is, l, events.Forge, ending{outcome: events.Overruled, message: "the commit is no longer under review", usage: f.Usage}), l.lost(is))
	}
	v := reviews.Verdict{Reviewer: l.callerName, Commit: l.commit, Approves: f.Verdict == Approve, Summary: f.Summary, Comments: f.Comments, At: tx.Now()}
	if r.Failures = 0; !v.Approves {
		r.State = reviews.Refused
	} else if r.Approvals++; r.Approvals >= r.Needed {
		r.State = reviews.Approved
	}
	err = cmp.Or(r.AddVerdict(tx, l.id, l.callerID, v), postVerdict(tx, r, v), saveRequest(tx, r), tx.Notify(pulls.Topic),
		c.endAndSave(tx, is, l, l.callerName, ending{outcome: events.Completed, message: strings.TrimSuffix(string(f.Verdict)+": "+f.Summary, ": "), usage: f.Usage}))
	if err != nil || v.Approves {
		return err
	}
	var said []forge.Remark
	for _, comment := range v.Comments {
		said = append(said, forge.Remark{Author: v.Reviewer, Body: comment.Body, Path: comment.Path, Line: comment.Line})
	}
	// The summary goes last, as the latest remarks are those that a claim has room for.
	if err := c.pulls.AddFeedback(tx, l.project, l.number, append(said, forge.Remark{Author: v.Reviewer, Body: v.Summary})...); err != nil {
		return err
	}
	return issueInReview{c, tx, is}.SendBack(is.project.OnChangesRequested, pulls.Rework{
		Reason: pulls.ChangesRequested, Detail: text.Code(v.Reviewer) + " asked for changes to " + describeChange(r), Head: r.Head, Base: forge.Branch{Name: r.BaseBranch},
	})
}

// postVerdict has a verdict posted on its pull request, if there is one. Its text can mention nobody and close nothing.
func postVerdict(tx *store.Tx, r reviews.Request, v reviews.Verdict) error {
	if r.PRNumber == 0 {
		return nil
	}
	headline := "**Changes requested**"
	if v.Approves {
		headline = "**Approved**"
	}
	body := fmt.Sprintf("%s by %s at %s.\n\n%s", headline, text.Code(v.Reviewer), v.Commit, text.Defuse(v.Summary))
	review := forge.NewReview{Commit: v.Commit, Marker: newMarker(pulls.VerdictMarker), Body: strings.TrimSpace(body)}
	for _, comment := range v.Comments {
		comment.Body = text.Defuse(comment.Body)
		review.Comments = append(review.Comments, comment)
	}
	_, err := pulls.Post{NewReview: review}.Enqueue(tx, r.Project, r.Issue, r.PRNumber)
	return err
}

func latestReviews(tx *store.Tx, is *issue) (latest []Review, err error) {
	verdicts, err := reviews.Latest(tx, is.project.Key, is.Number, shownReviews)
	for _, v := range verdicts {
		review := Review{v.Reviewer, v.Commit, RequestChanges, v.Summary, v.Comments, v.At, v.Stale}
		if v.Approves {
			review.Verdict = Approve
		}
		latest = append(latest, review)
	}
	return latest, err
}
