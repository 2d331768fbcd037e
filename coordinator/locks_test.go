package coordinator

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/store"
)

func (w *world) wantLocked(number int, holder string) {
	w.Helper()
	why := w.noWork()
	if why.Reason != ReasonLocked || !strings.Contains(strings.Join(why.Details, "\n"), holder) {
		w.Fatalf("no_work is %+v, want it locked by %s", why, holder)
	}
	detail := w.detail(number)
	equal(w, "readiness and blockers", append([]string{detail.Readiness}, detail.BlockedBy...), []string{"locked", holder})
	_, err := w.ClaimIssue(w.Context(), worker, "", number, ClaimOptions{})
	w.refused(err, NotReady, "is locked by "+holder)
}

// awaitsRework sends a completed issue back.
func (w *world) awaitsRework(number int) {
	w.ok(w.changeIssue(w.Context(), w.project, number, func(tx *store.Tx, is *issue) error {
		is.countRound(pulls.Rework{Reason: pulls.VerifyFailed})
		is.setStatus(tx, statusQueued)
		return w.save(tx, is)
	}))
}

func TestALockIsHeldThroughReviewAndRework(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		const holder = "#1 (it holds lock:db)"
		first, lease := w.leased("lock:db")
		second, other := w.open("", queued, "Lock: DB", "priority:critical"), w.open("", queued, "lock:ui")
		w.sync()
		equal(w, "claimed meanwhile", w.drain(worker, WorkRequestOptions{}), []int{other})
		w.wantLocked(second, holder)
		w.ok(w.complete(lease))
		w.wantLocked(second, holder)
		w.awaitsRework(first)
		equal(w, "claimed next", w.drain(worker, WorkRequestOptions{}), []int{first})
	})
}

func TestWhatStopsAnIssueFreesItsLock(t *testing.T) {
	for name, stop := range map[string]func(w *world, lease string){
		"a question": func(w *world, lease string) { w.asks(lease, "Why?") },
		"closing":    func(w *world, _ string) { w.repo.Close(w, 1) },
		"the label":  func(w *world, _ string) { w.relabel(1, "-lock:db") },
		"blocking": func(w *world, lease string) {
			w.ok(w.complete(lease))
			w.awaitsRework(1)
			must(w.repo.Tracker.EditIssue(w.Context(), 1, forge.IssueEdit{Body: new("Depends on #2")}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, onlyLocal, func(w *world) {
				_, lease := w.leased("lock:db")
				second := w.open("", queued, "lock:db")
				w.sync()
				w.noWork()
				stop(w, lease)
				w.sync()
				equal(w, "claimed", w.take().Issue.Number, second)
			})
		})
	}
}

func TestTwoThatAwaitReworkUnderOneLockGoInTurn(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		for range 2 {
			number, lease := w.leased()
			w.ok(w.complete(lease))
			w.flush()
			w.relabel(number, "+lock:db")
		}
		w.sync()
		w.awaitsRework(1)
		w.awaitsRework(2)
		equal(w, "claimed", len(w.drain(worker, WorkRequestOptions{})), 1)
	})
}

func TestRacingClaimsNeverShareALock(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		for range 32 {
			w.open("", queued, "lock:db")
		}
		w.sync()
		for range 10 {
			var racers sync.WaitGroup
			var won atomic.Int32
			var lease atomic.Pointer[string]
			for range 16 {
				racers.Go(func() {
					if claim, _ := w.RequestWork(w.Context(), worker, WorkRequestOptions{}); claim != nil {
						won.Add(1)
						lease.Store(&claim.LeaseID)
					}
				})
			}
			racers.Wait()
			equal(w, "claims", won.Load(), 1)
			w.ok(w.release(*lease.Load()))
		}
	})
}
