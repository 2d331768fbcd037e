package coordinator

import (
	"testing"
)

func TestALimitOnComplexityIsTheStricterOfTheRequestsAndTheTokens(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		high, medium := w.open("", queued, "Complexity/High", "complexity:low"), w.open("", queued, "complexity:medium")
		unlabelled := w.open("", queued)
		w.sync()
		limited := worker
		limited.MaxComplexity = Medium

		_, err := w.RequestWork(w.Context(), worker, WorkRequestOptions{MaxComplexity: "easy"})
		w.refused(err, InvalidArgument, "write low, medium or high")
		_, err = w.ClaimIssue(w.Context(), limited, "", high, ClaimOptions{})
		w.refused(err, Forbidden, "this token's limit is medium")
		equal(w, "up to low", w.drain(limited, WorkRequestOptions{MaxComplexity: "Low"}), []int{unlabelled})
		equal(w, "up to medium", w.drain(limited, WorkRequestOptions{MaxComplexity: High}), []int{medium})
		equal(w, "any", w.drain(worker, WorkRequestOptions{}), []int{high})
	})
}

func TestEscalatingRaisesAnIssueAStepAtOnceAndAtLastParksIt(t *testing.T) {
	each(t, remote, func(w *world) {
		w.cfg.Lease.MaxAttempts = 1
		number, lease := w.leased("complexity:low")
		escalate := func() { must(w.ReleaseWith(w.Context(), worker, lease, Release{Reason: "too hard", Escalate: true})) }
		for _, step := range []struct{ from, to Complexity }{{Low, Medium}, {Medium, High}} {
			escalate()
			equal(w, "claimed by the weaker", len(w.drain(worker, WorkRequestOptions{MaxComplexity: step.from})), 0)
			w.flush()
			w.wantLabels(number, step.to.label(), queued)
			claim := must(w.RequestWork(w.Context(), worker, WorkRequestOptions{MaxComplexity: step.to}))
			equal(w, "attempt", claim.Attempt, 1)
			lease = claim.LeaseID
		}
		escalate()
		w.wantParked(number, "its complexity is high already: too hard")

		w.flush()
		w.relabel(number, "-complexity:high", "+"+queued)
		w.sync()
		equal(w, "claimed once a person has lowered it", w.drain(worker, WorkRequestOptions{MaxComplexity: Low}), []int{number})
	})
}
