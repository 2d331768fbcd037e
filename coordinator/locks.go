package coordinator

import (
	"errors"
	"fmt"
	"slices"

	"github.com/leasehub/leasehub/internal/labels"
	"github.com/leasehub/leasehub/store"
)

// Issues of one project that share a label lock:NAME go one at a time. An issue has a row in
// the locks table for each such label from its claim until its work has landed or stopped.
// The others stay in the ready queue, so freeing a lock changes no row but the holder's, and
// an issue without such a label pays nothing.
//
// A person can label two issues that are both under way, so a lock can have several holders.
// One that only waits for rework then does not keep another such from being claimed.

// heldLocked is how get_issue shows a ready issue whose lock another holds. It is never stored.
const heldLocked readiness = "locked"

// errLockTaken means that a concurrent claim has taken a lock of the issue that this one picked.
var errLockTaken = errors.New("lock taken")

func hasLockLabel(names []string) bool { return slices.ContainsFunc(names, labels.IsLock) }

func (is *issue) lockNames() (keys []string) {
	for _, label := range is.Labels {
		if labels.IsLock(label) {
			keys = append(keys, labels.Key(label))
		}
	}
	return union(keys, nil)
}

// holdsLocks reports whether the issue holds its locks, and whether it is using them.
func (is *issue) holdsLocks() (holds, inUse bool) {
	inUse = is.Open && (is.leased || is.status == statusNeedsQC)
	awaitsRework := is.rework.Open && (is.readiness == ready || is.readiness == heldSaving || is.readiness == heldBlocked && !is.blocked)
	return inUse || awaitsRework, inUse
}

// saveLocks makes a locked issue's rows in the locks table match its labels and its state.
func saveLocks(tx *store.Tx, is *issue) error {
	had, err := tx.Changed(`DELETE FROM locks WHERE project = $1 AND number = $2`, is.project.Key, is.Number)
	if had && err == nil {
		err = tx.Notify(topicReady)
	}
	holds, inUse := is.holdsLocks()
	for _, name := range is.lockNames() {
		if holds && err == nil {
			err = tx.Exec(`INSERT INTO locks (project, number, name, in_use) VALUES ($1, $2, $3, $4)`, is.project.Key, is.Number, name, inUse)
		}
	}
	return err
}

// locksOut is the condition that the row k of the locks table keeps an issue from being claimed.
func locksOut(project, number string) string {
	return `k.project = ` + project + ` AND k.number <> ` + number + ` AND (k.in_use OR NOT EXISTS (
		SELECT 1 FROM locks own WHERE own.project = k.project AND own.number = ` + number + ` AND own.name = k.name))`
}

// lockedOutSQL is the condition that another issue holds a lock of the one in the row q of the ready queue.
var lockedOutSQL = `EXISTS (SELECT 1 FROM ready_queue f JOIN locks k ON k.name = f.facet
	WHERE f.project = q.project AND f.number = q.number AND ` + locksOut("q.project", "q.number") + `)`

// lockHolders describes the issues that hold a lock which this one needs.
func lockHolders(tx *store.Tx, is *issue) ([]string, error) {
	if !hasLockLabel(is.Labels) || is.leased || is.status != statusQueued && is.status != statusNone {
		return nil, nil
	}
	args := store.Args{is.project.Key, is.Number}
	query := `SELECT k.number, k.name FROM locks k WHERE ` + locksOut("$1", "$2") + ` AND k.name IN ` + store.In(&args, is.lockNames()) + ` ORDER BY k.name, k.number LIMIT 10`
	return store.All(tx, func(row store.Row) (string, error) {
		var number int
		var name string
		err := row.Scan(&number, &name)
		return fmt.Sprintf("#%d (it holds %s)", number, name), err
	}, query, args...)
}

// requireLocks returns errLockTaken unless an issue's locks are free for it, and keeps them so
// until the transaction ends. It must be the claim's last wait for a row.
func requireLocks(tx *store.Tx, is *issue) error {
	if !hasLockLabel(is.Labels) {
		return nil
	}
	// A free lock has no row, so claims take their turn on the project's.
	if _, err := store.Column[string](tx.QueryRow(`SELECT phase FROM phases WHERE project = $1`+tx.Dialect().Lock("phases"), is.project.Key)); err != nil {
		return err
	}
	holders, err := lockHolders(tx, is)
	if len(holders) > 0 {
		return errLockTaken
	}
	return err
}
