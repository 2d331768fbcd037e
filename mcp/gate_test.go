package mcp_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/hub"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/store"
)

// contract is written apart from the manifest, so that a change to a tool's role
// has to be made twice. Its arguments are good ones for the repository of fixture,
// with RUN for a run.
var contract = map[string]struct {
	role      coordinator.Role
	arguments string
	immediate bool // it writes, but cannot be made to wait for a person, or not on this fixture
}{
	"request_work":    {worker, `{"wait_seconds": 0}`, true},
	"claim_issue":     {worker, `{"number": 1}`, true},
	"heartbeat_issue": {worker, `{"lease_id": "x"}`, true},
	"complete_issue":  {worker, `{"lease_id": "x"}`, true},
	"release_issue":   {worker, `{"lease_id": "x", "reason": "r"}`, true},
	"get_claim":       {viewer, `{}`, false},
	"get_issue":       {viewer, `{"number": 1}`, false},
	"add_comment":     {worker, `{"number": 1, "body": "b"}`, false},
	"create_issue":    {worker, `{"title": "t"}`, false},
	"split_issue":     {worker, `{"parts": [{"title": "t"}]}`, false},
	"list_projects":   {viewer, `{}`, false},
	"get_action":      {viewer, `{"action_id": "x"}`, false},

	"list_runs":     {viewer, `{}`, false},
	"run_status":    {viewer, `{"run": "RUN"}`, false},
	"run_log":       {viewer, `{"run": "RUN"}`, false},
	"run_artifact":  {viewer, `{"run": "RUN", "kind": "plan"}`, false},
	"worktree_info": {viewer, `{"run": "RUN"}`, false},

	"start_run":     {worker, `{}`, false},
	"run_bash":      {worker, `{"run": "RUN", "command": "true"}`, false},
	"answer_prompt": {worker, `{"run": "RUN", "answer": "a"}`, false},
	"cancel_run":    {worker, `{"run": "RUN"}`, false},
	"delete_run":    {worker, `{"run": "RUN"}`, false},
	"task_run":      {worker, `{"run": "RUN", "command": "true"}`, false},
	"task_wait":     {worker, `{"task": "RUN"}`, false},
	"task_output":   {worker, `{"task": "RUN"}`, false},
	"task_autopsy":  {worker, `{"task": "RUN"}`, false},
	"task_kill":     {worker, `{"task": "RUN"}`, false},
	"task_adopt":    {worker, `{"task": "RUN"}`, false},

	"list_files":    {worker, `{}`, false},
	"read_file":     {worker, `{"path": "fix.txt", "ref": "fix"}`, false},
	"get_diff":      {worker, `{"number": 2}`, false},
	"list_branches": {viewer, `{}`, false},
	"create_branch": {worker, `{"branch": "new"}`, false},
	"write_file":    {worker, `{"branch": "fix", "path": "a.txt", "content": "a"}`, false},
	"create_pr":     {worker, `{"head": "other", "title": "t"}`, false},
	"list_prs":      {viewer, `{}`, false},
	"get_pr":        {viewer, `{"number": 2}`, false},
	"merge_pr":      {worker, `{"number": 2}`, false},

	"list_issues":         {viewer, `{}`, false},
	"queue_issues":        {manager, `{"numbers": [1]}`, false},
	"update_issue":        {manager, `{"number": 1, "title": "t"}`, false},
	"answer_issue":        {manager, `{"number": 1, "answer": "a"}`, false},
	"revoke_lease":        {manager, `{"number": 1}`, false},
	"set_project":         {manager, `{"project": "api"}`, false},
	"set_project_phase":   {manager, `{"phase": "design"}`, false},
	"get_digest":          {manager, `{}`, false},
	"get_cost_summary":    {manager, `{}`, false},
	"get_provider_health": {manager, `{}`, false},
	"get_session_log":     {manager, `{}`, false},
	"list_workers":        {manager, `{}`, false},
	"list_actions":        {manager, `{}`, false},

	"set_capacity": {manager, `{"capacity": 2}`, true},

	"wait_runs":   {worker, `{"runs": ["RUN"], "wait_seconds": 0}`, false},
	"reply_run":   {worker, `{"run": "RUN", "message": "m"}`, false},
	"run_changes": {worker, `{"run": "RUN"}`, false},
	"run_diff":    {worker, `{"run": "RUN"}`, false},
	"run_file":    {worker, `{"run": "RUN", "path": "a"}`, false},
	"promote_run": {worker, `{"run": "RUN", "digest": "d"}`, true},
	"reject_run":  {worker, `{"run": "RUN"}`, false},
	"build_image": {worker, `{"profile": "p", "mode": "plan"}`, false},

	"get_report":    {manager, `{}`, false},
	"list_merges":   {viewer, `{}`, false},
	"add_merge":     {admin, `{"number": 2}`, false},
	"remove_merge":  {manager, `{"number": 2}`, false},
	"pause_merges":  {manager, `{}`, false},
	"resume_merges": {manager, `{}`, false},

	"pause_work":  {manager, `{}`, true},
	"resume_work": {manager, `{}`, true},

	"approve_action": {admin, `{"action_id": "x"}`, true},
	"reject_action":  {admin, `{"action_id": "x"}`, true},
}

// fixture lists the project api, with issue 1, and pull request 2 from the branch fix.
func fixture(s *hubtest.Site, kind config.Forge, keys ...string) *forgetest.Repo {
	repo := forgetest.NewWithFiles(s, kind, s.DB)
	repo.Config.Name = "api"
	s.List(repo.Config, keys...)
	repo.Open(s)
	repo.Commit(s, "fix", map[string]string{"fix.txt": "fixed\n"})
	openPull(s, repo, "fix")
	return repo
}

