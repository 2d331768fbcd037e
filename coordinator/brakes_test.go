package coordinator

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// queueSome opens some queued issues and has the hub read them.
func (w *world) queueSome(n int) {
	for range n {
		w.open("", queued)
	}
	w.sync()
}

func (w *world) limitHub(budget config.Budget, maxOpenPRs int) {
	w.SetLimits(&config.Config{Budget: budget, MaxOpenPRs: maxOpenPRs})
}

// addProject registers a second local project, with some queued issues.
func (w *world) addProject(issues int, edit func(*config.ProjectConfig)) *projects.Project {
	repo := forgetest.New(w.T, config.Local, w.db)
	edit(&repo.Config)
	other := *w
	other.repo, other.project = repo, w.register(repo)
	other.queueSome(issues)
	return other.project
}

func (w *world) takeFrom(p *projects.Project) *ClaimResult {
	w.Helper()
	claim, err := w.RequestWork(w.Context(), worker, WorkRequestOptions{Project: p.Name})
	w.ok(err)
	return claim
}

func (w *world) report(leaseID string, usd float64) error {
	_, err := w.HeartbeatWithUsage(w.Context(), worker, leaseID, "", Usage{CostUSD: usd})
	return err
}

func (w *world) completeWith(leaseID string, work Completion) {
	w.Helper()
	_, err := w.CompleteIssue(w.Context(), worker, leaseID, work)
	w.ok(err)
}

func (w *world) wantNoWork(reason Reason, advice string) NoWorkError {
	w.Helper()
	why := w.noWork()
	if why.Reason != reason || !strings.Contains(why.Advice, advice) {
		w.Fatalf("no work because of %s (%s), want %s with %q", why.Reason, why.Advice, reason, advice)
	}
	return why
}

func (w *world) wantBraked(p *projects.Project, number int, words string) {
	w.Helper()
	_, err := w.ClaimIssue(w.Context(), worker, p.Name, number, ClaimOptions{})
	w.refused(err, NotReady, words)
}

// wantWoken checks that a request which waits at a brake gets work once lift has run.
func (w *world) wantWoken(lift func()) {
	w.Helper()
	w.brakesMet.take()
	ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
	defer cancel()
	answer := make(chan error, 1)
	go func() {
		_, err := w.RequestWork(ctx, worker, WorkRequestOptions{Wait: time.Hour})
		answer <- err
	}()
	testenv.Eventually(w.T, func() error {
		met := w.brakesMet.take()
		if w.brakesMet.add(met); len(met) == 0 {
			return errors.New("the request has met no brake")
		}
		return nil
	})
	lift()
	w.ok(w.wakeIfLifted(w.Context()))
	w.ok(<-answer)
}

func TestAPauseStopsClaimsOnEveryHubAndLeavesLeasesAlone(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		w.queueSome(3)
		held := w.take()
		replica := w.restart()
		for range 2 {
			w.ok(w.Pause(w.Context(), manager, "", "release\nfreeze"))
		}
		equal(w, "pauses logged", w.count(`events WHERE kind = 'paused'`), 1)

		for _, hub := range []*world{w, replica, w.restart()} {
			why := hub.wantNoWork(ReasonPaused, "the hub was paused by lead (release freeze); `leasehub resume`")
			equal(w, "in flight", why.InFlight, 1)
			hub.wantBraked(w.project, 2, "was paused")
		}
		w.ok(cmp.Or(w.beat(held.LeaseID), w.complete(held.LeaseID)))

		w.ok(w.Resume(w.Context(), manager, w.project.Name))
		w.wantNoWork(ReasonPaused, "the hub")
		replica.wantWoken(func() { w.ok(w.Resume(w.Context(), manager, "")) })
	})
}

func TestAPausedProjectLeavesTheOthersAtWork(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		w.queueSome(1)
		other := w.addProject(1, func(*config.ProjectConfig) {})
		confined := Caller{ID: "3", Name: "confined", Role: Manager, Projects: []string{w.project.Name}}
		w.refused(w.Pause(w.Context(), worker, w.project.Name, ""), Forbidden, "manager")
		w.refused(w.Pause(w.Context(), confined, "", ""), Forbidden, "whole hub")
		w.refused(w.Resume(w.Context(), confined, ""), Forbidden, "whole hub")
		w.refused(w.Pause(w.Context(), confined, other.Name, ""), NotFound, "no project")
		w.refused(w.Pause(w.Context(), confined, w.project.Name, strings.Repeat("x", 501)), InvalidArgument, "reason")

		w.ok(w.Pause(w.Context(), confined, w.project.Name, ""))
		equal(w, "the project handed out", w.take().Project, other.Name)
		w.wantNoWork(ReasonPaused, "leasehub resume "+w.project.Name)
		w.ok(w.Resume(w.Context(), confined, w.project.Name))
		equal(w, "the project handed out", w.take().Project, w.project.Name)
	})
}

func TestASpentDayHandsOutNothingIsAnnouncedOnceAndLiftsByItself(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		w.limitHub(config.Budget{PerDay: 10}, 0)
		w.queueSome(4)
		first := w.take()
		w.ok(w.report(first.LeaseID, 6))
		w.completeWith(first.LeaseID, Completion{Usage: Usage{CostUSD: 6}})
		second := w.take()
		w.ok(w.report(second.LeaseID, 4))

		w.wantNoWork(ReasonBudget, "its budget of $10.00 for 24 hours")
		w.wantBraked(w.project, 3, "budget")
		w.ok(w.beat(second.LeaseID))
		for range 2 {
			w.ok(w.announceSpentDays(w.Context(), w.registry.List()))
		}
		equal(w, "alerts", w.count(`alerts a JOIN events e ON e.id = a.event WHERE e.kind = 'budget_spent'`), 1)

		w.wantWoken(func() { w.exec(`UPDATE leases SET ended_at = ended_at - $1 WHERE ended_at <> 0`, day.Milliseconds()) })
	})
}

