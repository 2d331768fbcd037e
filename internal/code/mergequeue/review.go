package mergequeue

import (
	"cmp"
	"context"
	"strings"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/reviews"
	"github.com/leasehub/leasehub/store"
)

// maxReviewDiffBytes is how much of a diff a reviewer's claim carries.
const maxReviewDiffBytes = 16_000

// approvalsNeeded is how many agents must approve an entry. A person's own needs none.
func (r *runner) approvalsNeeded(e *entry) int {
	if e.issue == 0 {
		return 0
	}
	return r.project.Review.Approvals
}

// awaitsVerdict reports whether a reviewer may yet move an entry on, as far as this pass knows.
func (r *runner) awaitsVerdict(e *entry) bool {
	state := r.requests[e.issue].State
	return r.approvalsNeeded(e) > 0 && (state == reviews.Open || state == reviews.Outdated)
}

// offerReview has the head of an entry reviewed, once inspection has not sent it back.
func (r *runner) offerReview(ctx context.Context, e *entry, v *view) error {
	if r.approvalsNeeded(e) == 0 || e.state == "" || e.state == api.MergeLanded || !r.wanted(e) {
		return nil
	}
	was := r.requests[e.issue]
	if was.State == reviews.Outdated {
		if err := r.read(ctx, e, v); err != nil {
			return err
		}
	}
	want := reviews.Request{
		Project: e.project, Issue: e.issue, PRNumber: r.work[e.number].PRNumber, Head: v.HeadCommit, BaseBranch: v.Base, Needed: r.approvalsNeeded(e), State: reviews.Open,
	}
	if v.Draft {
		want.State = reviews.Draft
	}
	current := was.Head == want.Head && was.BaseBranch == want.BaseBranch && was.Needed == want.Needed && (was.State == reviews.Draft) == v.Draft
	if v.State != forge.PullOpen || current && was.State != reviews.Outdated {
		return nil
	}
	fork, err := r.repo.Fork(ctx, cmp.Or(r.tips[v.Base], r.base.Commit), want.Head)
	if err != nil {
		return err
	}
	diff, err := r.repo.Diff(ctx, fork, want.Head, maxReviewDiffBytes)
	if err != nil {
		return err
	}
	// Unlike other text it keeps its invisible characters, which a reviewer must be able to find.
	storable := strings.ToValidUTF8(strings.ReplaceAll(diff.Text, "\x00", "\xff"), "?")
	return r.write(ctx, func(tx *store.Tx) error {
		tx.AfterCommit(func() { r.requests[e.issue] = want })
		return r.Coordinator.OfferReview(tx, want, reviews.Diff{Text: storable, Cut: diff.Cut}, r.work[e.number].CompletedAt)
	})
}

// carryReview returns the step that keeps an entry's approvals through the runner's own update of its branch.
func (r *runner) carryReview(e *entry, from, to string) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		request := r.requests[e.issue]
		if r.approvalsNeeded(e) == 0 || request.Head != from {
			return nil
		}
		request.Head = to
		tx.AfterCommit(func() { r.requests[e.issue] = request })
		return r.Coordinator.CarryReview(tx, e.project, e.issue, from, to)
	}
}
