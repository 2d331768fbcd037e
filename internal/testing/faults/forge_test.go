//go:build unix

package faults

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/testing/testenv"
	"github.com/leasehub/leasehub/store"
)

// storedLease is a lease as the store has it.
type storedLease struct {
	name, outcome, commit string
	issue, pull           int
	caller                string
	review                bool
	claimedAt             time.Time
}

// awaitCalm waits until every lease has ended, all approved work has landed, and no write to
// the forge is pending. It returns the leases by name.
func awaitCalm(c *cluster) map[string]storedLease {
	testenv.Eventually(c, func() error {
		return c.DB.Read(c.Context(), func(tx *store.Tx) error {
			left, err := store.All(tx, store.Column[string], `
				SELECT 'the lease ' || worker FROM leases WHERE ended_at = 0
				UNION ALL SELECT 'the outbox of #' || number || ' ' || problem FROM outbox
				UNION ALL SELECT 'the pull request of #' || number || ' ' || problem FROM pull_outbox
				UNION ALL SELECT 'a post of #' || number || ' ' || problem FROM pull_posts
				UNION ALL SELECT 'the landing of ' || r.number || ' ' || coalesce(reason, '') FROM review_requests r
					LEFT JOIN merge_entries e ON e.issue = r.number WHERE r.state = 'approved'
				UNION ALL SELECT 'the branch of #' || number || ' ' || problem FROM branches WHERE state <> 'delivered'`)
			if len(left) > 0 {
				return fmt.Errorf("waiting for %q", left)
			}
			return err
		})
	})
	all, err := store.Get(c.Context(), c.DB, func(tx *store.Tx) ([]storedLease, error) {
		return store.All(tx, func(row store.Row) (l storedLease, err error) {
			err = row.Scan(&l.name, &l.outcome, &l.commit, &l.issue, &l.pull, &l.caller, &l.review, &l.claimedAt)
			return l, err
		}, `SELECT worker, outcome, last_commit, number, pr_number, caller_id, is_review, claimed_at FROM leases`)
	})
	c.OK(err)
	leases := make(map[string]storedLease)
	for _, l := range all {
		if _, twice := leases[l.name]; twice {
			c.Errorf("the Idempotency-Key %s was granted two leases", l.name)
		}
		if !slices.Contains([]string{completed, released, expired}, l.outcome) {
			c.Errorf("#%d: the lease %s was %s, though no person did anything", l.issue, l.name, l.outcome)
		}
		leases[l.name] = l
	}
	return leases
}

// compareForge checks that the forge shows what the store says, and each thing once.
func compareForge(c *cluster, h *history, fates map[int]fate) (comments, pulls int) {
	threads := make(map[int][]forge.Comment)
	for number := 1; number <= c.issues+c.later; number++ {
		thread, err := c.repo.Tracker.ListComments(c.Context(), number)
		c.OK(err)
		threads[number], comments = thread, comments+len(thread)
		compareIssue(c, number, fates[number].status(), thread)
	}
	for _, op := range h.operations {
		if op.tool != addComment {
			continue
		}
		if n := len(containing(threads[op.issue], remark(op.lease))); n > 1 || n == 0 && op.settled() {
			c.Errorf("#%d: %v, and the forge has it %d times", op.issue, op, n)
		}
	}
	return comments, comparePulls(c, fates)
}

func compareIssue(c *cluster, number int, want string, thread []forge.Comment) {
	var status, note string
	c.OK(c.DB.Read(c.Context(), func(tx *store.Tx) error {
		return tx.QueryRow(`SELECT status, note FROM issues WHERE number = $1`, number).Scan(&status, &note)
	}))
	shown := c.repo.Issue(c, number)
	if labels := slices.DeleteFunc(shown.Labels, isLock); status != want || !slices.Equal(labels, []string{"status:" + want}) || shown.Open == (want == "done") {
		c.Errorf("#%d should be %s, but the store says %q, and the forge %q with open = %v", number, want, status, labels, shown.Open)
	}
	notes := containing(thread, "<!-- leasehub:status ")
	if len(notes) > 1 || note != "" && (len(notes) == 0 || !strings.HasSuffix(notes[0], note)) {
		c.Errorf("#%d should have the one status comment %q, but has %q", number, note, notes)
	}
}

func isLock(label string) bool { return strings.HasPrefix(label, "lock:") }

func containing(thread []forge.Comment, words string) (bodies []string) {
	for _, comment := range thread {
		if strings.Contains(comment.Body, words) {
			bodies = append(bodies, comment.Body)
		}
	}
	return bodies
}

// comparePulls wants one pull request for each issue that was completed with a commit. It is at
// that commit, unless a later holder may have pushed.
func comparePulls(c *cluster, fates map[int]fate) (count int) {
	heads := make(map[string][]string)
	for page, more := 1, true; more; page++ {
		var pulls []forge.PullRequest
		var err error
		pulls, more, err = c.repo.Pulls.ListPullRequests(c.Context(), forge.PullAny, page)
		c.OK(err)
		for _, pull := range pulls {
			heads[pull.Head] = append(heads[pull.Head], pull.HeadCommit)
		}
		count += len(pulls)
	}
	for number := 1; number <= c.issues+c.later; number++ {
		got, want := heads[branches.Name(number)], strings.Fields(fates[number].work.commit)
		if len(got) != len(want) || !fates[number].turnedDown && !slices.Equal(got, want) {
			c.Errorf("#%d has pull requests at %q, want %q", number, got, want)
		}
	}
	return count
}
