package coordinator

import (
	"context"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Backlog counts open issues by whether they are ready, or else why not.
type Backlog struct {
	Ready     int
	NotQueued int
	Assigned  int
	Blocked   int
	Claimed   int
	Phase     int // not admitted by the phase
}

func countBacklog(tx *store.Tx, r reach, list ...*projects.Project) (Backlog, error) {
	var args store.Args
	query := `SELECT ` + r.readinessSQL(&args) + `, count(*) FROM issues i
		WHERE readiness IN ` + store.In(&args, whileOpen) + ` AND project IN ` + store.In(&args, projects.Keys(list)) + ` GROUP BY 1`
	n, err := store.Pairs[readiness, int](tx, query, args...)
	return Backlog{
		Ready: n[ready], NotQueued: n[heldNotQueued], Assigned: n[heldAssigned],
		Blocked: n[heldBlocked], Claimed: n[heldClaimed] + n[heldSaving], Phase: n[heldByPhase],
	}, err
}

// ProjectInfo is the state of one project, as the store has it.
type ProjectInfo struct {
	Project *projects.Project
	Phase   config.Phase
	Backlog Backlog
	// Brake is the strongest that holds its work back, or the zero Brake.
	Brake Brake
	// SyncedAt is when the last good poll began. SyncProblem says why the mirror
	// cannot be relied on, if it cannot.
	SyncedAt    time.Time
	SyncProblem string
	// Undelivered counts the issues and branches that the forge does not yet show as it should.
	// Failed counts the writes that will not arrive unless a person steps in.
	Undelivered int
	Failed      int
	// OwedSince is the age of the oldest undelivered write, and WriteProblem its last error.
	OwedSince    time.Time
	WriteProblem string
}

// ListProjects describes the projects in the caller's reach. It makes no forge call.
func (c *ForgeWorkCoordinator) ListProjects(ctx context.Context, caller Caller) ([]ProjectInfo, error) {
	if err := caller.Require(Viewer); err != nil {
		return nil, err
	}
	return store.Get(ctx, c.db, func(tx *store.Tx) ([]ProjectInfo, error) {
		mirrors, err := loadMirrors(tx)
		if err != nil {
			return nil, err
		}
		inForce, err := c.loadBrakes(tx, c.ProjectsInReach(caller))
		if err != nil {
			return nil, err
		}
		var all []ProjectInfo
		inReach := c.reachOf(caller)
		for _, p := range c.ProjectsInReach(caller) {
			info := ProjectInfo{Project: p, Brake: inForce.on(p), SyncedAt: mirrors[p.Key].syncedAt, SyncProblem: mirrors[p.Key].syncProblem(p)}
			if info.Phase, err = p.PhaseIn(tx); err != nil {
				return nil, err
			}
			if info.Backlog, err = countBacklog(tx, inReach, p); err != nil {
				return nil, err
			}
			err = tx.QueryRow(`
				SELECT count(*), min(enqueued_at), (SELECT count(*) FROM (`+selectWriteProblems+`) w WHERE project = $1 AND permanent),
					coalesce((SELECT problem FROM (`+selectWriteProblems+`) w WHERE project = $1 ORDER BY enqueued_at LIMIT 1), '')
				FROM (`+selectPendingWrites+`) pending WHERE project = $1`, p.Key).Scan(&info.Undelivered, &info.OwedSince, &info.Failed, &info.WriteProblem)
			if err != nil {
				return nil, err
			}
			all = append(all, info)
		}
		return all, nil
	})
}

// selectPendingWrites lists the issues and the branches that the forge does not yet show as it should.
const selectPendingWrites = `
	SELECT project, number, enqueued_at FROM outbox
	UNION ALL
	SELECT project, number, enqueued_at FROM (` + pulls.SelectUndelivered + ` UNION ALL ` + pulls.SelectPosts + `) b`

// selectWriteProblems lists every write whose last try failed.
const selectWriteProblems = `
	SELECT project, number, enqueued_at, problem, permanent FROM outbox WHERE problem <> ''
	UNION ALL
	SELECT project, number, enqueued_at, problem, TRUE FROM outbox_comments WHERE problem <> ''
	UNION ALL
	SELECT * FROM (` + pulls.SelectUndelivered + ` UNION ALL ` + pulls.SelectPosts + `) b WHERE problem <> ''`

func writeProblems(tx *store.Tx, is *issue) ([]string, error) {
	return store.All(tx, store.Column[string], `
		SELECT problem FROM (`+selectWriteProblems+`) w WHERE project = $1 AND number = $2 ORDER BY enqueued_at LIMIT 5`, is.project.Key, is.Number)
}
