package pulls_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/publish"
	"github.com/leasehub/leasehub/internal/testing/apptest"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
	"github.com/leasehub/leasehub/store"
)

func newLeader(t *testing.T) *apptest.Hub {
	t.Helper()
	h := apptest.New(t, config.GitHub)
	h.OK(h.DB.Write(t.Context(), func(tx *store.Tx) error {
		_, err := h.Coordinator.Pulls().Leader.Heartbeat(tx, false)
		return err
	}))
	return h
}

// complete ends a new lease whose commit is on the forge, and leaves its pull request in the outbox.
func complete(t *testing.T, h *apptest.Hub) publish.Holder {
	t.Helper()
	holder := h.Claim()
	commit := h.Forge.Commit(t, holder.Branch, map[string]string{"work.txt": "done\n"})
	_, err := h.Coordinator.CompleteAt(t.Context(), h.Worker, holder.LeaseID, coordinator.Completion{Commit: commit}, "")
	h.OK(err)
	return holder
}

// openDue works the outbox off, and returns every pull request that the forge then has.
func openDue(t *testing.T, h *apptest.Hub) []forge.PullRequest {
	t.Helper()
	h.OK(h.Coordinator.Pulls().OpenDue(t.Context(), h.Project()))
	all, _, err := h.Forge.Pulls.ListPullRequests(t.Context(), forge.PullAny, 1)
	h.OK(err)
	return all
}

func TestAnUnreadablePullRequestHoldsUpNoOtherAndStaysDue(t *testing.T) {
	t.Parallel()
	h := newLeader(t)
	first, second := complete(t, h).IssueNumber, complete(t, h).IssueNumber
	for _, pull := range openDue(t, h) {
		h.OK(h.Forge.Pulls.MergePullRequest(t.Context(), pull.Number, pull.HeadCommit, "merge"))
	}
	unreadable := fmt.Sprintf("/pulls/%d", h.Issue(first).PRNumber)
	h.Forge.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if strings.HasSuffix(r.URL.Path, unreadable) {
			http.Error(w, "broken", http.StatusInternalServerError)
			return
		}
		forward.ServeHTTP(w, r)
	})

	cursor, err := h.Coordinator.Pulls().Poll(t.Context(), h.Project(), "")
	if !errors.Is(err, forge.ErrUnavailable) || cursor == "" {
		t.Fatalf("Poll = %q, %v; want a cursor and the forge's failure", cursor, err)
	}
	if unread, read := h.Issue(first).Status, h.Issue(second).Status; unread != "needs-qc" || read != "done" {
		t.Fatalf("the issues are %s and %s, want needs-qc and done", unread, read)
	}

	// The forge now lists no change, so only having stayed due gets it read again.
	h.Forge.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/pulls") {
			w.Header().Set("Date", time.Now().UTC().Format(http.TimeFormat))
			fmt.Fprint(w, "[]")
			return
		}
		forward.ServeHTTP(w, r)
	})
	_, err = h.Coordinator.Pulls().Poll(t.Context(), h.Project(), cursor)
	h.OK(err)
	if status := h.Issue(first).Status; status != "done" {
		t.Errorf("once its pull request can be read the issue is %s, want done", status)
	}
}

func TestACompletionWhileTheForgeIsDownGetsItsOnePullRequestLater(t *testing.T) {
	t.Parallel()
	h := newLeader(t)
	holder := h.Claim()
	commit := h.Push(holder, "work.txt", "done\n")
	h.Go(h.Publish.Run)
	_, err := h.Publish.Await(t.Context(), holder.ProjectKey, holder.IssueNumber)
	h.OK(err)

	h.Forge.Proxy.Stop()
	stop := h.Go(h.Coordinator.Pulls().Run)
	done, err := h.HandIn.Complete(t.Context(), h.Worker, holder.LeaseID, coordinator.Completion{}, time.Now())
	h.OK(err)
	if done.IssueStatus != "needs-qc" || done.PRNumber != 0 || done.Undelivered == "" {
		t.Fatalf("got %+v, %q; want the lease ended, and a warning in place of a pull request", done.EndResult, done.Undelivered)
	}

	stop() // It would look again only after a second.
	h.Forge.Proxy.Start()
	testenv.Eventually(t, func() error {
		if len(openDue(t, h)) == 0 {
			return errors.New("there is no pull request")
		}
		return nil
	})
	all := openDue(t, h)
	if linked := h.Issue(holder.IssueNumber).PRNumber; len(all) != 1 || all[0].HeadCommit != commit || all[0].Number != linked {
		t.Errorf("the issue waits on #%d and the forge has %+v; want that one alone, at %s", linked, all, commit)
	}
}

