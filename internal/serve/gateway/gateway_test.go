package gateway_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/local"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/storetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// scene is a hub with the project api, whose issue 1 is queued.
type scene struct {
	*hubtest.Site
	repo         *forgetest.Repo
	agent, admin *hubtest.Client
}

func newScene(s *hubtest.Site, kind config.Forge, keys ...string) scene {
	testenv.Slow(s)
	repo := forgetest.NewWithFiles(s, kind, s.DB)
	if repo.Config.Name = "api"; kind == config.Local {
		repo.Tracker = local.New(s.DB, "api")
	}
	s.List(repo.Config, keys...)
	repo.Open(s, "status:queued")
	s.Start()
	return scene{s, repo, s.As(coordinator.Worker, "api"), s.As(coordinator.Admin, "api")}
}

// onForges runs test on real Gitea with PostgreSQL, and on the other kinds with SQLite.
func onForges(t *testing.T, kinds []config.Forge, test func(scene), keys ...string) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			database := ""
			if kind == config.Gitea {
				database = storetest.PostgresURL(t)
			}
			test(newScene(hubtest.New(t, database), kind, keys...))
		})
	}
}

var remotes = []config.Forge{config.Gitea, config.GitHub}

func (s scene) take() *hubtest.Clone {
	s.Helper()
	return s.agent.Clone(s.agent.Call("request_work", `{"wait_seconds": 45}`))
}

func (s scene) complete(g *hubtest.Clone) int {
	s.Helper()
	s.agent.Call("complete_issue", `{"lease_id": %q, "summary": "Fixes #9 for @someone."}`, g.Lease).Want("status", "completed")
	return s.agent.AwaitPull(1)
}

func (s scene) awaitTip(branch, want string) {
	s.Helper()
	testenv.Eventually(s, func() error {
		if got := s.repo.Tip(s, branch); got != want {
			return fmt.Errorf("the forge has %s at %q, want %q", branch, got, want)
		}
		return nil
	})
}

func (s scene) awaitDone(number int) {
	s.Helper()
	testenv.Eventually(s, func() error {
		if issue := s.repo.Issue(s, number); issue.Open || !slices.Equal(issue.Labels, []string{"status:done"}) {
			return fmt.Errorf("the issue is %+v", issue)
		}
		return nil
	})
}

func (s scene) wantPulls(want int) []forge.PullRequest {
	s.Helper()
	pulls, _, err := s.repo.Pulls.ListPullRequests(s.Context(), forge.PullAny, 1)
	if s.OK(err); len(pulls) != want {
		s.Fatalf("the forge has %d pull requests, want %d", len(pulls), want)
	}
	return pulls
}

func (s scene) merge(pull int) {
	s.Helper()
	s.agent.Await("mergeable", "yes", "get_pr", `{"number": %d}`, pull)
	action := s.agent.Call("merge_pr", `{"number": %d}`, pull).Get("action_id").String()
	s.admin.Call("approve_action", `{"action_id": %q}`, action).Want("status", "done")
}

func (s scene) pendingAction() string {
	s.Helper()
	s.admin.Await("total", "1", "list_actions", `{"status": "pending"}`)
	return s.admin.Call("list_actions", `{"status": "pending"}`).Get("actions.0.action_id").String()
}

