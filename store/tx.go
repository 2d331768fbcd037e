package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// ErrUnavailable means that a transaction could not begin or commit.
var ErrUnavailable = errors.New("the database is unavailable")

func unavailable(err error) error { return fmt.Errorf("%w: %w", ErrUnavailable, err) }

// An engine runs transactions on one kind of database, and commits a write if fn returns nil.
type engine interface {
	read(ctx context.Context, fn func(session) error) error
	write(ctx context.Context, fn func(session) error) error
	close() error
}

// A session is an engine's side of an open transaction.
type session interface {
	now() (time.Time, error)
	planByIndex() error
	exec(query string, args []any) error
	change(query string, args []any) (rows int64, err error)
	query(query string, args []any, read func(rows)) error
}

type rows interface {
	Next() bool
	Scan(targets ...any) error
}

// Tx is an open transaction, valid only inside the function that received it. Once a
// statement has failed so does every later one, and the transaction.
//
// Beside what database/sql accepts, arguments and scan targets may be a
// time.Time, stored as Unix milliseconds with 0 for the zero time, or a
// []string, stored as JSON text.
type Tx struct {
	session   session
	db        *DB
	failed    error
	committed []func()
	notified  map[string]bool
}

// Write runs fn in a transaction, and commits it if fn returns nil. When
// PostgreSQL breaks a deadlock fn runs again, so it should change nothing else:
// see [Tx.AfterCommit]. It may run on another goroutine, and must not wait on the
// network or start another Write.
func (db *DB) Write(ctx context.Context, fn func(*Tx) error) error {
	return db.run(ctx, db.engine.write, fn)
}

// Read runs fn on a read-only snapshot. It does not wait for writers.
func (db *DB) Read(ctx context.Context, fn func(*Tx) error) error {
	return db.run(ctx, db.engine.read, fn)
}

// Get is Read for a function that returns a value.
func Get[T any](ctx context.Context, db *DB, fn func(*Tx) (T, error)) (T, error) {
	return withResult(ctx, db.Read, fn)
}

// Update is Write for a function that returns a value.
func Update[T any](ctx context.Context, db *DB, fn func(*Tx) (T, error)) (T, error) {
	return withResult(ctx, db.Write, fn)
}

func withResult[T any](ctx context.Context, run func(context.Context, func(*Tx) error) error, fn func(*Tx) (T, error)) (T, error) {
	var result, none T
	err := run(ctx, func(tx *Tx) (err error) {
		result, err = fn(tx)
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

func (db *DB) run(ctx context.Context, within func(context.Context, func(session) error) error, fn func(*Tx) error) error {
	var tx *Tx
	err := within(ctx, func(s session) error {
		tx = &Tx{session: s, db: db}
		err := fn(tx)
		return cmp.Or(tx.failed, err)
	})
	if err != nil {
		return db.classify(err)
	}
	for _, then := range tx.committed {
		then()
	}
	return nil
}

// Now returns the time at which the transaction began, by the database's clock,
// so that hubs on different machines agree on it.
func (tx *Tx) Now() time.Time {
	var now time.Time
	if tx.failed == nil {
		now, tx.failed = tx.session.now()
	}
	return now
}

// AfterCommit runs fn once the transaction has committed, and otherwise never.
func (tx *Tx) AfterCommit(fn func()) { tx.committed = append(tx.committed, fn) }

// Exec runs a statement. On PostgreSQL its failure may show only at a later one, or at the commit.
func (tx *Tx) Exec(query string, args ...any) error {
	if tx.failed == nil {
		tx.failed = tx.session.exec(query, encode(args))
	}
	return tx.failed
}

// Changed runs a statement and reports whether it changed any row.
func (tx *Tx) Changed(query string, args ...any) (bool, error) {
	var rows int64
	if tx.failed == nil {
		rows, tx.failed = tx.session.change(query, encode(args))
	}
	return rows > 0 && tx.failed == nil, tx.failed
}

// each runs a query and calls visit for its rows, until that returns false.
func (tx *Tx) each(query string, args []any, visit func(rows) bool) error {
	if tx.failed == nil {
		tx.failed = tx.session.query(query, encode(args), func(found rows) {
			for more := true; more && found.Next(); {
				more = visit(found)
			}
		})
	}
	return tx.failed
}

// QueryRow returns the first row of a query, which runs when that is scanned. With no row, Scan returns sql.ErrNoRows.
func (tx *Tx) QueryRow(query string, args ...any) Row { return Row{firstRow{tx, query, args}} }

type firstRow struct {
	tx    *Tx
	query string
	args  []any
}

func (r firstRow) Scan(targets ...any) error {
	scanned := sql.ErrNoRows
	err := r.tx.each(r.query, r.args, func(found rows) bool {
		scanned = found.Scan(targets...)
		return false
	})
	return cmp.Or(err, scanned)
}

// All runs a query and returns what scan makes of each row. Scan must run no statement itself.
func All[T any](tx *Tx, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	var all []T
	var scanned error
	err := tx.each(query, args, func(found rows) bool {
		var item T
		item, scanned = scan(Row{found})
		all = append(all, item)
		return scanned == nil
	})
	if err = cmp.Or(err, scanned); err != nil {
		return nil, err
	}
	return all, nil
}

// Column scans a row that has a single column, for use with All.
func Column[T any](row Row) (T, error) {
	var value T
	err := row.Scan(&value)
	return value, err
}

// Pairs runs a query for two columns and returns the second by the first.
func Pairs[K comparable, V any](tx *Tx, query string, args ...any) (map[K]V, error) {
	pairs := make(map[K]V)
	_, err := All(tx, func(row Row) (key K, err error) {
		var value V
		err = row.Scan(&key, &value)
		pairs[key] = value
		return key, err
	}, query, args...)
	return pairs, err
}