func TestALostReplyOpensNoSecondPullRequest(t *testing.T) {
	t.Parallel()
	h := newLeader(t)
	holder := complete(t, h)
	h.Forge.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if r.Method == http.MethodPost {
			forgetest.DropReply(w, r, forward)
		}
		forward.ServeHTTP(w, r)
	})
	all := openDue(t, h)
	if linked := h.Issue(holder.IssueNumber).PRNumber; len(all) != 1 || all[0].Number != linked {
		t.Errorf("the issue waits on #%d and the forge has %+v; want that one alone", linked, all)
	}
}

func TestARateLimitCostsOneRequestHoweverManyPullRequestsWait(t *testing.T) {
	t.Parallel()
	h := newLeader(t)
	for range 3 {
		complete(t, h)
	}
	h.Forge.Proxy.Reset()
	h.Forge.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if r.Method != http.MethodPost {
			forward.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", "5")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	openDue(t, h)
	h.Forge.Proxy.Intercept(nil)
	testenv.Eventually(t, func() error {
		if opened := len(openDue(t, h)); opened < 3 {
			return fmt.Errorf("%d are open", opened)
		}
		return nil
	})
	var charged []string
	for _, r := range h.Forge.Proxy.Requests() {
		if r.Status != http.StatusNotModified && (strings.HasSuffix(r.Path, "/pulls") || strings.Contains(r.Path, "/git/ref/")) {
			charged = append(charged, fmt.Sprint(r.Method, " ", r.Status))
		}
	}
	if got := strings.Join(charged, ", "); got != "POST 429, POST 201, POST 201, POST 201" {
		t.Errorf("the requests were %s", got)
	}
}

func TestANewClaimCancelsAPullRequestThatIsYetToBeOpened(t *testing.T) {
	t.Parallel()
	h := newLeader(t)
	again, left := complete(t, h), complete(t, h)
	_, err := h.Coordinator.QueueIssues(t.Context(), h.Manager, "", []int{again.IssueNumber})
	h.OK(err)
	h.ClaimIssue(again.IssueNumber)
	if all := openDue(t, h); len(all) != 1 || all[0].Head != left.Branch {
		t.Errorf("the forge has %+v, want only a pull request from %s", all, left.Branch)
	}
}

func TestABranchDeletedBeforeItsPullRequestIsAFailedWriteUntilRetried(t *testing.T) {
	t.Parallel()
	h := newLeader(t)
	failedWrites := func() int {
		health, err := h.Manage.Health(t.Context(), h.Manager, "")
		h.OK(err)
		return health[0].Failed
	}
	holder := complete(t, h)
	commit := h.Forge.Tip(t, holder.Branch)
	_, err := h.Forge.GitHub.Git().Output(t.Context(), "update-ref", "-d", "refs/heads/"+holder.Branch)
	h.OK(err)
	if all := openDue(t, h); len(all) != 0 || failedWrites() != 1 {
		t.Fatalf("there are %d pull requests and %d failed writes, want 0 and 1", len(all), failedWrites())
	}
	if said := h.Issue(holder.IssueNumber).Undelivered; !strings.Contains(said, "deleted its branch") {
		t.Errorf("the issue says %q, which does not give the cause", said)
	}

	h.OK(h.Forge.Writer.CreateBranch(t.Context(), holder.Branch, commit))
	if all := openDue(t, h); len(all) != 0 {
		t.Fatal("a failed write was tried again unasked")
	}
	h.OK(h.Coordinator.RetryWrites(t.Context(), h.Admin, "", holder.IssueNumber))
	if all := openDue(t, h); len(all) != 1 || failedWrites() != 0 {
		t.Errorf("after a retry there are %d pull requests and %d failed writes, want 1 and 0", len(all), failedWrites())
	}
}
