package coordinator

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// A brake can lift with no transaction to say so: a cost becomes a day old, or the config is
// read again. So each hub remembers the brakes that its requests have met, and watches those.

// brakesMet has the brakes for which a request may be waiting.
type brakesMet struct {
	mu  sync.Mutex
	set map[Brake]bool
}

func (m *brakesMet) add(met brakes) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.set == nil {
		m.set = make(map[Brake]bool)
	}
	for _, b := range met {
		m.set[b] = true
	}
}

func (m *brakesMet) take() brakes {
	m.mu.Lock()
	defer m.mu.Unlock()
	met := slices.Collect(maps.Keys(m.set))
	clear(m.set)
	return met
}

// wakeIfLifted wakes those who wait once a brake that they have met is no longer in force.
func (c *ForgeWorkCoordinator) wakeIfLifted(ctx context.Context) error {
	met := c.brakesMet.take()
	if len(met) == 0 {
		return nil
	}
	inForce, err := store.Get(ctx, c.db, func(tx *store.Tx) (brakes, error) { return c.loadBrakes(tx, c.registry.List()) })
	if err == nil && slices.ContainsFunc(met, func(b Brake) bool { return !slices.Contains(inForce, b) }) {
		if err = c.db.Write(ctx, func(tx *store.Tx) error { return tx.Notify(topicReady) }); err == nil {
			return nil // Each request that is still braked meets its brake again.
		}
	}
	c.brakesMet.add(met)
	return err
}

// announceSpentDays tells people of a spent day once. A fleet that works at its budget lifts
// the brake and meets it again all day long, so the same budget is announced once in 24 hours.
func (c *ForgeWorkCoordinator) announceSpentDays(ctx context.Context, list []*projects.Project) error {
	if !c.limited(list) {
		return nil
	}
	scopes := c.limitsOn(list)
	news, err := store.Get(ctx, c.db, func(tx *store.Tx) (brakes, error) {
		told, err := store.Pairs[projects.Key, float64](tx, `SELECT project, per_day FROM budget_alerts WHERE at > $1`, tx.Now().Add(-day))
		if err != nil {
			return nil, err
		}
		return spentDays(tx, slices.DeleteFunc(slices.Clone(scopes), func(l limits) bool { return told[l.scope] == l.budget.PerDay }))
	})
	for i := 0; i < len(news) && err == nil; i++ {
		brake := news[i]
		budget := scopes[slices.IndexFunc(scopes, func(l limits) bool { return l.scope == brake.scope })].budget
		err = c.leader.Write(ctx, func(tx *store.Tx) error {
			err := tx.Exec(`INSERT INTO budget_alerts (project, per_day, at) VALUES ($1, $2, $3) ON CONFLICT (project) DO UPDATE SET per_day = $2, at = $3`,
				brake.scope, budget.PerDay, tx.Now())
			if err != nil {
				return err
			}
			return events.Append(tx, events.Event{Key: brake.scope, Kind: events.BudgetSpent, Actor: events.Hub, Detail: brake.String()})
		})
	}
	return err
}
