package coordinator

import (
	"slices"
	"strings"

	"github.com/leasehub/leasehub/store"
)

// save stores the hub's state of a locked issue, and brings the ready queue and
// the outbox in line with it.
func (c *ForgeWorkCoordinator) save(tx *store.Tx, is *issue) error {
	err := c.leaveReview(tx, is)
	if err != nil {
		return err
	}
	is.closing = is.closing && is.Open && is.status == statusDone
	if !is.contends() {
		is.conflicts, is.waitsFor = nil, 0
	}
	if is.readiness, err = c.readinessOf(tx, is); err != nil {
		return err
	}
	familySpent := is.kin.root != 0 && c.overBudget(is)
	if familySpent && is.readiness == ready {
		is.readiness = heldNotQueued
		if err := c.park(tx, is, parkedForBudget); err != nil {
			return err
		}
	}
	is.note.pending = is.note.pending && !is.project.NoStatusComment // Its text is kept, for everLeased.
	if err := saveChanges(tx, is); err != nil {
		return err
	}
	if hasLockLabel(is.Labels) {
		if err := saveLocks(tx, is); err != nil {
			return err
		}
	}
	if err := c.placeInQueue(tx, is); err != nil {
		return err
	}
	before := is.stored
	is.stored = is.issueState
	if familySpent && is.tally.spentUSD > before.tally.spentUSD {
		if err := c.parkSpentKin(tx, is); err != nil {
			return err
		}
	}
	if is.needsDelivery() && (!before.needsDelivery() || !slices.Equal(before.want, is.want) || before.note.text != is.note.text || is.urgency() < before.urgency()) {
		return c.enqueue(tx, is)
	}
	return nil
}

// saveChanges writes the columns of the hub's state that differ from what is stored. A claim or
// a completion changes a quarter of them, and each that is written costs time under the lock.
func saveChanges(tx *store.Tx, is *issue) error {
	is.tally.dropStaleCause(is.status)
	was, u := &is.stored, newUpdate(is)
	set(u, "revision", was.revision, is.revision)
	set(u, "status", was.status, is.status)
	u.setList("seen", was.seen, is.seen)
	u.setList("want", was.want, is.want)
	u.setList("unconfirmed", was.unconfirmed, is.unconfirmed)
	u.setList("in_flight_adds", was.inFlight.add, is.inFlight.add)
	u.setList("in_flight_removals", was.inFlight.remove, is.inFlight.remove)
	set(u, "in_flight_until", was.inFlightUntil, is.inFlightUntil)
	set(u, "touched", was.touched, is.touched)
	set(u, "leased", was.leased, is.leased)
	set(u, "blocked", was.blocked, is.blocked)
	set(u, "saving", was.saving, is.saving)
	set(u, "closing", was.closing, is.closing)
	set(u, "readiness", was.readiness, is.readiness)
	set(u, "attempts", was.attempts, is.attempts)
	set(u, "queued_at", was.queuedAt, is.queuedAt)
	set(u, "note", was.note.text, is.note.text)
	set(u, "note_pending", was.note.pending, is.note.pending)
	set(u, "note_marker", was.note.marker, is.note.marker)
	set(u, "note_id", was.note.id, is.note.id)
	set(u, "trust", was.trust.encode(), is.trust.encode())
	set(u, "person_queued", was.personQueued, is.personQueued)
	set(u, "rounds", was.rounds, is.rounds)
	set(u, "rework", was.rework.encode(), is.rework.encode())
	u.setList("conflicts", was.conflicts, is.conflicts)
	set(u, "waits_for", was.waitsFor, is.waitsFor)
	set(u, "escalation", was.escalation, is.escalation)
	setTally(u, was.tally, is.tally)
	set(u, "parent", was.kin.parent, is.kin.parent)
	set(u, "root", was.kin.root, is.kin.root)
	set(u, "depth", was.kin.depth, is.kin.depth)
	set(u, "parts", was.kin.parts, is.kin.parts)
	set(u, "parts_due", was.kin.partsDue, is.kin.partsDue)
	return u.run(tx)
}

func setTally(u *update, was, now tally) {
	set(u, "spent_usd", was.spentUSD, now.spentUSD)
	set(u, "kin_forgiven_usd", was.kinForgivenUSD, now.kinForgivenUSD)
	set(u, "provider_failures", was.providerFailures, now.providerFailures)
	set(u, "parked_for", was.parkedFor, now.parkedFor)
	set(u, "question", was.question, now.question)
}

// An update is the columns of an issue's row that are to be written.
type update struct {
	args        store.Args
	assignments []string
}

func newUpdate(is *issue) *update { return &update{args: store.Args{is.project.Key, is.Number}} }

func set[T comparable](u *update, column string, was, now T) {
	if was != now {
		u.assignments = append(u.assignments, column+" = "+u.args.Add(now))
	}
}

func (u *update) setList(column string, was, now []string) {
	if !slices.Equal(was, now) {
		u.assignments = append(u.assignments, column+" = "+u.args.Add(now))
	}
}

func (u *update) run(tx *store.Tx) error {
	if len(u.assignments) == 0 {
		return nil
	}
	return tx.Exec(`UPDATE issues SET `+strings.Join(u.assignments, ", ")+` WHERE project = $1 AND number = $2`, u.args...)
}

// saveCopy stores the forge's side of a locked issue.
func saveCopy(tx *store.Tx, is *issue) error {
	return tx.Exec(`
		UPDATE issues SET forge_id = $3, is_open = $4, gone = $5, created_at = $6, updated_at = $7, labels = $8,
			assignees = $9, blockers = $10, author = $11, url = $12, title = $13, body = $14,
			not_planned = $15, as_target = $16, comment_count = $17
		WHERE project = $1 AND number = $2`,
		is.project.Key, is.Number, is.ID, is.Open, is.gone, is.CreatedAt, is.UpdatedAt, is.Labels,
		is.Assignees, is.blockers, is.Author, is.URL, is.Title, is.Body,
		is.NotPlanned, is.asTarget(), is.Comments)
}
