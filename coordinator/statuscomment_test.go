package coordinator

import (
	"net/http"
	"testing"

	"github.com/leasehub/leasehub/store"
)

func TestWithoutAStatusCommentAClaimAndItsCompletionCostFourWrites(t *testing.T) {
	each(t, remote, func(w *world) {
		w.project.NoStatusComment = true
		w.open("", "status:claimed", "status:needs-qc") // So that the repository has these labels.
		number := w.open("", queued, "bug")
		w.sync()
		w.repo.Proxy.Reset()
		claim := w.take()
		w.flush()
		w.ok(w.complete(claim.LeaseID))
		w.flush()

		equal(w, "writes", w.writes(), 4)
		for _, r := range w.repo.Proxy.Requests() {
			if r.Method == http.MethodPut || r.Method == http.MethodPatch {
				w.Errorf("%s %s could replace a person's labels", r.Method, r.Path)
			}
		}
		w.wantLabels(number, "bug", "status:needs-qc")
		equal(w, "comments", len(w.thread(number)), 0)
		is := must(store.Get(w.Context(), w.db, func(tx *store.Tx) (*issue, error) { return w.loadIssue(tx, w.project.Key, number) }))
		equal(w, "known to have been leased", is.everLeased(), true)
	})
}
