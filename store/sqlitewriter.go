package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"
)

const (
	// longestGroup is the age at which a group takes no further write.
	longestGroup = 10 * time.Millisecond
	// While writes come side by side, a group of fewer than fullGroup waits commitDelay for the
	// next one. A commit takes as long as several writes, and holds up all that come during it.
	fullGroup, commitDelay = 10, 500 * time.Microsecond
)

// errGoexit fails a group in which a write ended the writer's goroutine, as a test's Fatal does.
var errGoexit = errors.New("a write called runtime.Goexit")

// sqliteWriter runs every write on one goroutine, which goes from one to the next without
// waiting to be scheduled, as the next holder of a lock would.
//
// Writes commit in groups, which is what lets many share one wait for the disk. Each has
// a savepoint of its own, so a failure undoes only that write, and none returns before
// the commit, so nothing is acknowledged that is not on disk. Even a refusal waits, since
// it may rest on what an earlier write of the group has done.
type sqliteWriter struct {
	conn     *sqliteConn
	writes   chan *write
	stopping chan struct{}
	serving  sync.WaitGroup
	stop     func() error
	busy     bool // the last group had more than one write
}

// A write is a transaction's function, and what came of it once ended is closed.
type write struct {
	fn       func(session) error
	ended    chan struct{}
	err      error
	panicked error
}

func startWriter(conn *sqliteConn) *sqliteWriter {
	w := &sqliteWriter{conn: conn, writes: make(chan *write), stopping: make(chan struct{})}
	w.serving.Go(w.serve)
	w.stop = sync.OnceValue(func() error {
		close(w.stopping)
		w.serving.Wait()
		return conn.close()
	})
	return w
}

func (w *sqliteWriter) write(ctx context.Context, fn func(session) error) error {
	if err := ctx.Err(); err != nil {
		return unavailable(err)
	}
	mine := &write{fn: fn, ended: make(chan struct{})}
	select {
	case w.writes <- mine:
	case <-ctx.Done():
		return unavailable(ctx.Err())
	case <-w.stopping:
		return unavailable(sql.ErrConnDone)
	}
	if <-mine.ended; mine.panicked != nil {
		panic(mine.panicked)
	}
	return mine.err
}

func (w *sqliteWriter) serve() {
	for {
		select {
		case <-w.stopping:
			return
		case first := <-w.writes:
			w.commitGroup(first)
		}
	}
}

// commitGroup runs a write and those that are waiting behind it in one transaction.
func (w *sqliteWriter) commitGroup(first *write) {
	group, failure := []*write{first}, errGoexit
	defer func() { w.endGroup(group, failure) }()
	err := w.conn.exec(`BEGIN IMMEDIATE`, nil)
	for i, began := 0, time.Now(); i < len(group) && err == nil; i++ {
		if err = w.apply(group[i]); err == nil && time.Since(began) < longestGroup {
			if next := w.next(w.busy && len(group) < fullGroup); next != nil {
				group = append(group, next)
			}
		}
	}
	w.busy = len(group) > 1
	if failure = err; failure == nil {
		failure = w.conn.exec(`COMMIT`, nil)
	}
}

// next returns a write that is waiting or, with delay, one that comes within commitDelay.
func (w *sqliteWriter) next(delay bool) *write {
	select {
	case next := <-w.writes:
		return next
	default:
	}
	if delay {
		select {
		case next := <-w.writes:
			return next
		case <-time.After(commitDelay):
		}
	}
	return nil
}

// endGroup answers the writes of a group that was committed, or else has failed.
func (w *sqliteWriter) endGroup(group []*write, failure error) {
	if failure != nil {
		_ = w.conn.exec(`ROLLBACK`, nil) // There may be no transaction left.
	}
	if errors.Is(failure, errGoexit) {
		w.serving.Go(w.serve)
	}
	for _, member := range group {
		if failure != nil {
			member.err = unavailable(failure)
		}
		close(member.ended)
	}
}

// apply runs one write of a group. It returns an error only if the whole group has failed.
func (w *sqliteWriter) apply(one *write) error {
	if err := w.conn.exec(`SAVEPOINT write`, nil); err != nil {
		return err
	}
	if one.run(w.conn.begin()); one.err != nil && w.conn.exec(`ROLLBACK TO write`, nil) != nil {
		return one.err // Some failures, such as a full disk, end the whole transaction.
	}
	return w.conn.exec(`RELEASE write`, nil)
}

// run keeps a panic for the goroutine that asked for the write.
func (one *write) run(s session) {
	defer func() {
		if cause := recover(); cause != nil {
			one.panicked = fmt.Errorf("%v\n%s", cause, debug.Stack())
			one.err = one.panicked
		}
	}()
	one.err = one.fn(s)
}
