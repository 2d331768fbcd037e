package gateway_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

func TestShallowAndBloblessClonesWorkAndCanPush(t *testing.T) {
	t.Parallel()
	s := newScene(hubtest.New(t, ""), config.GitHub)
	s.repo.Commit(t, "main", map[string]string{"a.txt": "first\n"})
	s.repo.Commit(t, "main", map[string]string{"a.txt": "second\n"})
	g := s.take()
	for flag, check := range map[string]string{
		"--depth=1":                       `test "$(git rev-list --count HEAD)" = 1`,
		"--filter=blob:none":              `git rev-list --objects --missing=print HEAD | grep -q '^?'; test "$(git show HEAD~:a.txt)" = first`,
		"-c protocol.version=0 --depth=2": `test "$(git rev-list --count HEAD)" = 2`,
	} {
		g.Run(fmt.Sprintf(`git fetch -q; rm -rf .git/other
			git clone -q %s -c credential.helper="$(git config credential.helper)" "$(git config remote.origin.url)" .git/other; cd .git/other
			%s; echo %[1]q >b.txt; git add b.txt; git commit -qm Work; git push -qf origin HEAD:refs/heads/%[3]s`, flag, check, g.Branch))
		s.awaitTip(g.Branch, g.Run("git -C .git/other rev-parse HEAD"))
	}
}

func TestWorkGoesOnWhileTheForgeHangs(t *testing.T) {
	t.Parallel()
	s := newScene(hubtest.New(t, ""), config.GitHub)
	g := s.take()
	recovered := make(chan struct{})
	answer := sync.OnceFunc(func() { close(recovered) })
	defer answer()
	s.repo.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		<-recovered
		forward.ServeHTTP(w, r)
	})
	g.Commit("a.txt", "work")
	var head string
	testenv.Eventually(t, func() error { // It says so once it knows.
		head = g.Run("git commit -q --allow-empty -m Again; git rev-parse HEAD")
		if said := g.Push(); !strings.Contains(said, "is sending it on") {
			return fmt.Errorf("git printed %s", said)
		}
		return nil
	})
	s.agent.Call("complete_issue", `{"lease_id": %q}`, g.Lease).Want("commit", head).Mentions("warning", "The hub has")
	g.Run("git fetch -q")
	s.agent.Call("start_run", `{}`).Mentions("run", "run")
	answer()
	s.awaitTip(g.Branch, head)
}

func TestABranchCanBePushedAgainAfterARestoreWithoutTheHubsCopy(t *testing.T) {
	t.Parallel()
	site := hubtest.New(t, "")
	site.Settings += "sandbox: {bubblewrap: " + testenv.Bubblewrap(t) + "}\n"
	repo := forgetest.NewWithFiles(site, config.GitHub, site.DB)
	site.List(repo.Config)
	repo.Open(t, "status:queued")
	stop := site.Start()
	s := scene{Site: site, repo: repo, agent: site.As(coordinator.Worker)}
	g, address := s.take(), site.URL

	repo.Proxy.Stop()
	head := g.Commit("a.txt", "work")
	g.Push()
	stop()
	s.OK(os.RemoveAll(filepath.Join(filepath.Dir(site.ConfigPath), "data", "repos")))
	repo.Proxy.Start()
	site.Start()
	s.agent = site.Connect("/mcp", s.agent.Secret)
	g.Run(fmt.Sprintf(`git remote set-url origin "$(git remote get-url origin | sed 's,%s,%s,')"; git fetch -q --prune`,
		strings.TrimPrefix(address, "http://"), strings.TrimPrefix(site.URL, "http://")))

	s.agent.Refused("not_ready: must be pushed again", "complete_issue", `{"lease_id": %q}`, g.Lease)
	s.agent.Call("start_run", `{"lease_id": %q}`, g.Lease)
	g.Push()
	s.awaitTip(g.Branch, head)
	if s.complete(g); s.wantPulls(1)[0].HeadCommit != head {
		t.Error("the pull request lacks the work")
	}
}
