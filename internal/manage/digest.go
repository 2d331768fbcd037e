package manage

import (
	"context"
	"slices"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Digest is what happened in a period, and how things stand at its end.
type Digest struct {
	Since, Until time.Time
	*coordinator.Survey
	Pending   coordinator.Sample[actions.Action]
	Tier2     coordinator.Sample[events.Event]
	Decisions coordinator.Sample[events.Event] // actions that ended, changes of phase, and pauses
	Setbacks  coordinator.Sample[events.Event] // leases that ended unfinished
	Scaling   coordinator.Sample[events.Event] // of the pool of delegated workers
	Projects  []coordinator.ProjectInfo
	Cost      coordinator.Cost
	Report    Report
}

// digestItems is how many items each part of a digest shows.
const digestItems = 10

// Digest covers the time since a moment. With the zero time that is since the
// caller's token last asked, or for a first digest the last day.
func (s Service) Digest(ctx context.Context, caller coordinator.Caller, project string, since time.Time) (*Digest, error) {
	list, err := s.survey(caller, project)
	if err != nil {
		return nil, err
	}
	d := &Digest{Since: since}
	var lastRead time.Time
	// A write, so that on SQLite no change begun before Until is still uncommitted.
	err = s.DB.Write(ctx, func(tx *store.Tx) (err error) {
		lastRead, err = auth.DigestRead(tx, caller)
		if d.Until = tx.Now(); lastRead.IsZero() {
			lastRead = d.Until.Add(-24 * time.Hour)
		}
		if since.IsZero() {
			d.Since = lastRead
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := s.fill(ctx, caller, project, list, d); err != nil {
		return nil, err
	}
	// A digest of one project, or of a shorter time, leaves something unread.
	if whole, _ := s.survey(caller, ""); !slices.Equal(list, whole) || d.Since.After(lastRead) {
		return d, nil
	}
	return d, s.DB.Write(ctx, func(tx *store.Tx) error { return auth.SetDigestRead(tx, caller, d.Until) })
}

func (s Service) fill(ctx context.Context, caller coordinator.Caller, project string, list []*projects.Project, d *Digest) (err error) {
	if d.Survey, err = s.Coordinator.Survey(ctx, caller, project, d.Since, digestItems); err != nil {
		return err
	}
	if d.Projects, err = s.Health(ctx, caller, project); err != nil {
		return err
	}
	if d.Pending, err = s.Actions(ctx, caller, project, []actions.Status{actions.Pending}, 0, digestItems); err != nil {
		return err
	}
	if d.Report, err = s.Report(ctx, caller, project, d.Since, 0, digestItems); err != nil {
		return err
	}
	d.Cost = d.Report.Cost
	names := map[projects.Key]string{"": ""} // The pool's events, and the hub's own pauses, are in no project.
	for _, p := range list {
		names[p.Key] = p.Name
	}
	return s.DB.Read(ctx, func(tx *store.Tx) (err error) {
		for into, kinds := range map[*coordinator.Sample[events.Event]][]events.Kind{
			&d.Tier2:     {events.ActionTaken},
			&d.Decisions: {events.ActionEnded, events.PhaseChanged, events.Paused, events.Resumed},
			&d.Scaling:   {events.Scaled},
			&d.Setbacks:  {events.Released, events.Expired, events.Revoked, events.Overruled},
		} {
			if into.Items, into.Total, err = events.Latest(tx, events.Filter{Projects: names, Kinds: kinds, Since: d.Since}, digestItems); err != nil {
				return err
			}
		}
		return nil
	})
}
