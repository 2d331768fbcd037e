package coordinator

import (
	"slices"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/store"
)

// Attempt is an ended lease, with what its holder left.
type Attempt struct {
	WorkerID string
	EndedAt  time.Time
	Outcome  string // completed, released, expired, revoked or overruled
	Message  string // the summary or the reason
	Note     string // from the last heartbeat that had one
	PRNumber int
	Commit   string // that it delivered, or that was saved from its runs
	Verified bool
	// Failure is the end of its runs' last failing output. Only the next holder gets it.
	Failure string
	// NotSaved names what its runs had made and the hub could not hand over.
	NotSaved string
}

// inherit adds what earlier holders and their reviewers have left.
func (claim *ClaimResult) inherit(tx *store.Tx, is *issue) (err error) {
	if claim.Earlier, err = earlierAttempts(tx, is); err != nil {
		return err
	}
	branch, err := branches.Load(tx, is.project.Key, is.Number)
	if err != nil {
		return err
	}
	if claim.Commit = branch.Head; branch.Problem != "" {
		claim.Undelivered = branch.Describe()
	}
	pull, err := pulls.Load(tx, is.project.Key, is.Number)
	if pull.State != forge.PullMerged {
		claim.PRNumber = pull.Number
		for _, f := range pull.Feedback {
			claim.Feedback = append(claim.Feedback, Feedback(f))
		}
	}
	return err
}

func earlierAttempts(tx *store.Tx, is *issue) ([]Attempt, error) {
	const shown = 3
	attempts, err := store.All(tx, func(row store.Row) (Attempt, error) {
		l, err := scanLease(row)
		if l.unsaved {
			l.notSaved = "The work in its runs has not been saved yet."
		}
		return Attempt{l.worker, l.endedAt, string(l.outcome), l.message, l.note, l.prNumber, l.commit, l.verified, l.failure, l.notSaved}, err
	}, selectLeases+`WHERE project = $1 AND number = $2 AND ended_at <> 0 AND `+ofWork+` ORDER BY claimed_at DESC LIMIT $3`, is.project.Key, is.Number, shown)
	slices.Reverse(attempts)
	return attempts, err
}
