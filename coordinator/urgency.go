package coordinator

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/leasehub/leasehub/forge/github"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// On a paced forge the outbox sends what is most urgent first, and holds back what can wait
// while the credential's budget is short. What is held goes on coalescing, so a label or a
// text that is overtaken meanwhile is never sent.

// urgency is the place in that order of a row of the outbox, by the most urgent of its writes.
type urgency int

const (
	forWords    urgency = iota // questions, comments and parts, with their issue's labels
	forLabels                  // and closings
	forNoteEdit                // of the status comment
	forNewNote                 // which takes what a pull request could have had
	urgencies
)

// everyUrgency lets a query seek in the outbox's index, whatever the urgency.
const everyUrgency = `urgency IN (0, 1, 2, 3)`

// patience is how long a project's writes of one urgency are held before the oldest goes
// anyway, so that none starves. It is multiplied by the projects that share the credential.
var patience = [urgencies]time.Duration{forLabels: 30 * time.Second, forNoteEdit: 2 * time.Minute, forNewNote: 3 * time.Minute}

// urgency knows nothing of the comments that are in the outbox.
func (s *issueState) urgency() urgency {
	rest := *s
	rest.note.pending = false
	switch {
	case s.kin.partsDue && s.readiness != heldClosed:
		return forWords
	case s.note.pending && !rest.needsDelivery():
		return s.note.urgency()
	}
	return forLabels
}

func (s statusComment) urgency() urgency {
	if s.id == 0 {
		return forNewNote
	}
	return forNoteEdit
}

// dueRow is a row of the outbox that is due.
type dueRow struct {
	number  int
	urgency urgency
	dueAt   time.Time
}

// loadDue returns a project's oldest due rows of each urgency, the most urgent first.
func loadDue(tx *store.Tx, project projects.Key, each int) (due []dueRow, err error) {
	// With the limit as a parameter, SQLite would compile it anew each time.
	query := `SELECT number, due_at FROM outbox WHERE project = $1 AND urgency = $2 AND due_at <= $3 ORDER BY due_at, number LIMIT ` + strconv.Itoa(each)
	for u := range urgencies {
		rows, err := store.All(tx, func(row store.Row) (r dueRow, err error) {
			r.urgency = u
			err = row.Scan(&r.number, &r.dueAt)
			return r, err
		}, query, project, int(u), tx.Now())
		if err != nil {
			return nil, err
		}
		due = append(due, rows...)
	}
	return due, nil
}

// nextBatch returns the rows to deliver now, and the least urgent write that they may make.
func (c *ForgeWorkCoordinator) nextBatch(ctx context.Context, p *projects.Project) (batch []dueRow, upTo urgency, err error) {
	if p.Paced() {
		return c.nextPaced(ctx, p)
	}
	const size = 128 // Slots stand empty while the last of a batch end.
	batch, err = store.Get(ctx, c.db, func(tx *store.Tx) ([]dueRow, error) { return loadDue(tx, p.Key, size) })
	slices.SortStableFunc(batch, func(a, b dueRow) int { return a.dueAt.Compare(b.dueAt) })
	return batch[:min(len(batch), size)], forNewNote, err
}

// nextPaced chooses one row at a time, since a more urgent one may come during any delivery.
func (c *ForgeWorkCoordinator) nextPaced(ctx context.Context, p *projects.Project) ([]dueRow, urgency, error) {
	sharing := slices.DeleteFunc(c.registry.List(), func(other *projects.Project) bool {
		return other.Key == p.Key || other.Stopped() != nil || other.Credential() != p.Credential()
	})
	var own, others []dueRow
	err := c.db.Read(ctx, func(tx *store.Tx) (err error) {
		own, err = loadDue(tx, p.Key, 2)
		others = nil
		for i := 0; i < len(sharing) && len(own) > 0 && err == nil; i++ {
			var theirs []dueRow
			theirs, err = loadDue(tx, sharing[i].Key, 1)
			others = append(others, theirs...)
		}
		return err
	})
	held := &c.projectState(p.Key).held
	if err != nil || len(own) == 0 {
		*held = holding{}
		return nil, 0, err
	}
	short, err := p.Shortage(ctx)
	if err != nil {
		return nil, 0, err
	}
	if affordable(short) < own[len(own)-1].urgency && !held.told {
		held.told = true
		c.log.Warn("the forge's hourly budget is short, so labels and status comments wait for pull requests, merges and questions", "project", p.Name)
	}

	upTo := affordable(short)
	for _, waiting := range slices.Concat(own[1:], others) {
		upTo = min(upTo, waiting.urgency)
	}
	if overdue, ok := held.overdue(own, len(sharing)+1); ok {
		return []dueRow{overdue}, overdue.urgency, nil
	}
	if own[0].urgency > upTo {
		return nil, 0, nil // The leader's next tick looks again.
	}
	held.since[own[0].urgency] = time.Time{}
	return own[:1], upTo, nil
}

// affordable returns the least urgent write that a budget has room for.
func affordable(short github.Shortage) urgency {
	switch {
	case short.Requests:
		return forWords
	case short.Content:
		return forNoteEdit
	}
	return forNewNote
}

// holding is what a project's outbox remembers of the writes that it has not let go.
type holding struct {
	since [urgencies]time.Time // when rows of an urgency began to wait without one going
	told  bool                 // the log has said that the budget is short
}

// overdue returns the oldest row of an urgency whose patience has run out, and starts that afresh.
func (h *holding) overdue(due []dueRow, sharers int) (dueRow, bool) {
	for u := forLabels; u < urgencies; u++ {
		switch i := slices.IndexFunc(due, func(r dueRow) bool { return r.urgency == u }); {
		case i < 0:
			h.since[u] = time.Time{}
		case h.since[u].IsZero():
			h.since[u] = time.Now()
		case time.Since(h.since[u]) >= patience[u]*time.Duration(sharers):
			h.since[u] = time.Time{}
			return due[i], true
		}
	}
	return dueRow{}, false
}
