// Package events is the append-only log of who did what.
package events

import (
	"time"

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
	WriteFailed   Kind = "write_failed"
)

// The actors that hold no token.
const (
	Hub   = "(hub)"
	Forge = "(forge)" // someone acting on the forge itself
)

// Event is one entry of the log. It never holds a token or a lease id.
type Event struct {
	At      time.Time // set by Append
	Project string
	Number  int // the issue, or 0
	Kind    Kind
	Actor   string // a token's name, Hub or Forge
	Worker  string // the lease holder's display name, if a lease is involved
	Detail  string
}

// Append records an event as part of the transaction that makes it true.
func Append(tx *store.Tx, e Event) error {
	return tx.Exec(`INSERT INTO events (at, project, number, kind, actor, worker, detail) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		tx.Now(), e.Project, e.Number, e.Kind, e.Actor, e.Worker, e.Detail)
}
