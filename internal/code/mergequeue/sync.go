package mergequeue

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/code/reviews"
	"github.com/leasehub/leasehub/store"
)

// byNumber keys completed work by the number of its entry. Of two issues that name one pull request, the first stands for it.
func byNumber(completed []pulls.Work) map[int]pulls.Work {
	work := make(map[int]pulls.Work, len(completed))
	for _, w := range slices.Backward(completed) {
		work[cmp.Or(w.PRNumber, w.Issue)] = w
	}
	return work
}

// sync loads the project's entries, having given one to each completed issue and taken it
// from each that has left review.
func (r *runner) sync(ctx context.Context) error {
	var dropped []*entry
	err := r.DB.Read(ctx, func(tx *store.Tx) (err error) {
		dropped, err = r.load(tx)
		return err
	})
	if err != nil {
		return err
	}
	for _, e := range dropped {
		if err := r.drop(ctx, e, "its issue has left review"); err != nil {
			return err
		}
	}
	r.entries = slices.DeleteFunc(r.entries, func(e *entry) bool { return e.state == "" })
	known := make(map[int]*entry, len(r.entries))
	for _, e := range r.entries {
		known[e.number] = e
	}
	for number, w := range r.work {
		if e := known[number]; e != nil && (e.state == api.MergeLanded || e.issue == w.Issue && e.title == w.Title && e.priority == w.Priority) {
			continue
		}
		err := r.write(ctx, func(tx *store.Tx) error {
			e, err := lockOrAddEntry(tx, r.project.Key, number)
			if err != nil {
				return err
			}
			e.issue, e.title, e.priority, known[number] = w.Issue, w.Title, w.Priority, e
			return e.save(tx)
		})
		if err != nil {
			return err
		}
	}
	r.entries = slices.Collect(maps.Values(known))
	sortEntries(r.entries)
	maps.DeleteFunc(r.views, func(number int, _ *view) bool { return known[number] == nil })
	return nil
}

// load reads all that a pass starts from, and returns the entries that have no reason to stay.
func (r *runner) load(tx *store.Tx) (dropped []*entry, err error) {
	if err := r.requireLead(tx); err != nil {
		return nil, err
	}
	if r.queue, err = loadQueue(tx, r.project.Key); err != nil {
		return nil, err
	}
	if r.entries, err = loadEntries(tx, r.project.Key); err != nil {
		return nil, err
	}
	if r.project.Review.Approvals > 0 {
		if r.requests, err = reviews.List(tx, r.project.Key); err != nil {
			return nil, err
		}
	}
	if r.work = nil; pulls.Inspected(r.project) {
		completed, err := r.Pulls.Completed(tx, r.project.Key)
		if err != nil {
			return nil, err
		}
		r.work, r.completedAt = byNumber(completed), make(map[int]time.Time, len(completed))
		for _, w := range completed { // They come oldest first.
			r.completedAt[cmp.Or(w.PRNumber, w.Issue)] = w.CompletedAt
		}
	}
	for _, e := range r.entries {
		if r.wanted(e) || e.state == api.MergeLanded {
			continue
		}
		// One that may have been merged stays until the runner has seen what came of that.
		pull, err := pulls.Load(tx, e.project, e.issue)
		if err != nil {
			return nil, err
		}
		if e.merge.Tree == "" && (pull.State != forge.PullMerged || r.project.MergeQueue == nil) {
			dropped = append(dropped, e)
		}
	}
	return dropped, nil
}

// wanted reports whether an entry's issue is still in review, or it is a person's own.
func (r *runner) wanted(e *entry) bool {
	_, inReview := r.work[e.number]
	return inReview || e.issue == 0 && r.project.MergeQueue != nil
}

func (r *runner) drop(ctx context.Context, e *entry, why string) error {
	if err := r.recall(ctx, e); err != nil {
		return err
	}
	r.untidy = true
	return r.write(ctx, func(tx *store.Tx) error { return e.delete(tx, why) })
}
