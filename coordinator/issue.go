package coordinator

import (
	"database/sql"
	"encoding/json"
	"errors"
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

	standing standing // the project's, once it has been read: see phaseIn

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

// standingOf returns the columns of the standing of the project that an expression names.
func standingOf(project string) string {
	return ` (SELECT phase FROM phases WHERE project = ` + project + `), EXISTS (SELECT 1 FROM pauses),
		coalesce((SELECT base_branch FROM mirrors WHERE project = ` + project + `), '') `
}

func (s *standing) columns() store.Args { return store.Args{&s.phase, &s.anyPause, &s.baseBranch} }

// phaseIn returns the phase of the issue's project, reading its standing once for the transaction that loaded the issue.
func (is *issue) phaseIn(tx *store.Tx) (_ config.Phase, err error) {
	if is.standing.phase == "" {
		err = tx.QueryRow(`SELECT`+standingOf("$1"), is.project.Key).Scan(is.standing.columns()...)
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
