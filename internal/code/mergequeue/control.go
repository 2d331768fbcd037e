package mergequeue

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// queueOf returns a project whose queue the caller may steer.
func (s *Service) queueOf(caller coordinator.Caller, role coordinator.Role, project string) (*projects.Project, error) {
	p, err := s.Coordinator.ProjectToWrite(caller, role, project)
	if err == nil && p.MergeQueue == nil {
		err = api.NewError(api.Unsupported, p.Name+" has no merge queue", "Add merge_queue to the project in server.yaml")
	}
	return p, err
}

// Add puts a change in the queue on an admin's word, also one that was blocked or removed. For
// one that must be read first it asks for that approval instead. Head, unless empty, is what the admin has seen.
func (s *Service) Add(ctx context.Context, admin coordinator.Caller, project string, number int, head string) (added api.MergeAdded, err error) {
	p, err := s.queueOf(admin, coordinator.Admin, project)
	if err != nil {
		return added, err
	}
	if s.tier(p) == config.TierDeny {
		return added, api.NewError(api.Forbidden, denied, "Give merge_pr a tier under policy in server.yaml")
	}
	c, err := s.readChange(ctx, p, number)
	if err == nil {
		err = c.Refusal()
	}
	if err != nil {
		return added, api.FromForge(err)
	}
	if !strings.HasPrefix(c.HeadCommit, head) {
		return added, api.NewError(api.Conflict, fmt.Sprintf("#%d has moved to %.10s", number, c.HeadCommit), "Look at it again")
	}
	added = api.MergeAdded{Status: string(api.MergeQueued), Number: number, HeadCommit: c.HeadCommit}
	var approved bool
	err = s.enter(ctx, p, c, func(_ *store.Tx, e *entry) error {
		e.added, approved = c.HeadCommit, e.approved == c.HeadCommit
		return nil
	})
	if err != nil || c.guard == "" || approved {
		return added, err
	}
	added.Status = string(api.MergeAwaitingApproval)
	added.ActionID, err = s.requestApproval(ctx, admin, p, c)
	return added, err
}

// Remove takes a change out of the queue. An issue's stays out until it is added or reworked.
func (s *Service) Remove(ctx context.Context, caller coordinator.Caller, project string, number int) error {
	p, err := s.queueOf(caller, coordinator.Manager, project)
	if err != nil {
		return err
	}
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		e, err := loadEntry(tx, p.Key, number)
		switch {
		case err != nil:
			return err
		case e == nil || e.state == api.MergeLanded:
			return api.NewError(api.NotFound, fmt.Sprintf("the merge queue of %s has no #%d", p.Name, number), "Give a number that list_merges shows")
		case e.state == api.MergeMerging:
			return api.NewError(api.Conflict, e.name()+" is being merged", "See how that ends")
		case e.state == api.MergeHandedOver:
			return api.NewError(api.Conflict, e.name()+" is in the forge's own queue", "Remove it there")
		}
		return errors.Join(s.takeOut(tx, e, removed, caller.Name+" removed it from the merge queue"), e.record(tx, events.MergeRemoved, caller.Name, e.name()), tx.Notify(pulls.Topic))
	})
}

// takeOut carries out a person's decision against a change.
func (s *Service) takeOut(tx *store.Tx, e *entry, why obstacle, reason string) error {
	if e.issue == 0 && e.merge.Tree == "" {
		return e.delete(tx, reason)
	}
	e.leave(api.MergeBlocked, reason)
	err := e.withdraw(tx, reason)
	e.obstacle, e.approved, e.added, e.action = why, "", "", ""
	return errors.Join(err, e.save(tx), s.Pulls.Stall(tx, e.project, e.issue))
}

// Pause stops a queue from testing and landing. Work still enters it.
func (s *Service) Pause(ctx context.Context, caller coordinator.Caller, project, reason string) error {
	p, err := s.queueOf(caller, coordinator.Manager, project)
	if err != nil {
		return err
	}
	why := strings.TrimSuffix(caller.Name+" paused it: "+text.Shorten(text.Line(reason), 500), ": ")
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		if row, err := loadQueue(tx, p.Key); err != nil || row.paused != "" {
			return err // The first reason may be the hub's, and is still to be read.
		}
		return errors.Join(setQueue(tx, p.Key, "paused", why), tx.Notify(pulls.Topic),
			events.Append(tx, events.Event{Key: p.Key, Kind: events.QueuePaused, Actor: caller.Name, Detail: why}))
	})
}

// Resume lets a queue go on, and gives another try to the entries that no person has decided against.
func (s *Service) Resume(ctx context.Context, caller coordinator.Caller, project string) error {
	p, err := s.queueOf(caller, coordinator.Manager, project)
	if err != nil {
		return err
	}
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		err := tx.Exec(`
			UPDATE merge_entries SET version = version + 1, state = $2, reason = $3, obstacle = '', candidate = '{}'
			WHERE project = $1 AND (state = $4 OR state = $5 AND obstacle NOT IN ($6, $7))`,
			p.Key, api.MergeWaiting, notInspected, api.MergeHeld, api.MergeBlocked, removed, rejected)
		return errors.Join(err, setQueue(tx, p.Key, "paused", ""), tx.Exec(`UPDATE merge_entries SET rested_for = 0 WHERE project = $1`, p.Key), tx.Notify(pulls.Topic),
			events.Append(tx, events.Event{Key: p.Key, Kind: events.QueueResumed, Actor: caller.Name}))
	})
}
