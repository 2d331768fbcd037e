package coordinator

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Run does the background work until ctx ends: it expires leases, mirrors each
// project and delivers its outbox. Failures are logged and retried, and one
// project's do not touch the others. Of the hubs on one database only one does
// this at a time, and another takes over within seconds when it stops.
func (c *ForgeWorkCoordinator) Run(ctx context.Context) {
	crews := make(map[*projects.Project]func())
	defer c.resign(context.WithoutCancel(ctx))
	defer c.staff(ctx, crews, nil)

	ticker := time.NewTicker(c.pulsePeriod())
	defer ticker.Stop()
	for problem := ""; ; {
		if err := c.tick(ctx, crews); err == nil {
			problem = ""
		} else if ctx.Err() == nil && err.Error() != problem {
			problem = err.Error()
			c.log.Error("background work failed; retrying", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (c *ForgeWorkCoordinator) tick(ctx context.Context, crews map[*projects.Project]func()) error {
	leading, err := store.Update(ctx, c.db, func(tx *store.Tx) (bool, error) { return c.pulse(tx, len(crews) > 0) })
	if err != nil {
		return err
	}
	if leading != c.leading {
		c.leading = leading
		c.log.Info("background jobs", "this_hub_leads", leading)
	}
	if !leading {
		c.staff(ctx, crews, nil)
		return nil
	}
	list := c.registry.List()
	c.staff(ctx, crews, list)
	_, err = c.alignPhases(ctx, list)
	return errors.Join(err, c.expireLeases(ctx), c.abandonHandovers(ctx), c.wakeOutboxes(ctx))
}

// staff leaves a mirror and an outbox running for exactly the projects in list.
func (c *ForgeWorkCoordinator) staff(ctx context.Context, crews map[*projects.Project]func(), list []*projects.Project) {
	for p, stop := range crews {
		if !slices.Contains(list, p) {
			stop()
			delete(crews, p)
		}
	}
	for _, p := range list {
		if crews[p] != nil {
			continue
		}
		ctx, cancel := context.WithCancel(ctx)
		var crew sync.WaitGroup
		crew.Go(func() { c.runMirror(ctx, p) })
		crew.Go(func() { c.runOutbox(ctx, p) })
		crew.Go(func() { c.noteDepths(ctx, p) })
		crews[p] = func() {
			cancel()
			crew.Wait()
		}
	}
}
