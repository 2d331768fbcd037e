package mergequeue_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// poll asks for work once, and returns the claim or else how many issues are in flight.
func (r rig) poll() (claim *coordinator.ClaimResult, inFlight int) {
	r.Helper()
	claim, err := r.Coordinator.RequestWork(r.Context(), r.Worker, coordinator.WorkRequestOptions{})
	if why, none := errors.AsType[*coordinator.NoWorkError](err); none {
		return nil, why.InFlight
	}
	r.OK(err)
	return claim, 0
}

func (r rig) awaitInFlight(want int) {
	r.Helper()
	testenv.Eventually(r.T, func() error {
		if _, got := r.poll(); got != want {
			return fmt.Errorf("%d issues are in flight, want %d; the queue is %+v", got, want, r.summary())
		}
		return nil
	})
}

// drain polls as a draining fleet does, until it gets work or nothing is in flight.
func (r rig) drain() (claim *coordinator.ClaimResult) {
	r.Helper()
	testenv.Eventually(r.T, func() error {
		var inFlight int
		if claim, inFlight = r.poll(); inFlight > 0 {
			return fmt.Errorf("%d issues are in flight; the queue is %+v", inFlight, r.summary())
		}
		return nil
	})
	return claim
}

func TestAnIssueIsInFlightUntilItIsClosedEvenWhileWorkIsPaused(t *testing.T) {
	r := newRig(t, unattended).start()
	r.startCI()
	w := r.complete("a.txt", "fine")
	r.OK(r.Coordinator.Pause(r.Context(), r.Manager, "", ""))
	if r.drain(); r.Issue(w.issue).Open || r.files()["a.txt"] != "fine" {
		t.Errorf("nothing is in flight, and the issue is %+v", r.Issue(w.issue))
	}
}

func TestWorkThatWillComeBackIsInFlightUntilItDoes(t *testing.T) {
	for name, edit := range map[string]edit{
		"from the queue":      unattended,
		"from its own checks": func(p *config.ProjectConfig) { p.MergeQueue, p.OnChecksFailed = nil, config.Requeue },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, edit).start()
			r.Forge.StartCI(t, forgetest.CIOptions{Judge: noBugs})
			r.complete("a.txt", "BUG")
			if claim := r.drain(); claim == nil || claim.Rework == nil || claim.BaseBranch != "main" {
				t.Errorf("the fleet is left with %+v, want the rework", claim)
			}
		})
	}
}

func TestWorkThatWaitsForAPersonIsNotInFlight(t *testing.T) {
	r := newRig(t).start()
	w := r.complete("a.txt", "fine")
	action := r.awaitEntry(w.pull, api.MergeAwaitingApproval, "").ActionID
	r.awaitInFlight(0)

	r.approve(action)
	if _, inFlight := r.poll(); inFlight != 1 {
		t.Errorf("%d issues are in flight once one is approved", inFlight)
	}
	r.OK(r.Queue.Pause(r.Context(), r.Manager, "", ""))
	r.awaitInFlight(0)
	r.OK(r.Queue.Resume(r.Context(), r.Manager, ""))
	r.awaitInFlight(1)
}
