package mergequeue

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/text"
)

// advance has the first entries judged and acts on a verdict. It reports whether that has changed the queue.
func (r *runner) advance(ctx context.Context, polled bool) (more bool, err error) {
	queue := slices.DeleteFunc(slices.Clone(r.entries), func(e *entry) bool { return !e.state.InQueue() || r.viewOf(e).unreadable() })
	switch {
	case len(queue) == 0:
		return false, nil
	case len(r.checks()) == 0 && r.project.Verify == "":
		r.problem = NoJudge
		return false, nil
	case r.rules.OwnQueue:
		return false, r.handOverAll(ctx, queue, polled)
	}
	baseRed, err := r.releaseHeld(ctx, queue)
	if err != nil {
		return false, err
	}
	window, err := r.stack(ctx, queue, baseRed)
	if err != nil {
		return false, err
	}
	for _, e := range window {
		// Only a candidate that is the default branch and its own change can land or be blamed.
		if e.state != api.MergeTesting || e.candidate.Onto != r.base.tree {
			return e.state != api.MergeTesting, nil
		}
		if more, err = r.act(ctx, e); more || err != nil {
			return more, err
		}
		if !baseRed {
			break
		}
	}
	if len(window) > 1 && (polled || window[0].candidate.Retried) && !baseRed {
		return r.readBehind(ctx, window, polled)
	}
	return false, nil
}

// readBehind reads the checks of the candidates behind the first: all of them for people to
// see, or else the one that tells whether the first is a suspect. It reports whether that has just become so.
func (r *runner) readBehind(ctx context.Context, window []*entry, all bool) (bool, error) {
	was, behind := suspect(window[0], window[1:]), window[1:]
	if !all {
		behind = behind[:1]
	}
	for _, e := range behind {
		if last := (verdict{checks: e.candidate.Checks}); len(last.checks) > 0 && (last.failed() || last.passed()) {
			continue
		}
		if _, err := r.verdictOnEntry(ctx, e); err != nil {
			return false, err
		}
	}
	return suspect(window[0], window[1:]) != was, nil
}

// act does what follows from the verdict on a candidate, and reports whether anything did.
func (r *runner) act(ctx context.Context, e *entry) (bool, error) {
	v, err := r.verdictOnEntry(ctx, e)
	switch fault, own := faultOfCandidate(err); {
	case own:
		return true, r.block(ctx, e, failed, "verify cannot run on its candidate, because "+fault.Cause+"; "+fault.Cure+", and add it to the queue again")
	case err != nil:
		return false, err
	case v.passed():
		return r.land(ctx, e)
	case v.failed():
		return r.handleFailure(ctx, e, v)
	case time.Since(e.candidate.StartedAt) < r.timeout():
		return false, nil
	}
	return true, r.block(ctx, e, failed, r.describeTimeout(v, e.candidate))
}

func (r *runner) describeTimeout(v verdict, c candidate) string {
	if _, unreadable := v.first(forge.CheckUnreadable); unreadable {
		return fmt.Sprintf("after %v nothing shows that the check %s has passed on %.10s. It may also never have run; `leasehub doctor` says which right or trigger to add", r.timeout(), v.awaited(), c.Commit)
	}
	if len(v.missing) == 0 {
		return fmt.Sprintf("the check %s did not finish on %.10s within merge_queue.timeout (%v)", v.awaited(), c.Commit, r.timeout())
	}
	cause := fmt.Sprintf("CI must run on pushes to %s**, with no filter that skips this change, and report under that name", branches.QueuePrefix)
	if c.Branch == "" {
		cause = "CI must run when the pull request's branch is updated"
	}
	return fmt.Sprintf("the check %s never reported on %.10s within %v. %s; `leasehub doctor` says what to add", text.Line(v.missing[0]), c.Commit, r.timeout(), cause)
}

// releaseHeld gives the held entries another try once the default branch has moved or is
// green, and now and then in case only the CI was broken. It reports whether any stays held.
func (r *runner) releaseHeld(ctx context.Context, queue []*entry) (stays bool, err error) {
	held := slices.DeleteFunc(slices.Clone(queue), func(e *entry) bool { return e.state != api.MergeHeld })
	if len(held) == 0 {
		return false, nil
	}
	release := slices.ContainsFunc(held, func(e *entry) bool {
		return e.candidate.Onto != r.base.tree || time.Since(e.candidate.StartedAt) > r.timeout()
	})
	if !release {
		if base, err := r.colourOfBase(ctx); err != nil || base != green {
			return true, err
		}
	}
	r.probe = candidate{}
	for _, e := range held {
		e.candidate = candidate{Commit: e.candidate.Commit}
		if err := r.setState(ctx, e, api.MergeQueued, "it waits its turn"); err != nil {
			return false, err
		}
	}
	return false, nil
}

// confirm reads a change and the default branch again, before a step that cannot be undone.
// It reports whether the entry's candidate still stands for both.
func (r *runner) confirm(ctx context.Context, e *entry) (bool, error) {
	judged, v := e.candidate.Commit, r.viewOf(e)
	if err := r.read(ctx, e, v); err != nil {
		return false, err
	}
	if err := r.fetch(ctx); err != nil {
		return false, err
	}
	if err := r.inspect(ctx, e, v); err != nil {
		return false, err
	}
	return !v.stale && e.state == api.MergeTesting && e.candidate.Commit == judged && e.candidate.Onto == r.base.tree, nil
}
