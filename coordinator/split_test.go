package coordinator

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/store"
)

// threeParts go in the order 1, 0, 2.
var threeParts = []Part{{Title: "API", Body: "```\nleft open", After: []int{1}}, {Title: "Schema"}, {Title: "Docs", After: []int{0, 1}}}

func someParts(name string, count int) (parts []Part) {
	for i := range count {
		parts = append(parts, Part{Title: fmt.Sprint(name, i)})
	}
	return parts
}

// splitHeld splits a lease's issue, lets the forge catch up, and repeats the call for the numbers.
func (w *world) splitHeld(leaseID string, parts []Part, usd float64) *SplitResult {
	w.Helper()
	_, err := w.splitLease(w.Context(), worker, leaseID, parts, Usage{CostUSD: usd})
	w.ok(err)
	w.flush()
	return must(w.SplitLease(w.Context(), worker, leaseID, parts, Usage{CostUSD: usd}))
}

func (w *world) closeOnForge(numbers ...int) {
	for _, number := range numbers {
		must(w.repo.Tracker.EditIssue(w.Context(), number, forge.IssueEdit{Open: new(false)}))
		w.ok(w.syncIssue(w.Context(), w.project, number))
	}
}

func (w *world) detailOf(number int) *IssueDetail {
	return must(w.GetIssue(w.Context(), manager, "", number))
}

func TestASplitAnswersWorkThatCameBack(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		parent := w.open("", queued)
		w.sync()
		w.awaitsRework(parent)
		w.closeOnForge(w.splitHeld(w.take().LeaseID, []Part{{Title: "One"}, {Title: "Two"}}, 0).Numbers...)
		is := must(store.Get(w.Context(), w.db, func(tx *store.Tx) (*issue, error) { return w.loadIssue(tx, w.project.Key, parent) }))
		equal(w, "back to the review that turned it down", is.resumesInReview(&lease{isReview: true}), false)
		if claim := w.take(); claim.Issue.Number != parent || claim.Rework != nil {
			w.Errorf("#%d is claimed with the rework %+v", claim.Issue.Number, claim.Rework)
		}
	})
}

func TestPartsGoInOrderAndTheirParentComesBackToBeChecked(t *testing.T) {
	each(t, append(remote, config.Local), func(w *world) {
		w.cfg.Lease.MaxAttempts = 1
		parent, id := w.leased("priority:high", "complexity:high", "lock:db")
		split := w.splitHeld(id, threeParts, 0)
		equal(w, "the split", *split, SplitResult{Project: w.project.Name, Parent: parent, Numbers: []int{3, 2, 4}, Queued: true})
		w.refused(w.beat(id), LeaseLost, "released")
		w.wantLabels(3, "complexity:high", "lock:db", "priority:high", queued)
		if w.repo.GitHub != nil {
			equal(w, "sub-issues", w.repo.GitHub.SubIssues(parent), []int{2, 3, 4})
		}
		_, err := w.SplitLease(w.Context(), worker, id, someParts("other", 2), Usage{})
		w.refused(err, Conflict, "other parts")

		w.fullSync()
		for _, number := range []int{2, 3, 4} {
			claim := w.take()
			equal(w, "the part and its parent", []int{claim.Issue.Number, claim.Parent}, []int{number, parent})
			w.noWork()
			w.closeOnForge(number)
		}
		claim := w.take()
		equal(w, "the attempt", claim.Attempt, 1)
		equal(w, "the parts", claim.Parts, []PartInfo{{3, "API", PartCompleted}, {2, "Schema", PartCompleted}, {4, "Docs", PartCompleted}})
		_, err = w.SplitLease(w.Context(), worker, claim.LeaseID, threeParts, Usage{})
		w.refused(err, Conflict, "these very parts")
		w.ok(w.complete(claim.LeaseID))
		equal(w, "in flight until the parent is closed", w.noWork().InFlight, 1)
		w.flush()
		equal(w, "in flight after that", w.noWork().InFlight, 0)
		equal(w, "the parent is open", w.repo.Issue(w, parent).Open, false)
	})
}

