package board_test

import (
	"net/http"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

func TestAnIssuesPageShowsItsPartsOverlapsAndReviews(t *testing.T) {
	t.Parallel()
	testenv.Slow(t)
	s := hubtest.New(t, "")
	repo := forgetest.NewWithFiles(s, config.Local, s.DB)
	s.List(repo.Config, "review: {approvals: 1}")
	s.Start()
	boss, author, reviewer := s.As(coordinator.Manager), s.As(coordinator.Worker), s.As(coordinator.Worker)
	boss.Call("create_issue", `{"title": "Epic", "queue": true}`)
	boss.Call("split_issue", `{"number": 1, "parts": [{"title": "Left"}, {"title": "Right"}]}`).Want("issue_numbers", "[2,3]")
	var clone *hubtest.Clone
	for _, number := range []int{2, 3} {
		clone = author.Clone(author.Call("claim_issue", `{"number": %d}`, number))
		clone.Commit("shared.txt", clone.Branch)
		clone.Push()
	}
	author.Call("complete_issue", `{"lease_id": %q}`, clone.Lease)
	lease := reviewer.Call("request_work", `{"kind": "review"}`).Want("issue_number", "3").Get("lease_id")
	viewer := signIn(s, coordinator.Viewer)
	viewer.get("/issue?number=3").has(http.StatusOK, "Under review by")
	reviewer.Call("complete_issue", `{"lease_id": %q, "verdict": "request_changes", "summary": "Not *yet*.",
		"comments": [{"path": "shared.txt", "line": 1, "body": "<b>Why?"}]}`, lease)

	viewer.get("/issue?number=1").has(http.StatusOK, "Parts", "#2</span> Left", "#3</span> Right")
	viewer.get("/issue?number=3").has(http.StatusOK, "It is a part of", "#2</a> also changes shared.txt", reviewer.Name, "Not <em>yet</em>.", "shared.txt:1", "&lt;b&gt;Why?")
}