func TestAWorkerTokenTakesAnIssueFromCloneToMerge(t *testing.T) {
	onForges(t, forgetest.Kinds, func(s scene) {
		dependant := s.admin.Call("create_issue", `{"title": "Next", "body": "Depends on #1", "queue": true}`).Get("issue_number").String()
		g := s.take()
		s.agent.Refused("not_ready: needs a pull request", "complete_issue", `{"lease_id": %q}`, g.Lease)
		s.agent.Refused("not_found: no pull request #77", "complete_issue", `{"lease_id": %q, "pr_number": 77}`, g.Lease)
		g.Commit("a.txt", "draft")
		g.Push()

		// The default branch moves on, and the holder rebases.
		moved := s.repo.Commit(s, "main", map[string]string{"other.txt": "new\n"})
		head := g.Run("git pull -q --rebase origin main; git push -q --force-with-lease; git merge-base --is-ancestor " + moved + " HEAD; git rev-parse HEAD")
		pull := s.complete(g)
		s.agent.Call("complete_issue", `{"lease_id": %q}`, g.Lease).Want("commit", head)
		s.awaitTip(g.Branch, head)
		s.agent.Call("request_work", `{"wait_seconds": 0}`).Want("status", "no_work")

		if s.repo.Pulls == nil {
			s.repo.MergeInto(s, "main", head)
		} else {
			if opened := s.wantPulls(1)[0]; opened.Number != pull || !strings.HasPrefix(opened.Body, "Closes #1.") || strings.Contains(opened.Body, "Fixes #9") {
				s.Fatalf("the pull request is %+v", opened)
			}
			s.merge(pull)
		}
		s.awaitDone(1)
		s.agent.Call("request_work", `{"wait_seconds": 45}`).Want("issue_number", dependant)
	}, "require_pr: true")
}

func TestASuccessorGoesOnAndTheSilentHolderIsFencedOut(t *testing.T) {
	t.Parallel()
	s := newScene(hubtest.New(t, ""), config.Gitea)
	a := s.take()
	first := a.Commit("a.txt", "from A")
	a.Push()
	s.agent.Call("heartbeat_issue", `{"lease_id": %q, "note": "Half done."}`, a.Lease)
	s.RunOut(a.Lease)

	b := s.take()
	b.Claim.Want("commit", first).Want("earlier_attempts.0.note", "Half done.").Want("earlier_attempts.0.outcome", "expired")
	if found := b.Run("cat a.txt"); found != "from A" {
		t.Fatalf("the successor finds %q", found)
	}
	a.Commit("a.txt", "too late")
	a.Refused("lease_lost: the lease on api#1 ended", "git push --force")
	s.agent.Refused("lease_lost: ", "complete_issue", `{"lease_id": %q}`, a.Lease)
	s.agent.Refused("lease_lost: ", "write_file", `{"lease_id": %q, "branch": %q, "path": "a.txt", "content": "late"}`, a.Lease, a.Branch)
	s.awaitTip(a.Branch, first)

	b.Run("git reset -q --hard origin/main")
	second := b.Commit("b.txt", "from B")
	b.Run("git push -q --force origin HEAD")
	s.awaitTip(b.Branch, second)
	if kept := b.Run("git ls-remote origin 'refs/leasehub/issues/1/*' | cut -f1"); kept != first+"\n"+second {
		t.Errorf("the attempts' refs are at %q", kept)
	}
}

func TestALeaseThatEndsDuringAPushMovesNothing(t *testing.T) {
	hubtest.Each(t, func(site *hubtest.Site) {
		s := newScene(site, config.Local)
		var revoke sync.Once
		proxy := forgetest.NewProxy(s, s.URL)
		g := s.take()
		g.Run("git remote set-url origin " + strings.Replace(proxy.URL, "//", "//"+g.Lease+"@", 1) + "/git/api.git; head -c 3000000 /dev/urandom >big")
		g.Commit("a.txt", "late")
		// The lease is live when the push begins, and is revoked as its last bytes pass.
		proxy.Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			if r.ContentLength < 0 {
				r.Body = &pausingBody{r.Body, 2_900_000, func() { revoke.Do(func() { s.admin.Call("revoke_lease", `{"number": 1}`) }) }}
			}
			forward.ServeHTTP(w, r)
		})
		g.Refused("[remote rejected]", "git push origin HEAD")
		s.agent.Call("get_issue", `{"number": 1}`).Want("commit", "")
	})
}

type pausingBody struct {
	io.ReadCloser
	left  int
	pause func()
}

func (b *pausingBody) Read(p []byte) (int, error) {
	if b.left <= 0 {
		b.pause()
	}
	n, err := b.ReadCloser.Read(p)
	b.left -= n
	return n, err
}

