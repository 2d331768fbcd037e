package coordinator

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Run does the background work until ctx ends: it expires leases, mirrors each
// project, delivers its outbox and follows its pull requests. Failures are logged and retried, and one
// project's do not touch the others. Of the hubs on one database only one does
// this at a time, and another takes over within seconds when it stops.
func (c *ForgeWorkCoordinator) Run(ctx context.Context) {
	loops := make(map[*projects.Project]func())
	defer c.resign(context.WithoutCancel(ctx))
	defer c.syncLoops(ctx, loops, nil)
	var opening sync.WaitGroup
	defer opening.Wait()
	opening.Go(func() { c.pulls.Run(ctx) })

	ticker := time.NewTicker(heartbeatPeriod(c.cfg))
	defer ticker.Stop()
	for problem := ""; ; {
		if err := errors.Join(c.registry.Refresh(ctx), c.loadUnusable(ctx), c.tick(ctx, loops), c.wakeIfLifted(ctx)); err == nil {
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

func (c *ForgeWorkCoordinator) tick(ctx context.Context, loops map[*projects.Project]func()) error {
	leading, err := store.Update(ctx, c.db, func(tx *store.Tx) (bool, error) { return c.heartbeat(tx, len(loops) > 0) })
	if err != nil {
		return err
	}
	if leading != c.leading {
		c.leading = leading
		c.log.Info("background jobs", "this_hub_leads", leading)
	}
	if !leading {
		c.syncLoops(ctx, loops, nil)
		return nil
	}
	list := slices.DeleteFunc(c.registry.List(), func(p *projects.Project) bool { return p.Stopped() != nil })
	c.syncLoops(ctx, loops, list)
	_, err = c.syncPhases(ctx, list)
	return errors.Join(err, c.expireLeases(ctx), c.abandonHandovers(ctx), c.passTurns(ctx, list),
		c.unparkFunded(ctx, list), c.announceSpentDays(ctx, list), c.wakeOutboxes(ctx))
}

// syncLoops leaves a mirror and an outbox running for exactly the projects in list.
func (c *ForgeWorkCoordinator) syncLoops(ctx context.Context, loops map[*projects.Project]func(), list []*projects.Project) {
	for p, stop := range loops {
		if !slices.Contains(list, p) {
			stop()
			delete(loops, p)
			if next, err := c.registry.Get(p.Name); err == nil && (next.Key != p.Key || next.FullName() != p.FullName()) {
				c.log.Warn("the project's repository was renamed, transferred or replaced", "project", p.Name, "was", p.FullName())
			}
		}
	}
	for _, p := range list {
		if loops[p] != nil {
			continue
		}
		ctx, cancel := context.WithCancel(ctx)
		var running sync.WaitGroup
		running.Go(func() { c.runMirror(ctx, p) })
		running.Go(func() { c.runOutbox(ctx, p) })
		running.Go(func() { c.recordDepths(ctx, p) })
		loops[p] = func() {
			cancel()
			running.Wait()
		}
	}
}

func heartbeatPeriod(cfg *config.Config) time.Duration {
	return min(max(cfg.Lease.TTL/4, 50*time.Millisecond), time.Second)
}

// heartbeat keeps or takes the lead, and makes up for the time without a leader.
func (c *ForgeWorkCoordinator) heartbeat(tx *store.Tx, working bool) (leading bool, err error) {
	term, err := c.leader.Heartbeat(tx, working)
	if term.TookOver && err == nil {
		err = c.markAllInFlight(tx)
	}
	if term.AfterOutage && err == nil {
		err = c.grantGrace(tx, term.Previous)
	}
	return term.Leading, err
}

func (c *ForgeWorkCoordinator) resign(ctx context.Context) {
	if err := c.leader.Resign(ctx); err != nil {
		c.log.Warn("could not hand over the background jobs", "error", err)
	}
}
