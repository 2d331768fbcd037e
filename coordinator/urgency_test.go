package coordinator

import (
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge/github"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/storetest"
	"github.com/leasehub/leasehub/store"
)

// eachPaced runs test with each database on a GitHub whose writes are paced, with so many issues queued.
func eachPaced(t *testing.T, issues int, test func(w *world)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		repo := forgetest.New(t, config.GitHub, db)
		repo.Pace()
		w := newWorld(t, db, repo)
		for range issues {
			w.open("", queued)
		}
		w.sync()
		test(w)
	})
}

// next returns the issue that the outbox would deliver now, or 0.
func (w *world) next() int {
	batch, _, err := w.nextBatch(w.Context(), w.project)
	if w.ok(err); len(batch) == 0 {
		return 0
	}
	return batch[0].number
}

func (w *world) deliverNext() {
	w.Helper()
	w.ok(w.deliverDue(w.Context(), w.project))
}

// leaveRequests has the hub learn that so many of the hour's requests are left.
func (w *world) leaveRequests(left int) {
	w.repo.GitHub.Server.SetQuota(left, time.Hour)
	w.sync()
}

func TestQuestionsGoBeforeLabelsAndLabelsBeforeStatusComments(t *testing.T) {
	eachPaced(t, 2, func(w *world) {
		w.take()
		w.take()
		w.deliverNext()
		w.wantLabels(1, "status:claimed")
		equal(w, "comments while other labels wait", len(w.thread(1)), 0)
		equal(w, "after the labels of the first", w.next(), 2)

		w.ok(w.db.Write(w.Context(), func(tx *store.Tx) error {
			_, err := w.enqueueComment(tx, must(w.lockIssue(tx, w.project.Key, 1)), worker.Name, "Which of the two?", nil)
			return err
		}))
		equal(w, "once the first has a question", w.next(), 1)
	})
}

func TestWhatIsOvertakenWhileRequestsAreShortIsNeverSent(t *testing.T) {
	eachPaced(t, 1, func(w *world) {
		w.leaveRequests(500)
		w.repo.Proxy.Reset()
		claim := w.take()
		w.deliverNext()
		equal(w, "writes while the budget is short", w.writes(), 0)
		equal(w, "undelivered", w.overview().Undelivered, 1)

		w.ok(w.complete(claim.LeaseID))
		w.leaveRequests(5000)
		w.flush()
		w.wantLabels(1, "status:needs-qc")
		equal(w, "writes", w.writes(), 3)
	})
}

func TestHeldWritesGoOneAtATimeWhenPatienceRunsOut(t *testing.T) {
	eachPaced(t, 2, func(w *world) {
		w.leaveRequests(500)
		w.take()
		w.take()
		equal(w, "at first", w.next(), 0)
		w.projectState(w.project.Key).held.since[forLabels] = time.Now().Add(-patience[forLabels])
		equal(w, "when overdue", w.next(), 1)
		equal(w, "just after", w.next(), 0)
	})
}

func TestOnlyNewStatusCommentsWaitWhileContentIsShort(t *testing.T) {
	t.Parallel()
	if got := affordable(github.Shortage{Content: true}); got < forNoteEdit || got >= (statusComment{}).urgency() {
		t.Errorf("writes up to urgency %d go", got)
	}
}
