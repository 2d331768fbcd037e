package coordinator

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// A project whose repository could take no work hands none out. The leader's polls find that
// out, and every hub keeps it in memory, so that a claim costs no query for it.

// unusableProjects has the cause and the cure for each.
type unusableProjects map[projects.Key]string

// checkUsable asks the forge when the mirror begins, after each poll that had news or a
// refused write, with each full pass, and for as long as the answer is no. It also
// notes the default branch, for the claims.
func (c *ForgeWorkCoordinator) checkUsable(ctx context.Context, p *projects.Project, m mirror, full bool) error {
	state := c.projectState(p.Key)
	if state.usableChecked.Swap(true) && !full && m.unusable == "" {
		return nil
	}
	base, found, err := p.Inspect(ctx)
	var why string
	if found != nil {
		why = found.String()
	}
	if err == nil && base != m.baseBranch {
		err = c.leader.Write(ctx, func(tx *store.Tx) error {
			return tx.Exec(`UPDATE mirrors SET base_branch = $2 WHERE project = $1`, p.Key, base)
		})
	}
	if err == nil && why != m.unusable {
		err = c.leader.Write(ctx, func(tx *store.Tx) error {
			if why != "" {
				if err := events.Append(tx, events.Event{Key: p.Key, Kind: events.Unusable, Actor: events.Hub, Detail: why}); err != nil {
					return err
				}
			}
			return tx.Exec(`UPDATE mirrors SET unusable = $2 WHERE project = $1`, p.Key, why)
		})
		err = errors.Join(err, c.loadUnusable(ctx))
	}
	if err != nil {
		state.usableChecked.Store(false)
	}
	return err
}

// loadUnusable brings this hub's list up to date, and wakes those who wait if it has changed.
func (c *ForgeWorkCoordinator) loadUnusable(ctx context.Context) error {
	c.loadingUnusable.Lock()
	defer c.loadingUnusable.Unlock()
	now, err := store.Get(ctx, c.db, func(tx *store.Tx) (unusableProjects, error) {
		return store.Pairs[projects.Key, string](tx, `SELECT project, unusable FROM mirrors WHERE unusable <> ''`)
	})
	if err != nil || maps.Equal(now, c.unusableNow()) {
		return err
	}
	c.unusable.Store(&now)
	return c.db.Write(ctx, func(tx *store.Tx) error { return tx.Notify(topicReady) })
}

func (c *ForgeWorkCoordinator) unusableNow() unusableProjects {
	if list := c.unusable.Load(); list != nil {
		return *list
	}
	return nil
}

// WhyUnusable gives the cause and the cure if a project's repository can take no work.
func (c *ForgeWorkCoordinator) WhyUnusable(p *projects.Project) string { return c.unusableNow()[p.Key] }

// neverRead says why a project has no mirror, if its first sync has failed.
func (m mirror) neverRead() string {
	if !m.unread || m.problem == "" {
		return ""
	}
	return "its issues have never been read: " + m.problem
}

// NeverRead gives the cause for each project whose first sync has failed.
func (c *ForgeWorkCoordinator) NeverRead(ctx context.Context) (map[projects.Key]string, error) {
	mirrors, err := store.Get(ctx, c.db, loadMirrors)
	causes := make(map[projects.Key]string)
	for key, m := range mirrors {
		causes[key] = m.neverRead()
	}
	return causes, err
}

// usableOnly narrows a search to the projects that hand out work.
func (c *ForgeWorkCoordinator) usableOnly(s search) search {
	if unusable := c.unusableNow(); len(unusable) > 0 {
		s.all, s.projects = false, slices.DeleteFunc(slices.Clone(s.projects), func(p *projects.Project) bool { return unusable[p.Key] != "" })
	}
	return s
}
