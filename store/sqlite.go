package store

import (
	"context"
	"database/sql"
	"errors"
)

const sqliteReaders = 4

// sqliteEngine has one connection that writes, and a few that read.
type sqliteEngine struct {
	*sqliteWriter
	readers chan *sqliteConn
}

func newSQLiteEngine(ctx context.Context, pool *sql.DB) (*sqliteEngine, error) {
	e := &sqliteEngine{readers: make(chan *sqliteConn, sqliteReaders)}
	for range sqliteReaders {
		reader, err := newSQLiteConn(ctx, pool, `PRAGMA query_only = ON`)
		if err != nil {
			return nil, err
		}
		e.readers <- reader
	}
	// Every write waits while the log is copied back, so that is left until it has 32 MB.
	writer, err := newSQLiteConn(ctx, pool, `PRAGMA cache_size = -4000; PRAGMA wal_autocheckpoint = 8000`)
	if err != nil {
		return nil, err
	}
	e.sqliteWriter = startWriter(writer)
	return e, nil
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

// close waits for the transactions under way. Later ones fail, as their connections are closed.
func (e *sqliteEngine) close() error {
	err := e.stop()
	for range sqliteReaders {
		reader := <-e.readers
		defer func() { e.readers <- reader }()
		err = errors.Join(err, reader.close())
	}
	return err
}
