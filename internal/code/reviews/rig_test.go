package reviews_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/publish"
	"github.com/leasehub/leasehub/internal/code/reviews"
	"github.com/leasehub/leasehub/internal/testing/apptest"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
	"github.com/leasehub/leasehub/store"
)

// rig is a running hub whose one project wants one approval.
type rig struct {
	*apptest.Hub
	*testing.T
}

func newRig(t *testing.T, kind config.Forge, edits ...func(*config.ProjectConfig)) rig {
	t.Helper()
	t.Parallel()
	h := apptest.New(t, kind, func(cfg *config.Config) {
		cfg.PollInterval, cfg.Lease.MaxAttempts, cfg.Projects[0].Review.Approvals = 300*time.Millisecond, 2, 1
		for _, edit := range edits {
			edit(&cfg.Projects[0])
		}
	})
	h.Go(h.Run)
	return rig{h, t}
}

// handIn has Worker push a file and complete.
func (r rig) handIn(holder publish.Holder, content string) (head string) {
	r.Helper()
	head = r.Push(holder, "a.txt", content)
	_, err := r.HandIn.Complete(r.Context(), r.Worker, holder.LeaseID, coordinator.Completion{Summary: "It is done."}, time.Now())
	r.OK(err)
	return head
}

func (r rig) ask(caller coordinator.Caller, kind coordinator.Kind, wait time.Duration) (*coordinator.ClaimResult, error) {
	return r.Coordinator.RequestWork(r.Context(), caller, coordinator.WorkRequestOptions{Kind: kind, Wait: wait})
}

func (r rig) review(caller coordinator.Caller) *coordinator.ClaimResult {
	r.Helper()
	claim, err := r.ask(caller, coordinator.KindReview, time.Minute)
	r.OK(err)
	return claim
}

func (r rig) awaitNoWork(caller coordinator.Caller, kind coordinator.Kind, reason coordinator.Reason, inFlight int) {
	r.Helper()
	r.OK(r.DB.Write(r.Context(), func(tx *store.Tx) error { // However slow the machine, no review has waited long.
		return tx.Exec(`UPDATE review_requests SET offered_at = $1`, tx.Now().Add(time.Hour))
	}))
	testenv.Eventually(r.T, func() error {
		claim, err := r.ask(caller, kind, 0)
		if claim != nil {
			r.Fatalf("%s was handed #%d", caller.Name, claim.Issue.Number)
		}
		why, ok := errors.AsType[*coordinator.NoWorkError](err)
		if !ok {
			return err
		}
		if why.Reason != reason || why.InFlight != inFlight {
			return fmt.Errorf("got %s with %d in flight, want %s with %d", why.Reason, why.InFlight, reason, inFlight)
		}
		return nil
	})
}

func (r rig) judge(caller coordinator.Caller, claim *coordinator.ClaimResult, verdict coordinator.Verdict, comments ...forge.LineComment) error {
	_, err := r.Coordinator.CompleteReview(r.Context(), caller, claim.LeaseID, coordinator.Findings{Verdict: verdict, Summary: "I find: " + string(verdict), Comments: comments})
	return err
}

func (r rig) awaitCheck(commit string, want forge.CheckState) {
	r.Helper()
	testenv.Eventually(r.T, func() error {
		checks, err := r.Forge.Pulls.Checks(r.Context(), commit)
		for _, check := range checks {
			if check.Name == reviews.Check && check.State == want {
				return nil
			}
		}
		return errors.Join(err, fmt.Errorf("the checks are %v, want %s", checks, want))
	})
}

// awaitRemark waits until a pull request has some words, and fails if it has them twice.
func (r rig) awaitRemark(pull int, words string) (found forge.Remark) {
	r.Helper()
	testenv.Eventually(r.T, func() error {
		remarks, err := r.Forge.Pulls.ListRemarks(r.Context(), pull)
		var n int
		for _, remark := range remarks {
			if strings.Contains(remark.Body, words) {
				found, n = remark, n+1
			}
		}
		if n != 1 {
			return errors.Join(err, fmt.Errorf("%d remarks say %q: %+v", n, words, remarks))
		}
		return nil
	})
	return found
}

func (r rig) awaitStatus(issue int, want string) {
	r.Helper()
	testenv.Eventually(r.T, func() error {
		if got := r.Issue(issue).Status; got != want {
			return fmt.Errorf("#%d is %s, want %s", issue, got, want)
		}
		return nil
	})
}

func withQueue(tier config.Tier) func(*config.ProjectConfig) {
	return func(p *config.ProjectConfig) {
		p.MergeQueue, p.Policy.Tiers = &config.MergeQueue{Checks: []string{"ci"}}, map[string]config.Tier{"merge_pr": tier}
	}
}

func (r rig) startCI() {
	r.Forge.StartCI(r.T, forgetest.CIOptions{Judge: func(forgetest.Commit) error { return nil }})
}
