package mcp_test

import (
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

func TestHoldersHearOfOtherUnlandedIssuesOnTheSamePaths(t *testing.T) {
	testenv.Slow(t)
	hubtest.Each(t, func(s *hubtest.Site) {
		repo := forgetest.NewWithFiles(s, config.Local, s.DB)
		s.List(repo.Config)
		s.Start()
		agent := s.As(coordinator.Worker)
		begin := func(paths ...string) *hubtest.Clone {
			clone := agent.Clone(agent.Call("claim_issue", `{"number": %d}`, repo.Open(s)))
			for _, path := range paths {
				clone.Commit(path, clone.Branch)
			}
			return clone
		}
		first, second := begin("café.txt", "first.txt"), begin("café.txt", "second.txt")
		if said := first.Push(); strings.Contains(said, "Overlap") {
			s.Errorf("the first push printed %s", said)
		}
		if said := second.Push(); !strings.Contains(said, "Overlap: the unlanded issue #1 (café.txt)") {
			s.Errorf("the second push printed %s", said)
		}
		wantOverlaps := func(want string) {
			s.Helper()
			agent.Call("heartbeat_issue", `{"lease_id": %q}`, first.Lease).Want("overlaps", want)
		}
		wantOverlaps(`[{"issue_number":2,"paths":["café.txt"]}]`)

		second.Run("git rm -q café.txt; git commit -qm Undo; git push -q")
		wantOverlaps("")
		second.Commit("first.txt", "again")
		second.Push()
		wantOverlaps(`[{"issue_number":2,"paths":["first.txt"]}]`)
		repo.Close(s, 2)
		agent.Await("overlaps", "", "heartbeat_issue", `{"lease_id": %q}`, first.Lease)
	})
}
