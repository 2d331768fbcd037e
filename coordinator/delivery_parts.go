package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/deps"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/store"
)

// A part is made after those that it comes after, so its body names them from the first
// moment. It is made without a status, and gets one in the transaction that records it. So
// an issue that the forge makes late, from a request that the hub gave up, is never handed out.

// partSettles is how long a forge may take to list an issue whose request had no reply.
const partSettles = 5 * time.Second

// writeParts makes and links the parts that an open issue still lacks.
func (d *delivery) writeParts(ctx context.Context) error {
	if !d.issue.kin.partsDue || !d.issue.Open {
		return nil
	}
	parts, err := store.Get(ctx, d.c.db, func(tx *store.Tx) ([]part, error) { return loadParts(tx, d.issue) })
	if err != nil {
		return err
	}
	after := make([][]int, len(parts))
	for i, p := range parts {
		after[i] = p.draft.After
	}
	order, _ := deps.Order(after) // The split refused a cycle.
	for _, i := range order {
		if parts[i].Number == 0 {
			if err := d.makePart(ctx, parts, &parts[i]); err != nil {
				return fmt.Errorf("making the part %q: %w", parts[i].Title, err)
			}
		}
	}
	for _, p := range parts {
		if err := d.linkPart(ctx, p); err != nil {
			return fmt.Errorf("making #%d a sub-issue: %w", p.Number, err)
		}
	}
	return d.c.db.Write(ctx, func(tx *store.Tx) error {
		is, err := d.c.lockIssue(tx, d.issue.project.Key, d.issue.Number)
		if err != nil || is.kin.parts != len(parts) {
			return err
		}
		if is.kin.partsDue = false; is.status == statusQueued {
			is.note.set(fmt.Sprintf("**Split** into %s. It comes back to be checked once they are closed.", joinNumbers(numbersOf(parts), "#%d", ", ")))
		}
		return cmp.Or(d.c.save(tx, is), tx.Notify(topicParts))
	})
}

func (d *delivery) makePart(ctx context.Context, parts []part, p *part) error {
	made, err := d.findPart(ctx, p)
	if err == nil && made.Number == 0 {
		made, err = d.createPart(ctx, parts, p)
	}
	if err != nil {
		return err
	}
	p.Number, p.forgeID = made.Number, made.ID
	return d.c.db.Write(ctx, func(tx *store.Tx) error { return d.adopt(tx, p, made) })
}

// findPart looks for what an earlier try has made. Whoever copied the marker came later, so the first counts.
func (d *delivery) findPart(ctx context.Context, p *part) (found forge.Issue, err error) {
	if !p.tried {
		return found, nil
	}
	var settled bool
	if err := d.c.db.Read(ctx, func(tx *store.Tx) error {
		settled = tx.Now().Sub(p.sentAt) >= partSettles
		return nil
	}); err != nil {
		return found, err
	}
	_, err = d.tracker.Scan(ctx, p.since, func(page []forge.Issue) error {
		for _, listed := range page {
			if strings.Contains(listed.Body, p.draft.Marker) && (found.Number == 0 || listed.Number < found.Number) {
				found = listed
			}
		}
		return nil
	})
	if err == nil && found.Number == 0 && !settled {
		err = fmt.Errorf("%w: the last try had no reply, and may yet take effect", forge.ErrUnavailable)
	}
	return found, err
}

func (d *delivery) createPart(ctx context.Context, parts []part, p *part) (made forge.Issue, err error) {
	blockers := slices.Clone(p.draft.Blockers)
	for _, place := range p.draft.After {
		blockers = append(blockers, fmt.Sprint("#", parts[place].Number))
	}
	body := deps.Prepend(deps.Declare(p.draft.Body, blockers), fmt.Sprintf("Part of #%d.", d.issue.Number))
	draft := forge.NewIssue{Title: p.draft.Title, Body: body + "\n\n" + p.draft.Marker, Labels: p.draft.Labels}

	err = d.c.leader.Write(ctx, func(tx *store.Tx) error {
		return d.updatePart(tx, p, `sent_at = $4, tried = TRUE,
			since = CASE WHEN tried THEN since ELSE coalesce((SELECT resume_at FROM mirrors WHERE project = $1), '') END`, tx.Now())
	})
	if err != nil {
		return made, err
	}
	err = leaderTracker{c: d.c}.asLeader(ctx, func(ctx context.Context) (err error) {
		made, err = d.tracker.CreateIssue(ctx, draft)
		return err
	})
	if err != nil && !errors.Is(err, forge.ErrOutcomeUnknown) && ctx.Err() == nil {
		// Should this fail, the next try only waits longer.
		_ = d.c.leader.Write(ctx, func(tx *store.Tx) error { return d.updatePart(tx, p, `sent_at = 0`) })
	}
	return made, err
}

// updatePart takes the arguments of its assignments from $4 on.
func (d *delivery) updatePart(tx *store.Tx, p *part, assignments string, args ...any) error {
	return tx.Exec(`UPDATE parts SET `+assignments+` WHERE project = $1 AND parent = $2 AND place = $3`,
		append(store.Args{d.issue.project.Key, d.issue.Number, p.place}, args...)...)
}

// adopt records the issue that a part has become. It locks the part before the parent, as the closing of a part does.
func (d *delivery) adopt(tx *store.Tx, p *part, made forge.Issue) error {
	c, project := d.c, d.issue.project
	is, err := c.mirrorCreated(tx, project, made)
	if err != nil {
		return err
	}
	parent, err := c.lockIssue(tx, project.Key, d.issue.Number)
	if err != nil {
		return err
	}
	is.kin.parent, is.kin.root, is.kin.depth = parent.Number, parent.kin.root, parent.kin.depth+1
	is.kinSpentUSD, is.touched = parent.kinSpentUSD+parent.tally.spentUSD, true
	is.tally.kinForgivenUSD = parent.tally.kinForgivenUSD
	if err := is.record(tx, events.Event{Kind: events.Created, Actor: p.draft.By, Detail: is.Title}); err != nil {
		return err
	}
	switch {
	case !is.Open || is.status != statusNone: // Someone has seen to it already.
	case p.draft.Queued:
		is.personQueued = true
		is.setStatus(tx, statusQueued)
	default:
		err = c.park(tx, is, parkedAsPart)
	}
	return cmp.Or(err, c.save(tx, is), d.updatePart(tx, p, `number = $4`, made.Number),
		c.linkDependencies(tx, parent), c.save(tx, parent), c.leader.Require(tx))
}

// linkPart shows a part as a sub-issue, on a forge that has those. The hub does not rely on them, so it takes a refusal as final.
func (d *delivery) linkPart(ctx context.Context, p part) error {
	if p.linked {
		return nil
	}
	tracker, err := d.issue.project.Tracker()
	if linker, ok := tracker.(forge.SubIssueLinker); ok && err == nil {
		err = leaderTracker{c: d.c}.asLeader(ctx, func(ctx context.Context) error { return linker.AddSubIssue(ctx, d.issue.Number, p.forgeID) })
	}
	if forge.Permanent(err) {
		d.c.log.Info("a part is not shown as a sub-issue", "project", d.issue.project.Name, "issue", p.Number, "error", describe(err))
	} else if err != nil {
		return err
	}
	return d.c.db.Write(ctx, func(tx *store.Tx) error { return d.updatePart(tx, &p, `linked = TRUE`) })
}
