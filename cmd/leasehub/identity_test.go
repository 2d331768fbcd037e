package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	forgegitea "github.com/leasehub/leasehub/forge/gitea"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/storetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// midShift is a hub on Gitea, stopped with the project api in mid-work. Issue 1 is
// leased; its label, a comment and a commit are yet to reach the forge, and so is the
// pull request of issue 2.
type midShift struct {
	*hubtest.Site
	repo           *forgetest.Repo
	hub            *process
	worker, scoped string // tokens; the second is limited to api, and holds the lease
	clone          *hubtest.Clone
	commit, action string
}

func newMidShift(t *testing.T, database string) *midShift {
	s := hubtest.New(t, database)
	s.Settings += "policy: {tiers: {create_issue: 3}}\n"
	m := &midShift{Site: s, repo: forgetest.NewWithFiles(t, config.Gitea, nil)}
	m.repo.Config.Name = "api"
	m.repo.Open(t, queued)
	m.repo.Open(t, queued)
	s.List(m.repo.Config)
	m.hub = serve(s)
	_, m.worker = s.Token(coordinator.Worker)
	_, m.scoped = s.Token(coordinator.Worker, "api")
	agent := s.Connect("/mcp", m.scoped)
	agent.Await("projects.0.counts.ready", "2", "list_projects", `{}`)
	done := agent.Clone(agent.Call("claim_issue", `{"number": 2}`))

	m.repo.Proxy.Stop()
	m.clone = agent.Clone(agent.Call("claim_issue", `{"number": 1}`))
	m.commit = m.clone.Commit("work.txt", "begun")
	m.clone.Push()
	done.Commit("done.txt", "finished")
	done.Push()
	agent.Call("complete_issue", `{"lease_id": %q}`, done.Lease).Want("status", "completed")
	agent.Call("add_comment", `{"number": 1, "body": "A waiting remark"}`).Want("status", "pending")
	m.action = agent.Call("create_issue", `{"title": "Asked for before"}`).Get("action_id").String()
	m.hub.kill()
	m.repo.Proxy.Start()
	return m
}

// edit replaces text in server.yaml, given as pairs of old and new.
func (m *midShift) edit(pairs ...string) {
	content, err := os.ReadFile(m.ConfigPath)
	m.OK(err)
	m.OK(os.WriteFile(m.ConfigPath, []byte(strings.NewReplacer(pairs...).Replace(string(content))), 0o600))
}

// restart starts the hub at its old address, which clones have.
func (m *midShift) restart() {
	m.edit("127.0.0.1:0", strings.TrimPrefix(m.URL, "http://"))
	m.hub = serve(m.Site)
}

func (m *midShift) leasehub(args ...string) string {
	out, _ := exec.Command(binary, append(args, "--config", m.ConfigPath)...).CombinedOutput() // Its words say how it went.
	return string(out)
}

func (m *midShift) wantSaid(words string, args ...string) {
	m.Helper()
	if said := m.leasehub(args...); !strings.Contains(said, words) {
		m.Fatalf("leasehub %s does not say %q:\n%s", args, words, said)
	}
}

// wantCarriedOver checks that the work goes on, and that all arrives once in owner/repo.
func (m *midShift) wantCarriedOver(name, owner, repo string) {
	m.Helper()
	agent, rival := m.Connect("/mcp", m.scoped), m.Connect("/mcp", m.worker)
	agent.Call("heartbeat_issue", `{"lease_id": %q}`, m.clone.Lease).Want("project", name)
	rival.Await("projects.0.undelivered_writes", "0", "list_projects", `{}`)
	rival.Await("projects.0.problem", "", "list_projects", `{}`)
	rival.Call("request_work", `{"wait_seconds": 0}`).Want("status", "no_work")
	rival.Refused("already_claimed", "claim_issue", `{"number": 1}`)

	there, err := forgegitea.New(forgegitea.Options{URL: m.repo.Gitea.URL, Token: m.repo.Gitea.Token, Owner: owner, Repo: repo})
	m.OK(err)
	issue, err := there.GetIssue(m.Context(), 1)
	m.OK(err)
	comments, err := there.ListComments(m.Context(), 1)
	m.OK(err)
	branch, err := there.GetBranch(m.Context(), m.clone.Branch)
	m.OK(err)
	pulls, _, err := there.ListPullRequests(m.Context(), forge.PullAny, 1)
	m.OK(err)
	remarks := slices.DeleteFunc(comments, func(c forge.Comment) bool { return !strings.Contains(c.Body, "A waiting remark") })
	if !slices.Equal(issue.Labels, []string{"status:claimed"}) || len(remarks) != 1 || branch.Commit != m.commit || len(pulls) != 1 {
		m.Fatalf("the forge has the labels %q, %d remarks, the commit %s and %d pull requests", issue.Labels, len(remarks), branch.Commit, len(pulls))
	}

	next := m.clone.Commit("work.txt", "gone on")
	m.clone.Push()
	agent.Call("complete_issue", `{"lease_id": %q}`, m.clone.Lease).Want("commit", next)
	admin := m.As(coordinator.Admin)
	admin.Call("approve_action", `{"action_id": %q}`, m.action).Want("status", "done").Want("project", name)
	admin.Call("get_session_log", `{"number": 1}`).Mentions("events.#.kind", "commented").Want("events.0.project", name)
	admin.Call("get_cost_summary", `{}`).Want("by_project.0.name", name)
}

