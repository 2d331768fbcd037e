package mergequeue_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/code/repo"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

func TestChangesAreStackedAndLandByPriorityThenArrival(t *testing.T) {
	r := newRig(t, unattended, func(p *config.ProjectConfig) { p.MergeQueue.Parallel = 2 }).start()
	r.Forge.Protect(t, forge.MergeRules{Methods: []forge.MergeMethod{forge.Squash}})
	r.OK(r.Queue.Pause(t.Context(), r.Manager, "", "for the test"))
	early, late, urgent := r.complete("early.txt", "work"), r.complete("late.txt", "work"), r.complete("urgent.txt", "work", "priority:high")
	r.awaitEntry(urgent.pull, api.MergeQueued, "")
	r.OK(r.Queue.Resume(t.Context(), r.Manager, ""))

	first, second := r.awaitCandidate(urgent.pull, ""), r.awaitCandidate(early.pull, "")
	if e := r.awaitEntry(late.pull, api.MergeQueued, ""); e.Position != 3 {
		t.Fatalf("the last is at %d", e.Position)
	}
	r.Forge.SetCheck(t, second, "ci", forge.CheckPassed)
	r.Forge.SetCheck(t, first, "ci", forge.CheckPassed)
	r.Forge.SetCheck(t, r.awaitCandidate(late.pull, ""), "ci", forge.CheckPassed)
	r.awaitStatus(late.issue, "done")
	for i, path := range []string{"urgent.txt", "early.txt", "late.txt"} {
		if files := r.Forge.History(t, "main")[i+1].Files; len(files) != i+2 || files[path] == "" {
			t.Errorf("landing %d has %v, want %s added", i+1, files, path)
		}
	}
}

func TestAMovedBaseOrHeadIsJudgedAgain(t *testing.T) {
	r := newRig(t, unattended).start()
	w := r.complete("a.txt", "work")
	candidate := r.awaitCandidate(w.pull, "")
	for _, branch := range []string{"main", branches.Name(w.issue)} {
		r.Forge.Commit(t, branch, map[string]string{path.Base(branch): "a person's"})
		r.Forge.SetCheck(t, candidate, "ci", forge.CheckPassed)
		candidate = r.awaitCandidate(w.pull, candidate)
	}
	r.Forge.SetCheck(t, candidate, "ci", forge.CheckPassed)
	r.awaitStatus(w.issue, "done")
	repo := r.Copies.Of(r.Project().Key)
	r.OK(repo.Fetch(t.Context(), r.Project())) // A poll may have seen the merge before the queue fetched it.
	if changes, err := repo.Changes(t.Context(), candidate, r.Forge.Tip(t, "main")); len(changes) > 0 || err != nil || r.queue().Paused {
		t.Errorf("main differs from the last candidate by %v, %v", changes, err)
	}
}

func TestAPushAtTheMomentOfTheMergePausesTheQueue(t *testing.T) {
	r := newRig(t, unattended).start()
	r.startCI()
	push := sync.OnceFunc(func() { r.Forge.Commit(t, "main", map[string]string{"person.txt": "untested"}) })
	r.Forge.Proxy.Intercept(func(w http.ResponseWriter, req *http.Request, forward http.Handler) {
		if strings.HasSuffix(req.URL.Path, "/merge") {
			push()
			forgetest.DropReply(w, req, forward)
		}
		forward.ServeHTTP(w, req)
	})
	r.awaitStatus(r.complete("a.txt", "work").issue, "done")
	r.awaitProblem("other files than its candidate had")

	next := r.complete("b.txt", "work")
	r.awaitEntry(next.pull, api.MergeQueued, "")
	r.OK(r.Queue.Resume(t.Context(), r.Manager, ""))
	if r.awaitStatus(next.issue, "done"); r.queue().Paused {
		t.Errorf("a lost reply alone has paused the queue: %s", r.queue().Problem)
	}
}

func TestABranchWithUnlandedWorkIsKept(t *testing.T) {
	r := newRig(t, unattended).start()
	w := r.complete("a.txt", "work")
	candidate := r.awaitCandidate(w.pull, "")
	var later atomic.Value
	r.Forge.Proxy.Intercept(func(reply http.ResponseWriter, req *http.Request, forward http.Handler) {
		if strings.HasSuffix(req.URL.Path, "/merge") {
			forward.ServeHTTP(httptest.NewRecorder(), req)
			later.Store(r.Forge.Commit(t, branches.Name(w.issue), map[string]string{"later.txt": "work"}))
			panic(http.ErrAbortHandler)
		}
		forward.ServeHTTP(reply, req)
	})
	r.Forge.SetCheck(t, candidate, "ci", forge.CheckPassed)
	testenv.Eventually(t, func() error {
		left, err := r.Forge.Reader.ListBranches(t.Context())
		if len(left) != 2 || left[0].Commit != later.Load() {
			return fmt.Errorf("the branches are %v", left)
		}
		return err
	})
}

