package coordinator

import (
	"context"
	"fmt"

	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// syncPhases rebuilds the ready queue of each project whose phase has changed,
// and reports whether there was one. The queue leaves out what the phase does not
// admit, so that a claim never has to step over it.
func (c *ForgeWorkCoordinator) syncPhases(ctx context.Context, list []*projects.Project) (bool, error) {
	stale, err := store.Get(ctx, c.db, func(tx *store.Tx) (map[*projects.Project]string, error) {
		phases, err := c.registry.PhasesIn(tx)
		if err != nil {
			return nil, err
		}
		built, err := store.Pairs[projects.Key, string](tx, `SELECT project, admits FROM mirrors`)
		stale := make(map[*projects.Project]string)
		for _, p := range list {
			if rule := fmt.Sprint(phases[p.Name], c.cfg.Phases[phases[p.Name]]); rule != built[p.Key] && p.Stopped() == nil {
				stale[p] = rule
			}
		}
		return stale, err
	})
	if err != nil {
		return false, err
	}
	for p, rule := range stale {
		if err := c.recomputeReadiness(ctx, p); err != nil {
			return false, err
		}
		err := c.db.Write(ctx, func(tx *store.Tx) error {
			return tx.Exec(`INSERT INTO mirrors (project, admits) VALUES ($1, $2) ON CONFLICT (project) DO UPDATE SET admits = $2`, p.Key, rule)
		})
		if err != nil {
			return false, err
		}
	}
	return len(stale) > 0, nil
}

// recomputeReadiness applies the phase to every issue that it decides on, in batches, so
// that claims go on meanwhile.
func (c *ForgeWorkCoordinator) recomputeReadiness(ctx context.Context, p *projects.Project) error {
	const batch = 200
	for after := 0; ; {
		issues, err := store.Update(ctx, c.db, func(tx *store.Tx) ([]*issue, error) {
			issues, err := store.All(tx, scanForPhase, `SELECT number, readiness, labels FROM issues i
				WHERE project = $1 AND number > $2 AND is_open AND readiness IN ($3, $4) ORDER BY number LIMIT $5`+tx.Dialect().Lock("i"),
				p.Key, after, ready, heldByPhase, batch)
			if err != nil {
				return nil, err
			}
			phase, err := p.PhaseIn(tx)
			for _, is := range issues {
				if err == nil && c.cfg.Phases.Admits(phase, is.agentTypes()) != (is.readiness == ready) {
					if is, err = c.loadIssue(tx, p.Key, is.Number); err == nil {
						err = c.save(tx, is)
					}
				}
			}
			return issues, err
		})
		if err != nil || len(issues) < batch {
			return err
		}
		after = issues[batch-1].Number
	}
}

// scanForPhase reads only what a phase decides on, since it leaves most issues as they are.
func scanForPhase(row store.Row) (*issue, error) {
	var is issue
	return &is, row.Scan(&is.Number, &is.readiness, &is.Labels)
}
