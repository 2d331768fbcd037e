package reviews_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/code/reviews"
	"github.com/leasehub/leasehub/internal/testing/apptest"
	"github.com/leasehub/leasehub/internal/testing/storetest"
	"github.com/leasehub/leasehub/store"
)

// The test takes the merge queue's part in offering heads, so that it needs no commits.
func TestSixteenReviewersRaceForFiftyPullRequests(t *testing.T) {
	const reviewers, pulls, approvals = 16, 50, 2
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		r := rig{apptest.On(t, db, config.GitHub, func(cfg *config.Config) { cfg.Projects[0].Review.Approvals = approvals }), t}
		var callers []coordinator.Caller
		for i := range reviewers {
			callers = append(callers, r.Caller(fmt.Sprint("agent-", i), coordinator.Worker))
		}
		authors := make(map[int]string)
		for i := range pulls {
			author, number := callers[i%reviewers], r.Forge.Open(t, "status:queued")
			claim, err := r.Coordinator.ClaimIssue(t.Context(), author, r.Project().Name, number, coordinator.ClaimOptions{})
			r.OK(err)
			_, err = r.Coordinator.CompleteIssue(t.Context(), author, claim.LeaseID, coordinator.Completion{PRNumber: 1000 + number})
			r.OK(err)
			r.OK(r.offer(number, "first"))
			authors[number] = author.Name
		}

		var racing sync.WaitGroup
		for _, caller := range callers {
			racing.Go(func() {
				if err := r.reviewAll(caller); err != nil {
					t.Error(err)
				}
			})
		}
		racing.Wait()
		for _, caller := range callers { // The last one out may have left an issue that it cannot review again.
			r.OK(r.reviewAll(caller))
		}

		for number, author := range authors {
			got := r.Issue(number).Reviews
			if len(got) != approvals || got[0].Reviewer == got[1].Reviewer {
				t.Fatalf("#%d has the reviews %+v", number, got)
			}
			for _, review := range got {
				if review.Reviewer == author || review.Stale || number%5 == 0 && review.Commit != "second" {
					t.Errorf("#%d by %s has the review %+v", number, author, review)
				}
			}
		}
	})
}

func (r rig) offer(issue int, head string) error {
	key := r.Project().Key
	return r.DB.Write(r.Context(), func(tx *store.Tx) error {
		completed, err := r.Coordinator.Pulls().Completed(tx, key)
		for _, work := range completed {
			if work.Issue == issue {
				request := reviews.Request{Project: key, Issue: issue, PRNumber: work.PRNumber, Head: head, State: reviews.Open, Needed: r.Project().Review.Approvals}
				err = r.Coordinator.OfferReview(tx, request, reviews.Diff{}, work.CompletedAt)
			}
		}
		return err
	})
}

// reviewAll approves until nothing is left for the caller. Some heads move and some leases end first.
func (r rig) reviewAll(caller coordinator.Caller) error {
	for {
		claim, err := r.ask(caller, coordinator.KindReview, 0)
		if _, none := errors.AsType[*coordinator.NoWorkError](err); none {
			return nil
		} else if err != nil {
			return err
		}
		var want error = coordinator.LeaseLost
		switch number := claim.Issue.Number; {
		case number%5 == 0 && claim.Commit == "first":
			err = r.offer(number, "second")
		case number%5 == 1 && claim.Attempt == 1:
			_, err = r.Coordinator.ReleaseIssue(r.Context(), caller, claim.LeaseID, "not now", coordinator.Usage{})
		default:
			want = nil
		}
		if got := r.judge(caller, claim, coordinator.Approve); err != nil || !errors.Is(got, want) {
			return errors.Join(err, fmt.Errorf("the verdict on #%d gave %v, want %v", claim.Issue.Number, got, want)) //nolint:errorlint // Either may be nil.
		}
	}
}
