package coordinator

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/leasehub/leasehub/internal/code/branches"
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
	// CostUSD is what the holder has reported so far.
	CostUSD float64
	// Reviewing says that the lease is for a review of the issue's work.
	Reviewing bool
}

// GetClaimInfo implements [WorkCoordinator].
func (c *ForgeWorkCoordinator) GetClaimInfo(ctx context.Context, caller Caller, project string, number int) ([]ClaimInfo, error) {
	p, err := c.ProjectToRead(caller, project)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, c.db, func(tx *store.Tx) ([]ClaimInfo, error) { return c.listClaims(tx, p, number) })
}

const selectClaims = `
	SELECT i.project, i.number, i.title, NOT i.leased AS external, coalesce(l.worker, '') AS worker,
		coalesce(l.claimed_at, i.updated_at) AS claimed_at, l.expires_at, coalesce(l.attempt, 0) AS attempt, coalesce(l.note, '') AS note,
		coalesce(l.cost_usd, 0) AS cost_usd
	FROM issues i LEFT JOIN leases l ON l.project = i.project AND l.number = i.number AND l.ended_at = 0
	WHERE i.readiness = 'claimed'`

func (c *ForgeWorkCoordinator) scanClaimInfo(tx *store.Tx) func(store.Row) (ClaimInfo, error) {
	return func(row store.Row) (info ClaimInfo, err error) {
		var project projects.Key
		err = row.Scan(&project, &info.IssueNumber, &info.Title, &info.External, &info.WorkerID, &info.ClaimedAt, &info.ExpiresAt, &info.Attempt, &info.Note, &info.CostUSD)
		info.Project, info.Duration = c.registry.NameOf(project), tx.Now().Sub(info.ClaimedAt)
		return info, err
	}
}

func (c *ForgeWorkCoordinator) listClaims(tx *store.Tx, p *projects.Project, number int) ([]ClaimInfo, error) {
	const chosen = ` AND i.project = $1 AND (i.number = $2 OR $2 = 0) ORDER BY i.number`
	claims, err := store.All(tx, c.scanClaimInfo(tx), selectClaims+chosen, p.Key, number)
	if err != nil || p.Review.Approvals == 0 {
		return claims, err
	}
	reviewing, err := store.All(tx, c.scanClaimInfo(tx), `
		SELECT i.project, i.number, i.title, FALSE, l.worker, l.claimed_at, l.expires_at, l.attempt, l.note, l.cost_usd
		FROM leases l JOIN issues i ON l.project = i.project AND l.number = i.number WHERE l.ended_at = 0 AND l.is_review`+chosen, p.Key, number)
	for i := range reviewing {
		reviewing[i].Reviewing = true
	}
	return append(claims, reviewing...), err
}

// LeaseInfo is the state of one lease, for its holder.
type LeaseInfo struct {
	Project     string
	IssueNumber int
	Branch      string
	WorkerID    string
	State       string // live, or how it ended
	Attempt     int
	ClaimedAt   time.Time
	ExpiresAt   time.Time
	Usage       Usage
	ProjectKey  projects.Key
	// Reviews is the commit under review, and empty for a lease on work. PRNumber is its pull request.
	Reviews  string
	PRNumber int
}

// GetLease describes one of the caller's leases, live or ended, without renewing it.
func (c *ForgeWorkCoordinator) GetLease(ctx context.Context, caller Caller, leaseID string) (*LeaseInfo, error) {
	l, err := store.Get(ctx, c.db, func(tx *store.Tx) (*lease, error) {
		return orNil(scanLease(tx.QueryRow(selectLeases+`WHERE id = $1 AND caller_id = $2`, strings.TrimSpace(leaseID), caller.ID)))
	})
	if l == nil || !caller.Reaches(c.registry.NameOf(l.project)) {
		return nil, cmp.Or[error](err, errNoSuchLease)
	}
	return new(c.leaseInfo(l)), nil
}

func (c *ForgeWorkCoordinator) leaseInfo(l *lease) LeaseInfo {
	info := LeaseInfo{
		Project: c.registry.NameOf(l.project), ProjectKey: l.project, IssueNumber: l.number, Branch: branches.Name(l.number), WorkerID: l.worker,
		State: cmp.Or(string(l.outcome), "live"), Attempt: l.attempt, ClaimedAt: l.claimedAt, ExpiresAt: l.expiresAt, Usage: l.usage,
	}
	if l.isReview {
		info.Reviews, info.PRNumber = l.commit, l.prNumber
	}
	return info
}