func TestASplitOutlivesAnOutageALostReplyAndARestart(t *testing.T) {
	each(t, remote, func(w *world) {
		parent, id := w.leased()
		w.repo.Proxy.Stop()
		must(w.splitLease(w.Context(), worker, id, threeParts, Usage{}))
		equal(w, "the delivery fails", w.tryDelivery() != nil, true)
		equal(w, "numbers while the forge is down", must(w.SplitLease(w.Context(), worker, id, threeParts, Usage{})).Numbers, nil)
		w.noWork()

		w.repo.Proxy.Start()
		w.disturb(http.MethodPost, "/issues", forgetest.DropReply)
		w.ok(w.tryDelivery())
		equal(w, "parts recorded", w.count(`parts WHERE number <> 0`), 0)
		w = w.restart()
		w.sync()
		w.noWork()

		// A request that had no reply may still be on its way, so the next waits.
		w.disturb(http.MethodPost, "/issues", func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
		w.ok(w.tryDelivery())
		w.exec(`UPDATE parts SET sent_at = sent_at + 3600000 WHERE tried`)
		w.ok(w.tryDelivery())
		equal(w, "parts recorded", w.count(`parts WHERE number <> 0`), 1)
		w.exec(`UPDATE parts SET sent_at = 0`)

		equal(w, "the parts", w.splitHeld(id, threeParts, 0).Numbers, []int{3, 2, 4})
		w.fullSync()
		equal(w, "issues", w.count(`issues`), 4)
		equal(w, "what is ready", w.drain(worker, WorkRequestOptions{}), []int{2})
		equal(w, "the parent waits for", w.detailOf(parent).BlockedBy, []string{"#2 (open)", "#3 (open)", "#4 (open)"})
	})
}

func TestASplitIsInFlightUntilItsPartsAreReady(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		_, id := w.leased()
		must(w.splitLease(w.Context(), worker, id, threeParts, Usage{}))
		equal(w, "in flight", w.noWork().InFlight, 1)
		w.ok(w.deliver(w.Context(), w.project, 1, forNewNote))
		equal(w, "the first part", w.take().Issue.Title, "Schema")
	})
}

func TestABadSplitChangesNothing(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		parent, id := w.leased()
		for words, parts := range map[string][]Part{
			"has 0 entries":                       nil,
			"has 21 entries":                      someParts("part", maxParts+1),
			"in parts[1], title is empty":         {{Title: "a"}, {Title: " "}},
			"has 2, and the indexes go from 0":    {{Title: "a"}, {Title: "b", After: []int{2}}},
			"has -1":                              {{Title: "a", After: []int{-1}}},
			"parts[0] after parts[0]":             {{Title: "a", After: []int{0}}},
			"parts[0] after parts[1] after parts": {{Title: "a", After: []int{1}}, {Title: "b", After: []int{0}}},
			"it depends on #1":                    {{Title: "a", Body: "Depends on #1"}},
		} {
			_, err := w.SplitLease(w.Context(), worker, id, parts, Usage{})
			w.refused(err, InvalidArgument, words)
		}
		_, err := w.SplitIssue(w.Context(), worker, "", parent, threeParts)
		w.refused(err, Forbidden, "manager")
		_, err = w.SplitIssue(w.Context(), manager, "", parent, threeParts)
		w.refused(err, AlreadyClaimed, "claimed")
		w.ok(w.release(id))
		_, err = w.SplitLease(w.Context(), worker, id, threeParts, Usage{})
		w.refused(err, LeaseLost, "released")
		equal(w, "parts", w.count(`parts`), 0)
	})
}

