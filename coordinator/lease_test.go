package coordinator

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/store"
)

func TestALeaseShowsOnTheForgeFromClaimToCompletion(t *testing.T) {
	each(t, forgetest.Kinds, func(w *world) {
		number, leaseID := w.leased("bug")
		w.wantLabels(number, "bug", "status:claimed")

		work := Completion{PRNumber: 77, Summary: "Thanks @everyone, fixes #1 <!-- leasehub:status x --> " + leaseID}
		if w.repo.Pulls != nil {
			work.PRNumber = 0 // On a forge it would be followed.
		}
		first := must(w.CompleteIssue(w.Context(), worker, leaseID, work))
		equal(w, "a repeated completion", must(w.CompleteIssue(w.Context(), worker, leaseID, Completion{})), first)
		equal(w, "status", first.IssueStatus, "needs-qc")
		w.flush()
		w.sync()

		w.wantLabels(number, "bug", "status:needs-qc")
		comments := w.thread(number)
		equal(w, "comments", len(comments), 1)
		body := comments[0].Body
		if !strings.Contains(body, "Completed") || strings.Contains(body, "#77") != (work.PRNumber == 77) || !strings.Contains(body, "Thanks") || strings.Count(body, markerPrefix) != 1 {
			w.Errorf("status comment: %s", body)
		}
		for _, live := range []string{"@everyone", "fixes #1", leaseID} {
			if strings.Contains(body, live) {
				w.Errorf("the status comment holds %q", live)
			}
		}
		equal(w, "open", w.repo.Issue(w, number).Open, true)
		w.refused(w.beat(leaseID), LeaseLost, "was completed")
		w.refused(w.release(leaseID), LeaseLost, "was completed")
		w.noWork()
	})
}

func TestOnlyOneOfManyRacingClaimsWins(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		number := w.open("", queued)
		w.sync()
		var racers sync.WaitGroup
		for i := range 24 {
			racers.Go(func() {
				var err error
				if i%2 == 0 {
					_, err = w.ClaimIssue(w.Context(), worker, "", number, ClaimOptions{})
				} else {
					_, err = w.RequestWork(w.Context(), worker, WorkRequestOptions{})
				}
				if _, empty := errors.AsType[*NoWorkError](err); err != nil && !empty && !errors.Is(err, AlreadyClaimed) {
					w.Error(err)
				}
			})
		}
		racers.Wait()
		equal(w, "leases", w.count(`leases`), 1)
	})
}

func TestOnlyOneOfManyRacingEndingsWins(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		for range 5 {
			number, leaseID := w.leased()
			var racers sync.WaitGroup
			for _, end := range slices.Repeat([]func(string) error{w.complete, w.release}, 4) {
				racers.Go(func() {
					if err := end(leaseID); err != nil && !errors.Is(err, LeaseLost) {
						w.Error(err)
					}
				})
			}
			racers.Wait()
			equal(w, "endings", w.count(fmt.Sprint(`events WHERE kind IN ('completed', 'released') AND number = `, number)), 1)
			w.drain(manager, WorkRequestOptions{})
		}
	})
}

func TestASilentWorkersIssueIsRequeuedAndParkedAtTheThirdFailure(t *testing.T) {
	each(t, forgetest.Kinds, func(w *world) {
		number := w.open("", queued)
		w.sync()
		for attempt := 1; attempt <= 3; attempt++ {
			claim := w.take()
			equal(w, "attempt", claim.Attempt, attempt)
			equal(w, "earlier attempts", len(claim.Earlier), attempt-1)
			if attempt > 1 {
				equal(w, "the note left", claim.Earlier[0].Note, "halfway")
			}
			must(w.HeartbeatIssue(w.Context(), worker, claim.LeaseID, "halfway"))
			w.flush()

			w.elapse(29 * time.Minute)
			w.ok(w.expireLeases(w.Context()))
			w.noWork()
			w.elapse(2 * time.Minute)
			w.ok(w.expireLeases(w.Context()))
			w.refused(w.complete(claim.LeaseID), LeaseLost, "no heartbeat")
		}
		w.noWork()
		w.flush()
		w.wantLabels(number, "status:needs-human")

		w.relabel(number, "+"+queued)
		w.sync()
		w.flush()
		w.wantLabels(number, queued)
		claim := w.take()
		equal(w, "attempt after a person's requeue", claim.Attempt, 1)
		equal(w, "history", len(claim.Earlier), 3)
	})
}

