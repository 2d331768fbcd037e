package coordinator

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/internal/deps"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

// A split is one transaction: it stores the parts, ends the lease and blocks the parent.
// The parent's delivery then makes the parts on the forge: see delivery_parts.go.

// SplitResult is a split that is stored.
type SplitResult struct {
	Project string
	Parent  int
	// Numbers are the parts', in the order given. There are none until the forge has them all.
	Numbers []int
	// Queued is false if the parts wait for a person, because none queued the parent.
	Queued bool
}

// topicParts is notified when a parent's parts are all on the forge.
const topicParts = "parts"

// split is a request to split an issue.
type split struct {
	parts  []Part
	digest string
	by     string

	// Once it is stored, or found to be a repeat:
	parent *issue
	queued bool
}

func newSplit(caller Caller, parts []Part) (*split, error) {
	parts, err := checkParts(caller, parts)
	return &split{parts: parts, digest: digestParts(parts), by: caller.Name}, err
}

// SplitLease splits a lease's issue into parts. It ends the lease at no cost of an attempt,
// and the issue waits for the parts. Repeating it is harmless, and tells how it stands.
func (c *ForgeWorkCoordinator) SplitLease(ctx context.Context, caller Caller, leaseID string, parts []Part, usage Usage) (*SplitResult, error) {
	s, err := c.splitLease(ctx, caller, leaseID, parts, usage)
	if err != nil {
		return nil, err
	}
	return c.awaitParts(ctx, s), nil
}

func (c *ForgeWorkCoordinator) splitLease(ctx context.Context, caller Caller, leaseID string, parts []Part, usage Usage) (*split, error) {
	s, err := newSplit(caller, parts)
	if err = cmp.Or(err, usage.check()); err != nil {
		return nil, err
	}
	how := ending{outcome: events.Released, message: s.describe(), usage: usage, split: true}
	_, err = c.finish(ctx, caller, leaseID, how, func(tx *store.Tx, is *issue, l *lease) error {
		earlier, err := loadParts(tx, is)
		switch own := slices.IndexFunc(earlier, func(p part) bool { return p.leaseID == l.id }); {
		case err != nil:
			return err
		case own >= 0 && earlier[own].digest == s.digest:
			s.parent, s.queued = is, earlier[own].draft.Queued
			return nil
		case own >= 0:
			return newError(Conflict, fmt.Sprintf("this lease has split %s#%d already, into other parts", is.project.Name, is.Number), "Call get_issue to see them")
		case !l.live():
			return l.lost(is)
		case l.isReview:
			return newError(NotReady, "this lease is for a review, which cannot be split", "Call complete_issue or release_issue")
		}
		return c.storeSplit(tx, is, s, earlier, l.id, l.wasQueued)
	})
	return s, err
}

// SplitIssue is SplitLease for a manager, and an issue that nobody holds.
func (c *ForgeWorkCoordinator) SplitIssue(ctx context.Context, caller Caller, project string, number int, parts []Part) (*SplitResult, error) {
	s, err := c.splitIssue(ctx, caller, project, number, parts)
	if err != nil {
		return nil, err
	}
	return c.awaitParts(ctx, s), nil
}

func (c *ForgeWorkCoordinator) splitIssue(ctx context.Context, caller Caller, project string, number int, parts []Part) (*split, error) {
	p, err := c.ProjectToWrite(caller, Manager, project)
	if err != nil {
		return nil, err
	}
	s, err := newSplit(caller, parts)
	if err != nil {
		return nil, err
	}
	// A person may just have queued it. While the forge is down the mirror must do.
	reading, cancel := context.WithTimeout(ctx, commentTimeout)
	defer cancel()
	_ = c.syncIssue(reading, p, number)

	return s, c.changeIssue(ctx, p, number, func(tx *store.Tx, is *issue) error {
		earlier, err := loadParts(tx, is)
		switch same := slices.IndexFunc(earlier, s.asksFor); {
		case err != nil:
			return err
		case same >= 0:
			s.parent, s.queued = is, earlier[same].draft.Queued
			return nil
		case !is.Open:
			return newError(NotReady, fmt.Sprintf("%s#%d is closed", p.Name, number), "Reopen it first")
		case is.status == statusClaimed:
			return newError(AlreadyClaimed, fmt.Sprintf("%s#%d is claimed", p.Name, number), "Split it with its lease_id, or end the claim first")
		case is.status == statusNeedsQC, is.status == statusDone:
			return newError(NotReady, fmt.Sprintf("%s#%d has the status %s", p.Name, number, is.status), "Queue it again first")
		}
		if err := c.storeSplit(tx, is, s, earlier, "", is.status != statusNone); err != nil {
			return err
		}
		is.attempts, is.trust.Parked = 0, ""
		is.setStatus(tx, statusQueued)
		return cmp.Or(is.record(tx, events.Event{Kind: events.Edited, Actor: caller.Name, Detail: s.describe()}), c.save(tx, is))
	})
}

func (s *split) asksFor(p part) bool { return p.digest == s.digest }

func (s *split) describe() string {
	titles := make([]string, len(s.parts))
	for i, p := range s.parts {
		titles[i] = text.Shorten(p.Title, 100)
	}
	return "split into: " + strings.Join(titles, "; ")
}