func TestLimitsKeepAWorkerFromFeedingTheQueue(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		claim := func(number int) string {
			return must(w.ClaimIssue(w.Context(), worker, "", number, ClaimOptions{})).LeaseID
		}
		_, id := w.leased()
		parts := w.splitHeld(id, someParts("part", maxParts), 0).Numbers
		deepest := w.splitHeld(claim(parts[0]), someParts("a", maxParts), 0).Numbers
		_, err := w.SplitLease(w.Context(), worker, claim(deepest[0]), threeParts, Usage{})
		w.refused(err, Forbidden, "depth")
		must(w.splitLease(w.Context(), worker, claim(parts[1]), someParts("b", maxParts), Usage{}))
		_, err = w.SplitLease(w.Context(), worker, claim(parts[2]), threeParts, Usage{})
		w.refused(err, Forbidden, "has 60 parts in all")
	})
}

func TestPartsWaitForAPersonUnlessOneQueuedTheParent(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		parent := w.open("")
		for round := range 2 { // The second time it is the hub that has queued the parent.
			id := must(w.ClaimIssue(w.Context(), worker, "", parent, ClaimOptions{})).LeaseID
			split := w.splitHeld(id, someParts(fmt.Sprint(round), 1), 0)
			w.fullSync()
			w.noWork()
			part := w.detailOf(split.Numbers[0])
			equal(w, "the part", []string{part.Status, part.WhyParked}, []string{"needs-human", "it is a part of #1, which no person had queued"})
			w.closeOnForge(part.Number)
		}
	})
}

func TestAManagerPlansAnEpicWhosePartsShareItsPrerequisites(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		first, epic := w.open(""), w.open("Depends on #1", queued)
		must(w.splitIssue(w.Context(), manager, "", epic, someParts("part", 2)))
		w.flush()
		equal(w, "the parts", must(w.SplitIssue(w.Context(), manager, "", epic, someParts("part", 2))).Numbers, []int{3, 4})
		_, err := w.SplitIssue(w.Context(), manager, "", epic, threeParts)
		w.refused(err, Conflict, "split already")
		w.noWork()
		w.closeOnForge(first)
		equal(w, "what is ready", w.drain(worker, WorkRequestOptions{}), []int{3, 4})

		w.relabel(4, "+wontfix")
		w.closeOnForge(3, 4)
		w.noWork()
		equal(w, "the dropped part", w.detailOf(epic).Parts[1].State, PartDropped)
		equal(w, "issues that wait on it", w.count(`dependencies WHERE number = 2 AND state = '`+string(targetDropped)+`'`), 1)
		must(w.QueueIssues(w.Context(), manager, "", []int{epic}))
		equal(w, "what is ready", w.drain(worker, WorkRequestOptions{}), []int{epic})
	})
}

func TestPartsCountAgainstTheirParentsBudget(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		w.limitHub(config.Budget{PerIssue: 5}, 0)
		_, id := w.leased()
		parts := w.splitHeld(id, someParts("part", 3), 2).Numbers
		first := w.take()
		w.ok(w.report(first.LeaseID, 2))
		w.refused(w.report(first.LeaseID, 3), LeaseLost, "#1 shares with its parts is spent: workers have reported $5.00")
		w.ok(w.unparkFunded(w.Context(), w.registry.List()))
		w.noWork()

		must(w.QueueIssues(w.Context(), manager, "", parts[1:2]))
		w.ok(w.report(w.take().LeaseID, 1))
		w.limitHub(config.Budget{PerIssue: 10}, 0)
		w.ok(w.unparkFunded(w.Context(), w.registry.List()))
		equal(w, "what is ready", slices.Sorted(slices.Values(w.drain(worker, WorkRequestOptions{}))), []int{parts[0], parts[2]})
	})
}

func TestCatchingUpFindsAnIssueWhoseReplyWasLost(t *testing.T) {
	each(t, remote, func(w *world) {
		w.sync()
		w.disturb(http.MethodPost, "/issues", forgetest.DropReply)
		_, err := w.CreateIssue(w.Context(), manager, "", forge.NewIssue{Title: "Lost"}, true)
		w.refused(err, OutcomeUnknown, "")
		w.ok(w.CatchUp(w.Context(), manager, ""))
		equal(w, "issues", w.count(`issues WHERE title = 'Lost'`), 1)
	})
}
