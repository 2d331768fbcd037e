package coordinator

import (
	"slices"
	"time"

	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// A fleet that is to drain the backlog stops when nothing is ready and nothing is under way. So
// from its claim until it is closed, an issue must be one or the other in every snapshot of the
// store, unless it waits for a person. Each step of its way is recorded in the transaction that
// ends the one before: the lease, the pull request to open, the merge queue's entry, the closing.

// completedAt is when the last lease on the work of the issue i ended, as listInReview has it.
const completedAt = `coalesce((
	SELECT l.ended_at FROM leases l WHERE l.project = i.project AND l.number = i.number AND ` + ofWork + ` ORDER BY l.claimed_at DESC LIMIT 1), 0)`

// beingDelivered is the condition that the issue i has writes in the outbox which need no person.
const beingDelivered = `EXISTS (SELECT 1 FROM outbox o WHERE o.project = i.project AND o.number = i.number AND NOT o.permanent)`

// countUnderWay counts the issues of a search that will move on without a person.
func (c *ForgeWorkCoordinator) countUnderWay(tx *store.Tx, s search, stranded []StrandedReview) (int, error) {
	unreviewed, err := c.withoutReviews(tx, s)
	if err != nil {
		return 0, err
	}
	total, err := c.countNextInTurn(tx, s)
	for _, stage := range []func(*store.Args) string{
		func(args *store.Args) string {
			return `readiness IN ` + store.In(args, []readiness{heldClaimed, heldSaving}) + ` AND (leased OR saving)`
		},
		func(args *store.Args) string {
			return notQueued + ` AND status = ` + args.Add(statusNeedsQC) + ` AND ` + pulls.MovesOn(args, s.projects, completedAt) + ` AND ` + notAmong(args, stranded) +
				` AND NOT ` + awaitsReviewIn(args, unreviewed) + ` AND NOT ` + lacksReviewer(args, tx.Now())
		},
		func(args *store.Args) string {
			return `readiness = ` + args.Add(heldBlocked) + ` AND parts_due AND ` + beingDelivered
		},
		func(args *store.Args) string {
			// The outbox keeps it past the write that closes it, until the read that frees its dependants.
			return notQueued + ` AND status = ` + args.Add(statusDone) + ` AND (landed_at <> 0 OR parts > 0) AND ` + beingDelivered
		},
	} {
		if err != nil {
			break
		}
		var args store.Args
		var n int
		n, err = c.countFitting(tx, s, stage(&args), args, nil)
		total += n
	}
	return total, err
}

// withoutReviews returns the projects of a search that need reviews and, as under a brake, hand out none.
func (c *ForgeWorkCoordinator) withoutReviews(tx *store.Tx, s search) ([]projects.Key, error) {
	if s.projects = reviewed(s.projects); len(s.projects) == 0 {
		return nil, nil
	}
	open, err := c.reviewable(tx, s)
	return slices.DeleteFunc(projects.Keys(s.projects), func(key projects.Key) bool { return slices.Contains(projects.Keys(open.projects), key) }), err
}

// awaitsReviewIn is the condition that the issue i, in one of some projects, has a review that nobody has claimed.
func awaitsReviewIn(args *store.Args, keys []projects.Key) string {
	if len(keys) == 0 {
		return `FALSE`
	}
	return `(i.project IN ` + store.In(args, keys) + ` AND (i.project, i.number) IN (SELECT r.project, r.number` + fromUnleased + `))`
}

// reviewerWait is how long a review is taken to be about to be claimed.
const reviewerWait = 30 * time.Second

// lacksReviewer is the condition that the issue i has a review for which no reviewer is at work.
// One that was idle would have claimed it, and one that is busy has a lease or has just ended one.
func lacksReviewer(args *store.Args, now time.Time) string {
	since := args.Add(now.Add(-reviewerWait))
	return `((i.project, i.number) IN (SELECT r.project, r.number` + fromUnleased + ` AND r.offered_at < ` + since + `)
		AND NOT EXISTS (SELECT 1 FROM leases WHERE is_review AND (ended_at = 0 OR ended_at >= ` + since + `)))`
}

// countNextInTurn counts the issues whose turn has come, and which the leader is about to let go out.
func (c *ForgeWorkCoordinator) countNextInTurn(tx *store.Tx, s search) (n int, err error) {
	contenders, err := c.loadContenders(tx, projects.Keys(s.projects)...)
	for _, is := range contenders {
		if is.waitsFor != 0 && turnHolder(is, contenders) == 0 && c.fits(s, is) {
			n++
		}
	}
	return n, err
}

// countFitting counts the issues i of a search's projects that meet a condition and its
// filters, less any that skip, which may be nil, finds by their labels.
func (c *ForgeWorkCoordinator) countFitting(tx *store.Tx, s search, condition string, args store.Args, skip func(*issue) bool) (total int, err error) {
	query := `SELECT labels, count(*) FROM issues i WHERE ` + condition + ` AND project IN ` + store.In(&args, projects.Keys(s.projects)) + ` GROUP BY labels`
	_, err = store.All(tx, func(row store.Row) (n int, err error) {
		var alike issue
		if err = row.Scan(&alike.Labels, &n); c.fits(s, &alike) && (skip == nil || !skip(&alike)) {
			total += n
		}
		return n, err
	}, query, args...)
	return total, err
}

func (c *ForgeWorkCoordinator) fits(s search, is *issue) bool {
	facets := c.facetsOf(is)
	return !slices.ContainsFunc(s.facets, func(facet string) bool { return !slices.Contains(facets, facet) }) && len(intersect(facets, s.without)) == 0
}
