//go:build unix

package faults

import (
	"fmt"
	"strings"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/store"
)

// approvals is how many each pull request needs.
const approvals = 3

// locked reports whether an issue is one of those that share a lock. None of them is ever completed.
func locked(issue int) bool { return issue%4 == 3 }

// verdict is the summary that is given under a review's lease.
func verdict(lease string) string { return "Approved under " + lease + "." }

// checkLocks fails if two issues that share the lock were leased at once. A claim sees
// the last holder's ending committed, so the history has them in that order.
func checkLocks(c *cluster) (turns int) {
	var holder int
	c.OK(c.DB.Read(c.Context(), func(tx *store.Tx) error {
		_, err := store.All(tx, func(row store.Row) (number int, err error) {
			var kind events.Kind
			switch err = row.Scan(&number, &kind); {
			case !locked(number):
			case kind != events.Claimed:
				holder = 0
			case holder != 0:
				c.Errorf("#%d was claimed while #%d held their lock", number, holder)
			default:
				holder, turns = number, turns+1
			}
			return number, err
		}, `SELECT number, kind FROM events WHERE kind IN ($1, $2, $3) ORDER BY id`, events.Claimed, events.Released, events.Expired)
		return err
	}))
	return turns
}

// checkReviews fails unless each pull request was reviewed by others than its author, by
// each of them once, and no more often than asked, and the forge has each verdict once.
func checkReviews(c *cluster, leases map[string]storedLease) (verdicts int) {
	excluded, given := make(map[string]bool), make(map[int]int)
	pair := func(l storedLease) string { return fmt.Sprint(l.caller, "#", l.issue) }
	for _, l := range leases {
		if !l.review && l.outcome == completed {
			excluded[pair(l)] = true
		}
	}
	for _, l := range leases {
		if l.review && excluded[pair(l)] {
			c.Errorf("#%d: the review %s went to its author", l.issue, l.name)
		}
	}
	for _, l := range leases {
		if !l.review || l.outcome != completed {
			continue
		}
		if given[l.issue]++; excluded[pair(l)] || given[l.issue] > approvals {
			c.Errorf("#%d: the verdict of %s is one too many", l.issue, l.name)
		}
		excluded[pair(l)], verdicts = true, verdicts+1
		remarks, err := c.repo.Pulls.ListRemarks(c.Context(), l.pull)
		c.OK(err)
		var posted int
		for _, remark := range remarks {
			posted += strings.Count(remark.Body, verdict(l.name))
		}
		if posted != 1 {
			c.Errorf("#%d: the forge has the verdict of %s %d times", l.issue, l.name, posted)
		}
	}
	return verdicts
}