// wantUntouched checks that a repository which is now api has got nothing of the old one's.
func (m *midShift) wantUntouched(other *forgetest.Repo) {
	m.Helper()
	worker := m.Connect("/mcp", m.worker)
	worker.Await("issues.#", "2", "list_issues", `{}`)
	worker.Call("get_issue", `{"number": 1}`).Want("status", "none").Want("commit", "")
	m.Connect("/mcp", m.scoped).Refused("not_found", "get_issue", `{"project": "api", "number": 1}`)
	m.As(coordinator.Admin).Call("approve_action", `{"action_id": %q}`, m.action).Want("status", "stale")
	// The outbox has been round once this has arrived.
	worker.Call("add_comment", `{"number": 2, "body": "Meant for here"}`)
	worker.Await("projects.0.undelivered_writes", "0", "list_projects", `{}`)
	comments, err := other.Tracker.ListComments(m.Context(), 1)
	m.OK(err)
	branches, err := other.Reader.ListBranches(m.Context())
	m.OK(err)
	for number := 1; number <= 2; number++ {
		if issue := other.Issue(m, number); len(issue.Labels)+len(comments) > 0 || !issue.Open || len(branches) != 1 {
			m.Fatalf("the other repository has %+v, the comments %v and the branches %v", issue, comments, branches)
		}
	}
}

func newBystander(t testing.TB) *forgetest.Repo {
	other := forgetest.NewWithFiles(t, config.Gitea, nil)
	other.Open(t)
	other.Open(t)
	return other
}

func TestAProjectKeepsItsWorkUnderAnotherName(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"API", "backend"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMidShift(t, "")
			m.edit("name: api", "name: "+name)
			m.repo.Proxy.Stop() // It starts without its forge.
			m.restart()
			m.Connect("/mcp", m.scoped).Call("heartbeat_issue", `{"lease_id": %q}`, m.clone.Lease).Want("project", name)
			m.repo.Proxy.Start()
			m.wantCarriedOver(name, m.repo.Config.Owner, m.repo.Config.Repo)
		})
	}
}

func TestAProjectFollowsARenameOnTheForgeWithNoEdit(t *testing.T) {
	t.Parallel()
	m := newMidShift(t, "")
	renamed := m.repo.Rename(t)
	m.restart()
	m.wantCarriedOver("api", m.repo.Config.Owner, renamed)
	m.wantSaid("the hub follows it", "doctor")
}

func TestAProjectFollowsATransferAndTheEditThatGoesWithIt(t *testing.T) {
	t.Parallel()
	m := newMidShift(t, storetest.PostgresURL(t))
	owner, _ := m.repo.Gitea.CreateUser(t, gitea.AccessTokenScopeAll)
	_, _, err := m.repo.Gitea.API.TransferRepo(m.repo.Config.Owner, m.repo.Config.Repo, gitea.TransferRepoOption{NewOwner: owner})
	m.OK(err)
	m.edit("name: api", "name: backend", "owner: "+m.repo.Config.Owner, "owner: "+owner)
	m.restart()
	m.Connect("/mcp", m.worker).Await("projects.0.counts.claimed", "1", "list_projects", `{}`) // A hub starts without a forge that is slow to identify it.
	m.wantCarriedOver("backend", owner, m.repo.Config.Repo)
}

