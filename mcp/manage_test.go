package mcp_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/store"
)

func readConfig(s *hubtest.Site) string {
	content, err := os.ReadFile(s.ConfigPath)
	s.OK(err)
	return string(content)
}

func TestSwitchingToInactiveStopsClaimsAndChangesOneLine(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		s.Settings += "# The hub of the night shift.\n"
		repo := s.AddProject(config.Local, "phase: development # for now")
		repo.Open(s, "status:queued")
		repo.Open(s, "status:queued")
		before, stop := readConfig(s), s.Start()
		agent, lead, person := s.As(worker), s.As(manager), s.As(admin)
		lease := agent.Call("request_work", `{}`).Get("lease_id")

		outdated := lead.Call("set_project_phase", `{"phase": "design"}`).Get("action_id")
		id := lead.Call("set_project_phase", `{"phase": "Inactive", "reason": "freeze"}`).Mentions("preview", "from development to inactive").Get("action_id")
		lead.Call("list_projects", `{}`).Want("projects.0.phase", "development")
		person.Call("approve_action", `{"action_id": %q}`, id).Want("status", "done").Want("outcome|@fromstr|warning", "")
		person.Call("approve_action", `{"action_id": %q}`, outdated).Want("status", "stale")

		agent.Call("request_work", `{"wait_seconds": 0}`).Want("status", "no_work").Want("counts.phase", "1")
		agent.Refused("not_ready: inactive", "claim_issue", `{"number": 2}`)
		agent.Call("complete_issue", `{"lease_id": %q}`, lease)
		if got, want := readConfig(s), strings.Replace(before, "phase: development #", "phase: inactive #", 1); got != want {
			s.Errorf("server.yaml is now:\n%s", got)
		}

		stop()
		s.Write() // A person edits it back.
		s.Start()
		s.As(worker).Call("request_work", `{}`).Want("phase", "development")
	})
}

func TestThePhaseHoldsWhenTheFileCannotBeWritten(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		s.Settings += "policy: {tiers: {set_project_phase: 2}}\n"
		s.AddProject(config.Local)
		s.OK(os.Chmod(s.ConfigPath, 0o400))
		stop := s.Start()
		s.As(manager).Call("set_project_phase", `{"phase": "design"}`).Want("status", "changed").Mentions("warning", "read-only")
		stop()
		s.Start()
		s.As(viewer).Call("list_projects", `{}`).Want("projects.0.phase", "design")
	})
}

func TestTheActiveProjectBelongsToTheToken(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		first, second := s.AddProject(config.Local).Config.Name, s.AddProject(config.Local).Config.Name
		s.Start()
		one, other := s.As(manager), s.As(manager)
		one.Call("set_project", `{"project": "LOCAL/%s"}`, second).Want("project", second)
		one.Call("create_issue", `{"title": "Here"}`).Want("project", second)
		other.Call("list_issues", `{}`).Want("project", first)
		other.Refused("invalid_argument: several", "create_issue", `{"title": "Where?"}`)

		// An action keeps the project that it was asked for in.
		id := one.Call("set_project_phase", `{"phase": "design"}`).Get("action_id")
		one.Call("set_project", `{"project": %q}`, first)
		s.As(admin).Call("approve_action", `{"action_id": %q}`, id)
		one.Call("list_projects", `{}`).Want("projects.#.phase", `["development","design"]`)
	})
}

func TestTheManagerSeesTheNightWithTheForgeDown(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		s.Settings += "lease: {max_attempts: 1}\n"
		repo, hidden := s.AddProject(config.GitHub), s.AddProject(config.Local)
		for range 4 {
			repo.Open(s, "status:queued")
		}
		repo.Block(s, 4, 1)
		hidden.Open(s, "status:queued")
		s.Start()
		agent, lead := s.As(worker, repo.Config.Name), s.As(manager, repo.Config.Name)
		lead.Await("projects.0.counts.blocked", "1", "list_projects", `{}`)
		repo.Proxy.Stop()

		take := func(c *hubtest.Client, name string) string {
			return c.Call("request_work", `{"worker_id": %q, "wait_seconds": 1}`, name).Get("lease_id").String()
		}
		const usage = `"usage": {"model": "large", "input_tokens": 1000, "output_tokens": 50, "cost_usd": 0.1}`
		agent.Call("complete_issue", `{"lease_id": %q, "pr_number": 9, %s}`, take(agent, "a"), usage)
		agent.Call("release_issue", `{"lease_id": %q, "reason": "tests hang", %s}`, take(agent, "b"), usage)
		take(agent, "c")
		take(agent, "d")
		elsewhere := s.As(worker, hidden.Config.Name)
		elsewhere.Call("complete_issue", `{"lease_id": %q, %s}`, take(elsewhere, "e"), usage)
		lead.Call("set_project_phase", `{"phase": "maintenance"}`)
		lead.Await("providers.0.reachable", "false", "get_provider_health", `{}`)
		lead.Call("get_provider_health", `{}`).Want("providers.#", "1").Want("providers.0.outbox_depth", "3")

		lead.Call("get_digest", `{}`).
			Want("pending_actions.items.0.tool", "set_project_phase").Want("needs_human.items.0.last_reason", "tests hang").
			Mentions("stuck_writes.items.0.problem", "unavailable").Want("finished.items.#.pr_number", "[9]").
			Want("claims.items.#.worker_id", `["c"]`).Want("blocked.items.0.blocked_by", `["#1 (open)"]`).
			Want("queues.items.0.blocked", "1").Want("cost.cost_usd", "0.2").Want("unhealthy_forges.total", "1")
		lead.Call("get_digest", `{}`).Want("finished.total", "0").Want("pending_actions.total", "1")
		lead.Call("get_digest", `{"since": "1d"}`).Want("finished.total", "1")
		s.As(manager).Call("get_digest", `{}`).Want("finished.total", "2")
		lead.Refused("invalid_argument: 8h", "get_digest", `{"since": "last night"}`)

		lead.Call("get_cost_summary", `{}`).Mentions("note", "Self-reported").Want("total.input_tokens", "2000").
			Want("by_model.0.name", "large").Want("by_worker.#.name", `["a","b"]`).Want("by_issue.0.name", repo.Config.Name+"#1")
		lead.Call("list_workers", `{}`).Want("workers.#", "4").
			Want(`workers.#(worker_id=="c").state`, "busy").Want(`workers.#(worker_id=="c").issues.0`, repo.Config.Name+"#3").Want(`workers.#(worker_id=="d").state`, "idle")
		lead.Call("get_session_log", `{"number": 2}`).Want("events.#.kind", `["claimed","released","parked"]`).Want("events.1.actor", agent.Name)
	})
}