func TestALateCallEndsTheLeaseForGood(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		_, leaseID := w.leased()
		w.elapse(31 * time.Minute)
		w.refused(w.beat(leaseID), LeaseLost, "expired")
		w.elapseInOutage(time.Hour)
		w.takePulse()
		w.refused(w.beat(leaseID), LeaseLost, "expired")
	})
}

func TestRenewalStopsAtTheMaximumLife(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		w.cfg.Lease.MaxLife = 45 * time.Minute
		_, leaseID := w.leased()
		w.elapse(25 * time.Minute)
		beat := must(w.HeartbeatIssue(w.Context(), worker, leaseID, ""))
		if !beat.Final || beat.Remaining > 20*time.Minute {
			w.Errorf("heartbeat = %+v, want a final one with at most 20m left", beat)
		}
		w.elapse(21 * time.Minute)
		w.refused(w.beat(leaseID), LeaseLost, "maximum life")
	})
}

func TestARenewalNeverTakesBackTimeThatWasPromised(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		_, leaseID := w.leased()
		w.cfg.Lease.TTL = time.Minute
		w.ok(w.beat(leaseID))
		w.elapse(20 * time.Minute)
		w.ok(w.beat(leaseID))
	})
}

func TestLiveLeasesGetOneGracePeriodAfterAnOutage(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		_, early := w.leased()
		_, inFlight := w.leased()
		_, dead := w.leased()
		comeBack := func() {
			w.takePulse()
			w.ok(w.expireLeases(w.Context()))
		}

		w.elapseInOutage(time.Hour)
		w.ok(w.beat(early)) // Before the background jobs have started.
		comeBack()
		w.ok(w.beat(inFlight))
		w.ok(w.beat(early))

		w.elapseInOutage(time.Hour)
		comeBack()
		w.ok(w.complete(inFlight))
		w.refused(w.beat(dead), LeaseLost, "expired")
	})
}

func TestAnIdempotencyKeyReturnsTheSameLease(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		for range 4 {
			w.open("", queued)
		}
		w.sync()
		opts := WorkRequestOptions{ClaimOptions: ClaimOptions{IdempotencyKey: "once"}}
		var repeats sync.WaitGroup
		ids := make([]string, 8)
		for i := range ids {
			repeats.Go(func() { ids[i] = must(w.RequestWork(w.Context(), worker, opts)).LeaseID })
		}
		repeats.Wait()
		equal(w, "distinct leases", len(union(ids, nil)), 1)
		equal(w, "leases", w.count(`leases`), 1)

		if must(w.RequestWork(w.Context(), manager, opts)).LeaseID == ids[0] {
			w.Error("another caller's key gave the same lease")
		}
		_, err := w.ClaimIssue(w.Context(), worker, "", w.open(""), opts.ClaimOptions)
		w.refused(err, InvalidArgument, "already used")
		w.ok(w.release(ids[0]))
		_, err = w.RequestWork(w.Context(), worker, opts)
		w.refused(err, LeaseLost, "new key")
	})
}

func TestALeaseBelongsToItsCaller(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		_, leaseID := w.leased()
		_, theirs := w.CompleteIssue(w.Context(), manager, leaseID, Completion{})
		_, unknown := w.CompleteIssue(w.Context(), manager, "lease_unknown", Completion{})
		w.refused(theirs, NotFound, unknown.Error())
		w.ok(w.beat(leaseID))
	})
}

