package coordinator

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/store"
)

// Rework says why an issue's work came back.
type Rework struct {
	// Reason is conflict, checks_failed, changes_requested, verify_failed or push_refused.
	Reason string
	// Round counts from 1, for the first time that the work came back.
	Round  int
	Detail string
	// Paths are those that conflict. Check is the one that failed, with its URL and the end of its Log.
	Paths           []string
	Check, URL, Log string
	// BaseBranch is what to bring the branch up to date with, if that is known.
	BaseBranch string
}

// reworkState is why an issue's work last came back. It is stored as JSON, by these names.
type reworkState struct {
	pulls.Rework
	// Open says that no completion has answered it yet.
	Open bool
	// Split says that a split has answered it, and that nothing has been handed in since.
	Split bool `json:",omitempty"`
	// Strikes counts the rounds that are held against the issue since a person last set its status.
	Strikes int
}

func (r reworkState) encode() string {
	if r.Reason == "" {
		return ""
	}
	stored, _ := json.Marshal(r) // It holds only strings, numbers and flags.
	return string(stored)
}

// countRound notes that the issue's work has come back.
func (is *issue) countRound(why pulls.Rework) {
	is.rounds++
	if is.rework.Rework, is.rework.Open = why, true; !why.Blameless {
		is.rework.Strikes++
	}
}

// forgive gives an issue all its rounds and its budget again, when a person sets its status. They may
// have mended the cause elsewhere, so the same work may be handed in again.
func (is *issue) forgive() {
	is.rework.Strikes, is.rework.Head, is.trust.Parked, is.tally = 0, "", "", tally{kinForgivenUSD: is.kinSpentUSD}
}

// isRework reports whether work on the issue would go on with what was handed in before.
func (is *issue) isRework(tx *store.Tx) (bool, error) {
	if is.rework.Open || !is.everLeased() {
		return is.rework.Open, nil
	}
	pull, err := pulls.Load(tx, is.project.Key, is.Number)
	return pull.State == forge.PullOpen, err
}

func (c *ForgeWorkCoordinator) outOfRounds(is *issue) bool {
	return is.rework.Strikes > c.cfg.Lease.Rounds()
}

func (c *ForgeWorkCoordinator) describeOutOfRounds(is *issue) string {
	return fmt.Sprintf("%s, and its %d rounds of rework are spent", is.rework.Detail, c.cfg.Lease.Rounds())
}

// openRework returns nil unless the issue's work has come back and is yet to be handed in again.
func (is *issue) openRework() *Rework {
	r := is.rework
	if !r.Open {
		return nil
	}
	return &Rework{Reason: string(r.Reason), Round: is.rounds, Detail: r.Detail, Paths: r.Paths, Check: r.Check, URL: r.URL, Log: r.Log, BaseBranch: r.Base.Name}
}

// TurnedDown returns, for the hub's other services, why the work of a lease's issue came
// back. It is zero for work that has not.
func (c *ForgeWorkCoordinator) TurnedDown(ctx context.Context, lease LeaseInfo) (pulls.Rework, error) {
	is, err := store.Get(ctx, c.db, func(tx *store.Tx) (*issue, error) { return c.loadIssue(tx, lease.ProjectKey, lease.IssueNumber) })
	if is == nil || !is.rework.Open {
		return pulls.Rework{}, err
	}
	return is.rework.Rework, nil
}

// FailVerify counts a failure of the project's verify command as a round, and returns how
// many more the issue may have. Past the last, it ends the lease and parks the issue. It does
// so too, and refuses with [LeaseLost], if the usage spends the issue's budget.
func (c *ForgeWorkCoordinator) FailVerify(ctx context.Context, caller Caller, leaseID, log string, usage Usage) (left int, err error) {
	err = c.underLease(ctx, caller, leaseID, func(tx *store.Tx, is *issue, l *lease) error {
		if !l.live() {
			return l.lost(is)
		}
		before := is.rework
		is.countRound(pulls.Rework{Reason: pulls.VerifyFailed, Detail: "the verify command failed", Log: log})
		if left = c.cfg.Lease.Rounds() - is.rework.Strikes; c.outOfRounds(is) {
			return c.endAndSave(tx, is, l, events.Hub, ending{outcome: events.Revoked, message: c.describeOutOfRounds(is), usage: usage})
		}
		if before.Open && before.Reason != pulls.VerifyFailed {
			is.rework.Rework = before.Rework // That is still what a next holder has to do.
		}
		if err := c.chargeLive(tx, is, l, usage); err != nil {
			return err
		}
		return c.save(tx, is)
	})
	return left, err
}
