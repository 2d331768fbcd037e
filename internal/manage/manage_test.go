package manage_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/manage"
	"github.com/leasehub/leasehub/internal/testing/apptest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

func TestOnlyAWholeDigestMarksItsTimeAsRead(t *testing.T) {
	t.Parallel()
	h := apptest.New(t, config.Local, func(cfg *config.Config) {
		cfg.Projects = append(cfg.Projects, config.ProjectConfig{Name: "other", Forge: config.Local})
	})
	digest := func(caller coordinator.Caller, project string, since time.Time) *manage.Digest {
		d, err := h.Manage.Digest(t.Context(), caller, project, since)
		h.OK(err)
		return d
	}
	digest(h.Manager, "other", time.Time{})
	digest(h.Manager, "", time.Now().Add(-time.Minute))
	digest(h.Admin, "", time.Time{})

	first := digest(h.Manager, "", time.Time{})
	if covered := first.Until.Sub(first.Since); covered != 24*time.Hour {
		t.Errorf("the token's first whole digest covers %v, want a day", covered)
	}
	if next := digest(h.Manager, "", time.Time{}); !next.Since.Equal(first.Until) {
		t.Errorf("the next begins at %v, want %v", next.Since, first.Until)
	}
}

func TestOfTwoPlansFromOnePhaseOnlyTheFirstRuns(t *testing.T) {
	t.Parallel()
	h := apptest.New(t, config.Local)
	first, err := h.Manage.PlanPhase(t.Context(), h.Manager, "", "inactive", "")
	h.OK(err)
	second, err := h.Manage.PlanPhase(t.Context(), h.Manager, "", "maintenance", "")
	h.OK(err)
	_, err = first.Run(t.Context())
	h.OK(err)
	_, err = second.Run(t.Context())
	h.Refused(err, api.Conflict)
	if phase, err := h.Registry.PhaseFor(t.Context(), h.Project().Name); phase != "inactive" {
		t.Errorf("the phase is %s, %v; want inactive", phase, err)
	}
}

func TestAnIssuesHistoryIsItsOwnAndGoesOnAfterAnID(t *testing.T) {
	t.Parallel()
	h := apptest.New(t, config.Local)
	holder := h.Claim()
	before, err := h.Manage.History(t.Context(), h.Manager, "", holder.IssueNumber, 0, 100)
	h.OK(err)
	h.Claim()
	_, err = h.Coordinator.ReleaseIssue(t.Context(), h.Worker, holder.LeaseID, "too hard", coordinator.Usage{})
	h.OK(err)
	after, err := h.Manage.History(t.Context(), h.Manager, "", holder.IssueNumber, before[len(before)-1].ID, 100)
	if err != nil || len(after) != 1 || after[0].Kind != events.Released || after[0].Project != h.Project().Name {
		t.Errorf("got %+v, %v; want only the release", after, err)
	}
}

func TestAWorkerGetsNoneOfTheManagersView(t *testing.T) {
	t.Parallel()
	h := apptest.New(t, config.Local)
	_, digest := h.Manage.Digest(t.Context(), h.Worker, "", time.Time{})
	_, health := h.Manage.Health(t.Context(), h.Worker, "")
	_, history := h.Manage.History(t.Context(), h.Worker, "", 0, 0, 10)
	_, actions := h.Manage.Actions(t.Context(), h.Worker, "", nil, 0, 10)
	for _, err := range []error{digest, health, history, actions} {
		h.Refused(err, api.Forbidden)
	}
}

func TestAProjectThatCannotBeReadSaysSoToWorkersAndPeople(t *testing.T) {
	t.Parallel()
	h := apptest.New(t, config.GitHub, func(cfg *config.Config) { cfg.Projects[0].GitHubToken = "not-a-token" })
	h.Go(h.Run)
	testenv.Eventually(t, func() error {
		report, err := h.Manage.Report(t.Context(), h.Manager, "", time.Time{}, 0, 10)
		if err == nil && (len(report.NeedsYou.Items) != 1 || !strings.Contains(report.NeedsYou.Items[0].Reason, "have never been read")) {
			err = fmt.Errorf("a person is shown %+v", report.NeedsYou)
		}
		return err
	})
	_, err := h.Coordinator.RequestWork(t.Context(), h.Worker, coordinator.WorkRequestOptions{})
	if none, ok := errors.AsType[*coordinator.NoWorkError](err); !ok || none.Reason != coordinator.ReasonUnusable {
		t.Errorf("a worker is told %+v", err)
	}
}
