package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// leasehub runs a command on the site's config, with a token unless that is empty.
func leasehub(s *hubtest.Site, token string, args ...string) (string, error) {
	cmd := exec.Command(binary, append(args, "--config", s.ConfigPath)...)
	cmd.Env = append(os.Environ(), "LEASEHUB_TOKEN="+token)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestFromClaimToMergeWithARestartBeforeTheApproval(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		repo := forgetest.NewWithFiles(s, config.Gitea, s.DB)
		s.List(repo.Config)
		repo.Open(s, queued)
		_, err := repo.Tracker.CreateIssue(s.Context(), forge.NewIssue{Title: "Next", Body: "Depends on #1", Labels: []string{queued}})
		s.OK(err)
		hub := serve(s)

		agent := s.As(coordinator.Worker)
		claim := agent.Call("request_work", `{}`).Want("issue_number", "1")
		lease, branch := claim.Get("lease_id"), claim.Get("branch")
		agent.Call("create_branch", `{"lease_id": %q, "branch": %q}`, lease, branch).Want("status", "created")
		agent.Call("write_file", `{"lease_id": %q, "branch": %q, "path": "fix.txt", "content": "fixed\n"}`, lease, branch).Want("status", "written")
		pr := agent.Call("create_pr", `{"lease_id": %q, "head": %q, "title": "Fix it", "body": "Closes #1"}`, lease, branch).Get("pr_number")
		agent.Call("complete_issue", `{"lease_id": %q, "pr_number": %s}`, lease, pr)
		id := agent.Call("merge_pr", `{"number": %s}`, pr).Want("status", "confirmation_required").Get("action_id").String()

		hub.kill()
		serve(s)
		agent = s.Connect("/mcp", agent.Secret)
		_, lead := s.Token(coordinator.Manager)
		for _, token := range []string{agent.Secret, lead} {
			if out, err := leasehub(s, token, "approve", "--yes", id); err == nil || !strings.Contains(out, "forbidden") {
				s.Fatalf("approving without being an admin: %v\n%s", err, out)
			}
		}
		agent.Call("get_pr", `{"number": %s}`, pr).Want("state", "open")
		agent.Call("request_work", `{"wait_seconds": 0}`).Want("counts.blocked", "1")

		if out, err := leasehub(s, "", "approve", "--yes", id); err != nil || !strings.Contains(out, "Title: Fix it") {
			s.Fatalf("%v\n%s", err, out)
		}
		if out, err := leasehub(s, "", "approve", "--yes", id); err == nil || !strings.Contains(out, "the action is done") {
			s.Errorf("approving again: %v\n%s", err, out)
		}
		agent.Call("get_action", `{"action_id": %q}`, id).Want("status", "done")
		agent.Call("read_file", `{"path": "fix.txt"}`).Want("content", "fixed\n")
		agent.Await("issue_number", "2", "request_work", `{}`)
	})
}

func TestAnActionCutShortByACrashIsNeverRunAgain(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		tool, arguments string
		arrives         bool
		want            string
	}{
		"a merge that arrived":       {"merge_pr", `{"number": 1}`, true, "done"},
		"a merge that did not":       {"merge_pr", `{"number": 1}`, false, "unknown"},
		"a call that leaves no sign": {"create_issue", `{"title": "Once"}`, true, "unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			hubtest.Each(t, func(s *hubtest.Site) {
				repo := forgetest.NewWithFiles(s, config.GitHub, s.DB)
				s.List(repo.Config, "policy: {tiers: {create_issue: 3}}")
				repo.Commit(s, "fix", map[string]string{"fix.txt": "fixed\n"})
				_, err := repo.Pulls.CreatePullRequest(s.Context(), forge.NewPullRequest{Title: "Fix", Head: "fix", Base: "main"})
				s.OK(err)
				hub := serve(s)
				id := s.As(coordinator.Worker).Call(test.tool, test.arguments).Get("action_id").String()

				writes := make(chan string, 10)
				repo.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
					if forgetest.IsRead(r.Method, r.URL.Path) {
						forward.ServeHTTP(w, r)
						return
					}
					if writes <- r.URL.Path; test.arrives {
						forward.ServeHTTP(httptest.NewRecorder(), r)
					}
					hub.kill()
				})
				if out, err := leasehub(s, "", "approve", "--yes", id); err == nil {
					s.Fatalf("the hub survived:\n%s", out)
				}
				hub.kill() // This waits for it to be gone.
				serve(s)
				person := s.As(coordinator.Admin)
				person.Call("approve_action", `{"action_id": %q}`, id)
				person.Await("status", test.want, "get_action", `{"action_id": %q}`, id)
				if len(writes) != 1 {
					s.Errorf("the forge got %d writes", len(writes))
				}
			})
		})
	}
}

func TestSIGHUPReloadsProjectsAndPolicyUnlessTheFileIsBad(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		s.AddProject(config.Local).Open(s, queued)
		hub := serve(s)
		agent := s.As(coordinator.Worker)
		lease := agent.Call("request_work", `{}`).Get("lease_id")

		s.Settings += "policy: {tiers: {list_prs: deny}}\n"
		added := s.AddProject(config.Local)
		added.Open(s, queued)
		s.OK(hub.cmd.Process.Signal(syscall.SIGHUP))
		agent.Await("project", added.Config.Name, "request_work", `{"wait_seconds": 1}`)
		agent.Refused("forbidden: policy denies", "list_prs", `{}`)

		s.Settings = "policy: {tiers: {list_rps: 1}}\n"
		s.AddProject(config.Local)
		s.OK(hub.cmd.Process.Signal(syscall.SIGHUP))
		testenv.Eventually(s, func() error { return hub.logged("not reloaded") })
		agent.Call("list_projects", `{}`).Want("projects.#", "2")
		agent.Refused("forbidden: policy denies", "list_prs", `{}`)
		agent.Call("complete_issue", `{"lease_id": %q}`, lease)
	})
}
