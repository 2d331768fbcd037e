package coordinator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/code/reviews"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Kind is what a lease is for.
type Kind string

// The kinds. The zero value means KindWork.
const (
	KindWork   Kind = "work"
	KindReview Kind = "review"
)

func (k Kind) isReview() (bool, error) {
	switch Kind(strings.ToLower(strings.TrimSpace(string(k)))) {
	case "", KindWork:
		return false, nil
	case KindReview:
		return true, nil
	}
	return false, Invalid("kind is %.40q, and must be work or review", k)
}

// ReviewTask is what the claim of a review has besides the issue and the commit.
type ReviewTask struct {
	// Diff is what the commit changes, or if DiffCut is set the start of that.
	Diff    string
	DiffCut bool
	// Earlier holds the last verdicts on the issue's work, oldest first.
	Earlier []Review
}

// reviewed returns those of some projects whose work agents review.
func reviewed(list []*projects.Project) []*projects.Project {
	return slices.DeleteFunc(slices.Clone(list), func(p *projects.Project) bool { return p.Review.Approvals == 0 })
}

// fromUnleased begins a query on the open requests r that nobody holds, and their issues i.
const fromUnleased = reviews.FromOpen + ` AND i.is_open AND i.status = '` + statusNeedsQC + `'
	AND NOT EXISTS (SELECT 1 FROM leases l WHERE l.project = r.project AND l.number = r.number AND l.ended_at = 0)`

// reviewsFor lists the reviews that fit a search and that a token may take, the most urgent
// first, or only that of one issue if number is not 0.
func (c *ForgeWorkCoordinator) reviewsFor(tx *store.Tx, s search, callerID string, number int) ([]issueKey, error) {
	args := store.Args{reviews.Voice(callerID), number}
	query := `SELECT r.project, r.number, i.labels, i.escalation` + fromUnleased + ` AND ` + reviews.MayReview("$1") +
		` AND (r.number = $2 OR $2 = 0) AND r.project IN ` + store.In(&args, projects.Keys(s.projects)) + ` ORDER BY r.offered_at, r.number`
	ranks := make(map[issueKey]int)
	found, err := store.All(tx, func(row store.Row) (k issueKey, err error) {
		var alike issue
		if err = row.Scan(&k.project, &k.number, &alike.Labels, &alike.escalation); c.fits(s, &alike) {
			ranks[k] = c.rankOf(&alike)
		}
		return k, err
	}, query, args...)
	found = slices.DeleteFunc(found, func(k issueKey) bool { _, fits := ranks[k]; return !fits })
	slices.SortStableFunc(found, func(a, b issueKey) int { return ranks[a] - ranks[b] })
	return found, err
}

// reviewable leaves of a search the projects that hand out reviews now. Open pull requests hold none back.
func (c *ForgeWorkCoordinator) reviewable(tx *store.Tx, s search) (search, error) {
	s = c.usableOnly(s)
	inForce, err := c.loadBrakes(tx, s.projects)
	if err != nil {
		return s, err
	}
	c.brakesMet.add(inForce)
	phases, err := c.registry.PhasesIn(tx)
	s.projects = slices.DeleteFunc(reviewed(inForce.narrow(s).projects), func(p *projects.Project) bool { return phases[p.Name] == config.Inactive })
	return s, err
}

// pickReview locks and returns the first issue whose review the caller may take, or nil.
func (c *ForgeWorkCoordinator) pickReview(tx *store.Tx, s search, caller Caller) (*issue, error) {
	s, err := c.reviewable(tx, s)
	if err != nil {
		return nil, err
	}
	for {
		offered, err := c.reviewsFor(tx, s, caller.ID, 0)
		if len(offered) == 0 || err != nil {
			return nil, err
		}
		is, err := c.lockFirst(tx, offered)
		if is == nil {
			return nil, err
		}
		// The list is from before the lock. To start afresh keeps claims from waiting for each other's rows.
		still, err := c.reviewsFor(tx, s, caller.ID, is.Number)
		if err != nil || !slices.Contains(still, issueKey{is.project.Key, is.Number}) {
			return nil, cmp.Or(err, errLockTaken)
		}
		if !c.overBudget(is) {
			return is, nil
		}
		if err := cmp.Or(c.park(tx, is, parkedForBudget), reviews.Withdraw(tx, is.project.Key, is.Number), c.save(tx, is)); err != nil {
			return nil, err
		}
	}
}

// lockFirst locks the first of some issues that nobody else has locked, or else waits for the very first.
func (c *ForgeWorkCoordinator) lockFirst(tx *store.Tx, keys []issueKey) (*issue, error) {
	for _, k := range keys {
		row := tx.QueryRow(selectIssues+`WHERE project = $1 AND number = $2`+tx.Dialect().LockFree("i"), k.project, k.number)
		if is, err := orNil(c.scanIssue(row)); is != nil || err != nil {
			return is, err
		}
	}
	return c.lockIssue(tx, keys[0].project, keys[0].number)
}

// grantReview stores a new lease as one on the review of its locked issue.
func (c *ForgeWorkCoordinator) grantReview(tx *store.Tx, is *issue, l *lease, key string) (*ClaimResult, error) {
	r, err := reviews.Load(tx, l.project, l.number)
	if err != nil {
		return nil, err
	}
	l.isReview, l.attempt, l.wasQueued, l.prNumber, l.commit = true, r.Failures+1, true, r.PRNumber, r.Head
	if err := l.insert(tx, key); err != nil {
		return nil, err
	}
	if err := tx.Exec(`UPDATE leases SET is_review = TRUE, pr_number = $2, last_commit = $3 WHERE id = $1`, l.id, l.prNumber, l.commit); err != nil {
		return nil, err
	}
	detail := fmt.Sprintf("the review of %s, attempt %d", describeChange(r), l.attempt)
	if err := is.record(tx, events.Event{Kind: events.Claimed, Actor: l.callerName, Worker: l.worker, Detail: detail}); err != nil {
		return nil, err
	}
	c.reportLease(tx, is, events.Claimed)
	return c.claimResult(tx, is, l, false)
}

// addReview makes a claim that of a review.
func (claim *ClaimResult) addReview(tx *store.Tx, is *issue, l *lease) error {
	r, err := reviews.Load(tx, l.project, l.number)
	if err != nil {
		return err
	}
	diff, err := r.LoadDiff(tx)
	if err != nil {
		return err
	}
	claim.Commit, claim.PRNumber, claim.BaseBranch, claim.Rework = l.commit, l.prNumber, r.BaseBranch, nil
	claim.Review = &ReviewTask{Diff: diff.Text, DiffCut: diff.Cut}
	if claim.Review.Earlier, err = latestReviews(tx, is); err != nil {
		return err
	}
	claim.Earlier, err = earlierAttempts(tx, is)
	return err
}
