// Package events is the append-only log of who did what.
package events

import (
	"maps"
	"slices"
	"time"

	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/store"
)

// Kind says what happened.
type Kind string

// The kinds of event.
const (
	Created       Kind = "created"
	Queued        Kind = "queued"
	Claimed       Kind = "claimed"
	Noted         Kind = "noted"
	Completed     Kind = "completed"
	Released      Kind = "released"
	Expired       Kind = "expired"
	Revoked       Kind = "revoked"
	Overruled     Kind = "overruled"
	Parked        Kind = "parked"
	StatusChanged Kind = "status_changed"
	Closed        Kind = "closed"
	Reopened      Kind = "reopened"
	Commented     Kind = "commented"
	Edited        Kind = "edited"
	WriteFailed   Kind = "write_failed"
	PhaseChanged  Kind = "phase_changed"
	Unusable      Kind = "unusable" // the project's repository can take no work

	// These three are in no project when they are about the whole hub.
	Paused      Kind = "paused"
	Resumed     Kind = "resumed"
	BudgetSpent Kind = "budget_spent" // that of a day

	DiskFull Kind = "disk_full" // in no project, unless one issue's work does not fit

	Pushed   Kind = "pushed"
	Verified Kind = "verified"
	Reviewed Kind = "reviewed" // an agent gave its verdict
	Merged   Kind = "merged"

	VerifyBlocked Kind = "verify_blocked" // the verify command cannot work until a person mends its environment

	MergeQueued  Kind = "merge_queued"
	MergeRemoved Kind = "merge_removed"
	MergeBlocked Kind = "merge_blocked" // one change, or with no number the whole queue, needs a person
	QueuePaused  Kind = "queue_paused"
	QueueResumed Kind = "queue_resumed"

	RunStarted   Kind = "run_started"
	RunAdvanced  Kind = "run_advanced" // a delegated run reached another stage
	Scaled       Kind = "scaled"       // of the pool, and so in no project
	RunCancelled Kind = "run_cancelled"
	RunDeleted   Kind = "run_deleted"
	TaskStarted  Kind = "task_started"
	TaskEnded    Kind = "task_ended"
	Answered     Kind = "answered"

	ActionTaken     Kind = "action_taken" // a tier-2 call
	ActionRequested Kind = "action_requested"
	ActionApproved  Kind = "action_approved"
	ActionEnded     Kind = "action_ended"
)

// The actors that hold no token.
const (
	Hub   = "(hub)"
	Forge = "(forge)" // someone acting on the forge itself
)

// Event is one entry of the log. It never holds a token or a lease id.
type Event struct {
	ID      int          // set by Append
	At      time.Time    // set by Append
	Key     identity.Key // of the project
	Project string       // its name, which only a read sets
	Number  int          // the issue, or 0
	Run     string       // or empty
	Kind    Kind
	Actor   string // a token's name, Hub or Forge
	Worker  string // the lease holder's display name, if a lease is involved
	Detail  string
}

// Append records an event as part of the transaction that makes it true.
func Append(tx *store.Tx, e Event) error {
	const insert = `INSERT INTO events (at, project, number, kind, actor, worker, detail, run) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`
	args := store.Args{tx.Now(), e.Key, e.Number, e.Kind, e.Actor, e.Worker, e.Detail, e.Run}
	if !e.Kind.needsPerson() {
		return tx.Exec(insert, args...)
	}
	if err := tx.QueryRow(insert+` RETURNING id`, args...).Scan(&e.ID); err != nil {
		return err
	}
	return raiseAlert(tx, e)
}

// Filter chooses among the events of some projects. Its other fields are optional.
type Filter struct {
	// Projects has the name of each by its key. Events of no project have the empty key.
	Projects map[identity.Key]string
	Number   int
	Run      string
	Kinds    []Kind
	Since    time.Time
	AfterID  int
}

// byTime reports whether it is the time that narrows the events down most.
func (f Filter) byTime() bool { return !f.Since.IsZero() && f.Number == 0 && f.Run == "" }

func (f Filter) where(args *store.Args) string {
	project := `project`
	if f.byTime() {
		project += ` || ''` // Or SQLite would read every event of the projects, through their index.
	}
	where := `WHERE at >= ` + args.Add(f.Since) + ` AND ` + project + ` IN ` + store.In(args, slices.Collect(maps.Keys(f.Projects)))
	if f.AfterID != 0 {
		where += ` AND id > ` + args.Add(f.AfterID)
	}
	if f.Number != 0 {
		where += ` AND number = ` + args.Add(f.Number)
	}
	if f.Run != "" {
		where += ` AND run <> '' AND run = ` + args.Add(f.Run)
	}
	if f.Kinds != nil {
		where += ` AND kind IN ` + store.In(args, f.Kinds)
	}
	return where
}

const selectEvents = `SELECT id, at, project, number, kind, actor, worker, detail, run FROM events `

func scanEvent(row store.Row) (e Event, err error) {
	err = row.Scan(&e.ID, &e.At, &e.Key, &e.Number, &e.Kind, &e.Actor, &e.Worker, &e.Detail, &e.Run)
	return e, err
}

func (f Filter) scan(row store.Row) (Event, error) {
	e, err := scanEvent(row)
	e.Project = f.Projects[e.Key]
	return e, err
}

// First returns up to limit events, oldest first.
func First(tx *store.Tx, f Filter, limit int) ([]Event, error) {
	args := store.Args{limit}
	query := selectEvents + f.where(&args) + ` ORDER BY id LIMIT $1`
	return store.All(tx, f.scan, query, args...)
}

// Latest returns up to limit events, newest first, and how many there are in all.
func Latest(tx *store.Tx, f Filter, limit int) (latest []Event, total int, err error) {
	var args store.Args
	where := f.where(&args)
	if err := tx.QueryRow(`SELECT count(*) FROM events `+where, args...).Scan(&total); err != nil {
		return nil, 0, err
	}
	order := `id DESC`
	if f.byTime() {
		order = `at DESC, id DESC`
	}
	query := selectEvents + where + ` ORDER BY ` + order + ` LIMIT ` + args.Add(limit)
	latest, err = store.All(tx, f.scan, query, args...)
	return latest, total, err
}

// Prune forgets the events from before a time.
func Prune(tx *store.Tx, before time.Time) error {
	return tx.Exec(`DELETE FROM events WHERE at < $1`, before)
}
