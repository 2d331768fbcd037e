package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"
)

// maxStatements bounds a connection's prepared statements, since lists make queries of many shapes.
const maxStatements = 300

// sqliteConn is a connection with its prepared statements. They run with no context:
// they are brief, and interrupting one could undo the other writes of its group.
type sqliteConn struct {
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	began      time.Time
}

func newSQLiteConn(ctx context.Context, pool *sql.DB, settings string) (*sqliteConn, error) {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.ExecContext(ctx, settings); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &sqliteConn{conn: conn, statements: make(map[string]*sql.Stmt)}, nil
}

func (c *sqliteConn) begin() session {
	if len(c.statements) > maxStatements {
		c.forget()
	}
	c.began = time.UnixMilli(time.Now().UnixMilli()).UTC()
	return c
}

func (c *sqliteConn) forget() {
	for _, statement := range c.statements {
		_ = statement.Close() // It only frees memory.
	}
	clear(c.statements)
}

func (c *sqliteConn) close() error {
	c.forget()
	if err := c.conn.Close(); !errors.Is(err, sql.ErrConnDone) {
		return err
	}
	return nil
}

func (c *sqliteConn) prepare(query string) (statement *sql.Stmt, err error) {
	if statement = c.statements[query]; statement == nil {
		if statement, err = c.conn.PrepareContext(context.Background(), query); err == nil {
			c.statements[query] = statement
		}
	}
	return statement, err
}

func (c *sqliteConn) now() (time.Time, error) { return c.began, nil }

func (*sqliteConn) planByIndex() error { return nil }

func (c *sqliteConn) exec(query string, args []any) error {
	_, err := c.change(query, args)
	return err
}

func (c *sqliteConn) change(query string, args []any) (int64, error) {
	statement, err := c.prepare(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (c *sqliteConn) query(query string, args []any, read func(rows)) error {
	statement, err := c.prepare(query)
	if err != nil {
		return err
	}
	found, err := statement.Query(args...)
	if err != nil {
		return err
	}
	defer found.Close()
	read(found)
	return cmp.Or(found.Close(), found.Err())
}