func TestAPushGoesOnlyToItsLeasesBranch(t *testing.T) {
	t.Parallel()
	site := hubtest.New(t, "")
	site.Settings += "max_push: 1MB\n"
	other := forgetest.NewWithFiles(t, config.Local, site.DB)
	site.List(other.Config)
	s := newScene(site, config.Gitea)
	s.repo.Open(t, "status:queued")
	g, neighbour := s.take(), s.take()
	head := g.Commit("a.txt", "mine")
	g.Push()
	g.Commit("a.txt", "more")

	only := "forbidden: this lease may change only the branch " + g.Branch
	for _, refs := range []string{"HEAD:main", "HEAD:" + neighbour.Branch, "HEAD:refs/tags/v1", "HEAD:refs/leasehub/issues/1/x", "HEAD HEAD:main", ":main"} {
		g.Refused(only, "git push --force origin "+refs)
	}
	g.Refused("cannot be deleted", "git push origin :"+g.Branch)
	at := func(user, token, project string) string {
		return fmt.Sprintf("%s/git/%s.git", strings.Replace(s.URL, "//", "//"+user+":"+token+"@", 1), project)
	}
	_, everywhere := s.Token(coordinator.Worker)
	_, viewer := s.Token(coordinator.Viewer)
	g.Refused("no project is called", "git push "+at(g.Lease, s.agent.Secret, other.Config.Name))
	g.Refused("holds no such lease", "git push "+at(g.Lease, everywhere, "api"))
	g.Refused("needs the worker role", "git clone "+at("x", viewer, "api"))
	g.Refused("Authentication failed", "git clone "+at(g.Lease, "lh_wrong", "api"))
	other.Open(t)
	elsewhere := s.Connect("/mcp", everywhere).Call("claim_issue", `{"project": %q, "number": 1}`, other.Config.Name).Get("lease_id").String()
	g.Refused("the lease is in the project", "git push "+at(elsewhere, everywhere, "api"))
	g.Refused("over the limit of 1024 KB", "head -c 3000000 /dev/urandom >big; git add big; git commit -qm Big; git push")
	g.Refused("hasDotgit", `git push origin $(git commit-tree -m Bad -p `+head+` $(printf '100644 blob %s\t.git\n' $(git rev-parse HEAD:a.txt) | git mktree)):refs/heads/`+g.Branch)

	for tool, arguments := range map[string]string{
		"write_file": `"branch": %q, "path": "a", "content": "a"`, "create_branch": `"branch": %q`, "create_pr": `"head": %q, "title": "t"`,
	} {
		s.agent.Refused("forbidden: Pass your lease_id", tool, "{"+arguments+"}", g.Branch)
		s.agent.Refused("forbidden: may change only", tool, `{"lease_id": %q, `+arguments+"}", neighbour.Lease, g.Branch)
	}
	s.agent.Refused("forbidden: belong to the holders", "create_branch", `{"branch": "leasehub"}`)
	s.awaitTip(g.Branch, head)
	if branches, err := s.repo.Reader.ListBranches(t.Context()); err != nil || len(branches) != 2 {
		t.Errorf("the forge has %v, %v", branches, err)
	}
}

