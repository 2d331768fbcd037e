package coordinator

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// issue is a row of the mirror.
type issue struct {
	project *projects.Project
	forge.Issue
	blockers []string // from the forge's own dependency feature, as owner/repo#12

	// threadRead is the threadStamp at which its thread was read. It is empty while none is stored.
	threadRead string

	kinSpentUSD float64 // by the rest of its family, when it was loaded

	standing standing // the project's, once phaseIn has read it

	issueState
	stored issueState // as last loaded or saved
}

// standing is what a claim needs to know of a project, and reads in one query.
type standing struct {
	phase      config.Phase
	anyPause   bool // of this project or another, or of the hub
	baseBranch string
}

// issueState is what the hub knows of an issue beyond the forge's copy.
type issueState struct {
	statusLabels
	inFlightUntil time.Time // when statusLabels.late no longer holds
	revision      int64
	gone          bool // deleted or transferred
	touched       bool // the hub has written to it, or is about to
	leased        bool
	blocked       bool // a dependency is not known to be met
	saving        bool // the work of its last lease is yet to be handed over
	closing       bool // the hub is to close it
	readiness     readiness
	attempts      int
	queuedAt      time.Time
	note          statusComment

	trust        trustState
	personQueued bool // a person has queued it at some time
	rounds       int  // how often its work has come back
	rework       reworkState
	conflicts    []string // the paths on which it takes turns
	waitsFor     int      // the issue whose turn it is, if not its own
	tally        tally
	kin          kinship
	escalation   Complexity // to which it has been raised, until its labels show that
}

const issueColumns = `
	i.project, i.number, i.revision, i.status, i.seen, i.want, i.unconfirmed, i.in_flight_adds, i.in_flight_removals, i.in_flight_until,
	i.touched, i.leased, i.blocked, i.saving, i.closing, i.readiness,
	i.attempts, i.queued_at, i.note, i.note_pending, i.note_marker, i.note_id, i.forge_id, i.is_open, i.gone, i.not_planned,
	i.person_queued, i.rounds, i.rework, i.conflicts, i.waits_for, i.trust, i.spent_usd, i.provider_failures, i.parked_for,
	i.question, i.escalation, i.thread_read, i.comment_count,
	i.parent, i.root, i.depth, i.parts, i.parts_due, i.kin_forgiven_usd, ` + kinSpentSQL + `,
	i.created_at, i.updated_at, i.labels, i.assignees, i.blockers, i.author, i.url, i.title, i.body `

const selectIssues = `SELECT` + issueColumns + `FROM issues i `

// scanIssue fails with projects.ErrNotFound for an issue of a project that has
// left the registry.
func (c *ForgeWorkCoordinator) scanIssue(row store.Row) (*issue, error) {
	return c.scanIssueAfter(nil, row)
}

// scanIssueAfter is scanIssue for a row that has other columns first.
func (c *ForgeWorkCoordinator) scanIssueAfter(first store.Args, row store.Row) (*issue, error) {
	var is issue
	var project projects.Key
	var rework, trust []byte
	err := row.Scan(append(first,
		&project, &is.Number, &is.revision, &is.status, &is.seen, &is.want, &is.unconfirmed, &is.inFlight.add, &is.inFlight.remove, &is.inFlightUntil,
		&is.touched, &is.leased, &is.blocked, &is.saving, &is.closing, &is.readiness,
		&is.attempts, &is.queuedAt, &is.note.text, &is.note.pending, &is.note.marker, &is.note.id, &is.ID, &is.Open, &is.gone, &is.NotPlanned,
		&is.personQueued, &is.rounds, &rework, &is.conflicts, &is.waitsFor, &trust, &is.tally.spentUSD, &is.tally.providerFailures, &is.tally.parkedFor,
		&is.tally.question, &is.escalation, &is.threadRead, &is.Comments,
		&is.kin.parent, &is.kin.root, &is.kin.depth, &is.kin.parts, &is.kin.partsDue, &is.tally.kinForgivenUSD, &is.kinSpentUSD,
		&is.CreatedAt, &is.UpdatedAt, &is.Labels, &is.Assignees, &is.blockers, &is.Author, &is.URL, &is.Title, &is.Body)...)
	if err == nil {
		err = errors.Join(decodeStored(rework, &is.rework), decodeStored(trust, &is.trust))
	}
	if err != nil {
		return nil, err
	}
	is.stored = is.issueState
	is.project, err = c.registry.ByKey(project)
	return &is, err
}

// decodeStored reads a column of JSON, which is empty for the zero value.
func decodeStored[T reworkState | trustState](stored []byte, into *T) error {
	if len(stored) == 0 {
		return nil
	}
	return json.Unmarshal(stored, into)
}

