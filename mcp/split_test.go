package mcp_test

import (
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
)

func TestACheckedParentNeedsNoCommitsUnderRequirePRAndVerify(t *testing.T) {
	t.Parallel()
	e := embed(t, func(p *config.ProjectConfig) { p.RequirePR, p.Verify = true, "false" })
	const split = `{"lease_id": %q, "parts": [{"title": "All of it"}]%s}`
	e.client.Refused("invalid_argument: the lease is on", "split_issue", split, e.lease, `, "number": 9`)
	e.client.Refused("invalid_argument: cost", "split_issue", split, e.lease, `, "usage": {"cost": 1}`)
	e.client.Call("split_issue", split, e.lease, "").Want("status", "split").Want("issue_numbers.0", "2")

	part := e.client.Call("request_work", `{}`).Want("parent", "1").Get("lease_id")
	e.client.Refused("not_ready: needs a pull request", "complete_issue", `{"lease_id": %q}`, part)
	lead := e.caller
	lead.Role = manager
	var closing coordinator.IssueUpdate
	closing.Open = new(false)
	if _, err := e.core.UpdateIssue(t.Context(), lead, "", 2, closing); err != nil {
		t.Fatal(err)
	}
	parent := e.client.Call("request_work", `{}`).Want("parts.0.state", "completed").Get("lease_id")
	e.client.Call("complete_issue", `{"lease_id": %q}`, parent).Want("issue_status", "done").Want("warning", "")
}

func TestAnUpdateOfManyIssuesIsOneActionUnderTheTierOfOne(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		s.Settings += "policy: {tiers: {update_issue: 3}}\n"
		s.AddProject(config.Local)
		s.Start()
		lead := s.As(manager)
		lead.Call("create_issue", `{"title": "One"}`)
		lead.Call("create_issue", `{"title": "Two"}`)
		action := lead.Call("update_issue", `{"numbers": [1, 2], "state": "closed"}`).Want("status", "confirmation_required").Get("action_id")
		lead.Call("get_issue", `{"number": 2}`).Want("state", "open")
		s.As(coordinator.Admin).Call("approve_action", `{"action_id": %q}`, action)
		lead.Call("get_issue", `{"number": 2}`).Want("state", "closed")
	})
}
