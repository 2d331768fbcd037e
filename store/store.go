// Package store opens the hub's database, migrates it, runs transactions and
// tells the time. It knows no table: each package holds the SQL of its own.
//
// One SQL text serves SQLite and PostgreSQL. Parameters are written $1, $2 and so
// on, and a [Dialect] supplies the few clauses that differ. SQLite runs one write
// at a time and so hides races that PostgreSQL shows: back every rule with a row
// lock, a conditional update or a unique index.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	_ "modernc.org/sqlite" // registers the driver
)

// DB is an open, migrated database. It is safe for concurrent use.
type DB struct {
	pool     *sql.DB
	engine   engine
	postgres *pgx.ConnConfig // nil on SQLite
	topics   topics
}

// OpenSQLite opens the file at path, creating it and its folder if need be.
// A commit returns only once it is on disk.
func OpenSQLite(ctx context.Context, path string) (*DB, error) {
	db, err := openSQLite(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("opening the database %s: %w", path, err)
	}
	return db, nil
}

func openSQLite(ctx context.Context, path string) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// A hub and a command may both find the file new or out of date.
	migrating := flock.New(path + ".migrate")
	if _, err := migrating.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	defer migrating.Close()

	// SQLite would make the file readable by everyone, and it holds lease ids.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}

	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	source := uri.String() + "?_pragma=busy_timeout(10000)&_pragma=synchronous(FULL)&_pragma=foreign_keys(ON)"
	pool, err := sql.Open("sqlite", source+"&_pragma=temp_store(MEMORY)&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	pool.SetMaxIdleConns(0)
	db := &DB{pool: pool}
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(db.classify(err), pool.Close())
	}
	// After migrate, so that a refused file stays as it was. The mode is kept in the file.
	if _, err := pool.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	if db.engine, err = newSQLiteEngine(ctx, pool); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return db, nil
}

// OpenPostgres connects to the database at a postgres:// URL.
func OpenPostgres(ctx context.Context, databaseURL string) (*DB, error) {
	conn, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		return nil, fmt.Errorf("reading the database URL: %w", err)
	}
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = 10 * time.Second
	}
	conn.AfterConnect = applySettings(conn.RuntimeParams)
	engine := newPostgresEngine(conn)
	db := &DB{pool: engine.pool, engine: engine, postgres: conn}
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the database %s on %s: %w", conn.Database, conn.Host, db.classify(err)), db.Close())
	}
	return db, nil
}

// Close waits for running transactions and closes the database.
func (db *DB) Close() error {
	db.topics.stopListening()
	return errors.Join(db.engine.close(), db.pool.Close())
}
