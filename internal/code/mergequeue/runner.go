package mergequeue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/code/reviews"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/leader"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// checkPeriod is how often a candidate's checks are read, unless poll_interval is shorter.
const checkPeriod = 3 * time.Second

// A runner works on one project's entries. Nothing else runs its methods meanwhile.
type runner struct {
	*Service
	project *projects.Project
	repo    *worktree.Copy

	// As the store had them at the start of the pass, with the pass's own changes.
	queue       queueRow
	entries     []*entry
	work        map[int]pulls.Work      // by the number of its entry
	completedAt map[int]time.Time       // likewise: the latest completion of any issue that names it
	requests    map[int]reviews.Request // by issue
	problem     string                  // why nothing lands, as this pass finds

	// As the forge last showed them.
	polledAt time.Time
	rulesAt  time.Time
	cursor   string
	rules    forge.MergeRules
	base     baseBranch
	tips     map[string]string
	views    map[int]*view
	// reported has the checks of the default branch's commits, as read since the last poll.
	reported map[string][]forge.Check

	behind    bool      // a refusal has revealed the rule that a branch must be up to date
	greenTree string    // the last that the runner landed
	redCommit string    // the default branch's, if it was red when last judged
	probe     candidate // of the default branch alone
	untidy    bool      // branches or runs may be left that nothing needs
}

func (s *Service) newRunner(p *projects.Project) *runner {
	return &runner{Service: s, project: p, repo: s.Copies.Of(p.Key), views: make(map[int]*view), reported: make(map[string][]forge.Check), untidy: true}
}

// run works until ctx ends, the project's config changes or another hub takes the lead.
func (r *runner) run(ctx context.Context) error {
	for failures := 0; ; {
		if now, _ := r.Registry.ByKey(r.project.Key); now != r.project {
			return nil
		}
		wake, pause := r.DB.Watch(pulls.Topic), min(r.PollInterval, checkPeriod)
		more, err := r.pass(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, leader.ErrLost):
			return nil
		case errors.Is(err, errChanged):
			continue
		case err != nil:
			failures++
			if wake, pause = nil, loop.Forge.Delay(failures, err); errors.Is(err, forge.ErrConflict) {
				r.polledAt, r.tips = time.Time{}, nil // A branch is not where the runner thought.
			}
			r.reportFailure(ctx, err, failures)
		case !pulls.Inspected(r.project) && len(r.entries) == 0:
			return nil
		case more:
			failures, pause = 0, 0
		default:
			failures = 0
		}
		if !loop.Sleep(ctx, pause, wake) {
			return nil
		}
	}
}

// pass takes every entry as far as it can go now, and reports whether another pass could do more at once.
func (r *runner) pass(ctx context.Context) (more bool, err error) {
	if err := r.sync(ctx); err != nil {
		return false, err
	}
	if r.problem = ""; len(r.entries) == 0 && !r.untidy {
		r.cursor, r.polledAt, r.rulesAt = "", time.Time{}, time.Time{} // The next entry starts afresh.
		return false, r.setProblem(ctx, "", false)
	}
	polled, err := r.poll(ctx)
	if err != nil {
		return false, err
	}
	unreadable, err := r.inspectAll(ctx, polled)
	if err != nil {
		return false, err
	}
	if r.project.MergeQueue != nil && r.queue.paused == "" {
		if more, err = r.advance(ctx, polled); err != nil {
			return false, err
		}
	}
	if r.problem == "" && r.redCommit == r.base.Commit && len(r.entries) > 0 {
		r.problem = fmt.Sprintf("%s fails its checks by itself at %.10s, so nobody is blamed and only a change that mends it can land", r.base.Name, r.base.Commit)
	}
	if !more {
		err = cmp.Or(r.markResting(ctx, false), r.tidy(ctx))
	}
	if unreadable != nil && ctx.Err() == nil {
		r.Log.Warn("cannot read a pull request; the others go on", "project", r.project.Name, "error", unreadable)
	}
	return more, cmp.Or(err, r.setProblem(ctx, r.problem, true))
}

// retry makes a read, or a write that can be repeated, up to three times. A pass takes many
// requests, so on a forge that fails now and then hardly any would otherwise get to its end.
func retry(ctx context.Context, request func() error) error {
	for earlier := 0; ; earlier++ {
		if err := request(); !errors.Is(err, forge.ErrUnavailable) || earlier == 2 || !loop.Sleep(ctx, loop.Forge.Delay(earlier, err), nil) {
			return err
		}
	}
}

// write commits what fn does, unless another hub has taken over.
func (r *runner) write(ctx context.Context, fn func(*store.Tx) error) error {
	return r.DB.Write(ctx, func(tx *store.Tx) error {
		if err := fn(tx); err != nil {
			return err
		}
		return r.requireLead(tx)
	})
}

// setState stores an entry's state and reason, unless it has them.
func (r *runner) setState(ctx context.Context, e *entry, state api.MergeState, reason string) error {
	if e.state == state && e.reason == reason {
		return nil
	}
	e.state, e.reason = state, reason
	return r.write(ctx, e.save)
}

// reportFailure makes a failure the queue's problem, once it has lasted.
func (r *runner) reportFailure(ctx context.Context, failure error, inARow int) {
	lasting := forge.Permanent(failure) || errors.Is(failure, api.SandboxUnavailable)
	if inARow < 3 && !lasting {
		return
	}
	problem := text.Shorten(text.Line(failure.Error()), 500)
	if problem != r.queue.problem {
		r.Log.Warn("the merge queue cannot go on; retrying", "project", r.project.Name, "error", failure)
	}
	if lasting {
		_ = r.markResting(ctx, true)
	}
	_ = r.setProblem(ctx, problem, lasting) // The store's failure shows in the next pass.
}

// setProblem stores why nothing lands, and with alert tells a person of a new reason.
func (r *runner) setProblem(ctx context.Context, problem string, alert bool) error {
	if problem == r.queue.problem {
		return nil
	}
	return r.write(ctx, func(tx *store.Tx) error {
		tx.AfterCommit(func() { r.queue.problem = problem })
		if err := setQueue(tx, r.project.Key, "problem", problem); err != nil || problem == "" || !alert {
			return err
		}
		return events.Append(tx, events.Event{Key: r.project.Key, Kind: events.MergeBlocked, Actor: events.Hub, Detail: problem})
	})
}
