package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/deps"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// observation is an issue as the forge showed it.
type observation struct {
	forge.Issue
	gone bool // then only Number is set

	// What vet has found: whether the labels have been looked into, which it has left out, and why to park the issue.
	checked bool
	ignored []string
	park    string

	blockers     []string
	blockersRead bool // else the stored ones stand

	// at counts as the time of a person's queueing. It is shared by a whole scan,
	// so that issues found together go oldest first, whichever page they were on.
	at time.Time
}

// newObservation cleans the issue's text, so that nothing in the store needs it again.
func newObservation(seen forge.Issue) observation {
	seen.Title, seen.Body, seen.Author = text.Line(seen.Title), text.Clean(seen.Body), text.Line(seen.Author)
	seen.Labels, seen.Assignees = union(seen.Labels, nil), union(seen.Assignees, nil)
	seen.CreatedAt, seen.UpdatedAt = seen.CreatedAt.Truncate(time.Millisecond), seen.UpdatedAt.Truncate(time.Millisecond)
	return observation{Issue: seen, blockersRead: !seen.MayBeBlocked || !seen.Open}
}

// hiddenBlocker stands in an issue's blockers when the forge will not list them.
const hiddenBlocker = "a dependency on the forge"

// readBlockers asks the forge for the issue's blockers, unless they are known.
func (o *observation) readBlockers(ctx context.Context, tracker forge.IssueTracker) error {
	if o.blockersRead || o.gone {
		return nil
	}
	refs, err := tracker.Blockers(ctx, o.Number)
	for _, ref := range refs {
		o.blockers = union(o.blockers, []string{deps.Key(ref)})
	}
	if errors.Is(err, forge.ErrForbidden) {
		// The issue itself was just read, so it is a blocker that may not be seen.
		o.blockers, err = []string{hiddenBlocker}, nil
	}
	o.blockersRead = err == nil
	if errors.Is(err, forge.ErrGone) {
		return nil // Deleted just now: the next read will say so.
	}
	return err
}

// sameAs reports whether the observation adds nothing to the stored issue.
func (c *ForgeWorkCoordinator) sameAs(is *issue, o observation) bool {
	if o.gone || is.gone {
		return o.gone == is.gone
	}
	return c.sameStatus(is, o) && o.UpdatedAt.Equal(is.UpdatedAt) &&
		o.park == "" && o.checked == is.trust.Checked && slices.Equal(o.ignored, is.trust.Ignored) &&
		o.Title == is.Title && o.Body == is.Body && o.URL == is.URL && o.NotPlanned == is.NotPlanned && (o.Comments == is.Comments || is.Comments < 0) &&
		slices.Equal(o.Labels, is.Labels) && slices.Equal(o.Assignees, is.Assignees) &&
		(!o.blockersRead || slices.Equal(o.blockers, is.blockers))
}

// sameStatus reports whether the observation certainly holds no change of status.
func (c *ForgeWorkCoordinator) sameStatus(is *issue, o observation) bool {
	return o.ID == is.ID && o.Open == is.Open && len(is.unconfirmed) == 0 && slices.Equal(c.labels.statuses(o.Labels), is.seen)
}

// errRevisionChanged means that the stored issue changed while the forge was being read.
var errRevisionChanged = fmt.Errorf("%w: the issue kept changing while it was read", forge.ErrUnavailable)

// refresh reads one issue from the forge and applies it to the mirror. Then, if
// not nil, runs in the same transaction, with the issue locked; it does not run
// for an issue that neither the forge nor the mirror has.
func (c *ForgeWorkCoordinator) refresh(ctx context.Context, p *projects.Project, number int, at time.Time, then func(*store.Tx, *issue) error) error {
	tracker, err := p.Tracker()
	if err == nil {
		err = p.Confirm(ctx)
	}
	if err != nil {
		return err
	}
	for range 5 {
		before, err := store.Get(ctx, c.db, func(tx *store.Tx) (*issue, error) { return c.loadIssue(tx, p.Key, number) })
		if err != nil {
			return err
		}
		seen, err := tracker.GetIssue(ctx, number)
		if before != nil && !before.gone && before.ID != seen.ID && (err == nil || forge.Permanent(err)) {
			// It may be the whole repository that has changed.
			if err := p.Recheck(ctx); err != nil {
				return err
			}
		}
		o := newObservation(seen)
		switch {
		case errors.Is(err, forge.ErrGone) && before == nil:
			return nil
		case errors.Is(err, forge.ErrGone):
			o = observation{Issue: forge.Issue{Number: number}, gone: true}
		case err != nil:
			return err
		}
		if err := c.vet(ctx, p, before, &o); err != nil {
			return err
		}
		// The outbox passes then. It can spare the request unless it has found a person's change.
		if then == nil || before == nil || !c.sameStatus(before, o) {
			if err := o.readBlockers(ctx, tracker); err != nil {
				return err
			}
		}
		o.at = at

		err = c.db.Write(ctx, func(tx *store.Tx) error {
			is, err := c.lockOrAddIssue(tx, p.Key, number)
			if err != nil {
				return err
			}
			if before == nil && is.revision != 0 || before != nil && is.revision != before.revision {
				return errRevisionChanged
			}
			if err := c.apply(tx, is, o); err != nil || then == nil {
				return err
			}
			return then(tx, is)
		})
		if !errors.Is(err, errRevisionChanged) {
			return err
		}
	}
	return errRevisionChanged
}

// forgeTimeout bounds the forge requests that a caller waits for.
const forgeTimeout = 20 * time.Second

// syncIssue brings the mirror of one issue and its dependencies up to date.
func (c *ForgeWorkCoordinator) syncIssue(ctx context.Context, p *projects.Project, number int) error {
	if number <= 0 {
		return nil // No forge has it.
	}
	ctx, cancel := context.WithTimeout(ctx, forgeTimeout)
	defer cancel()
	if err := c.refresh(ctx, p, number, time.Time{}, nil); err != nil {
		return err
	}
	return c.checkDependenciesOf(ctx, p, number)
}

// Hint tells the coordinator that an issue or a pull request may have changed on the
// forge, as a webhook does, and returns once that has been read again.
func (c *ForgeWorkCoordinator) Hint(ctx context.Context, project string, number int) error {
	p, err := c.registry.Get(project)
	if err != nil {
		return err
	}
	if isPull, err := c.pulls.Hint(ctx, p, number); isPull || err != nil {
		return err
	}
	if err := c.syncIssue(ctx, p, number); err != nil || number <= 0 {
		return err
	}
	return c.refreshThreads(ctx, p, number)
}
