package gateway_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/publish"
	"github.com/leasehub/leasehub/internal/git"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

func startOn(s *hubtest.Site, repo *forgetest.Repo) scene {
	s.List(repo.Config)
	s.Start()
	return scene{s, repo, s.As(coordinator.Worker), s.As(coordinator.Admin)}
}

func gitIn(s *hubtest.Site, dir string, args ...string) {
	_, err := git.Repo{Dir: dir}.Output(s.Context(), args...)
	s.OK(err)
}

func TestARepositoryThatCanTakeNoWorkHandsOutNoneAndSaysWhy(t *testing.T) {
	t.Parallel()
	branchInTheWay := func(s *hubtest.Site, r *forgetest.Repo) { r.Commit(s, "leasehub", map[string]string{"a": "b"}) }
	archive := func(s *hubtest.Site, r *forgetest.Repo) { r.Archive(s) }
	for name, c := range map[string]struct {
		kind        config.Forge
		spoil       func(*hubtest.Site, *forgetest.Repo)
		cause, cure string
	}{
		"archived on Gitea":  {config.Gitea, archive, "is archived", "unarchive"},
		"archived on GitHub": {config.GitHub, archive, "is archived", "unarchive"},
		"branch on Gitea":    {config.Gitea, branchInTheWay, "a branch named leasehub", "rename"},
		"branch in a folder": {config.Local, branchInTheWay, "a branch named leasehub", "rename"},
		"SHA-256 in a folder": {config.Local, func(s *hubtest.Site, r *forgetest.Repo) {
			r.Config.Path = s.TempDir()
			gitIn(s, r.Config.Path, "init", "--object-format=sha256")
		}, "SHA-256", "move its history"},
		"SHA-256 on Gitea": {config.Gitea, func(s *hubtest.Site, r *forgetest.Repo) {
			r.Config.Repo += "-sha256"
			_, _, err := r.Gitea.API.CreateRepo(sdk.CreateRepoOption{Name: r.Config.Repo, AutoInit: true, ObjectFormatName: "sha256"})
			s.OK(err)
			_, err = r.Client(s).CreateIssue(s.Context(), forge.NewIssue{Title: "An issue", Labels: []string{"status:queued"}})
			s.OK(err)
		}, "SHA-256", "move its history"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := hubtest.New(t, "")
			repo := forgetest.NewWithFiles(t, c.kind, site.DB)
			repo.Open(t, "status:queued")
			c.spoil(site, repo)
			s := startOn(site, repo)
			s.agent.Await("issues.#", "1", "list_issues", `{}`)
			s.agent.Call("request_work", `{"wait_seconds": 0}`).Want("status", "no_work").Mentions("next", c.cause).Mentions("details.0", c.cure)
			s.agent.Refused("not_ready: "+c.cause, "claim_issue", `{"number": 1}`)
			s.admin.Call("get_digest", `{}`).Mentions("unhealthy_forges", c.cure).Mentions("needs_you", c.cause)
		})
	}
}

func TestWorkGoesOutAgainOnceTheRepositoryIsCured(t *testing.T) {
	t.Parallel()
	site := hubtest.New(t, "")
	repo := forgetest.NewWithFiles(t, config.Local, site.DB)
	repo.Open(t, "status:queued")
	repo.Commit(t, "leasehub", map[string]string{"a": "b"})
	s := startOn(site, repo)
	s.agent.Await("issues.#", "1", "list_issues", `{}`)
	gitIn(site, repo.Config.Path, "branch", "--move", "leasehub", "leasehub-notes")
	s.agent.Call("request_work", `{"wait_seconds": 45}`).Want("status", "claimed")
}

func TestTheFirstWorkInAnEmptyRepositoryGetsItsPullRequest(t *testing.T) {
	t.Parallel()
	for _, kind := range []config.Forge{config.Gitea, config.Local} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			site := hubtest.New(t, "")
			repo := forgetest.New(t, kind, site.DB)
			if repo.Open(t, "status:queued"); kind == config.Local {
				repo.Config.Path = t.TempDir()
				gitIn(site, repo.Config.Path, "init", "--initial-branch=trunk")
			}
			s := startOn(site, repo)
			clone := s.agent.Clone(s.agent.Call("request_work", `{}`))
			head := clone.Commit("README.md", "The start")
			clone.Push()
			s.agent.Call("complete_issue", `{"lease_id": %q}`, clone.Lease).Want("commit", head)
			if kind == config.Gitea {
				s.merge(s.agent.AwaitPull(1))
			} else {
				gitIn(site, repo.Config.Path, "update-ref", "refs/heads/trunk", head)
			}
			s.agent.Await("status", "done", "get_issue", `{"number": 1}`)
		})
	}
}

func TestTheHubFetchesAtOnceAndTheFirstCloneWaitsForThat(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	site := hubtest.New(t, "")
	repo := forgetest.NewWithFiles(t, config.GitHub, site.DB)
	repo.Open(t, "status:queued")
	fetching, finish := make(chan struct{}), make(chan struct{})
	begun := sync.OnceFunc(func() { close(fetching) })
	repo.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/git-upload-pack") {
			begun()
			<-finish
		}
		forward.ServeHTTP(w, r)
	})
	s := startOn(site, repo)
	<-fetching
	time.AfterFunc(publish.FetchTimeout+2*time.Second, func() { close(finish) })
	if got := s.agent.Clone(s.agent.Call("request_work", `{}`)).Run("ls"); got != "README.md" {
		t.Errorf("the clone has %q", got)
	}
}