func TestGitHubsOwnQueueIsHandedOverToAndFollowed(t *testing.T) {
	r := newRig(t, unattended)
	r.Forge.Protect(t, forge.MergeRules{OwnQueue: true})
	merged, dropped := r.start().complete("a.txt", "work"), r.complete("b.txt", "work")
	r.awaitEntry(merged.pull, api.MergeHandedOver, "is in the forge's own queue")
	r.awaitEntry(dropped.pull, api.MergeHandedOver, "is in the forge's own queue")
	r.Forge.GitHub.MergeQueued(merged.pull)
	r.Forge.GitHub.DropQueued(dropped.pull)
	r.awaitStatus(merged.issue, "done")
	if got := r.awaitStatus(dropped.issue, "queued").Rework; got.Reason != "checks_failed" || r.queue().Paused {
		t.Errorf("rework = %+v, and the queue is %+v", got, r.queue())
	}
}

func TestAChangeThatIsTurnedDownIsTakenOutOfGitHubsOwnQueue(t *testing.T) {
	r := newRig(t, unattended)
	r.Forge.Protect(t, forge.MergeRules{OwnQueue: true})
	w := r.start().complete("a.txt", "work")
	r.awaitEntry(w.pull, api.MergeHandedOver, "")
	r.Forge.RequestChanges(t, w.pull, "No.")
	testenv.Eventually(t, func() error {
		if queued := r.Forge.GitHub.Queued(); len(queued) > 0 {
			return fmt.Errorf("GitHub's queue has %v", queued)
		}
		return nil
	})
}

func TestAPushJustBeforeTheMergeIsJudgedAndPausesNothing(t *testing.T) {
	r := newRig(t, unattended).start()
	r.startCI()
	var pushed atomic.Bool
	r.Forge.Proxy.Intercept(func(w http.ResponseWriter, req *http.Request, forward http.Handler) {
		if strings.HasSuffix(req.URL.Path, "/merge") && !pushed.Swap(true) {
			r.Forge.Commit(t, "main", map[string]string{"person.txt": "work"})
			http.Error(w, `{"message": "Base branch was modified. Review and try the merge again."}`, http.StatusMethodNotAllowed)
			return
		}
		forward.ServeHTTP(w, req)
	})
	if r.awaitStatus(r.complete("a.txt", "work").issue, "done"); r.queue().Paused {
		t.Errorf("the queue is paused: %s", r.queue().Problem)
	}
}

// misjudge has the forge find a conflict in each pull request whose reply has the words.
func (r rig) misjudge(words string) {
	r.Forge.Proxy.Intercept(func(w http.ResponseWriter, req *http.Request, forward http.Handler) {
		if req.Method != http.MethodGet || path.Base(path.Dir(req.URL.Path)) != "pulls" {
			forward.ServeHTTP(w, req)
			return
		}
		req.Header.Del("Accept-Encoding")
		req.Header.Del("If-None-Match")
		reply := httptest.NewRecorder()
		forward.ServeHTTP(reply, req)
		body := reply.Body.String()
		if strings.Contains(body, words) {
			body = strings.Replace(body, `"mergeable":true`, `"mergeable":false`, 1)
		}
		w.WriteHeader(reply.Code)
		fmt.Fprint(w, body)
	})
}

func TestAHeadThatTheForgeWillNotFindMergeableIsPushedAgain(t *testing.T) {
	r := newRig(t, unattended).start()
	w := r.complete("a.txt", "work")
	r.misjudge(w.head)
	r.startCI()
	r.awaitStatus(w.issue, "done")
	pull, err := r.Forge.Pulls.GetPullRequest(t.Context(), w.pull)
	if r.OK(err); pull.HeadCommit == w.head || r.files()["a.txt"] != "work" || r.queue().Paused {
		t.Errorf("%.10s has landed, main has %v, and the queue is %+v", pull.HeadCommit, r.files(), r.queue())
	}
}

func TestAChangeThatNoPushMakesMergeableIsLeftToAPerson(t *testing.T) {
	r := newRig(t, unattended).start()
	w := r.complete("a.txt", "work")
	r.misjudge("")
	r.startCI()
	r.awaitEntry(w.pull, api.MergeBlocked, "finds a conflict in pull request #2, where the hub finds none")
}

func TestOnlyTheQueueWritesItsBranches(t *testing.T) {
	r := newRig(t)
	holder := r.Claim()
	for _, branch := range []string{"leasehub/queue", "leasehub/queue/1-abc", "Leasehub/Queue/x"} {
		for _, lease := range []string{"", holder.LeaseID} {
			_, err := r.Repo.PlanBranch(t.Context(), r.Admin, repo.Where{LeaseID: lease}, branch, "")
			r.Refused(err, api.Forbidden)
		}
	}
}

func TestWithoutAQueueAMergeUsesAMethodThatIsAllowed(t *testing.T) {
	r := newRig(t, func(p *config.ProjectConfig) { p.MergeQueue = nil })
	r.Forge.Protect(t, forge.MergeRules{Methods: []forge.MergeMethod{forge.Squash}})
	pull := r.Forge.OpenPullRequest(t)
	_, err := r.Repo.PlanMerge(t.Context(), r.Worker, "", pull, forge.Rebase)
	r.Refused(err, api.InvalidArgument)
	asked, err := r.mergePR(r.Worker, pull)
	r.OK(err)
	r.approve(asked.ActionID)
}