// loadIssue returns nil for an issue that the mirror does not have.
func (c *ForgeWorkCoordinator) loadIssue(tx *store.Tx, project projects.Key, number int) (*issue, error) {
	return orNil(c.scanIssue(tx.QueryRow(selectIssues+`WHERE project = $1 AND number = $2`, project, number)))
}

// lockIssue is loadIssue for a transaction that may change the issue.
func (c *ForgeWorkCoordinator) lockIssue(tx *store.Tx, project projects.Key, number int) (*issue, error) {
	return orNil(c.scanIssue(tx.QueryRow(selectIssues+`WHERE project = $1 AND number = $2`+tx.Dialect().Lock("i"), project, number)))
}

// lockOrAddIssue is lockIssue, but adds a blank row, whose ID is 0, if there is none.
func (c *ForgeWorkCoordinator) lockOrAddIssue(tx *store.Tx, project projects.Key, number int) (*issue, error) {
	if is, err := c.lockIssue(tx, project, number); is != nil || err != nil {
		return is, err
	}
	if err := tx.Exec(`INSERT INTO issues (project, number) VALUES ($1, $2) ON CONFLICT DO NOTHING`, project, number); err != nil {
		return nil, err
	}
	return c.lockIssue(tx, project, number)
}

// orNil turns a missing row into nil.
func orNil[T any](row *T, err error) (*T, error) {
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return row, nil
}

// phaseIn returns the phase of the issue's project, reading its standing once for the transaction that loaded the issue.
func (is *issue) phaseIn(tx *store.Tx) (_ config.Phase, err error) {
	if s := &is.standing; s.phase == "" {
		err = tx.QueryRow(`
			SELECT phase, EXISTS (SELECT 1 FROM pauses), coalesce((SELECT base_branch FROM mirrors WHERE project = $1), '')
			FROM phases WHERE project = $1`, is.project.Key).Scan(&s.phase, &s.anyPause, &s.baseBranch)
	}
	return is.standing.phase, err
}

// everLeased goes by the status comment, which the first claim begins and nothing takes away.
func (is *issue) everLeased() bool { return is.note.text != "" }

// setStatus is a change of status by the hub.
func (is *issue) setStatus(tx *store.Tx, status string) {
	is.set(status)
	is.touched = true
	if status == statusQueued {
		is.queuedAt = tx.Now()
	}
}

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
	err = tx.Exec(`
		UPDATE issues SET revision = $3, status = $4, seen = $5, want = $6, unconfirmed = $7, touched = $8, leased = $9,
			blocked = $10, readiness = $11, attempts = $12, queued_at = $13,
			note = $14, note_pending = $15, note_marker = $16, note_id = $17, saving = $18, closing = $19,
			in_flight_adds = $20, in_flight_removals = $21, in_flight_until = $22,
			person_queued = $23, rounds = $24, rework = $25, conflicts = $26, waits_for = $27, trust = $28
		WHERE project = $1 AND number = $2`,
		is.project.Key, is.Number, is.revision, is.status, is.seen, is.want, is.unconfirmed, is.touched, is.leased,
		is.blocked, is.readiness, is.attempts, is.queuedAt,
		is.note.text, is.note.pending, is.note.marker, is.note.id, is.saving, is.closing,
		is.inFlight.add, is.inFlight.remove, is.inFlightUntil,
		is.personQueued, is.rounds, is.rework.encode(), is.conflicts, is.waitsFor, is.trust.encode())
	if err != nil {
		return err
	}
	if err := cmp.Or(saveTally(tx, is), saveKinship(tx, is)); err != nil {
		return err
	}
	if is.escalation != is.stored.escalation {
		if err := tx.Exec(`UPDATE issues SET escalation = $3 WHERE project = $1 AND number = $2`, is.project.Key, is.Number, is.escalation); err != nil {
			return err
		}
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

// needsDelivery reports whether the forge may not show the labels, the status comment and the state it should.
func (s *issueState) needsDelivery() bool {
	writes := s.difference()
	return !s.gone && (len(writes.add)+len(writes.remove)+len(s.unconfirmed) > 0 || s.note.pending || s.closing || s.escalation != "" ||
		s.kin.partsDue && s.readiness != heldClosed)
}

// record appends an event about the issue.
func (is *issue) record(tx *store.Tx, e events.Event) error {
	e.Key, e.Number = is.project.Key, is.Number
	return events.Append(tx, e)
}

// issueKey names an issue of one of the hub's projects.
type issueKey struct {
	project projects.Key
	number  int
}

func scanIssueKey(row store.Row) (k issueKey, err error) {
	err = row.Scan(&k.project, &k.number)
	return k, err
}
