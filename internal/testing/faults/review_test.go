//go:build unix

package faults

import (
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/store"
)

// approvals is how many each pull request needs.
const approvals = 2

// locked reports whether an issue is one of the six that share a lock. None of them is ever completed.
func locked(issue int) bool { return issue%4 == 3 && issue < 24 }

// verdict is the summary that is given under a review's lease.
func verdict(lease string) string { return "Judged under " + lease + "." }

// turnsDown reports whether a review's lease is one of those that ask for changes.
func turnsDown(lease string) bool { return crc32.ChecksumIEEE([]byte(lease))%8 == 0 }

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

// checkReviews fails unless each commit was reviewed by others than its authors, by each
// of them once, and no more often than asked, and the forge has each verdict once.
func checkReviews(c *cluster, leases map[string]storedLease) (verdicts int) {
	type voice struct{ caller, of string }
	authors, spoken, given := make(map[voice]bool), make(map[voice]bool), make(map[string]int)
	for _, l := range inOrder(leases) {
		onIssue := voice{l.caller, fmt.Sprint(l.issue)}
		if l.review && authors[onIssue] {
			c.Errorf("#%d: the review %s went to its author", l.issue, l.name)
		}
		if l.outcome != completed {
			continue
		}
		if !l.review {
			authors[onIssue] = true
			continue
		}
		if given[l.commit]++; spoken[voice{l.caller, l.commit}] || given[l.commit] > approvals {
			c.Errorf("#%d: the verdict of %s is one too many", l.issue, l.name)
		}
		spoken[voice{l.caller, l.commit}], verdicts = true, verdicts+1
		remarks, err := c.repo.Pulls.ListRemarks(c.Context(), l.pull)
		c.OK(err)
		var posted int
		for _, remark := range remarks {
			posted += strings.Count(remark.Body, verdict(l.name))
		}
		if most := min(len(c.hubs), 2); posted < 1 || posted > most { // A leader that was paused may post it late.
			c.Errorf("#%d: the forge has the verdict of %s %d times", l.issue, l.name, posted)
		}
	}
	return verdicts
}
