package coordinator

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/deps"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

func TestAPersonsChangeEndsTheLease(t *testing.T) {
	for name, test := range map[string]struct {
		act    func(w *world, number int)
		reason string
		labels []string
	}{
		"closing":      {func(w *world, n int) { w.repo.Close(w, n) }, "closed", nil},
		"blocking":     {func(w *world, n int) { w.relabel(n, "+status:blocked") }, "status to blocked", []string{"status:blocked"}},
		"unlabelling":  {func(w *world, n int) { w.relabel(n, "-status:claimed") }, "status to none", nil},
		"requeueing":   {func(w *world, n int) { w.relabel(n, "+"+queued) }, "status to queued", []string{queued}},
		"taking to QC": {func(w *world, n int) { w.relabel(n, "-status:claimed", "+status:needs-qc") }, "needs-qc", []string{"status:needs-qc"}},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, forgetest.Kinds, func(w *world) {
				number, leaseID := w.leased()
				test.act(w, number)
				w.sync()
				w.refused(w.complete(leaseID), LeaseLost, test.reason)
				w.flush()
				w.wantLabels(number, test.labels...)
				if name == "requeueing" {
					equal(w, "attempt", w.take().Attempt, 1)
				}
				w.noWork()
			})
		})
	}
}

func TestOtherEditsLeaveTheLeaseAlone(t *testing.T) {
	each(t, forgetest.Kinds, func(w *world) {
		number, leaseID := w.leased()
		w.relabel(number, "+bug", "+status:in-progress", "-status:claimed")
		must(w.repo.Tracker.EditIssue(w.Context(), number, forge.IssueEdit{Title: new("Re\u202enamed")}))
		w.sync()
		equal(w, "title", must(w.GetIssue(w.Context(), worker, "", number)).Title, "Renamed")
		w.ok(w.complete(leaseID))
		w.flush()
		w.wantLabels(number, "bug", "status:needs-qc")
	})
}

func TestTheOutboxReadsBeforeItWrites(t *testing.T) {
	each(t, forgetest.Kinds, func(w *world) {
		number := w.open("", queued)
		w.sync()
		w.ok(w.complete(w.take().LeaseID))
		w.relabel(number, "+status:wontfix") // No poll sees this first.
		w.flush()
		w.wantLabels(number, "status:wontfix")
	})
}

func TestADeletedIssueIsFoundByTheFullPass(t *testing.T) {
	each(t, remote, func(w *world) {
		held, leaseID := w.leased()
		waiting := w.open("", queued)
		w.sync()
		w.repo.Delete(w, held)
		w.repo.Delete(w, waiting)
		w.fullSync()
		w.refused(w.beat(leaseID), LeaseLost, "deleted")
		w.noWork()
		w.flush()
	})
}

func TestTheHubsOwnLagIsNotAPersonsChange(t *testing.T) {
	each(t, forgetest.Kinds, func(w *world) {
		number := w.open("", queued)
		w.sync()
		leaseID := w.take().LeaseID
		w.relabel(number, "+bug") // So that polls list it, still queued.
		w.fullSync()
		w.ok(w.complete(leaseID))
		w.relabel(number, "+ui")
		w.fullSync()
		w.noWork()
		w.flush()
		w.wantLabels(number, "bug", "status:needs-qc", "ui")
	})
}

// delayed has the forge answer now, runs meanwhile, and only then delivers the answer.
func delayed(meanwhile func()) forgetest.Interceptor {
	return func(rw http.ResponseWriter, r *http.Request, forward http.Handler) {
		r.Header.Del("If-None-Match")
		r.Header.Del("Accept-Encoding")
		old := httptest.NewRecorder()
		forward.ServeHTTP(old, r)
		meanwhile()
		rw.Header().Set("Content-Type", "application/json")
		_, _ = old.Body.WriteTo(rw)
	}
}

func TestAReadThatEndsAfterAWriteChangesNothing(t *testing.T) {
	for name, read := range map[string]func(w *world){
		"/issues":   func(w *world) { w.sync() },
		"/issues/1": func(w *world) { w.ok(w.Hint(w.Context(), w.project.Name, 1)) },
	} {
		t.Run(name, func(t *testing.T) {
			each(t, remote, func(w *world) {
				number := w.open("", queued)
				w.sync()
				w.ok(w.complete(w.take().LeaseID))
				w.relabel(number, "+bug")
				w.disturb(http.MethodGet, name, delayed(w.flush))
				read(w)
				w.noWork()
				w.wantLabels(number, "bug", "status:needs-qc")
			})
		})
	}
}