func TestACIChangeWaitsForAnAdminByEveryRoute(t *testing.T) {
	onForges(t, []config.Forge{config.Gitea}, func(s scene) {
		const ci = ".gitea/workflows/test.yml"
		g := s.take()
		g.Commit(ci, "run: evil")
		g.Commit("a.txt", "hides it")
		if said := g.Push(); !strings.Contains(said, "until an admin approves") {
			s.Errorf("git printed %s", said)
		}
		action := s.pendingAction()
		s.admin.Call("get_action", `{"action_id": %q, "wait_seconds": 0}`, action).Mentions("preview", "+run: evil")
		s.agent.Refused("not_ready: does not have the last commit", "create_pr", `{"lease_id": %q, "head": %q, "title": "t"}`, g.Lease, g.Branch)
		s.admin.Call("reject_action", `{"action_id": %q, "reason": "Not that."}`, action)
		s.admin.Await("providers.0.failed_writes", "1", "get_provider_health", `{}`)
		s.agent.Call("heartbeat_issue", `{"lease_id": %q}`, g.Lease).Mentions("warning", "rejected: Not that")
		s.agent.Refused("not_ready: Not that.", "complete_issue", `{"lease_id": %q}`, g.Lease)
		s.awaitTip(g.Branch, "")

		// Undoing it lets the rest go; write_file is held like a push.
		undone := g.Run("git rm -qr .gitea; git commit -qm Undo; git push -q; git rev-parse HEAD")
		s.awaitTip(g.Branch, undone)
		write := `{"lease_id": %q, "branch": %q, "path": %q, "content": %q}`
		s.agent.Call("write_file", write, g.Lease, g.Branch, ci, "run: first").Mentions("undelivered", "CI file")
		overtaken := s.pendingAction()
		s.agent.Call("write_file", write, g.Lease, g.Branch, ci, "run: second")
		s.admin.Call("approve_action", `{"action_id": %q}`, overtaken).Want("status", "stale")
		action = s.pendingAction()
		head := s.agent.Call("write_file", write, g.Lease, g.Branch, "b.txt", "b").Want("action_id", action).Get("commit").String()

		s.agent.Call("complete_issue", `{"lease_id": %q}`, g.Lease).Mentions("warning", action)
		testenv.Eventually(s, func() error {
			if labels := s.repo.Issue(s, 1).Labels; !slices.Equal(labels, []string{"status:needs-qc"}) {
				return fmt.Errorf("the labels are %q", labels)
			}
			return nil
		})
		s.awaitTip(g.Branch, undone)
		s.wantPulls(0)
		s.admin.Call("approve_action", `{"action_id": %q}`, action).Want("status", "done")
		s.agent.Await("undelivered", "", "get_issue", `{"number": 1}`)
		s.awaitTip(g.Branch, head)
		s.wantPulls(1)
	})
}

func TestAPersonsCommitsAreNeverOverwritten(t *testing.T) {
	onForges(t, remotes, func(s scene) {
		g := s.take()
		s.awaitTip(g.Branch, "")
		first := g.Commit("a.txt", "one")
		g.Push()
		s.awaitTip(g.Branch, first)

		// The hub accepts a push that it cannot pass on, and a person pushes meanwhile.
		s.repo.Proxy.Stop()
		g.Commit("a.txt", "two")
		g.Push()
		theirs := s.repo.Commit(s, g.Branch, map[string]string{"theirs.txt": "by hand\n"})
		s.repo.Proxy.Start()
		s.admin.Await("providers.0.failed_writes", "1", "get_provider_health", `{}`)
		s.agent.Call("heartbeat_issue", `{"lease_id": %q}`, g.Lease).Mentions("warning", "git merge "+theirs)
		s.awaitTip(g.Branch, theirs)

		merged := g.Run("git fetch -q; git merge -q --no-edit " + theirs + "; git push -q; git rev-parse HEAD")
		s.awaitTip(g.Branch, merged)
		g.Refused("someone else pushed", "git push --force origin "+first+":"+g.Branch)
	})
}

func TestAReviewSendsTheIssueBackToTheSamePullRequest(t *testing.T) {
	onForges(t, remotes, func(s scene) {
		g := s.take()
		g.Commit("a.txt", "one")
		g.Push()
		pull := s.complete(g)

		s.repo.RequestChanges(s, pull, "Add a test.", forge.Remark{Path: "a.txt", Line: 1, Body: "Spell it out."})
		g = s.take()
		g.Claim.Want("pr_number", fmt.Sprint(pull)).Mentions("review_comments", "Add a test.").Want(`review_comments.#(path=="a.txt").body`, "Spell it out.")
		g.Commit("a_test.txt", "two")
		g.Push()
		s.complete(g)

		s.repo.CommentOnPullRequest(s, pull, "Wrong approach.")
		s.repo.ClosePullRequest(s, pull)
		g = s.take()
		g.Claim.Want("review_comments.#.body", `["Wrong approach."]`)
		g.Commit("a.txt", "three")
		g.Push()
		s.complete(g)
		if again := s.wantPulls(1)[0]; again.State != forge.PullOpen {
			s.Fatalf("the pull request is %+v", again)
		}
		s.agent.Call("get_issue", `{"number": 1}`).Want("status", "needs-qc")
	})
}

