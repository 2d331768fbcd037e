package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	sqliteReaders = 4
	// A group takes no further write once it is this old.
	longestGroup = 10 * time.Millisecond
)

// sqliteEngine has one connection that writes, and a few that read.
//
// Writes commit in groups, which is what lets many share one wait for the disk. A write
// that ends while another is waiting leaves the transaction open for it, and the last one
// commits for all. Each has a savepoint of its own, so a failure undoes only that write,
// and none returns before the commit, so nothing is acknowledged that is not on disk.
type sqliteEngine struct {
	readers chan *sqliteConn

	waiting atomic.Int32 // for mu
	mu      sync.Mutex
	writer  *sqliteConn
	group   *group // nil unless a transaction is open
}

type group struct {
	began time.Time
	ended chan struct{}
	err   error // set before ended is closed
}

func newSQLiteEngine(ctx context.Context, pool *sql.DB) (*sqliteEngine, error) {
	e := &sqliteEngine{readers: make(chan *sqliteConn, sqliteReaders)}
	var err error
	e.writer, err = newSQLiteConn(ctx, pool, `PRAGMA cache_size = -16000`)
	for i := 0; i < sqliteReaders && err == nil; i++ {
		var reader *sqliteConn
		if reader, err = newSQLiteConn(ctx, pool, `PRAGMA query_only = ON`); err == nil {
			e.readers <- reader
		}
	}
	return e, err
}

func (e *sqliteEngine) read(ctx context.Context, fn func(session) error) (err error) {
	var conn *sqliteConn
	select {
	case conn = <-e.readers:
		defer func() { e.readers <- conn }()
	case <-ctx.Done():
		return unavailable(ctx.Err())
	}
	if err := conn.exec(`BEGIN`, nil); err != nil {
		return unavailable(err)
	}
	defer conn.exec(`ROLLBACK`, nil) //nolint:errcheck // It wrote nothing, and an error of fn may have ended it already.
	return fn(conn.begin())
}

func (e *sqliteEngine) write(ctx context.Context, fn func(session) error) error {
	g, err := e.join(ctx, fn)
	if g == nil {
		return err
	}
	// Even a refusal waits, since it may rest on what an earlier write of the group has done.
	if <-g.ended; g.err != nil {
		return unavailable(g.err)
	}
	return err
}

// join runs fn in the open group or in a new one, and returns that group unless fn never ran.
func (e *sqliteEngine) join(ctx context.Context, fn func(session) error) (g *group, err error) {
	e.waiting.Add(1)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.waiting.Add(-1)
	defer e.commitIfLast()
	if err := ctx.Err(); err != nil {
		return nil, unavailable(err)
	}
	if e.group == nil {
		if err := e.writer.exec(`BEGIN IMMEDIATE`, nil); err != nil {
			return nil, unavailable(err)
		}
		e.group = &group{began: time.Now(), ended: make(chan struct{})}
	}

	g, succeeded := e.group, false
	if g.err = e.writer.exec(`SAVEPOINT write`, nil); g.err != nil {
		return g, nil
	}
	defer func() { // Also if fn panics.
		if !succeeded && e.writer.exec(`ROLLBACK TO write`, nil) != nil {
			// Some failures, such as a full disk, end the whole transaction.
			g.err = cmp.Or(err, errors.New("a write was cut short"))
		} else {
			g.err = e.writer.exec(`RELEASE write`, nil)
		}
	}()
	err = fn(e.writer.begin())
	succeeded = err == nil
	return g, err
}

func (e *sqliteEngine) commitIfLast() {
	g := e.group
	if e.waiting.Load() == 0 {
		runtime.Gosched() // On a busy processor the next write may be runnable, and not yet waiting.
	}
	if g == nil || g.err == nil && e.waiting.Load() > 0 && time.Since(g.began) < longestGroup {
		return
	}
	if g.err == nil {
		g.err = e.writer.exec(`COMMIT`, nil)
	}
	if g.err != nil {
		_ = e.writer.exec(`ROLLBACK`, nil) // There may be no transaction left.
	}
	e.group = nil
	close(g.ended)
}

// close waits for the transactions under way. Later ones fail, as their connections are closed.
func (e *sqliteEngine) close() error {
	var err error
	e.mu.Lock()
	defer e.mu.Unlock()
	for range sqliteReaders {
		reader := <-e.readers
		defer func() { e.readers <- reader }()
		err = errors.Join(err, reader.close())
	}
	return errors.Join(err, e.writer.close())
}
