// Package local is a forge for people who have none: the backlog lives in the
// hub's own database. It has no assignees and no dependency feature, and the hub
// mirrors it like any other forge. Its files, if it has any, are read from a git
// repository on disk; it has no pull requests.
package local

import (
	"context"
	"errors"
	"fmt"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/store"
)

// Tracker is the backlog of one local project.
type Tracker struct {
	db      *store.DB
	project string
}

var _ forge.IssueTracker = (*Tracker)(nil)

// New returns the backlog of the named project, which is empty at first.
func New(db *store.DB, project string) *Tracker {
	return &Tracker{db: db, project: project}
}

func read[T any](ctx context.Context, t *Tracker, fn func(*store.Tx) (T, error)) (T, error) {
	result, err := store.Get(ctx, t.db, fn)
	return result, typed(err, forge.ErrUnavailable)
}

// write runs fn with the next version of the backlog. Taking the version locks
// the backlog's row, so versions commit in order and Scan misses none.
func write[T any](ctx context.Context, t *Tracker, fn func(tx *store.Tx, version int64) (T, error)) (T, error) {
	result, err := store.Update(ctx, t.db, func(tx *store.Tx) (none T, err error) {
		var version int64
		err = tx.QueryRow(`
			INSERT INTO local_backlogs (project, issues, version) VALUES ($1, 0, 1)
			ON CONFLICT (project) DO UPDATE SET version = local_backlogs.version + 1
			RETURNING version`, t.project).Scan(&version)
		if err != nil {
			return none, err
		}
		return fn(tx, version)
	})
	return result, typed(err, forge.ErrOutcomeUnknown)
}

// typed gives a database error one of the kinds that the contract promises.
func typed(err, kind error) error {
	if err == nil || errors.Is(err, forge.ErrGone) || errors.Is(err, forge.ErrRejected) {
		return err
	}
	return fmt.Errorf("%w: %w", kind, err)
}
