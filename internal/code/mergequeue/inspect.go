package mergequeue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/pullinfo"
	"github.com/leasehub/leasehub/internal/code/reviews"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

// settleTime is how long a merge that got no answer may yet take effect.
const settleTime = 2 * time.Minute

// inspectAll goes on past a change that stays unreadable, which is tried again at the next
// poll. It returns the first such failure apart from any that ends the pass.
func (r *runner) inspectAll(ctx context.Context, polled bool) (unreadable, err error) {
	arrivals := slices.SortedStableFunc(slices.Values(r.entries), func(a, b *entry) int {
		return r.work[a.number].CompletedAt.Compare(r.work[b.number].CompletedAt)
	})
	for _, e := range arrivals {
		v := r.viewOf(e)
		if e.state == api.MergeLanded || v.unreadable() && !polled {
			continue
		}
		failure := r.refresh(ctx, e, v, polled)
		if failure == nil {
			failure = r.inspect(ctx, e, v)
		}
		if failure == nil {
			failure = r.offerReview(ctx, e, v)
		}
		if failure == nil {
			v.failures = 0
			continue
		}
		if !forge.Permanent(failure) && !errors.Is(failure, forge.ErrUnavailable) || e.merge.Tree != "" {
			return nil, failure // Nothing else lands while a merge is unaccounted for.
		}
		if v.stale, v.failures = true, v.failures+1; !v.unreadable() {
			return nil, failure // To go on without it would cost the candidates behind it.
		}
		unreadable = cmp.Or(unreadable, fmt.Errorf("%s: %w", e.name(), failure))
		if !e.state.InQueue() && e.state != api.MergeWaiting {
			continue
		}
		if err := r.setState(ctx, e, e.state, "it cannot be read: "+text.Shorten(text.Line(failure.Error()), 300)); err != nil {
			return nil, err
		}
	}
	r.entries = slices.DeleteFunc(r.entries, func(e *entry) bool { return e.state == "" })
	sortEntries(r.entries)
	return unreadable, nil
}

// refresh reads of a change what may be out of date.
func (r *runner) refresh(ctx context.Context, e *entry, v *view, polled bool) error {
	switch {
	case v.stale, e.merge.Tree != "", e.reason == notInspected, !r.wanted(e):
		return r.read(ctx, e, v)
	case polled && e.state != api.MergeBlocked && r.headChecksOpen(v):
		return r.readHeadChecks(ctx, v)
	}
	return nil
}

// inspect decides, from an up-to-date view, whether an entry belongs in the queue and what becomes of it if not.
func (r *runner) inspect(ctx context.Context, e *entry, v *view) error {
	if v.State == forge.PullMerged {
		return r.recordLanding(ctx, e, v)
	}
	if err := r.settleMerge(ctx, e); err != nil {
		return err
	}
	if v.State == forge.PullClosed || !r.wanted(e) {
		return r.setAside(ctx, e)
	}
	if err := r.followHead(ctx, e, v); err != nil {
		return err
	}
	if err := r.unblock(ctx, e, v); err != nil || e.state == api.MergeBlocked {
		return err
	}
	switch {
	case v.Base != r.base.Name:
		return r.wait(ctx, e, fmt.Sprintf("it is meant for %s, and the hub lands only on %s", text.Line(v.Base), r.base.Name))
	case v.Draft:
		return r.wait(ctx, e, "it is a draft")
	}
	for _, fault := range []func(context.Context, *entry, *view) (bool, error){r.handleConflict, r.handleFailedHead} {
		if found, err := fault(ctx, e, v); found || err != nil {
			return err
		}
	}
	review := r.requests[e.issue]
	switch objectors, approvals := v.Objectors(), len(v.Approvers()); {
	case review.Head == e.head && review.State == reviews.Refused:
		return r.wait(ctx, e, "a reviewing agent has requested changes")
	case review.ApprovalsOf(e.head) < r.approvalsNeeded(e):
		return r.wait(ctx, e, fmt.Sprintf("it has %d of the %d approvals that it needs from reviewing agents", review.ApprovalsOf(e.head), r.approvalsNeeded(e)))
	case r.project.MergeQueue == nil:
		return r.wait(ctx, e, "it waits for a person to merge it")
	case len(objectors) > 0:
		return r.wait(ctx, e, "it has a standing request for changes from "+pullinfo.Few(objectors))
	case approvals < r.rules.RequiredApprovals:
		return r.wait(ctx, e, fmt.Sprintf("it has %d of the %d approvals that the forge requires", approvals, r.rules.RequiredApprovals))
	}
	return r.admit(ctx, e, v)
}

