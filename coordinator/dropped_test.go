package coordinator

import (
	"fmt"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/store"
)

func (w *world) wantReady(numbers ...int) {
	w.Helper()
	equal(w, "ready", w.list(manager, IssueFilter{Status: "ready"}), numbers)
}

func TestOnlyAPrerequisiteClosedAsCompletedFreesItsDependant(t *testing.T) {
	for _, when := range []string{"before the first sync", "later", "before an upgrade"} {
		t.Run(when, func(t *testing.T) {
			each(t, []config.Forge{config.GitHub}, func(w *world) {
				reasons := []string{"completed", "not_planned", "duplicate"}
				for range reasons {
					w.open(fmt.Sprintf("Depends on #%d", w.open("")), queued)
				}
				if when != "before the first sync" {
					w.sync()
				}
				for i, reason := range reasons {
					w.repo.GitHub.CloseAs(2*i+1, reason)
				}
				if w.sync(); when == "before an upgrade" {
					w.exec(`UPDATE issues SET not_planned = FALSE, as_target = ''`)
					w.exec(`UPDATE mirrors SET rules = ''`)
					w.ok(w.rereadIssues(w.Context(), w.project))
					w.wantReady(2, 4, 6)
					w.ok(w.checkDependencies(w.Context(), w.project))
					equal(w, "prerequisites left to read", w.count(`issues WHERE NOT is_open AND as_target = ''`), 0)
				}
				w.wantReady(2)
				_, err := w.ClaimIssue(w.Context(), worker, "", 4, ClaimOptions{})
				w.refused(err, NotReady, "#3 (not planned")
			})
		})
	}
}

func TestADependencyThatCanNeverCloseIsPutBeforeAPerson(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		w.open(fmt.Sprintf("Depends on #%d", w.open("")), queued)
		stuck := w.open("Depends on #999", queued)
		w.open("Depends on hidden/or-absent#1", queued)
		w.sync()
		limited := manager
		limited.Projects = []string{w.project.Name}
		listed, _, err := w.Outcomes(w.Context(), limited, OutcomeFilter{Limit: 10})
		if w.ok(err); len(listed) != 1 || listed[0].Number != stuck {
			w.Fatalf("a person is shown %+v, want #%d", listed, stuck)
		}
		effort := must(store.Get(w.Context(), w.db, func(tx *store.Tx) (Effort, error) { return w.EffortOf(tx, listed[0]) }))
		equal(w, "why", effort.WhyParked, "it depends on #999 ("+string(targetUnreadable)+"); edit its dependencies, or close it")
		equal(w, "needs an edit", effort.NeedsEdit, true)
	})
}

func TestQueueingAgainDoesWithoutADroppedPrerequisite(t *testing.T) {
	each(t, forgetest.Kinds, func(w *world) {
		w.repo.Close(w, w.open("", "Won't Fix"))
		w.open("")
		for _, body := range []string{"Depends on #1", "Depends on #1", "Depends on #1", "Depends on #1, #2"} {
			w.open(body, queued)
		}
		first := w.open("Depends on #1")
		w.sync()
		w.wantReady()
		equal(w, "why", must(w.GetIssue(w.Context(), worker, "", 3)).BlockedBy, []string{"#1 (" + string(targetDropped) + ")"})

		must(w.QueueIssues(w.Context(), manager, "", []int{3, 6, first}))
		must(w.UpdateIssue(w.Context(), manager, "", 4, IssueUpdate{AddLabels: []string{queued}}))
		w.relabel(5, "-"+queued)
		w.sync()
		w.relabel(5, "+"+queued)
		w.sync()
		w.wantReady(3, 4, 5)

		must(w.repo.Tracker.EditIssue(w.Context(), 3, forge.IssueEdit{Body: new("Edited. Depends on #1")}))
		w.repo.Close(w, 2)
		w.fullSync()
		w.wantReady(3, 4, 5, 6)

		w.relabel(1, "-Won't Fix")
		must(w.repo.Tracker.EditIssue(w.Context(), 1, forge.IssueEdit{Open: new(true)}))
		w.sync()
		w.wantReady()
		w.repo.Close(w, 1)
		w.sync()
		w.wantReady(3, 4, 5, 6, first)
		w.relabel(1, "+duplicate")
		w.sync()
		w.wantReady()
	})
}
