package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// These come together with [ErrUnavailable], and say that it will not pass by itself.
var (
	ErrFull    = errors.New("the database's disk is full")
	ErrCorrupt = errors.New("the database is corrupt")
)

// classify marks a failure of the database itself, wherever in a transaction it
// came. Any other error, and nil, is returned as it is.
func (db *DB) classify(err error) error {
	cause := db.causeOf(err)
	if cause == nil {
		return err
	}
	if !errors.Is(err, ErrUnavailable) {
		err = fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	switch {
	case errors.Is(cause, ErrFull):
		return fmt.Errorf("%w (%w); free some space", cause, err)
	case errors.Is(cause, ErrCorrupt):
		return fmt.Errorf("%w (%w); restore it from a backup", cause, err)
	}
	return err
}

// causeOf returns ErrFull, ErrCorrupt, ErrUnavailable or nil.
func (db *DB) causeOf(err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*sqlite.Error](err); ok {
		return sqliteCause(refusal.Code())
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return postgresCause(refusal.Code)
	}
	if db.postgres != nil && connectionLost(err) {
		return ErrUnavailable
	}
	return nil
}

func sqliteCause(extendedCode int) error {
	switch extendedCode & 0xff {
	case sqlite3.SQLITE_FULL:
		return ErrFull
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return ErrCorrupt
	case sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN:
		return ErrUnavailable
	}
	return nil
}

func postgresCause(state string) error {
	switch state {
	case "53100": // disk_full
		return ErrFull
	case "XX001", "XX002": // data_corrupted, index_corrupted
		return ErrCorrupt
	case "25P03", "25006": // idle_in_transaction_session_timeout, and a primary that has become a standby
		return ErrUnavailable
	}
	// The classes for the connection, resources, a shutdown and input or output.
	for _, class := range []string{"08", "53", "57P", "58"} {
		if strings.HasPrefix(state, class) {
			return ErrUnavailable
		}
	}
	return nil
}

func connectionLost(err error) bool {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return false // The caller broke it off.
	}
	_, network := errors.AsType[*net.OpError](err)
	_, unnamed := errors.AsType[*net.DNSError](err)
	return network || unnamed || pgconn.SafeToRetry(err) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone)
}
