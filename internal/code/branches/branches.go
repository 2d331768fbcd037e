// Package branches is the table of issues' branches: which commit the hub has accepted
// for each, and how far that has got towards the forge.
//
// The row, not a git ref, says where a branch is, so that one transaction can check a
// lease and move its branch. Like events it is a leaf that works in its caller's
// transaction: package publish moves branches, package pulls waits for them, and the coordinator shows them.
package branches

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/store"
)

const prefix = "leasehub/issue-"

// Name returns the name of an issue's branch.
func Name(number int) string { return prefix + strconv.Itoa(number) }

// Issue undoes Name, and is 0 for any other branch.
func Issue(name string) int {
	if number, _ := strconv.Atoi(strings.TrimPrefix(name, prefix)); number > 0 && name == Name(number) {
		return number
	}
	return 0
}

// QueuePrefix begins the names of the branches that only the merge queue writes.
const QueuePrefix = "leasehub/queue/"

// InQueue reports whether a branch is the merge queue's, or could get in the way of one.
func InQueue(name string) bool { return strings.HasPrefix(strings.ToLower(name)+"/", QueuePrefix) }

// Reserved reports whether a branch is an issue's or the merge queue's, or could get in the
// way of one, as git keeps no branch beside a folder of the same name.
func Reserved(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, prefix) || name == "leasehub" || InQueue(name)
}

// Topic is notified when a row changes.
const Topic = "branches"

// State is how far a branch has got.
type State string

// The states.
const (
	Delivered State = "delivered" // the forge has all that it should
	Pending   State = "pending"   // it is being sent, or will be at DueAt
	Held      State = "held"      // it waits for an admin's approval
	Stuck     State = "stuck"     // it waits for other commits, or for a person to have it tried again
)

// Branch is the hub's side of one issue's branch.
type Branch struct {
	Project identity.Key
	Number  int

	// Head is the last accepted commit, and Ref keeps it in the hub's copy.
	Head, Ref            string
	PusherID, PusherName string
	// Unsent says that the forge has not had Head. Until it has, Head is the branch.
	Unsent bool
	// Sent is the last commit that the hub put on the forge, and Sending one that it may have.
	Sent, Sending string
	// Theirs is the last commit that anyone else put there. No push may drop it.
	Theirs string

	// Asked stands for the guarded changes that Action is about, and Approved for those that may go.
	Asked, Action, Approved string

	State             State
	Problem           string // why it is not delivered, if more than time stands in the way
	EnqueuedAt, DueAt time.Time
	Tries             int
}

const selectBranches = `
	SELECT project, number, head, ref, pusher_id, pusher_name, unsent, sent, sending, theirs, asked, action, approved,
		state, problem, enqueued_at, due_at, tries
	FROM branches `

func scan(row store.Row) (b Branch, err error) {
	err = row.Scan(&b.Project, &b.Number, &b.Head, &b.Ref, &b.PusherID, &b.PusherName, &b.Unsent, &b.Sent, &b.Sending, &b.Theirs,
		&b.Asked, &b.Action, &b.Approved, &b.State, &b.Problem, &b.EnqueuedAt, &b.DueAt, &b.Tries)
	return b, err
}

// Load returns an issue's branch, which has no Head if the hub never accepted a commit for it.
func Load(tx *store.Tx, project identity.Key, number int) (Branch, error) {
	b, err := scan(tx.QueryRow(selectBranches+`WHERE project = $1 AND number = $2`, project, number))
	if errors.Is(err, sql.ErrNoRows) {
		return Branch{Project: project, Number: number, State: Delivered}, nil
	}
	return b, err
}

// HasCommitsSQL is whether the branch of the issue i has a Head.
const HasCommitsSQL = ` EXISTS (SELECT 1 FROM branches b WHERE b.project = i.project AND b.number = i.number AND b.head <> '')`

