package coordinator

import (
	"cmp"
	"context"
	"errors"

	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/code/reviews"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/store"
)

// Completion is what a worker reports with finished work. All of it is optional.
type Completion struct {
	// PRNumber is the pull request that the issue then waits on. The coordinator takes it on trust.
	PRNumber int
	Summary  string
	Usage    Usage
	// Commit is the work, and Verified says that the project's verify command passed on
	// it. They are for the hub's own services to set: without PRNumber, a pull request is
	// then opened from the issue's branch, unless Merged says that a local project's folder has it.
	Commit   string
	Verified bool
	Merged   bool
}

// Check refuses a completion that is past the limits.
func (work Completion) Check() error {
	if work.PRNumber < 0 {
		return Invalid("pr_number is %d, and cannot be negative", work.PRNumber)
	}
	return cmp.Or(within("summary", work.Summary, maxMessageLength), work.Usage.check())
}

// CompleteIssue implements [WorkCoordinator]. It takes the work on trust: the coordinator
// sees no commits, so it does not apply a project's verify and require_pr. The tool
// complete_issue does, also in a program that embeds package mcp's handler.
func (c *ForgeWorkCoordinator) CompleteIssue(ctx context.Context, caller Caller, leaseID string, work Completion) (*EndResult, error) {
	return c.completeIf(ctx, caller, leaseID, work, func(*store.Tx, *issue, *lease) error { return nil })
}

// CompleteAt is CompleteIssue for work that was checked while the issue's branch was at
// head, which is empty for none. It refuses if a push has moved the branch since.
func (c *ForgeWorkCoordinator) CompleteAt(ctx context.Context, caller Caller, leaseID string, work Completion, head string) (*EndResult, error) {
	return c.completeIf(ctx, caller, leaseID, work, func(tx *store.Tx, _ *issue, l *lease) error {
		b, err := branches.Load(tx, l.project, l.number)
		if err == nil && l.live() && b.Head != head {
			return newError(Conflict, "a push has moved "+branches.Name(l.number)+" since this call began", "Call complete_issue again")
		}
		return err
	})
}

// errNotBare stops a completion that has more to it than the coordinator can see.
var errNotBare = errors.New("the lease has work to check")

// CompleteIfBare is CompleteIssue for a lease with nothing to check first: no pull
// request, no run, no commits, no rework, and no demand of its project. For any other it changes
// nothing and returns nil.
func (c *ForgeWorkCoordinator) CompleteIfBare(ctx context.Context, caller Caller, leaseID string, work Completion) (*EndResult, error) {
	if work.PRNumber != 0 {
		return nil, work.Check()
	}
	result, err := c.completeIf(ctx, caller, leaseID, work, func(_ *store.Tx, is *issue, l *lease) error {
		if l.unsaved || l.commit != "" || l.pushed || is.project.Verify != "" || is.project.RequirePR || is.rework.Open {
			return errNotBare
		}
		return nil
	})
	if errors.Is(err, errNotBare) {
		return nil, nil
	}
	return result, err
}

// completeIf ends a lease and submits its work for review in one transaction, unless check fails.
func (c *ForgeWorkCoordinator) completeIf(ctx context.Context, caller Caller, leaseID string, work Completion, check func(*store.Tx, *issue, *lease) error) (*EndResult, error) {
	if err := work.Check(); err != nil {
		return nil, err
	}
	how := ending{outcome: events.Completed, message: work.Summary, prNumber: work.PRNumber, commit: work.Commit, verified: work.Verified, usage: work.Usage}
	return c.finish(ctx, caller, leaseID, how, func(tx *store.Tx, is *issue, l *lease) error {
		if l.isReview {
			if !l.live() {
				return l.lost(is)
			}
			return Invalid("this lease is for a review, which needs a verdict: approve or request_changes")
		}
		if err := check(tx, is, l); err != nil || !l.live() {
			return err
		}
		// Its commits may have gone to the forge past the hub.
		if work.PRNumber != 0 || work.Commit != "" {
			if err := reviews.AddAuthor(tx, l.project, l.number, l.callerID); err != nil {
				return err
			}
		}
		return pulls.Submit(tx, pulls.Submission{
			Project: is.project, Issue: is.Number, Title: is.Title, Worker: l.worker, Summary: work.Summary,
			PRNumber: work.PRNumber, Commit: work.Commit, Verified: work.Verified, Merged: work.Merged,
		})
	})
}
