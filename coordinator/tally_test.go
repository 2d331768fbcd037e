package coordinator

import (
	"math"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
)

func (w *world) costs() *CostSummary { return must(w.Costs(w.Context(), manager, "", time.Time{})) }

func (w *world) providerFails() *ClaimResult {
	w.Helper()
	claim := w.take()
	must(w.ReleaseWith(w.Context(), worker, claim.LeaseID, Release{Reason: "429", ProviderFailed: true}))
	return claim
}

func TestUsageCountsOnceHoweverItsLeaseEnds(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		w.cfg.Lease.MaxAttempts = 10
		w.queueSome(1)
		endings := []func(leaseID string){
			func(id string) { w.ok(w.release(id)) },
			func(id string) { must(w.ReleaseIssue(w.Context(), worker, id, "no", Usage{CostUSD: 2})) },
			func(string) { must(w.RevokeLease(w.Context(), manager, "", 1, "")) },
			func(string) {
				w.elapse(time.Hour)
				w.ok(w.expireLeases(w.Context()))
			},
			func(id string) {
				w.completeWith(id, Completion{Usage: Usage{CostUSD: 2}})
				w.completeWith(id, Completion{Usage: Usage{CostUSD: 2}})
			},
		}
		for i, end := range endings {
			id := w.take().LeaseID
			equal(w, "leases without a cost", w.costs().WithoutCost, 1)
			for _, total := range []float64{1, 2, 2, 1, 0} {
				w.ok(w.report(id, total))
			}
			w.refused(w.report(id, math.NaN()), InvalidArgument, "usage")
			want := float64(2 * (i + 1))
			equal(w, "the cost while it lives", w.costs().Total.CostUSD, want)
			end(id)
			equal(w, "the cost once it has ended", w.costs().Total.CostUSD, want)
		}
		equal(w, "issues that have spent $10", w.count(`issues WHERE spent_usd = 10`), 1)
	})
}

func TestASpentIssueIsParkedUntilItIsQueuedAgainOrItsBudgetRaised(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		w.limitHub(config.Budget{PerIssue: 5}, 0)
		w.queueSome(1)
		must(w.ReleaseIssue(w.Context(), worker, w.take().LeaseID, "no", Usage{CostUSD: 3}))
		id := w.take().LeaseID
		w.ok(w.report(id, 1.5))
		w.refused(w.report(id, 2), LeaseLost, "workers have reported $5.00, and budget.per_issue is $5.00")
		w.refused(w.complete(id), LeaseLost, "budget")
		w.wantParked(1, "budget is spent")
		w.wantBraked(w.project, 1, "budget is spent")
		equal(w, "alerts", w.count(`alerts`), 1)
		w.flush()
		w.sync()
		w.ok(w.unparkFunded(w.Context(), w.registry.List()))
		w.wantNoWork(ReasonEmpty, "")

		w.limitHub(config.Budget{PerIssue: 8}, 0)
		w.ok(w.unparkFunded(w.Context(), w.registry.List()))
		w.refused(w.report(w.take().LeaseID, 3), LeaseLost, "$8.00")
		w.flush()

		w.relabel(1, "+"+queued)
		w.sync()
		w.ok(w.report(w.take().LeaseID, 7))
	})
}

func TestFinishedWorkIsTakenOverBudgetButNotReworked(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		w.limitHub(config.Budget{PerIssue: 1000}, 0)
		p := w.addProject(1, func(p *config.ProjectConfig) { p.Budget.PerIssue = 20 })
		end := must(w.CompleteIssue(w.Context(), worker, w.take().LeaseID, Completion{Usage: Usage{CostUSD: 301.5}}))
		equal(w, "the status", end.IssueStatus, statusNeedsQC)
		w.ok(w.SendBack(w.Context(), p.Name, 1, "not yet"))
		w.wantBraked(p, 1, "$301.50, and budget.per_issue is $20.00")

		must(w.QueueIssues(w.Context(), manager, p.Name, []int{1}))
		again := w.take()
		equal(w, "the round", again.Rework.Round, 1)
		_, err := w.FailVerify(w.Context(), worker, again.LeaseID, "FAIL", Usage{CostUSD: 20})
		w.refused(err, LeaseLost, "budget is spent")
	})
}

func TestALoweredBudgetParksAQueuedIssueAndARaisedOneQueuesNoOtherIssue(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		w.queueSome(1)
		must(w.ReleaseIssue(w.Context(), worker, w.take().LeaseID, "no", Usage{CostUSD: 3}))
		w.limitHub(config.Budget{PerIssue: 2}, 0)
		w.wantBraked(w.project, 1, "budget is spent")
		w.wantNoWork(ReasonEmpty, "")
		w.wantParked(1, "budget is spent")

		unqueued := must(w.ClaimIssue(w.Context(), worker, "", w.open(""), ClaimOptions{}))
		w.refused(w.report(unqueued.LeaseID, 2), LeaseLost, "budget")
		w.limitHub(config.Budget{}, 0)
		w.ok(w.unparkFunded(w.Context(), w.registry.List()))
		equal(w, "the issues handed out", w.drain(worker, WorkRequestOptions{}), []int{1})
		equal(w, "the status of the other", w.detail(2).Status, "none")
	})
}

func TestARaisedBudgetDoesNotQueueWhatAStrangerHasRewritten(t *testing.T) {
	each(t, remotes, func(w *world) {
		w.limitHub(config.Budget{PerIssue: 1}, 0)
		theirs := w.queuedByAWriter()
		w.refused(w.report(w.take().LeaseID, 1), LeaseLost, "budget")
		w.flush()
		theirs.Edit(w, "", "Do something else.", "")
		w.sync()
		w.limitHub(config.Budget{}, 0)
		w.ok(w.unparkFunded(w.Context(), w.registry.List()))
		w.wantParked(theirs.Number, "its text has changed since it was queued")
	})
}

func TestAProvidersFailureCostsNoAttemptUpToABound(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		w.queueSome(1)
		w.ok(w.release(w.take().LeaseID))
		for range maxProviderFailures {
			equal(w, "the attempt", w.providerFails().Attempt, 2)
		}
		w.wantParked(1, "the provider has failed on it 10 times: 429")
		must(w.QueueIssues(w.Context(), manager, "", []int{1}))
		w.providerFails()
		equal(w, "the status", w.detail(1).Status, statusQueued)
	})
}

func TestAnOutageParksOneIssueAtMost(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		w.queueSome(3)
		for range 4 * maxProviderFailures {
			w.providerFails()
		}
		const parked = `issues WHERE status = 'needs-human'`
		equal(w, "parked in the outage", w.count(parked), 1)

		w.ok(w.complete(w.take().LeaseID))
		w.providerFails()
		equal(w, "parked once the provider works for another issue", w.count(parked), 2)
	})
}