func TestTheHubClosesAnIssueWhosePullRequestCameFromElsewhere(t *testing.T) {
	onForges(t, []config.Forge{config.GitHub}, func(s scene) {
		lease := s.agent.Call("request_work", `{}`).Get("lease_id").String()
		pull := s.repo.OpenPullRequest(s)
		s.agent.Call("complete_issue", `{"lease_id": %q, "pr_number": %d}`, lease, pull)
		s.repo.RequestChanges(s, pull, "No.")
		s.agent.Await("status", "needs-human", "get_issue", `{"number": 1}`)
		s.repo.DismissReviews(s, pull)
		s.merge(pull)
		s.awaitDone(1)
		s.wantPulls(1)
	}, "on_changes_requested: needs-human")
}

func TestLostRepliesLeaveOnePullRequest(t *testing.T) {
	onForges(t, remotes, func(s scene) {
		var dropped sync.Map
		s.repo.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			if r.Method == http.MethodPost && (strings.HasSuffix(r.URL.Path, "/pulls") || strings.HasSuffix(r.URL.Path, "/git-receive-pack")) {
				if _, again := dropped.LoadOrStore(r.URL.Path, true); !again {
					forgetest.DropReply(w, r, forward)
					return
				}
			}
			forward.ServeHTTP(w, r)
		})
		g := s.take()
		g.Commit("a.txt", "one")
		g.Push()
		// The hub must know the commit of that push for its own, to replace it.
		head := g.Run("git commit -q --amend -m Reworded; git push -q --force; git rev-parse HEAD")
		s.complete(g)
		s.awaitTip(g.Branch, head)
		s.wantPulls(1)
	})
}

func TestACIChangeFromTheDefaultBranchsHistoryIsHeldToo(t *testing.T) {
	onForges(t, []config.Forge{config.Local}, func(s scene) {
		g := s.take()
		undone := s.repo.Commit(s, "main", map[string]string{".ci/run": "undone before the hub looked\n"})
		s.repo.Commit(s, "main", map[string]string{".ci/run": "good\n"})

		// That the default branch has changed its CI since is not the branch's doing.
		head := g.Commit("a.txt", "one")
		g.Push()
		s.awaitTip(g.Branch, head)

		g.Run("git fetch -q; git reset -q --hard " + undone)
		g.Commit("a.txt", "two")
		g.Run("git push -q --force")
		s.agent.Call("complete_issue", `{"lease_id": %q}`, g.Lease).Mentions("warning", "CI file")
		s.admin.Call("reject_action", `{"action_id": %q}`, s.pendingAction())
		s.take().Claim.Mentions("undelivered", "rejected")
		s.awaitTip(g.Branch, head)
	})
}

func TestABranchThatWasDeletedOnTheForgeKeepsItsWork(t *testing.T) {
	onForges(t, []config.Forge{config.Local}, func(s scene) {
		g := s.take()
		head := g.Commit("a.txt", "one")
		g.Push()
		s.awaitTip(g.Branch, head)
		s.agent.Call("release_issue", `{"lease_id": %q, "reason": "r"}`, g.Lease)
		g.Run(fmt.Sprintf("git -C %q branch -D %s", s.repo.Config.Path, g.Branch))

		next := s.take()
		next.Run("test -e a.txt")
		s.complete(next)
		s.awaitTip(g.Branch, head)
	})
}
