package coordinator

import (
	"context"
	"errors"
	"fmt"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/code/reviews"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Feedback is one thing that a reviewer said on an issue's pull request.
type Feedback struct {
	Author string
	Body   string
	Path   string // if it is about a file
	Line   int
}

// Pulls returns the service that follows the issues' pull requests, for the hub's other
// services. The coordinator runs it.
func (c *ForgeWorkCoordinator) Pulls() *pulls.Service { return c.pulls }

// lockForPull is lockIssue for package pulls.
func (c *ForgeWorkCoordinator) lockForPull(tx *store.Tx, project projects.Key, number int) (pulls.Issue, error) {
	is, err := c.lockIssue(tx, project, number)
	if is == nil {
		return nil, err
	}
	return issueInReview{c, tx, is}, nil
}

// listInReview is for package pulls too.
func (c *ForgeWorkCoordinator) listInReview(tx *store.Tx, project projects.Key) ([]pulls.Work, error) {
	return store.All(tx, func(row store.Row) (w pulls.Work, err error) {
		is, err := c.scanIssueAfter(store.Args{&w.CompletedAt, &w.Summary}, row)
		if err != nil {
			return w, err
		}
		w.Issue, w.Title, w.PersonQueued, w.Priority, w.LastRework = is.Number, is.Title, is.personQueued, c.rankOf(is), is.rework.Rework
		return w, nil
	}, `
		SELECT coalesce(l.ended_at, 0), coalesce(l.message, ''),`+issueColumns+`
		FROM issues i LEFT JOIN leases l ON l.id = (
			SELECT id FROM leases WHERE project = i.project AND number = i.number AND `+ofWork+` ORDER BY claimed_at DESC LIMIT 1)
		WHERE i.project = $1 AND i.status = $2 AND `+notQueued+` ORDER BY 1, i.number`, project, statusNeedsQC)
}

// issueInReview carries out what package pulls decides for a locked issue.
type issueInReview struct {
	c  *ForgeWorkCoordinator
	tx *store.Tx
	is *issue
}

func (r issueInReview) Leased() bool { return r.is.leased }

// Linked gives the number to the completion that asked for the pull request, and could not yet name it.
func (r issueInReview) Linked(prNumber int) error {
	if r.is.leased || prNumber == 0 {
		return nil
	}
	l, err := orNil(scanLease(r.tx.QueryRow(selectLeases+`WHERE project = $1 AND number = $2 AND `+ofWork+` ORDER BY claimed_at DESC LIMIT 1`, r.is.project.Key, r.is.Number)))
	if l == nil || l.outcome != events.Completed {
		return err
	}
	if err := r.tx.Exec(`UPDATE leases SET pr_number = $2 WHERE id = $1`, l.id, prNumber); err != nil {
		return err
	}
	if l.prNumber = prNumber; r.is.status == statusNeedsQC {
		r.is.note.set(r.c.describeEnd(r.is, l))
	}
	return r.c.save(r.tx, r.is)
}

func (r issueInReview) Merged(what string) error {
	r.is.closing, r.is.rework.Open = true, false
	if err := r.tx.Exec(`UPDATE issues SET landed_at = $3 WHERE project = $1 AND number = $2`, r.is.project.Key, r.is.Number, r.tx.Now()); err != nil {
		return err
	}
	if err := reviews.ForgetAuthors(r.tx, r.is.project.Key, r.is.Number); err != nil {
		return err
	}
	return r.move(statusDone, "**Done**", events.Merged, what)
}

func (r issueInReview) SendBack(response config.Response, why pulls.Rework) error {
	is := r.is
	if !is.Open || is.status != statusNeedsQC || response == config.Ignore {
		return nil
	}
	switch is.countRound(why); {
	case response == config.AskHuman:
		return r.move(statusNeedsHuman, "**Needs a person**", events.Parked, why.Detail)
	case r.c.outOfRounds(is):
		return r.move(statusNeedsHuman, "**Needs a person**", events.Parked, r.c.describeOutOfRounds(is))
	case r.c.overBudget(is):
		is.attempts = 0
		return errors.Join(r.c.park(r.tx, is, parkedForBudget), r.c.save(r.tx, is))
	}
	contenders, err := r.c.loadContenders(r.tx, is.project.Key)
	if err != nil {
		return err
	}
	is.attempts, is.conflicts = 0, why.Paths
	is.waitsFor = turnHolder(is, contenders)
	return r.move(statusQueued, fmt.Sprintf("**Queued** again (rework round %d)", is.rounds), events.Queued, why.Detail)
}

func (r issueInReview) Stalled() error {
	r.is.conflicts, r.is.waitsFor = nil, 0
	return r.c.save(r.tx, r.is)
}

func (r issueInReview) move(status, headline string, kind events.Kind, why string) error {
	r.is.setStatus(r.tx, status)
	r.is.note.set(headline + ": " + why + ".")
	return errors.Join(r.is.record(r.tx, events.Event{Kind: kind, Actor: events.Forge, Detail: why}), r.c.save(r.tx, r.is))
}

// PullOf returns the pull request that an issue waits or waited on, with only its number
// and its state as last seen. Without one the number is 0.
func PullOf(tx *store.Tx, project string, number int) (forge.PullRequest, error) {
	key, err := identity.KeyNamed(tx, project)
	if err != nil {
		return forge.PullRequest{}, err
	}
	p, err := pulls.Load(tx, key, number)
	return forge.PullRequest{Number: p.Number, State: p.State}, err
}

// LinkPull makes an issue wait on an open pull request: it is done when that merges.
// On a local project there is none, and it is done when the default branch has head.
func (c *ForgeWorkCoordinator) LinkPull(tx *store.Tx, project string, number, prNumber int, head string) error {
	p, err := c.registry.Get(project)
	if err != nil {
		return err
	}
	return c.pulls.Link(tx, p.Key, number, prNumber, head)
}

// SendBack treats an issue in review as if changes had been requested.
func (c *ForgeWorkCoordinator) SendBack(ctx context.Context, project string, number int, why string) error {
	p, err := c.registry.Get(project)
	if err != nil {
		return err
	}
	return c.db.Write(ctx, func(tx *store.Tx) error {
		is, err := c.lockForPull(tx, p.Key, number)
		if is == nil {
			return err
		}
		return is.SendBack(p.OnChangesRequested, pulls.Rework{Reason: pulls.ChangesRequested, Detail: text.Defuse(why)})
	})
}