// settleMerge deals with an open change that the forge was asked to merge.
func (r *runner) settleMerge(ctx context.Context, e *entry) error {
	settled := e.merge.Tree != "" && (e.local() || time.Since(e.merge.At) > settleTime)
	if !settled && e.state != api.MergeMerging {
		return nil
	}
	if settled {
		e.merge = mergeCall{}
	}
	if e.state == api.MergeMerging {
		e.state, e.reason = api.MergeTesting, "the forge has not merged it yet"
	}
	return r.write(ctx, e.save)
}

// setAside deals with a change that is closed, or whose issue has left review. An issue's
// entry goes only once package pulls has seen that too, or it would come straight back.
func (r *runner) setAside(ctx context.Context, e *entry) error {
	if _, inReview := r.work[e.number]; inReview || e.merge.Tree != "" {
		return r.wait(ctx, e, "it has been closed or taken out of review")
	}
	return r.drop(ctx, e, "it has been closed or taken out of review")
}

// followHead notes a new head. The runner's own update of a branch keeps its authority, its
// reviews and its place. Any other push voids them.
func (r *runner) followHead(ctx context.Context, e *entry, v *view) error {
	title := cmp.Or(r.work[e.number].Title, text.Line(v.Title))
	if e.head == v.HeadCommit && e.url == v.URL && e.title == title {
		return nil
	}
	var also []func(*store.Tx) error
	switch {
	case e.head == v.HeadCommit, e.head == "":
	case v.HeadCommit == e.candidate.Commit:
		also = append(also, r.carryReview(e, e.head, v.HeadCommit))
		for _, authority := range []*string{&e.approved, &e.added} {
			if *authority == e.head {
				*authority = v.HeadCommit
			}
		}
	case e.obstacle != removed:
		e.leave(api.MergeWaiting, "it has a new head")
		r.untidy = true
	}
	moved := e.head != v.HeadCommit
	e.head, e.url, e.title = v.HeadCommit, v.URL, title
	if !moved {
		return r.write(ctx, e.save)
	}
	return r.saveUnasked(ctx, e, "its pull request has a new head", also...)
}

// saveUnasked stores an entry, and takes back its request for approval.
func (r *runner) saveUnasked(ctx context.Context, e *entry, why string, also ...func(*store.Tx) error) error {
	asked := *e
	e.action = ""
	return r.write(ctx, func(tx *store.Tx) error {
		err := errors.Join(e.save(tx), asked.withdraw(tx, why))
		for i := 0; i < len(also) && err == nil; i++ {
			err = also[i](tx)
		}
		return err
	})
}

// wait takes an entry out of the queue until something happens that is nobody's fault.
func (r *runner) wait(ctx context.Context, e *entry, reason string) error {
	if e.state == api.MergeWaiting && e.reason == reason {
		return nil
	}
	if err := r.recall(ctx, e); err != nil {
		return err
	}
	r.untidy = r.untidy || e.candidate.Commit != ""
	e.leave(api.MergeWaiting, reason)
	return r.saveUnasked(ctx, e, reason)
}

// block takes an entry out of the queue, and tells a person.
func (r *runner) block(ctx context.Context, e *entry, why obstacle, reason string) error {
	if err := r.recall(ctx, e); err != nil {
		return err
	}
	e.leave(api.MergeBlocked, text.Shorten(text.Line(reason), 1000))
	e.obstacle, r.untidy = why, true
	return r.saveUnasked(ctx, e, reason, func(tx *store.Tx) error {
		return errors.Join(e.record(tx, events.MergeBlocked, events.Hub, e.name()+": "+e.reason), r.Pulls.Stall(tx, e.project, e.issue))
	})
}

// unblock gives an entry another try if its obstacle may have gone.
func (r *runner) unblock(ctx context.Context, e *entry, v *view) error {
	switch e.obstacle {
	case refused:
		if v.refusedAt.IsZero() || v.UpdatedAt.Equal(v.refusedAt) {
			v.refusedAt = v.UpdatedAt
			return nil
		}
	case folderEdits:
		tree, err := r.repo.MergeTrees(ctx, r.base.Commit, e.head)
		if err == nil {
			err = r.repo.CheckFolderEdits(ctx, r.project.Path, r.base.Branch, tree)
			if errors.Is(err, forge.ErrConflict) {
				return nil
			}
		}
	default:
		return nil
	}
	return r.wait(ctx, e, "what blocked it has changed")
}