func TestAProjectsDayHoldsBesideTheHubs(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		w.limitHub(config.Budget{PerDay: 10}, 0)
		other := w.addProject(2, func(p *config.ProjectConfig) { p.Budget.PerDay = 3 })
		w.ok(w.report(w.takeFrom(other).LeaseID, 3))
		w.wantNoWork(ReasonBudget, other.Name+" has spent")

		w.queueSome(2)
		w.ok(w.report(w.take().LeaseID, 7))
		w.wantNoWork(ReasonBudget, "the hub has spent")
		w.wantWoken(func() { w.limitHub(config.Budget{PerDay: 20}, 0) })
	})
}

func TestMaxOpenPRsHoldsBackNewWorkAndNeverRework(t *testing.T) {
	each(t, []config.Forge{config.GitHub}, func(w *world) {
		w.limitHub(config.Budget{}, 2)
		w.queueSome(4)
		w.completeWith(w.take().LeaseID, Completion{PRNumber: 101})
		w.completeWith(w.take().LeaseID, Completion{Commit: strings.Repeat("a", 40)}) // Its pull request is yet to be opened.
		w.wantNoWork(ReasonOpenPRs, "max_open_prs of 2")
		w.wantBraked(w.project, 3, "max_open_prs")

		w.ok(w.SendBack(w.Context(), w.project.Name, 1, "not yet"))
		again := w.take()
		equal(w, "the rework", again.Issue.Number, 1)
		w.completeWith(again.LeaseID, Completion{PRNumber: 101})
		must(w.QueueIssues(w.Context(), manager, "", []int{1}))
		must(w.ClaimIssue(w.Context(), worker, "", 1, ClaimOptions{}))
		w.wantNoWork(ReasonOpenPRs, "")

		w.wantWoken(func() { w.exec(`UPDATE pulls SET state = $1`, forge.PullMerged) })
	})
}

func TestAPullRequestThatWaitsForItsOwnPartsDoesNotHoldThemBack(t *testing.T) {
	each(t, []config.Forge{config.GitHub}, func(w *world) {
		w.limitHub(config.Budget{}, 1)
		w.queueSome(2)
		w.completeWith(w.take().LeaseID, Completion{PRNumber: 101})
		w.ok(w.SendBack(w.Context(), w.project.Name, 1, "split it"))
		w.flush()
		must(w.repo.Tracker.EditIssue(w.Context(), 1, forge.IssueEdit{Body: new("Depends on #2")}))
		w.sync()
		equal(w, "handed out", w.take().Issue.Number, 2)
	})
}

func TestAProjectsMaxOpenPRsLeavesTheOthersAtWork(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		other := w.addProject(2, func(p *config.ProjectConfig) { p.MaxOpenPRs = 1 })
		w.completeWith(w.takeFrom(other).LeaseID, Completion{Commit: strings.Repeat("a", 40)})
		w.queueSome(1)
		equal(w, "the project handed out", w.take().Project, w.project.Name)
		w.wantNoWork(ReasonOpenPRs, other.Name+" has reached")
	})
}

func TestALandedIssueIsInFlightUntilItsDependantIsReady(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		number, leaseID := w.leased()
		w.open("Depends on #1", queued)
		w.sync()
		w.ok(w.complete(leaseID))
		equal(w, "in flight with nothing handed in", w.noWork().InFlight, 0)
		w.ok(w.db.Write(w.Context(), func(tx *store.Tx) error {
			return must(w.lockForPull(tx, w.project.Key, number)).Merged("it was merged")
		}))
		for w.detail(number).Open {
			equal(w, "in flight", w.wantNoWork(ReasonBlocked, "").InFlight, 1)
			w.ok(w.deliver(w.Context(), w.project, number, forNewNote))
		}
		equal(w, "the dependant", w.take().Issue.Number, 2)
	})
}

func TestNoWorkGivesTheTrueReason(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		equal(w, "in flight before the first sync", w.noWork().InFlight, 1)
		w.open("", queued, "agent:human")
		w.sync()
		equal(w, "in flight", w.wantNoWork(ReasonEmpty, "agent:human").InFlight, 0)

		prerequisite := w.open("")
		w.open("Depends on #2", queued)
		w.sync()
		w.wantNoWork(ReasonBlocked, "1 queued issues wait")

		w.relabel(prerequisite, "+"+queued, "+agent:code-gen")
		w.ok(w.registry.SetPhase(w.Context(), w.project.Name, config.Research))
		w.sync()
		w.wantNoWork(ReasonPhase, "does not admit 1")
		w.ok(w.registry.SetPhase(w.Context(), w.project.Name, config.Inactive))
		if why := w.wantNoWork(ReasonPhase, "is inactive"); strings.Contains(why.Advice, queued) {
			w.Errorf("a label will not help, and the advice is: %s", why.Advice)
		}

		w.ok(w.registry.SetPhase(w.Context(), w.project.Name, config.Development))
		w.take()
		for label, want := range map[string]int{"agent:code-gen": 1, "bug": 0} {
			_, err := w.RequestWork(w.Context(), worker, WorkRequestOptions{Labels: []string{label}})
			why, _ := errors.AsType[*NoWorkError](err)
			equal(w, "the reason with "+label, why.Reason, ReasonEmpty)
			equal(w, "in flight with "+label, why.InFlight, want)
		}

		w.exec(`UPDATE mirrors SET unusable = 'it is archived'`)
		w.wantNoWork(ReasonUnusable, "it is archived")
	})
}