// storeSplit stores the parts of a locked issue and blocks it. The caller saves the issue.
func (c *ForgeWorkCoordinator) storeSplit(tx *store.Tx, is *issue, s *split, earlier []part, leaseID string, wasQueued bool) error {
	if err := c.allowSplit(tx, is, s, earlier); err != nil {
		return err
	}
	// The hub is about to queue the parent, and a later split must not take that for a person's word.
	is.personQueued = is.personQueued && wasQueued
	s.parent, s.queued = is, is.personQueued

	waits, err := loadDependencies(tx, is.project.Key, is.Number)
	if err != nil {
		return err
	}
	draft := partDraft{Labels: c.inheritedLabels(is), Queued: s.queued, By: s.by}
	for _, d := range waits {
		if d.blocks() && d.target != 0 && !slices.ContainsFunc(earlier, func(p part) bool { return d.targetProject == is.project.Key && d.target == p.Number }) {
			draft.Blockers = append(draft.Blockers, is.shorten(d.ref))
		}
	}
	for i, p := range s.parts {
		draft.Title, draft.Body, draft.Marker, draft.After = p.Title, p.Body, newMarker("part"), nil
		for _, index := range p.After {
			draft.After = append(draft.After, is.kin.parts+index)
		}
		encoded, _ := json.Marshal(draft) // It holds only strings, numbers and a flag.
		err := tx.Exec(`INSERT INTO parts (project, parent, place, digest, lease_id, draft) VALUES ($1, $2, $3, $4, $5, $6)`,
			is.project.Key, is.Number, is.kin.parts+i, s.digest, leaseID, string(encoded))
		if err != nil {
			return err
		}
	}
	is.rework.Open, is.rework.Head, is.rework.Split = false, "", true // The parts are the answer to work that came back.
	is.kin.root, is.kin.parts, is.kin.partsDue = cmp.Or(is.kin.root, is.Number), is.kin.parts+len(s.parts), true
	return cmp.Or(c.linkDependencies(tx, is), c.enqueue(tx, is))
}

// inheritedLabels are all but the status.
func (c *ForgeWorkCoordinator) inheritedLabels(is *issue) []string {
	return slices.DeleteFunc(slices.Clone(is.escalatedLabels()), func(label string) bool { return c.labels.statusOf(label) != statusNone })
}

// allowSplit refuses a split that is past the limits, or whose parts could never all close.
func (c *ForgeWorkCoordinator) allowSplit(tx *store.Tx, is *issue, s *split, earlier []part) error {
	name := fmt.Sprintf("%s#%d", is.project.Name, is.Number)
	const instead = "Do the work, or call release_issue with a question for a person"
	switch {
	case slices.ContainsFunc(earlier, s.asksFor):
		return newError(Conflict, name+" has been split into these very parts before", "Call get_issue to see them")
	case slices.ContainsFunc(earlier, func(p part) bool { return p.State == PartPending || p.State == PartOpen }):
		return newError(Conflict, name+" is split already, and has parts that are not closed", "Call get_issue to see them")
	case is.kin.depth >= maxSplitDepth:
		return newError(Forbidden, fmt.Sprintf("%s is a part of a part, and the limit on the depth of splits is %d", name, maxSplitDepth), instead)
	}
	for i, p := range s.parts {
		refs, _ := deps.Parse(text.Clean(p.Body))
		for _, ref := range refs {
			own := ref.Owner == "" || strings.EqualFold(ref.Owner+"/"+ref.Repo, is.project.FullName())
			if own && slices.Contains([]int{is.Number, is.kin.parent}, ref.Number) {
				return Invalid("the body of parts[%d] makes a cycle: it depends on #%d, which will wait for it", i, ref.Number)
			}
		}
	}
	root := cmp.Or(is.kin.root, is.Number)
	if _, err := c.lockIssue(tx, is.project.Key, root); err != nil { // So that a family's splits count in turn.
		return err
	}
	have, err := store.Column[int](tx.QueryRow(`
		SELECT CAST(coalesce(sum(parts), 0) AS BIGINT) FROM issues WHERE project = $1 AND root = $2 AND root <> 0`, is.project.Key, root))
	if err == nil && have+len(s.parts) > maxFamilyParts {
		return newError(Forbidden, fmt.Sprintf("#%d has %d parts in all, and %d more would pass the limit of %d", root, have, len(s.parts), maxFamilyParts), instead)
	}
	return err
}

// awaitParts waits for the forge to have a split's parts, and only briefly while the forge
// is in trouble. The split is stored either way, so a failure to find out is no error.
func (c *ForgeWorkCoordinator) awaitParts(ctx context.Context, s *split) *SplitResult {
	const inTrouble = 2 * time.Second
	result := &SplitResult{Project: s.parent.project.Name, Parent: s.parent.Number, Queued: s.queued}
	ctx, cancel := context.WithTimeout(ctx, forgeTimeout)
	defer cancel()
	for began := time.Now(); ; {
		made := c.db.Watch(topicParts)
		var due, troubled bool
		err := c.db.Read(ctx, func(tx *store.Tx) error {
			parts, err := loadParts(tx, s.parent)
			if err != nil {
				return err
			}
			parts = slices.DeleteFunc(parts, func(p part) bool { return !s.asksFor(p) })
			result.Numbers, due = numbersOf(parts), slices.ContainsFunc(parts, func(p part) bool { return !p.linked })
			return tx.QueryRow(`
				SELECT EXISTS (SELECT 1 FROM mirrors WHERE project = $1 AND problem <> '')
					OR NOT EXISTS (SELECT 1 FROM outbox WHERE project = $1 AND number = $2 AND problem = '')`,
				s.parent.project.Key, s.parent.Number).Scan(&troubled)
		})
		if err != nil || !due || troubled && time.Since(began) >= inTrouble || !loop.Sleep(ctx, inTrouble/2, made) {
			return result
		}
	}
}