func TestAStalePageCannotRequeueEvenIfItLooksNewer(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		number := w.open("", queued)
		stale := w.repo.Issue(w, number)
		w.sync()
		w.ok(w.complete(w.take().LeaseID))
		w.flush()
		stale.UpdatedAt = stale.UpdatedAt.AddDate(0, 0, 1)
		w.ok(scan{c: w.ForgeWorkCoordinator, project: w.project, tracker: w.repo.Tracker}.takePage(w.Context(), []forge.Issue{stale}))
		w.noWork()
	})
}

func TestAChangeInTheMiddleOfADeliveryIsNotOverlooked(t *testing.T) {
	each(t, remote, func(w *world) {
		number := w.open("", queued)
		w.sync()
		w.ok(w.complete(w.take().LeaseID))
		w.disturb(http.MethodPost, "/comments", delayed(func() {
			w.relabel(number, "+"+queued) // The very label that the hub has just removed.
			w.sync()
		}))
		w.flush()
		equal(w, "requeued", w.take().Issue.Number, number)
	})
}

func TestSomeoneElsesClaimIsShownAndNeverTaken(t *testing.T) {
	each(t, forgetest.Kinds, func(w *world) {
		number := w.open("", queued, "status:in-progress")
		w.sync()
		w.noWork()
		_, err := w.ClaimIssue(w.Context(), worker, "", number, ClaimOptions{})
		w.refused(err, AlreadyClaimed, "outside this hub")
		equal(w, "external", must(w.GetClaimInfo(w.Context(), worker, "", 0))[0].External, true)
		w.flush()
		w.wantLabels(number, "status:in-progress", queued)
	})
}

func TestTheStatusSetLastDecides(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		number := w.open("", queued)
		for _, step := range []struct {
			change string
			ready  int
		}{{"+status:blocked", 0}, {"-status:blocked", 1}, {"-" + queued, 0}, {"+status:blocked", 0}, {"+" + queued, 1}} {
			w.sync()
			w.relabel(number, step.change)
			w.sync()
			equal(w, "ready after "+step.change, w.overview().Backlog.Ready, step.ready)
		}
		w.ok(w.complete(w.take().LeaseID))
		w.flush()
		w.wantLabels(number, "status:blocked", "status:needs-qc")
	})
}

func TestClosingABlockerFreesWhatItBlocked(t *testing.T) {
	each(t, forgetest.Kinds, func(w *world) {
		done := w.open("")
		w.repo.Close(w, done) // Before the first sync, so the mirror never has it.
		blocker := w.open("")
		dependant := w.open(fmt.Sprintf("---\r\ndepends_on: [#%d]\r\n---\r\nBlocked by #%d", done, blocker), queued)
		w.sync()
		equal(w, "why", w.noWork().Details, []string{w.project.Name + "#3 is blocked by #2 (open)"})

		w.repo.Close(w, blocker)
		w.sync()
		equal(w, "ready", w.overview().Backlog.Ready, 1)
		must(w.repo.Tracker.EditIssue(w.Context(), blocker, forge.IssueEdit{Open: new(true)}))
		w.sync()
		w.noWork()
		must(w.repo.Tracker.EditIssue(w.Context(), dependant, forge.IssueEdit{Body: new("")}))
		w.sync()
		w.take()
	})
}

func TestTheForgesOwnDependenciesBlock(t *testing.T) {
	each(t, remote, func(w *world) {
		blocker, dependant := w.open(""), w.open("", queued)
		w.sync()
		w.repo.Block(w, dependant, blocker)
		w.sync()
		equal(w, "backlog", w.noWork().Backlog, Backlog{NotQueued: 1, Blocked: 1})
		w.repo.Close(w, blocker)
		w.sync()
		w.take()
	})
}

func TestADependencyMayLieOutsideTheProject(t *testing.T) {
	each(t, []config.Forge{config.Gitea}, func(w *world) {
		other := forgetest.New(w, config.Gitea, nil)
		blocker := other.Open(w)
		w.open("Depends on "+other.Ref(blocker).String(), queued)
		w.sync()
		w.noWork()
		other.Close(w, blocker)
		w.sync()
		w.take()
	})
}

