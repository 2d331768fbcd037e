package coordinator

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/store"
)

// No forge can refuse a write that comes late, whether a proxy held it or a hub was
// paused with it in hand. So the hub expects such writes, and undoes them.

// inFlightWindow is how long a write whose reply is missing may still be applied.
const inFlightWindow = 2 * time.Minute

// markUnconfirmed is settle for a hub that has lost the lead. One of its writes may have been
// on its way, and have landed after those of the new leader, who would take it for a
// person's. So it calls their outcome unknown and has the issue delivered again.
func (d *delivery) markUnconfirmed(tx *store.Tx) error {
	is, err := d.c.lockIssue(tx, d.issue.project.Key, d.issue.Number)
	if err != nil || is.ID != d.issue.ID {
		return err
	}
	is.unconfirmed = union(is.unconfirmed, union(d.unconfirmed, union(d.added, d.removed)))
	is.note.pending = is.note.pending || d.noteID != 0
	is.revision++
	if err := d.c.save(tx, is); err != nil {
		return err
	}
	return d.c.enqueueAt(tx, is, forLabels)
}

// deleteDuplicateComments deletes a comment that was on its way when the lead was lost, if the new leader
// posted it first. It is the one write that a hub makes without the lead.
func (d *delivery) deleteDuplicateComments(ctx context.Context) error {
	if len(d.sent) == 0 {
		return nil
	}
	thread, err := d.tracker.ListComments(ctx, d.issue.Number)
	shown := make(map[string]bool)
	for _, comment := range thread {
		marker, _, _ := strings.Cut(comment.Body, "\n")
		if shown[marker] && slices.Contains(d.sent, comment.Body) {
			err = errors.Join(err, d.tracker.DeleteComment(ctx, comment.ID))
		}
		shown[marker] = true
	}
	return err
}

// markAllInFlight is for a hub that takes the lead after an outage. A label that the
// last leader was writing may be on its way, or be sent when that hub wakes.
func (c *ForgeWorkCoordinator) markAllInFlight(tx *store.Tx) error {
	writing, err := store.All(tx, scanIssueKey, `SELECT project, number FROM outbox JOIN issues USING (project, number) WHERE unconfirmed <> '[]' ORDER BY project, number`)
	if err != nil {
		return err
	}
	for _, key := range writing {
		if _, gone := c.registry.ByKey(key.project); gone != nil {
			continue
		}
		is, err := c.lockIssue(tx, key.project, key.number)
		if err != nil {
			return err
		}
		c.markInFlight(tx, is, labelWrites{minus(is.unconfirmed, is.seen), intersect(is.unconfirmed, is.seen)})
		if err := c.save(tx, is); err != nil {
			return err
		}
	}
	return nil
}

// markInFlight notes writes to a locked issue that may yet land, until a poll must have shown them.
func (c *ForgeWorkCoordinator) markInFlight(tx *store.Tx, is *issue, writes labelWrites) {
	if len(writes.add)+len(writes.remove) > 0 {
		is.inFlight, is.inFlightUntil = is.inFlight.union(writes), tx.Now().Add(inFlightWindow+c.cfg.PollInterval)
	}
}
