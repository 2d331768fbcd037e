package mergequeue

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/labels"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// An entry is a change on its way to the default branch.
type entry struct {
	project projects.Key
	number  int // the pull request's, or on a local project the issue's
	// version grows with each write, so that a runner never overwrites a person's decision.
	version int

	issue      int // 0 for a pull request that a person has added
	title, url string
	priority   int // 0 is the most urgent
	head       string

	state    api.MergeState
	reason   string   // what it waits for
	obstacle obstacle // why it is blocked, if it is
	// approved is the head that an admin has read and approved. Added is one that an admin has
	// added, which is leave for all but what must be read first.
	approved, added string
	action          string // the approval that it waits for
	enteredAt       time.Time
	restedFor       time.Time // see rest.go

	candidate candidate
	merge     mergeCall
}

// An obstacle says what ends a block, besides add_merge and resume_merges.
type obstacle string

const (
	removed     obstacle = "removed"  // nothing: a person took it out
	rejected    obstacle = "rejected" // a push
	failed      obstacle = "failed"   // a push, or resume_merges
	refused     obstacle = "refused"  // those, or any change to the pull request
	folderEdits obstacle = "edits"    // those, or a clean folder
)

// A candidate is the commit on which a change is judged. It is stored as JSON, by these names.
type candidate struct {
	// Onto is the tree that the change was merged into, and Tree the result. Tree is empty if
	// that merge is no candidate, and Commit if one is yet to be made of it.
	Onto, Tree, Commit string
	// Branch is where the project's CI finds it, and Run is the run that verifies it.
	Branch, Run string
	// Update says that it is, or is to become, the head of the pull request itself.
	Update  bool
	Retried bool
	// Faulted says that verify's environment failed on it while others were ahead of it.
	Faulted   bool `json:",omitempty"`
	StartedAt time.Time
	Checks    []forge.Check // as last read
}

// A mergeCall is a merge that may have been made. It is stored as JSON, by these names.
type mergeCall struct {
	Tree   string // that passed
	Commit string // that lands it, on a local project
	At     time.Time
}

const selectEntries = `
	SELECT project, number, version, issue, title, url, priority, head, state, reason, obstacle, approved, added, action, entered_at, candidate, merge, rested_for
	FROM merge_entries `

func scanEntry(row store.Row) (*entry, error) {
	var e entry
	var candidate, merge []byte
	err := row.Scan(&e.project, &e.number, &e.version, &e.issue, &e.title, &e.url, &e.priority, &e.head, &e.state, &e.reason, &e.obstacle,
		&e.approved, &e.added, &e.action, &e.enteredAt, &candidate, &merge, &e.restedFor)
	if err != nil {
		return nil, err
	}
	return &e, errors.Join(json.Unmarshal(candidate, &e.candidate), json.Unmarshal(merge, &e.merge))
}

// loadEntries returns a project's entries, those in the queue first and in its order.
func loadEntries(tx *store.Tx, project projects.Key) ([]*entry, error) {
	all, err := store.All(tx, scanEntry, selectEntries+`WHERE project = $1`, project)
	sortEntries(all)
	return all, err
}

func sortEntries(all []*entry) {
	group := func(e *entry) int {
		switch {
		case !e.state.InQueue():
			return 2
		case e.merge.Tree == "":
			return 1
		}
		return 0 // The forge may be merging it, so nothing overtakes it.
	}
	slices.SortFunc(all, func(a, b *entry) int {
		return cmp.Or(group(a)-group(b), a.priority-b.priority, a.enteredAt.Compare(b.enteredAt), a.number-b.number)
	})
}

// loadEntry returns nil if there is none.
func loadEntry(tx *store.Tx, project projects.Key, number int) (*entry, error) {
	found, err := store.All(tx, scanEntry, selectEntries+`WHERE project = $1 AND number = $2`+tx.Dialect().Lock("merge_entries"), project, number)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// lockOrAddEntry returns an entry for a transaction that will change it.
func lockOrAddEntry(tx *store.Tx, project projects.Key, number int) (*entry, error) {
	err := tx.Exec(`INSERT INTO merge_entries (project, number, priority, reason) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		project, number, labels.Rank(labels.Normal), notInspected)
	if err != nil {
		return nil, err
	}
	return loadEntry(tx, project, number)
}

const notInspected = "the hub has yet to look at it"

// errChanged means that someone else has written an entry since it was read.
var errChanged = errors.New("the entry has changed")

// save stores an entry, or fails with errChanged.
func (e *entry) save(tx *store.Tx) error {
	candidate, _ := json.Marshal(e.candidate) // Both hold only strings, flags and times.
	merge, _ := json.Marshal(e.merge)
	current, err := tx.Changed(`
		UPDATE merge_entries SET version = $3 + 1, issue = $4, title = $5, url = $6, priority = $7, head = $8, state = $9, reason = $10,
			obstacle = $11, approved = $12, added = $13, action = $14, entered_at = $15, candidate = $16, merge = $17, rested_for = 0
		WHERE project = $1 AND number = $2 AND version = $3`,
		e.project, e.number, e.version, e.issue, e.title, e.url, e.priority, e.head, e.state, e.reason,
		e.obstacle, e.approved, e.added, e.action, e.enteredAt, string(candidate), string(merge))
	if !current {
		return cmp.Or(err, errChanged)
	}
	tx.AfterCommit(func() { e.version, e.restedFor = e.version+1, time.Time{} })
	return nil
}

// delete removes an entry, or fails with errChanged.
func (e *entry) delete(tx *store.Tx, why string) error {
	current, err := tx.Changed(`DELETE FROM merge_entries WHERE project = $1 AND number = $2 AND version = $3`, e.project, e.number, e.version)
	if !current {
		return cmp.Or(err, errChanged)
	}
	tx.AfterCommit(func() { e.state = "" })
	return e.withdraw(tx, why)
}

// withdraw takes back the request for approval, if there is one.
func (e *entry) withdraw(tx *store.Tx, why string) error {
	if e.action == "" {
		return nil
	}
	return actions.Withdraw(tx, e.action, why)
}

// leave takes an entry out of the queue, if it is there, and so out of its place.
func (e *entry) leave(state api.MergeState, reason string) {
	e.state, e.reason, e.obstacle, e.candidate, e.enteredAt = state, reason, "", candidate{}, time.Time{}
}

// record logs an event under the entry's issue, or else under its pull request.
func (e *entry) record(tx *store.Tx, kind events.Kind, actor, detail string) error {
	return events.Append(tx, events.Event{Key: e.project, Number: cmp.Or(e.issue, e.number), Kind: kind, Actor: actor, Detail: detail})
}

// local reports whether the entry has no pull request.
func (e *entry) local() bool { return e.number == e.issue }

func (e *entry) name() string {
	if e.local() {
		return branches.Name(e.issue)
	}
	return fmt.Sprint("pull request #", e.number)
}