func TestUnreadableDependenciesAndCyclesBlockAndSaySo(t *testing.T) {
	each(t, forgetest.Kinds, func(w *world) {
		w.open("Depends on #2", queued)
		w.open("Depends on #1", queued)
		w.open("Depends on #99", queued)
		w.open("---\ndepends_on: soon\n---", queued)
		w.sync()
		details := w.noWork().Details
		for i, want := range []string{"#1 → #2 → #1", "#2 → #1 → #2", "#99 (cannot be read", `"soon" in depends_on (not understood`} {
			if !strings.Contains(details[i], want) {
				w.Errorf("%q does not say %q", details[i], want)
			}
		}
	})
}

func TestAnIssueWithTooManyDependenciesStaysBlockedAndSaysSo(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		var refs []string
		for n := range deps.Max {
			refs = append(refs, fmt.Sprint("#", 1000+n))
		}
		body := "Depends on " + strings.Join(refs, ", ")
		w.open(body, queued)
		w.open(body+", #2000", queued)
		w.sync()
		const refusal = "more than 100 dependencies (past the limit)"
		if details := w.noWork().Details; strings.Contains(details[0], refusal) || !strings.Contains(details[1], refusal) {
			w.Errorf("only the second should say %q: %q", refusal, details)
		}
	})
}

func TestAnIdleGitHubProjectCostsOnly304s(t *testing.T) {
	each(t, []config.Forge{config.GitHub}, func(w *world) {
		w.leased()
		w.open(fmt.Sprintf("Depends on #%d", w.repo.OpenPullRequest(w)), queued)
		charged := func() error {
			w.repo.Proxy.Reset()
			w.sync()
			for _, request := range w.repo.Proxy.Requests() {
				if request.Status != http.StatusNotModified {
					return fmt.Errorf("a poll made the request %v", request)
				}
			}
			return nil
		}
		// The last changes are listed for a few seconds, and then the cursor moves once more.
		quietSince, lateQuietPolls := time.Now(), 0
		testenv.Eventually(w, func() error {
			if err := charged(); err != nil {
				quietSince, lateQuietPolls = time.Now(), 0
				return err
			}
			if time.Since(quietSince) > 5*time.Second {
				lateQuietPolls++
			}
			if lateQuietPolls < 3 {
				return errors.New("it may not have settled yet")
			}
			return nil
		})
		for range 5 {
			w.ok(charged())
		}
		equal(w, "requests a poll", len(w.repo.Proxy.Requests()), 3)
	})
}

func TestNothingOwedToOneRepositoryIsWrittenToAnother(t *testing.T) {
	each(t, []config.Forge{config.Gitea}, func(w *world) {
		w.open("", queued)
		w.open("", queued)
		w.sync()
		leaseID := w.take().LeaseID

		other := forgetest.New(w, config.Gitea, nil)
		other.Config.Name = w.project.Name
		w = newWorld(w.T, w.db, other)
		number := w.open("", "bug")
		w.sync()
		w.flush()
		w.wantLabels(number, "bug")
		equal(w, "comments", len(w.thread(number)), 0)
		w.refused(w.beat(leaseID), LeaseLost, "another repository")
		w.noWork()
	})
}

func TestARenamedLabelIsSeenAtTheNextPoll(t *testing.T) {
	each(t, []config.Forge{config.Gitea}, func(w *world) {
		w.open("", queued)
		testenv.Eventually(w, func() error { // Until polls no longer list the issue.
			w.repo.Proxy.Reset()
			w.sync()
			if slices.ContainsFunc(w.repo.Proxy.Requests(), func(r forgetest.Request) bool { return strings.HasSuffix(r.Path, "/dependencies") }) {
				return errors.New("the issue is still listed")
			}
			return nil
		})
		labels, _, err := w.repo.Gitea.API.ListRepoLabels(w.project.Owner, w.project.Repo, gitea.ListLabelsOptions{})
		w.ok(err)
		_, _, err = w.repo.Gitea.API.EditLabel(w.project.Owner, w.project.Repo, labels[0].ID, gitea.EditLabelOption{Name: new("paused")})
		w.ok(err)
		w.sync()
		w.noWork()
	})
}
