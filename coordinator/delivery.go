package coordinator

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/leader"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// delivery brings one issue on the forge to its wanted state, in three steps: plan
// commits what is about to be written, write does it with no transaction open, and
// settle commits what came of it. A crash between them leaves labels unconfirmed and
// comments tried, which is what the next delivery needs to know.
type delivery struct {
	c       *ForgeWorkCoordinator
	tracker forge.IssueTracker
	upTo    urgency // a status comment that is less urgent stays pending

	// The plan.
	issue     *issue
	labels    labelWrites
	withNote  bool // it writes the status comment
	firstNote bool // the status comment has certainly never been posted
	comments  []pendingComment

	// The outcome.
	added, removed []string
	unconfirmed    []string
	inFlight       labelWrites
	closed         bool
	sent           []string         // the comments that it tried to post
	noteID         int64            // once the note is shown
	posted         map[int64]string // by comment: empty, or why it never can be
}

// deliver returns an error only if the issue could not be read or the store
// failed. A failed write stays in the outbox.
func (c *ForgeWorkCoordinator) deliver(ctx context.Context, p *projects.Project, number int, upTo urgency) error {
	d := &delivery{c: c, upTo: upTo, posted: make(map[int64]string)}
	tracker, _ := p.Tracker() // Without one, refresh fails.
	d.tracker = leaderTracker{tracker, c}
	unread := c.refresh(ctx, p, number, time.Time{}, d.plan)
	if unread != nil && (ctx.Err() != nil || errors.Is(unread, leader.ErrLost)) {
		return unread
	}
	failure := unread
	if unread == nil {
		failure = d.write(ctx)
	}

	// What was written must be recorded, even by a hub that is stopping.
	settling, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	err := c.db.Write(settling, func(tx *store.Tx) error {
		is, err := c.lockIssue(tx, p.Key, number)
		if err == nil {
			err = c.leader.Require(tx)
		}
		switch {
		case err != nil:
			return err
		case unread != nil:
			return c.scheduleRetry(tx, is, unread)
		}
		return d.settle(tx, is, failure)
	})
	if errors.Is(err, leader.ErrLost) && unread == nil && d.issue != nil {
		err = errors.Join(err, c.db.Write(settling, d.markUnconfirmed), d.deleteDuplicateComments(settling))
	}
	return errors.Join(unread, err)
}

func (d *delivery) plan(tx *store.Tx, is *issue) error {
	if err := d.c.leader.Require(tx); err != nil {
		return err
	}
	d.issue, d.labels, d.firstNote, d.comments = is, labelWrites{}, false, nil
	if is.gone {
		return abandonComments(tx, is, "the issue was deleted or transferred")
	}
	d.labels = is.beginWrites()
	if writes := is.escalationWrites(); len(writes.add)+len(writes.remove) == 0 {
		is.escalation = ""
	}
	is.revision++
	d.withNote = is.note.pending && !is.project.NoStatusComment && is.note.urgency() <= d.upTo
	if d.firstNote = d.withNote && is.note.marker == ""; d.firstNote {
		is.note.marker = newMarker("status")
	}
	var err error
	if d.comments, err = takeComments(tx, is); err != nil {
		return err
	}
	return d.c.save(tx, is)
}

// write stops at the first failure. It adds before it removes, so that the issue
// is never without a status.
func (d *delivery) write(ctx context.Context) error {
	if d.issue.gone {
		return nil
	}
	for _, status := range d.labels.add {
		name, err := d.c.spelling(ctx, d.issue.project, d.c.labels.label[status])
		if err == nil {
			err = d.tracker.AddLabel(ctx, d.issue.Number, name)
		}
		if (err == nil || errors.Is(err, forge.ErrOutcomeUnknown)) && d.issue.project.Forge == config.Gitea && strings.Contains(name, "/") {
			d.unconfirmed = d.labels.remove // If the label is an exclusive one, it has removed its siblings.
		}
		if err != nil {
			return d.failed(status, &d.inFlight.add, err)
		}
		d.added = append(d.added, status)
	}
	for _, status := range d.labels.remove {
		for _, name := range d.issue.Labels {
			if d.c.labels.statusOf(name) != status {
				continue
			}
			if err := d.tracker.RemoveLabel(ctx, d.issue.Number, name); err != nil {
				return d.failed(status, &d.inFlight.remove, err)
			}
		}
		d.removed, d.unconfirmed = append(d.removed, status), minus(d.unconfirmed, []string{status})
	}
	if err := d.writeEscalation(ctx); err != nil {
		return err
	}
	if err := d.writeNote(ctx); err != nil {
		return fmt.Errorf("writing the status comment: %w", err)
	}
	if err := d.writeComments(ctx); err != nil {
		return err
	}
	if err := d.writeParts(ctx); err != nil || !d.issue.closing {
		return err
	}
	if _, err := d.tracker.EditIssue(ctx, d.issue.Number, forge.IssueEdit{Open: new(false)}); err != nil {
		return fmt.Errorf("closing the issue: %w", err)
	}
	d.closed = true
	return nil
}

// failed notes in late a write that may yet be applied.
func (d *delivery) failed(status string, inFlight *[]string, err error) error {
	if errors.Is(err, forge.ErrOutcomeUnknown) {
		*inFlight = []string{status}
		d.unconfirmed = union(d.unconfirmed, *inFlight)
	}
	return fmt.Errorf("writing the label %s: %w", d.c.labels.label[status], err)
}

func (d *delivery) settle(tx *store.Tx, is *issue, failure error) error {
	// Whoever read the issue meanwhile had to overlook the unconfirmed labels, and so
	// may have overlooked a person. One more delivery will look again.
	// It also tells the mirror, and so the dependants, of a closing.
	again := is.revision != d.issue.revision || d.closed
	is.closing = is.closing && !d.closed
	if is.ID == d.issue.ID && !d.issue.gone {
		is.seen, is.unconfirmed = minus(union(is.seen, d.added), d.removed), d.unconfirmed
		is.revision++
		d.c.markInFlight(tx, is, d.inFlight)
		if d.noteID != 0 {
			is.note.id, is.note.pending = d.noteID, is.note.text != d.issue.note.text
		}
	}
	if err := d.c.save(tx, is); err != nil {
		return err
	}
	for id, problem := range d.posted {
		if err := settleComment(tx, id, problem); err != nil {
			return err
		}
		if problem != "" {
			if err := is.record(tx, events.Event{Kind: events.WriteFailed, Actor: events.Hub, Detail: problem}); err != nil {
				return err
			}
		}
	}
	if failure != nil {
		return d.c.scheduleRetry(tx, is, failure)
	}

	comments, err := pendingComments(tx, is)
	if err != nil {
		return err
	}
	if again || is.needsDelivery() || len(comments) > 0 {
		next := is.urgency()
		if len(comments) > 0 {
			next = forWords
		} else if again {
			next = min(next, forLabels)
		}
		return tx.Exec(`UPDATE outbox SET due_at = $3, urgency = $4, tries = 0, problem = '', permanent = FALSE WHERE project = $1 AND number = $2`,
			is.project.Key, is.Number, tx.Now(), int(next))
	}
	return tx.Exec(`DELETE FROM outbox WHERE project = $1 AND number = $2`, is.project.Key, is.Number)
}
