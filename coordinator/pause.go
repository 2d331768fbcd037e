package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

const maxPauseReason = 500

// Pause stops every hub on the database from handing out a project's work, or with no project
// any work, until Resume. Live leases and the merge queue go on. Repeating it changes nothing.
func (c *ForgeWorkCoordinator) Pause(ctx context.Context, caller Caller, project, reason string) error {
	scope, err := c.scopeToPause(caller, project)
	if err = cmp.Or(err, within("reason", reason, maxPauseReason)); err != nil {
		return err
	}
	why := "by " + caller.Name
	if reason = text.Line(reason); reason != "" {
		why += " (" + reason + ")"
	}
	return c.db.Write(ctx, func(tx *store.Tx) error {
		if added, err := tx.Changed(`INSERT INTO pauses (project, why) VALUES ($1, $2) ON CONFLICT DO NOTHING`, scope, why); !added {
			return err
		}
		return events.Append(tx, events.Event{Key: scope, Kind: events.Paused, Actor: caller.Name, Detail: reason})
	})
}

// Resume undoes the Pause of a project, or with no project that of the hub. Neither undoes the other.
func (c *ForgeWorkCoordinator) Resume(ctx context.Context, caller Caller, project string) error {
	scope, err := c.scopeToPause(caller, project)
	if err != nil {
		return err
	}
	return c.db.Write(ctx, func(tx *store.Tx) error {
		if removed, err := tx.Changed(`DELETE FROM pauses WHERE project = $1`, scope); !removed {
			return err
		}
		return cmp.Or(events.Append(tx, events.Event{Key: scope, Kind: events.Resumed, Actor: caller.Name}), tx.Notify(topicReady))
	})
}

func (c *ForgeWorkCoordinator) scopeToPause(caller Caller, project string) (projects.Key, error) {
	if strings.TrimSpace(project) != "" {
		p, err := c.ProjectToWrite(caller, Manager, project)
		if err != nil {
			return "", err
		}
		return p.Key, nil
	}
	if err := caller.Require(Manager); err != nil || len(caller.Projects) == 0 {
		return wholeHub, err
	}
	return "", newError(Forbidden, "this token is limited to some projects, so it cannot pause or resume the whole hub", "Name one of: "+nameList(c.ProjectsInReach(caller)))
}

func loadPauses(tx *store.Tx, scopes []limits) (found brakes, err error) {
	pauses, err := store.Pairs[projects.Key, string](tx, `SELECT project, why FROM pauses`)
	for _, l := range scopes {
		if why, paused := pauses[l.scope]; paused {
			found = append(found, l.brake(ReasonPaused, fmt.Sprintf("%s was paused %s", l.subject(), why),
				fmt.Sprintf("`%s` lets it go on", strings.TrimSpace("leasehub resume "+l.name))))
		}
	}
	return found, err
}
