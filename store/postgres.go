package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// postgresSettings hold on each connection, unless its URL says otherwise.
var postgresSettings = map[string]string{
	// A hub that is paused or cut off in mid-transaction must not keep its locks from the others.
	"idle_in_transaction_session_timeout": "10s",
	// After PlanByIndex, a sort that cannot be avoided looks costly enough to be compiled.
	"jit": "off",
}

// applySettings uses statements, since a pooler refuses start-up parameters that it does not know.
func applySettings(fromURL map[string]string) pgconn.AfterConnectFunc {
	var script strings.Builder
	for name, value := range postgresSettings {
		if fromURL[name] == "" {
			fmt.Fprintf(&script, "SET %s = '%s';", name, value)
		}
	}
	return func(ctx context.Context, conn *pgconn.PgConn) error { return conn.Exec(ctx, script.String()).Close() }
}

// analyseGrownTables renews the statistics, and so the prepared plans, of each table that
// has doubled. Autovacuum comes once a minute, and a first sync takes seconds.
const analyseGrownTables = `
	DO $$ DECLARE grown regclass; BEGIN
		FOR grown IN
			SELECT oid FROM pg_class WHERE relkind = 'r' AND relnamespace = quote_ident(current_schema())::regnamespace
				AND pg_relation_size(oid) > (2 * relpages + 4) * current_setting('block_size')::bigint
		LOOP EXECUTE 'ANALYZE (SKIP_LOCKED) ' || grown; END LOOP;
	END $$`

// postgresTimeout is the longest wait for a connection or an answer. A server that is
// frozen or cut off closes no connection.
const postgresTimeout = 30 * time.Second

// postgresEngine runs transactions side by side; the server groups their commits.
type postgresEngine struct {
	pool     *sql.DB
	timeout  time.Duration
	writes   atomic.Int64
	lastLoss atomic.Pointer[time.Time] // of a connection
}

func newPostgresEngine(config *pgx.ConnConfig) *postgresEngine {
	e := &postgresEngine{timeout: postgresTimeout}
	e.lastLoss.Store(new(time.Time))
	e.pool = stdlib.OpenDB(*config, stdlib.OptionShouldPing(e.shouldPing))
	// More transactions than the hub's processors can feed only contend for the same rows.
	connections := min(max(4*runtime.GOMAXPROCS(0), 8), 16)
	e.pool.SetMaxOpenConns(connections)
	e.pool.SetMaxIdleConns(connections)
	return e
}

// shouldPing has a connection tested before use if it has lain idle, or another was just lost.
// After a quick restart of the server, each in the pool would otherwise fail one call.
func (e *postgresEngine) shouldPing(_ context.Context, conn stdlib.ShouldPingParams) bool {
	const trusted = time.Second
	return conn.IdleDuration > trusted || time.Since(*e.lastLoss.Load()) <= trusted
}

func (e *postgresEngine) read(ctx context.Context, fn func(session) error) error {
	return e.run(ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`, fn)
}

func (e *postgresEngine) write(ctx context.Context, fn func(session) error) error {
	const tries, deadlockDetected, writesPerLook = 5, "40P01", 200
	if e.writes.Add(1)%writesPerLook == 0 {
		// It only saves time, and the write reports an outage.
		_ = e.run(ctx, `BEGIN`, func(s session) error { return s.exec(analyseGrownTables, nil) })
	}
	for try := 1; ; try++ {
		err := e.run(ctx, `BEGIN`, fn)
		if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != deadlockDetected || try == tries {
			return err
		}
	}
}

func (*postgresEngine) close() error { return nil }

func (e *postgresEngine) run(ctx context.Context, begin string, fn func(session) error) (err error) {
	defer func() {
		if errors.Is(err, ErrUnavailable) && ctx.Err() == nil {
			e.lastLoss.Store(new(time.Now()))
		}
	}()
	connecting, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	conn, err := e.pool.Conn(connecting)
	if err != nil {
		return unavailable(err)
	}
	defer conn.Close()
	return conn.Raw(func(driverConn any) error {
		s := &pipeline{ctx: ctx, timeout: e.timeout, conn: driverConn.(*stdlib.Conn).Conn()}
		defer s.abandon()
		s.queued.Queue(begin)
		s.opening = s.queued.Queue(selectClock)
		s.opening.QueryRow(func(row pgx.Row) error {
			err := row.Scan(&s.began, nil)
			s.began = s.began.Truncate(time.Millisecond).UTC()
			return err
		})
		if err := fn(s); err != nil {
			return err
		}
		s.queued.Queue(`COMMIT`)
		return s.flush()
	})
}

// A transaction opens with one of these, which have the same columns.
const (
	selectClock       = `SELECT clock_timestamp(), NULL`
	selectPlanByIndex = `SELECT clock_timestamp(), set_config('enable_sort', 'off', TRUE) || set_config('plan_cache_mode', 'force_generic_plan', TRUE)`
)

// A pipeline holds back each statement whose result nobody needs, and sends it with the
// next whose result somebody does. That keeps their order, and saves most round trips.
type pipeline struct {
	ctx     context.Context
	timeout time.Duration
	conn    *pgx.Conn
	queued  pgx.Batch
	opening *pgx.QueuedQuery // until it is sent
	began   time.Time
}

func (s *pipeline) flush() error {
	batch := s.queued
	s.queued, s.opening = pgx.Batch{}, nil
	ctx, cancel := context.WithTimeout(s.ctx, s.timeout)
	defer cancel()
	err := s.conn.SendBatch(ctx, &batch).Close()
	if err != nil && s.conn.IsClosed() {
		return unavailable(err)
	}
	return err
}

// abandon rolls back a transaction that is still open, or else closes its connection.
func (s *pipeline) abandon() {
	if s.conn.IsClosed() || s.conn.PgConn().TxStatus() == 'I' {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), 5*time.Second)
	defer cancel()
	if _, err := s.conn.Exec(ctx, `ROLLBACK`); err != nil {
		_ = s.conn.Close(ctx)
	}
}

func (s *pipeline) now() (_ time.Time, err error) {
	if s.began.IsZero() {
		err = s.flush()
	}
	return s.began, err
}

func (s *pipeline) planByIndex() error {
	if s.opening == nil {
		return s.exec(selectPlanByIndex, nil)
	}
	s.opening.SQL = selectPlanByIndex
	return nil
}

func (s *pipeline) exec(query string, args []any) error {
	const most = 1000
	if s.queued.Queue(query, args...); s.queued.Len() < most {
		return nil
	}
	return s.flush()
}

func (s *pipeline) change(query string, args []any) (changed int64, err error) {
	s.queued.Queue(query, args...).Exec(func(tag pgconn.CommandTag) error {
		changed = tag.RowsAffected()
		return nil
	})
	err = s.flush()
	return changed, err
}

func (s *pipeline) query(query string, args []any, read func(rows)) error {
	s.queued.Queue(query, args...).Query(func(found pgx.Rows) error {
		read(found)
		return nil
	})
	return s.flush()
}
