// Package manage is the project manager's view of a hub, all from the store, and
// the switch of a project's phase.
package manage

import (
	"context"
	"fmt"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/code/mergequeue"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/run/runs"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Service answers managers. Where a method takes a project, an empty one means
// all in reach unless it says otherwise.
type Service struct {
	DB          *store.DB
	Registry    *projects.Registry
	Coordinator *coordinator.ForgeWorkCoordinator
	Queue       *actions.Queue
	Merges      *mergequeue.Service
	Runs        *runs.Service
	// ConfigPath is the server.yaml that phases are written back to, if there is one.
	ConfigPath string
}

func (s Service) survey(caller coordinator.Caller, project string) ([]*projects.Project, error) {
	return s.Coordinator.ProjectsToSurvey(caller, coordinator.Manager, project)
}

// SetProject chooses the project that the caller's token means when it names none.
func (s Service) SetProject(ctx context.Context, caller coordinator.Caller, project string) error {
	p, err := s.Coordinator.ProjectToWrite(caller, coordinator.Manager, project)
	if err != nil {
		return err
	}
	return s.DB.Write(ctx, func(tx *store.Tx) error { return auth.SetActiveProject(tx, caller, p.Key) })
}

// Health describes projects and their forges.
func (s Service) Health(ctx context.Context, caller coordinator.Caller, project string) ([]coordinator.ProjectInfo, error) {
	list, err := s.survey(caller, project)
	if err != nil {
		return nil, err
	}
	caller.Projects = projects.Names(list)
	return s.Coordinator.ListProjects(ctx, caller)
}

// History returns up to limit events after the one with an id, oldest first: an
// issue's, or with number 0 the whole project's. No project means the caller's default.
func (s Service) History(ctx context.Context, caller coordinator.Caller, project string, number, afterID, limit int) ([]events.Event, error) {
	if err := caller.Require(coordinator.Manager); err != nil {
		return nil, err
	}
	p, err := s.Coordinator.ProjectToRead(caller, project)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, s.DB, func(tx *store.Tx) ([]events.Event, error) {
		return events.First(tx, events.Filter{Projects: map[projects.Key]string{p.Key: p.Name}, Number: number, AfterID: afterID}, limit)
	})
}

// Actions lists actions, newest first. No statuses means any.
func (s Service) Actions(ctx context.Context, caller coordinator.Caller, project string, statuses []actions.Status, skip, limit int) (found coordinator.Sample[actions.Action], err error) {
	list, err := s.survey(caller, project)
	if err != nil {
		return found, err
	}
	err = s.DB.Read(ctx, func(tx *store.Tx) (err error) {
		found.Items, found.Total, err = s.Queue.List(tx, projects.Keys(list), statuses, skip, limit)
		return err
	})
	return found, err
}

// PlanRevocation prepares the end of an issue's lease, pinned to its holder. No
// project means the caller's default.
func (s Service) PlanRevocation(ctx context.Context, caller coordinator.Caller, project string, number int, reason string) (actions.Plan[*coordinator.EndResult], error) {
	claims, err := s.Coordinator.GetClaimInfo(ctx, caller, project, number)
	lease := "no lease"
	if len(claims) > 0 {
		lease = fmt.Sprintf("the lease that %q took at %s", claims[0].WorkerID, claims[0].ClaimedAt.Format(time.RFC3339Nano))
	}
	return actions.Plan[*coordinator.EndResult]{
		Proposal: actions.Proposal{Number: number, Pin: lease, Summary: fmt.Sprintf("Revoke on #%d %s", number, lease), Preview: "Reason: " + text.Shorten(text.Line(reason), 1000)},
		Run: func(ctx context.Context) (*coordinator.EndResult, error) {
			return s.Coordinator.RevokeLease(ctx, caller, project, number, reason)
		},
	}, err
}