// Change locks a branch, lets change edit it, and stores it unless that fails. A
// transaction that also locks the issue must do so first.
func Change(tx *store.Tx, project identity.Key, number int, change func(*Branch) error) error {
	if err := tx.Exec(`INSERT INTO branches (project, number) VALUES ($1, $2) ON CONFLICT DO NOTHING`, project, number); err != nil {
		return err
	}
	b, err := scan(tx.QueryRow(selectBranches+`WHERE project = $1 AND number = $2`+tx.Dialect().Lock("branches"), project, number))
	if err == nil {
		err = change(&b)
	}
	if err != nil {
		return err
	}
	err = tx.Exec(`
		UPDATE branches SET head = $3, ref = $4, pusher_id = $5, pusher_name = $6, unsent = $7, sent = $8, sending = $9, theirs = $10,
			asked = $11, action = $12, approved = $13, state = $14, problem = $15, enqueued_at = $16, due_at = $17, tries = $18
		WHERE project = $1 AND number = $2`,
		project, number, b.Head, b.Ref, b.PusherID, b.PusherName, b.Unsent, b.Sent, b.Sending, b.Theirs,
		b.Asked, b.Action, b.Approved, b.State, b.Problem, b.EnqueuedAt, b.DueAt, b.Tries)
	if err != nil {
		return err
	}
	return tx.Notify(Topic)
}

// Enqueue makes the branch due for delivery now.
func (b *Branch) Enqueue(now time.Time) {
	if b.State == Delivered {
		b.EnqueuedAt = now
	}
	b.State, b.Problem, b.DueAt, b.Tries = Pending, "", now, 0
}

// Retry makes an undelivered branch due now. An approval that was not given is asked for again.
func Retry(tx *store.Tx, project identity.Key, number int) error {
	if b, err := Load(tx, project, number); err != nil || b.State == Delivered || b.State == Held {
		return err
	}
	return Change(tx, project, number, func(b *Branch) error {
		b.Asked = ""
		b.Enqueue(tx.Now())
		return nil
	})
}

// Merged ends a branch whose work has been merged, unless newer commits are on their way.
func Merged(tx *store.Tx, project identity.Key, number int) error {
	if ended, err := tx.Changed(`UPDATE branches SET head = '' WHERE project = $1 AND number = $2 AND state = 'delivered'`, project, number); !ended {
		return err
	}
	return SetPaths(tx, project, number, nil)
}

// Undelivered returns the branches of some projects that the forge does not show as it should.
func Undelivered(tx *store.Tx, projects ...identity.Key) ([]Branch, error) {
	var args store.Args
	query := selectBranches + `WHERE state <> 'delivered' AND project IN ` + store.In(&args, projects) + ` ORDER BY enqueued_at`
	return store.All(tx, scan, query, args...)
}

// SelectUndelivered is a query for the project, number, enqueued_at, problem and permanent of
// every undelivered branch, to be joined with the other pending writes. Waiting for
// an approval is no problem.
const SelectUndelivered = `
	SELECT project, number, enqueued_at, CASE WHEN state = 'held' THEN '' ELSE problem END AS problem, state = 'stuck' AS permanent
	FROM branches WHERE state <> 'delivered'`

// awaitTimeout is how long a caller waits to be told that the forge has its work.
const awaitTimeout = 10 * time.Second

// Await returns what load gives once that is delivered or has met an obstacle, or else after some seconds.
func Await(ctx context.Context, db *store.DB, load func(*store.Tx) (Branch, error)) (Branch, error) {
	waiting, cancel := context.WithTimeout(ctx, awaitTimeout)
	defer cancel()
	for {
		changed := db.Watch(Topic)
		b, err := store.Get(context.WithoutCancel(ctx), db, load)
		if err != nil || b.State == Delivered || b.Problem != "" || !loop.Sleep(waiting, awaitTimeout, changed) {
			return b, err
		}
	}
}

// At returns the branch's commit, given the forge's, which may be none. Deleting it
// there does not take the work from the next holder.
func (b Branch) At(tip string) string {
	if b.Unsent || tip == "" {
		return b.Head
	}
	return tip
}

// MustKeep returns the commit of someone else that the branch has to contain, given
// the forge's. It is empty if there is none.
func (b Branch) MustKeep(tip string) string {
	if tip != "" && (tip == b.Sent || tip == b.Sending) {
		return b.Theirs
	}
	return tip
}

// Describe says how an undelivered branch stands, in a sentence.
func (b Branch) Describe() string {
	switch {
	case b.State == Delivered:
		return ""
	case b.Problem == "":
		return fmt.Sprintf("The hub has %.10s and is sending it on.", b.Head)
	case b.State == Pending:
		return fmt.Sprintf("The hub has %.10s and keeps trying to send it on: %s.", b.Head, b.Problem)
	}
	return fmt.Sprintf("The hub keeps %.10s, but %s.", b.Head, b.Problem)
}