func TestAManagersEditsCountAsAPersons(t *testing.T) {
	t.Parallel()
	for _, kind := range forgetest.Kinds {
		t.Run(string(kind), func(t *testing.T) {
			hubtest.Each(t, func(s *hubtest.Site) {
				s.AddProject(kind).Open(s, "status:queued", "old")
				s.Start()
				agent, lead := s.As(worker), s.As(manager)
				lease := agent.Call("request_work", `{}`).Get("lease_id")
				lead.Call("update_issue", `{"number": 1, "title": "New", "labels": ["bug"]}`).Want("title", "New").Want("labels", `["bug","status:claimed"]`)
				agent.Call("heartbeat_issue", `{"lease_id": %q}`, lease)

				lead.Call("revoke_lease", `{"number": 1, "reason": "wrong approach"}`).Want("issue_status", "queued")
				agent.Refused("lease_lost: wrong approach", "heartbeat_issue", `{"lease_id": %q}`, lease)
				lead.Refused("not_found: no live lease", "revoke_lease", `{"number": 1}`)

				agent.Call("complete_issue", `{"lease_id": %q}`, agent.Call("request_work", `{}`).Get("lease_id"))
				lead.Call("update_issue", `{"number": 1, "add_labels": ["status:queued"]}`).Want("readiness", "ready")
				lead.Call("update_issue", `{"number": 1, "add_labels": ["status:needs-human"]}`).Want("labels", `["bug","status:needs-human"]`)
				lead.Call("update_issue", `{"number": 1, "add_labels": ["status:queued"]}`).Want("labels", `["bug","status:queued"]`)
				lease = agent.Call("request_work", `{}`).Want("attempt", "1").Get("lease_id")
				lead.Call("update_issue", `{"number": 1, "state": "closed"}`).Want("state", "closed")
				agent.Refused("lease_lost: closed", "heartbeat_issue", `{"lease_id": %q}`, lease)
				lead.Refused("invalid_argument: changes nothing", "update_issue", `{"number": 1}`)
			})
		})
	}
}

func TestAVerifyCommandThatCannotRunNeedsAPersonUntilItPasses(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	fixture(s, config.GitHub, "verify: make test")
	s.Start()
	lead := s.As(manager)
	record := func(kind events.Kind) {
		s.OK(s.DB.Write(s.Context(), func(tx *store.Tx) error {
			key, err := identity.KeyNamed(tx, "api")
			return errors.Join(err, events.Append(tx, events.Event{Key: key, Kind: kind, Detail: "the image is not built"}))
		}))
	}
	record(events.VerifyBlocked)
	lead.Call("get_report", `{}`).Want("needs_you.0.reason", "the image is not built")
	record(events.Verified)
	lead.Call("get_report", `{}`).Want("needs_you", "[]")
}

func TestOldHistoryIsForgotten(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		s.Settings += "retention: 1s\n"
		repo := s.AddProject(config.Local)
		repo.Open(s, "status:queued")
		repo.Open(s, "status:queued")
		s.Start()
		lead := s.As(manager)
		live := lead.Call("request_work", `{}`).Get("lease_id")
		lead.Call("complete_issue", `{"lease_id": %q}`, lead.Call("request_work", `{}`).Get("lease_id"))
		lead.Await("events.#", "0", "get_session_log", `{}`)
		lead.Await("total.leases", "0", "get_cost_summary", `{}`)
		lead.Call("heartbeat_issue", `{"lease_id": %q}`, live)
	})
}