func TestClaimingByNumberTakesAnUnqueuedIssueAndGivesItBackAsItWas(t *testing.T) {
	each(t, forgetest.Kinds, func(w *world) {
		number := w.open("", "bug") // The mirror has not seen it.
		claim := must(w.ClaimIssue(w.Context(), worker, "", number, ClaimOptions{WorkerID: "first"}))
		_, err := w.ClaimIssue(w.Context(), worker, "", number, ClaimOptions{WorkerID: "first"})
		w.refused(err, AlreadyClaimed, `"first"`)
		w.flush()
		w.ok(w.release(claim.LeaseID))
		w.flush()
		w.wantLabels(number, "bug")
		w.noWork()

		_, err = w.ClaimIssue(w.Context(), worker, "", 999, ClaimOptions{})
		w.refused(err, NotFound, "#999")
	})
}

func TestClaimingByNumberAsksTheForgeBeforeRefusing(t *testing.T) {
	each(t, forgetest.Kinds, func(w *world) {
		blocker := w.open("")
		number := w.open("Depends on #1", "status:on-hold")
		w.sync()
		claim := func() error {
			_, err := w.ClaimIssue(w.Context(), worker, "", number, ClaimOptions{})
			return err
		}
		w.refused(claim(), NotReady, "on-hold")
		w.relabel(number, "-status:on-hold")
		w.refused(claim(), NotReady, "blocked by #1 (open)")
		w.repo.Close(w, blocker)
		w.ok(claim())
	})
}

func TestAnAssignedIssueGoesOnlyToWhoeverAsksForIt(t *testing.T) {
	each(t, remote, func(w *world) {
		number := w.open("", queued)
		w.repo.Assign(w, number)
		w.sync()
		equal(w, "backlog", w.noWork().Backlog, Backlog{Assigned: 1})
		must(w.ClaimIssue(w.Context(), worker, "", number, ClaimOptions{}))
	})
}

func TestAQueueingThatTheHubHadNotSeenDoesNotUndoAClaim(t *testing.T) {
	each(t, remote, func(w *world) {
		number := w.open("")
		w.sync()
		w.relabel(number, "+"+queued)
		w.repo.Proxy.Stop()
		claim := must(w.ClaimIssue(w.Context(), worker, "", number, ClaimOptions{}))
		w.repo.Proxy.Start()
		w.flush()
		w.wantLabels(number, "status:claimed")
		w.ok(w.release(claim.LeaseID))
		equal(w, "queued again", w.take().Issue.Number, number)
	})
}

func TestClaimingByNumberHeedsTheForgesOwnDependencies(t *testing.T) {
	each(t, remote, func(w *world) {
		blocker, number := w.open(""), w.open("")
		w.repo.Block(w, number, blocker)
		w.sync()
		_, err := w.ClaimIssue(w.Context(), worker, "", number, ClaimOptions{})
		w.refused(err, NotReady, "blocked by #1")
	})
}

func TestAShortRestartDoesNotUseUpTheGracePeriod(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		_, leaseID := w.leased()
		for _, outage := range []time.Duration{time.Minute, time.Hour} {
			w.elapseInOutage(outage)
			w.takePulse()
		}
		w.ok(w.beat(leaseID))
	})
}

func TestACompletionSeesAPushThatItHadToWaitFor(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		number, leaseID := w.leased()
		var ended *EndResult
		var failure error
		var completing sync.WaitGroup
		w.ok(w.db.Write(w.Context(), func(tx *store.Tx) error {
			if _, err := w.lockIssue(tx, w.project.Key, number); err != nil {
				return err
			}
			completing.Go(func() { ended, failure = w.CompleteIfBare(w.Context(), worker, leaseID, Completion{}) })
			time.Sleep(100 * time.Millisecond) // For it to reach the lock. If it is later, it sees the push all the more.
			return branches.Change(tx, w.project.Key, number, func(b *branches.Branch) error {
				b.Head = strings.Repeat("a", 40)
				return nil
			})
		}))
		completing.Wait()
		w.ok(failure)
		if ended != nil {
			w.Error("a lease with commits was completed as one without")
		}
	})
}