func everyTool(s *hubtest.Site) []*sdk.Tool {
	_, secret := s.Token(admin)
	listing, err := s.Connect("/mcp?toolsets=all", secret).Session.ListTools(s.Context(), nil)
	s.OK(err)
	if len(listing.Tools) != len(contract) {
		s.Fatalf("the manifest has %d tools and the contract %d", len(listing.Tools), len(contract))
	}
	return listing.Tools
}

// wantUnchanged checks that nothing was written to the forge, nor logged but requests for approval.
func wantUnchanged(s *hubtest.Site, repo *forgetest.Repo, after string) {
	s.Helper()
	logged, err := store.Get(s.Context(), s.DB, func(tx *store.Tx) ([]string, error) {
		return store.All(tx, store.Column[string], `
			SELECT kind FROM events WHERE kind NOT IN ('action_requested', 'run_started')
			UNION ALL SELECT 'a second run' FROM runs GROUP BY project HAVING count(*) > 1
			UNION ALL SELECT active_project FROM tokens WHERE active_project <> ''`)
	})
	s.OK(err)
	if writes := slices.DeleteFunc(repo.Proxy.Requests(), func(r forgetest.Request) bool { return forgetest.IsRead(r.Method, r.Path) }); len(writes)+len(logged) > 0 {
		s.Fatalf("after %s the forge got %v and the store has %v", after, writes, logged)
	}
}

func TestEveryRoleAgainstEveryTool(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		fixture(s, config.GitHub)
		s.Start()
		tools := everyTool(s)
		for _, role := range []coordinator.Role{viewer, worker, manager, admin} {
			c := s.As(role)
			for _, tool := range tools {
				_, err := c.Try(tool.Name, contract[tool.Name].arguments)
				refused := err != nil && strings.HasPrefix(err.Error(), "forbidden: ")
				if refused == role.Includes(contract[tool.Name].role) || err != nil && strings.HasPrefix(err.Error(), "internal") {
					s.Errorf("a %s calling %s got %v", role, tool.Name, err)
				}
			}
		}
	})
}

func TestNoToolThatWritesCanSkipTheGate(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		repo := fixture(s, config.GitHub)
		repo.Commit(s, "other", map[string]string{"other.txt": "other\n"})
		s.Settings = "policy: {tiers: {start_run: 1}}\n"
		s.Write()
		stop := s.Start()
		var deny, hold, writers []string
		c := s.As(admin)
		run := c.Call("start_run", `{}`).Get("run").String()
		repo.Proxy.Reset()
		arguments := func(tool string) string { return strings.Replace(contract[tool].arguments, "RUN", run, 1) }
		for _, tool := range everyTool(s) {
			deny = append(deny, tool.Name+": deny")
			if tool.Annotations.ReadOnlyHint {
				if _, err := c.Try(tool.Name, arguments(tool.Name)); err != nil && strings.HasPrefix(err.Error(), "internal") {
					s.Errorf("%s: %v", tool.Name, err)
				}
				wantUnchanged(s, repo, tool.Name+", which says that it only reads,")
			} else if !contract[tool.Name].immediate {
				writers, hold = append(writers, tool.Name), append(hold, tool.Name+": 3")
			}
		}
		restart := func(tiers []string) {
			stop()
			s.Settings = fmt.Sprintf("policy: {tiers: {%s}}\n", strings.Join(tiers, ", "))
			s.Write()
			stop = s.Start()
			c = s.As(admin)
		}

		restart(deny)
		for name := range contract {
			c.Refused("forbidden: policy denies", name, arguments(name))
			wantUnchanged(s, repo, name)
		}
		restart(hold)
		for _, name := range writers {
			c.Call(name, arguments(name)).Want("status", "confirmation_required").Mentions("preview", "\n")
			wantUnchanged(s, repo, name)
		}
	})
}

func TestAProjectsPolicyOverridesTheHubs(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		s.Settings += "policy: {tiers: {create_issue: 3}}\n"
		strict := s.AddProject(config.Local)
		closed := s.AddProject(config.Local, "policy: {tiers: {create_issue: 2, request_work: deny}}")
		closed.Open(s, "status:queued")
		s.Start()
		agent, lead := s.As(worker), s.As(admin)

		agent.Call("create_issue", `{"project": %q, "title": "At once"}`, closed.Config.Name).Want("status", "created")
		id := agent.Call("create_issue", `{"project": %q, "title": "Later"}`, strict.Config.Name).Mentions("preview", "Later").Get("action_id")
		lead.Call("approve_action", `{"action_id": %q}`, id).Want("status", "done").Want("outcome|@fromstr|project", strict.Config.Name)
		lead.Call("get_digest", `{}`).Want("tier2_actions.total", "1").Mentions("tier2_actions.items.0.detail", "At once")

		lead.Await("projects.1.counts.ready", "1", "list_projects", `{}`)
		agent.Call("request_work", `{"wait_seconds": 0}`).Want("status", "no_work")
		agent.Refused("forbidden: policy denies", "request_work", `{"project": %q}`, closed.Config.Name)
	})
}

func TestAMistakeInThePolicyStopsStartUpAndNamesTheLine(t *testing.T) {
	t.Parallel()
	for tier, want := range map[string]string{"merge_rp: 1": "merge_pr", "heartbeat_issue: 3": "heartbeat_issue"} {
		s := hubtest.New(t, "")
		s.Settings = "policy:\n  tiers:\n    " + tier + "\n"
		s.AddProject(config.Local)
		cfg, err := config.Load(s.ConfigPath)
		s.OK(err)
		if _, err = hub.Open(t.Context(), cfg, slog.Default(), hub.Build{}); err == nil || !strings.Contains(err.Error(), "server.yaml:6:") || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s: %v", tier, err)
		}
	}
}
