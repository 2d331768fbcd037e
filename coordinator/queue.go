package coordinator

import (
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/internal/labels"
	"github.com/leasehub/leasehub/store"
)

// readiness says that an issue is ready, or the first reason why it is not.
type readiness string

const (
	ready         readiness = "ready"
	heldClosed    readiness = "closed"
	heldClaimed   readiness = "claimed"
	heldNotQueued readiness = "not_queued"
	heldAssigned  readiness = "assigned"
	heldBlocked   readiness = "blocked"
	heldByPhase   readiness = "phase"
	heldSaving    readiness = "saving"
)

// whileOpen is every readiness but heldClosed. An index serves a list, and no negation.
var whileOpen = []readiness{ready, heldClaimed, heldNotQueued, heldAssigned, heldBlocked, heldByPhase, heldSaving}

// topicReady is notified when an issue enters the ready queue.
const topicReady = "ready"

// anyFacet is the facet that every ready issue has. Label keys are lower-case.
const anyFacet = "ANY"

// reworkFacet is the facet of the issues that max_open_prs does not hold back.
const reworkFacet = "REWORK"

// priorityAging is how long an issue must have waited to go before a new one of the
// next priority up, so that none starves.
const priorityAging = 7 * 24 * time.Hour

func (c *ForgeWorkCoordinator) readinessOf(tx *store.Tx, is *issue) (readiness, error) {
	switch {
	case !is.Open:
		return heldClosed, nil
	case is.status == statusClaimed:
		return heldClaimed, nil
	case is.status != statusQueued:
		return heldNotQueued, nil
	case len(is.Assignees) > 0:
		return heldAssigned, nil
	case is.blocked, is.waitsFor != 0:
		return heldBlocked, nil
	case is.saving:
		return heldSaving, nil
	}
	phase, err := is.phaseIn(tx)
	if !c.cfg.Phases.Admits(phase, is.agentTypes()) {
		return heldByPhase, err
	}
	return ready, err
}

func (is *issue) agentTypes() []string { return labels.Values(is.Labels, labels.Agent) }

// facetsOf returns the keys by which a request can find an issue. Of the four
// priorities it has only its own, whatever other labels it carries. No search names the status queued.
func (c *ForgeWorkCoordinator) facetsOf(is *issue) []string {
	facets := []string{anyFacet, labels.Priority + c.priorityOf(is)}
	for _, label := range is.escalatedLabels() {
		if c.labels.statusOf(label) == statusQueued {
			continue
		}
		key := labels.Key(label)
		if value, scoped := strings.CutPrefix(key, labels.Priority); !scoped || !slices.Contains(labels.Priorities, value) {
			facets = append(facets, key)
		}
	}
	return union(facets, nil)
}

// placeInQueue makes the issue's rows in the ready queue match its readiness.
func (c *ForgeWorkCoordinator) placeInQueue(tx *store.Tx, is *issue) error {
	if is.stored.readiness == ready {
		if err := tx.Exec(`DELETE FROM ready_queue WHERE project = $1 AND number = $2`, is.project.Key, is.Number); err != nil {
			return err
		}
	}
	if is.readiness != ready {
		return nil
	}
	place, err := c.placeOf(tx, is)
	if err != nil {
		return err
	}
	facets := c.facetsOf(is)
	if rework, err := is.isRework(tx); err != nil {
		return err
	} else if rework {
		facets = append(facets, reworkFacet)
	}
	args := store.Args{is.project.Key, is.Number, place}
	var rows []string
	for _, facet := range facets {
		rows = append(rows, "($1, $2, $3, "+args.Add(facet)+")")
	}
	if err := tx.Exec(`INSERT INTO ready_queue (project, number, place, facet) VALUES `+strings.Join(rows, ", "), args...); err != nil {
		return err
	}
	return tx.Notify(topicReady)
}

// placeOf returns an issue's place in the ready queue. Rework gains half a priority, and
// more if that is what it takes to go before all new work of its own.
func (c *ForgeWorkCoordinator) placeOf(tx *store.Tx, is *issue) (time.Time, error) {
	place := is.queuedAt.Add(time.Duration(c.rankOf(is)) * priorityAging)
	if !is.rework.Open {
		return place, nil
	}
	place = place.Add(-priorityAging / 2)
	return store.Column[time.Time](tx.QueryRow(`
		SELECT coalesce((
			SELECT q.place - 1 FROM ready_queue q JOIN issues i ON i.project = q.project AND i.number = q.number
			WHERE q.facet = $1 AND q.place <= $2 AND i.rounds = 0 ORDER BY q.place LIMIT 1), $2)`,
		labels.Priority+c.priorityOf(is), place))
}