func TestAnotherRepositoryInheritsNothingAndTheWritesWaitForTheirOwn(t *testing.T) {
	t.Parallel()
	m, other := newMidShift(t, storetest.PostgresURL(t)), newBystander(t)
	m.edit("repo: "+m.repo.Config.Repo, "repo: "+other.Config.Repo)
	m.restart()
	m.wantUntouched(other)
	m.Connect("/mcp", m.scoped).Refused("lease_lost: another repository", "heartbeat_issue", `{"lease_id": %q}`, m.clone.Lease)
	m.wantSaid("project forget api", "status")
	m.wantSaid("project forget api", "doctor")

	m.hub.kill()
	m.edit("projects:\n", fmt.Sprintf("projects:\n  - {name: old, forge: gitea, repo: %s/%s, gitea_url: %q, gitea_token: %s}\n",
		m.repo.Config.Owner, m.repo.Config.Repo, m.repo.Config.GiteaURL, m.repo.Gitea.Token))
	m.restart()
	agent := m.Connect("/mcp", m.scoped)
	agent.Refused("lease_lost", "heartbeat_issue", `{"lease_id": %q}`, m.clone.Lease)
	agent.Await("pr_number", "3", "get_issue", `{"number": 2}`)
	agent.Await("comments.#", "1", "get_issue", `{"number": 1}`)
	if said := m.leasehub("status"); strings.Contains(said, "forget") {
		t.Errorf("status still says:\n%s", said)
	}
}

func TestARepositoryThatTakesTheOldOnesNameInheritsNothing(t *testing.T) {
	t.Parallel()
	m, other := newMidShift(t, ""), newBystander(t)
	m.repo.Rename(t)
	_, _, err := other.Gitea.API.EditRepo(other.Config.Owner, other.Config.Repo, gitea.EditRepoOption{Name: &m.repo.Config.Repo})
	m.OK(err)
	other.Tracker, other.Reader = m.repo.Tracker, m.repo.Reader // Those have the name.
	m.restart()
	testenv.Eventually(t, func() error {
		if said := m.leasehub("status"); !strings.Contains(said, "forget") {
			return fmt.Errorf("status says:\n%s", said)
		}
		return nil
	})
	m.wantUntouched(other)

	m.wantSaid("Unsent writes given up", "project", "forget", "api")
	if said := m.leasehub("status") + m.leasehub("doctor"); strings.Contains(said, "forget") {
		t.Errorf("they still say:\n%s", said)
	}
}

func TestAServerThatMovedStopsItsProjectUntilItIsRelocated(t *testing.T) {
	t.Parallel()
	m, other := newMidShift(t, ""), newBystander(t)
	m.edit(m.repo.Config.GiteaURL, other.Config.GiteaURL, "projects:\n", "projects:\n  - {name: notes, forge: local}\n")
	other.Proxy.Reset()
	m.restart()
	worker := m.Connect("/mcp", m.worker)
	worker.Call("request_work", `{"wait_seconds": 0}`).Want("status", "no_work").Mentions("details", "project relocate api")
	worker.Refused("not_ready: project relocate api", "claim_issue", `{"project": "api", "number": 1}`)
	m.Connect("/mcp", m.scoped).Refused("not_ready: project relocate api", "heartbeat_issue", `{"lease_id": %q}`, m.clone.Lease)
	worker.Await("projects.0.problem", "", "list_projects", `{}`)
	m.wantSaid("project relocate api", "status")
	if requests := other.Proxy.Requests(); len(requests) > 0 {
		t.Errorf("a stopped project made the requests %v", requests)
	}
	m.wantSaid("project relocate api", "doctor")

	m.wantSaid("api goes on", "project", "relocate", "api")
	worker.Await("projects.1.problem", "", "list_projects", `{}`)
	m.hub.kill()
	m.edit("  - {name: notes, forge: local}\n", "")
	m.restart()
	m.wantCarriedOver("api", m.repo.Config.Owner, m.repo.Config.Repo)
}

func TestHubsWhoseFilesNameAProjectDifferentlyShareItsLeases(t *testing.T) {
	t.Parallel()
	database := storetest.PostgresURL(t)
	m := newMidShift(t, database)
	m.restart()
	second := hubtest.New(t, database)
	m.repo.Config.Name = "backend"
	second.List(m.repo.Config)
	serve(second)
	second.Connect("/mcp", m.worker).Refused("already_claimed: backend#1", "claim_issue", `{"number": 1}`)
	second.Connect("/mcp", m.scoped).Call("heartbeat_issue", `{"lease_id": %q}`, m.clone.Lease).Want("project", "backend")
	m.wantCarriedOver("api", m.repo.Config.Owner, m.repo.Config.Repo)
}
