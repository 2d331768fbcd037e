package board_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
)

// completed starts a hub on which issue 1 has been completed with the pull request 2.
func completed(s *hubtest.Site, keys ...string) *forgetest.Repo {
	repo := forgetest.NewWithFiles(s, config.GitHub, s.DB)
	s.List(repo.Config, keys...)
	repo.Open(s, "status:queued")
	s.Start()
	agent := s.As(coordinator.Worker)
	claim := agent.Call("claim_issue", `{"number": 1}`)
	lease, branch := claim.Get("lease_id"), claim.Get("branch")
	agent.Call("create_branch", `{"lease_id": %q, "branch": %q}`, lease, branch)
	agent.Call("write_file", `{"lease_id": %q, "branch": %q, "path": "fix.txt", "content": "fixed\n"}`, lease, branch)
	agent.Call("complete_issue", `{"lease_id": %q, "usage": {"cost_usd": 1.25}}`, lease)
	agent.Await("pr_number", "2", "get_issue", `{"number": 1}`)
	return repo
}

func TestTheQueueIsForAllToSeeAndForSomeToSteer(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	completed(s, "merge_queue: {checks: [ci]}")
	viewer, manager, admin := signIn(s, coordinator.Viewer), signIn(s, coordinator.Manager), signIn(s, coordinator.Admin)
	viewer.await("/queue", "awaiting approval")
	viewer.get("/").has(http.StatusOK, "Merge queue", "pull request #2").lacks("Pause", "Remove", "Review", "$1.25")
	viewer.get("/issue?number=1").has(http.StatusOK, "awaiting approval").lacks("$1.25")
	viewer.get("/report").has(http.StatusForbidden)
	for _, control := range []string{"/addmerge", "/removemerge", "/pausemerges", "/resumemerges"} {
		viewer.post(control, "number=2").has(http.StatusForbidden)
	}

	manager.get("/report?since=7d").has(http.StatusOK, "Awaiting review", "$1.25", "Review</a>")
	manager.get("/report?since=never").has(http.StatusBadRequest)
	manager.post("/pausemerges", "reason=<b>Freeze").has(http.StatusOK, "&lt;b&gt;Freeze", "Resume")
	manager.post("/addmerge", "number=2").has(http.StatusForbidden)
	admin.post("/addmerge", "number=2&head=another").has(http.StatusConflict, "has moved to")
	admin.post("/addmerge", "number=2").has(http.StatusOK, "#2 is in the merge queue")
	manager.post("/removemerge", "number=2").has(http.StatusOK, "#2 is out of the merge queue")
}

func TestAnIssueShowsItsChecksAndReworkForOneReadingOfTheForge(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	repo := completed(s)
	pull, err := repo.Pulls.GetPullRequest(t.Context(), 2)
	s.OK(err)
	repo.SetCheck(t, pull.HeadCommit, "lint", forge.CheckFailed)
	repo.RequestChanges(t, 2, "Name it better")
	manager := signIn(s, coordinator.Manager)
	manager.await("/issue?number=1", "Round 1, changes requested")
	manager.get("/queue").has(http.StatusNotFound, "has no merge queue")

	var readings atomic.Int32
	repo.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/check-runs") {
			readings.Add(1)
		}
		forward.ServeHTTP(w, r)
	})
	for range 10 {
		signIn(s, coordinator.Viewer).get("/issue?number=1").has(http.StatusOK, "1 round", "lint: failed", ": changes requested")
	}
	if n := readings.Load(); n > 2 {
		t.Errorf("ten viewers cost %d readings of the checks", n)
	}
}

func TestTickedActionsAreApprovedPastOneThatFails(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	s.Settings += "policy: {tiers: {create_issue: 3}}\n"
	localSite(s, "api")
	admin, agent := signIn(s, coordinator.Admin), s.As(coordinator.Worker)
	var ticks []string
	for i := range 4 {
		ticks = append(ticks, fmt.Sprint("action=", agent.Call("create_issue", `{"title": "Issue %d"}`, i).Get("action_id")))
	}
	admin.post("/approve", "").has(http.StatusBadRequest, "No action is ticked")
	signIn(s, coordinator.Manager).post("/approve", ticks[0]+"&"+ticks[1]).has(http.StatusForbidden, "0 of 2")
	admin.post("/reject", ticks[0]+"&reason=Too+early").has(http.StatusOK)
	admin.post("/approve", ticks[0]+"&"+ticks[1]).has(http.StatusConflict, "1 of 2 were approved", "Issue 0", "Too early")
	admin.post("/approve", ticks[2]+"&"+ticks[3]).has(http.StatusOK, "2 actions are approved")
	admin.get("/issues").has(http.StatusOK, "Issue 1", "Issue 2", "Issue 3").lacks("Issue 0")
}
