package coordinator

import (
	"context"
	"time"

	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// ClaimInfo says who holds an issue. It has no lease id, so anyone may see it.
type ClaimInfo struct {
	Project     string
	IssueNumber int
	Title       string
	// External says that the claim is only a label, set by someone outside this
	// hub. ClaimedAt is then the issue's last change, and the rest is unknown.
	External  bool
	WorkerID  string
	ClaimedAt time.Time
	Duration  time.Duration
	ExpiresAt time.Time
	Attempt   int
	Note      string
}

// GetClaimInfo implements [WorkCoordinator].
func (c *ForgeWorkCoordinator) GetClaimInfo(ctx context.Context, caller Caller, project string, number int) ([]ClaimInfo, error) {
	p, err := c.ProjectToRead(caller, project)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, c.db, func(tx *store.Tx) ([]ClaimInfo, error) { return listClaims(tx, p, number) })
}

func listClaims(tx *store.Tx, p *projects.Project, number int) ([]ClaimInfo, error) {
	args := store.Args{p.Name, heldClaimed}
	query := `
		SELECT i.number, i.title, NOT i.leased, coalesce(l.worker, ''), coalesce(l.claimed_at, i.updated_at), l.expires_at,
			coalesce(l.attempt, 0), coalesce(l.note, '')
		FROM issues i LEFT JOIN leases l ON l.project = i.project AND l.number = i.number AND l.ended_at = 0
		WHERE i.project = $1 AND i.readiness = $2`
	if number != 0 {
		query += ` AND i.number = ` + args.Add(number)
	}
	return store.All(tx, func(row store.Row) (ClaimInfo, error) {
		info := ClaimInfo{Project: p.Name}
		err := row.Scan(&info.IssueNumber, &info.Title, &info.External, &info.WorkerID, &info.ClaimedAt, &info.ExpiresAt, &info.Attempt, &info.Note)
		info.Duration = tx.Now().Sub(info.ClaimedAt)
		return info, err
	}, query+` ORDER BY i.number`, args...)
}
