package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/labels"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// IssueUpdate is a manager's change to an issue. A nil field stays as it is.
type IssueUpdate struct {
	forge.IssueEdit
	// Labels replaces the issue's labels, but not its status. A status label here or
	// in AddLabels replaces that.
	Labels       []string
	AddLabels    []string
	RemoveLabels []string
	// BodyPage, if set, is the size in bytes of the pages in which the caller reads a body.
	// A new body that drops a whole page, and is no rewrite, is then refused.
	BodyPage int
}

// UpdateIssue edits an issue on the forge. It counts as a person's change, so
// closing the issue or setting another status ends its lease.
func (c *ForgeWorkCoordinator) UpdateIssue(ctx context.Context, caller Caller, project string, number int, update IssueUpdate) (*Issue, error) {
	p, err := c.ProjectToWrite(caller, Manager, project)
	if err != nil {
		return nil, err
	}
	changed, err := update.check()
	if err != nil {
		return nil, err
	}
	// An edit that has begun is seen through whether or not the caller stays.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*forgeTimeout)
	defer cancel()
	if err := c.syncIssue(ctx, p, number); err != nil {
		return nil, ForgeRefusal(err)
	}
	before, err := c.findIssue(ctx, p, number)
	if err != nil {
		return nil, err
	}
	if err := update.checkWholeBody(before); err != nil {
		return nil, err
	}
	if err := c.expectEdit(ctx, p, number, update.IssueEdit); err != nil {
		return nil, err
	}
	add, remove := c.labelChanges(before, update)
	if err := c.writeUpdate(ctx, p, number, update.IssueEdit, add, remove); err != nil {
		return nil, ForgeRefusal(err)
	}
	// The edit is made, and the next poll will see it if this cannot.
	_ = c.syncIssue(ctx, p, number)

	var view Issue
	err = c.changeIssue(ctx, p, number, func(tx *store.Tx, is *issue) error {
		if before.status == statusQueued && slices.Contains(c.labels.statuses(update.AddLabels), statusQueued) {
			if err := waiveDropped(tx, c.reachOf(caller), is); err != nil {
				return err
			}
			if err := c.save(tx, is); err != nil {
				return err
			}
		}
		labelled := c.labels.statuses(slices.Concat(update.Labels, update.AddLabels))
		if err := c.forceStatus(tx, caller, is, labelled); err != nil {
			return err
		}
		if err := c.dropStatus(tx, is, minus(c.labels.statuses(update.RemoveLabels), labelled)); err != nil {
			return err
		}
		view = c.viewFor(c.reachOf(caller), is)
		return is.record(tx, events.Event{Kind: events.Edited, Actor: caller.Name, Detail: strings.Join(changed, ", ")})
	})
	return &view, err
}

// UpdateResult is what came of the update of one issue among several. Either Issue or Err is set.
type UpdateResult struct {
	Number int
	Issue  *Issue
	Err    error
}

// UpdateIssues makes one change of state or labels to several issues, and goes on past one that fails.
func (c *ForgeWorkCoordinator) UpdateIssues(ctx context.Context, caller Caller, project string, numbers []int, update IssueUpdate) ([]UpdateResult, error) {
	if _, err := c.ProjectToWrite(caller, Manager, project); err != nil {
		return nil, err
	}
	switch _, err := update.check(); {
	case err != nil:
		return nil, err
	case len(numbers) > maxQueued:
		return nil, Invalid("numbers has %d entries, and the limit is %d", len(numbers), maxQueued)
	case len(numbers) > 1 && (update.Title != nil || update.Body != nil):
		return nil, Invalid("title and body are for one issue at a time")
	}
	var results []UpdateResult
	began := time.Now()
	for i, number := range numbers {
		if slices.Contains(numbers[:i], number) {
			continue
		}
		result := UpdateResult{Number: number}
		if time.Since(began) > 2*forgeTimeout { // Clients give up on a call after a minute.
			result.Err = newError(Unavailable, "the call ran out of time before this issue", "Call again with the numbers that are left")
		} else if issue, err := c.UpdateIssue(ctx, caller, project, number, update); err != nil {
			result.Err = err
		} else {
			result.Issue = issue
		}
		results = append(results, result)
	}
	return results, nil
}

// forceStatus puts in force the status that a manager has just labelled an issue with.
// The forge alone may not tell of it: while it lags it may have shown that label all
// along, and a delivery under way may add another.
func (c *ForgeWorkCoordinator) forceStatus(tx *store.Tx, caller Caller, is *issue, statuses []string) error {
	if len(statuses) != 1 || !is.Open || is.status == statusClaimed {
		return nil
	}
	switch statuses[0] {
	case statusQueued:
		return c.queue(tx, caller, is)
	case statusNeedsQC, statusNeedsHuman, statusDone:
		is.setStatus(tx, statuses[0])
		return c.save(tx, is)
	}
	return nil
}

// dropStatus takes away a status whose label an update removes, and which the forge did not show yet.
func (c *ForgeWorkCoordinator) dropStatus(tx *store.Tx, is *issue, removed []string) error {
	if !is.Open || is.status == statusClaimed || !slices.Contains(removed, is.status) {
		return nil
	}
	is.setStatus(tx, statusNone)
	return c.save(tx, is)
}

// check cleans the update, and names what it changes.
func (u *IssueUpdate) check() (changed []string, err error) {
	if u.Title != nil {
		changed, err = append(changed, "title"), checkTitle(*u.Title)
		u.Title = new(text.Line(*u.Title))
	}
	if u.Body != nil {
		changed, err = append(changed, "body"), cmp.Or(err, within("body", *u.Body, maxBodyLength))
	}
	if u.Open != nil {
		changed = append(changed, "state")
	}
	if u.Labels != nil || len(u.AddLabels)+len(u.RemoveLabels) > 0 {
		changed = append(changed, "labels")
	}
	for _, list := range []*[]string{&u.Labels, &u.AddLabels, &u.RemoveLabels} {
		if *list != nil {
			cleaned, refusal := checkLabels(*list)
			*list, err = append([]string{}, cleaned...), cmp.Or(err, refusal)
		}
	}
	if len(changed) == 0 {
		return nil, Invalid("the update changes nothing")
	}
	return changed, err
}

// labelChanges returns the labels to add, and those to remove as the forge spells them.
func (c *ForgeWorkCoordinator) labelChanges(is *issue, u IssueUpdate) (add, remove []string) {
	wanted, shown := slices.Concat(u.Labels, u.AddLabels), c.labels.asWanted(is.Labels, is.want)
	add = slices.DeleteFunc(slices.Clone(wanted), func(label string) bool { return labels.Contains(shown, label) })
	setsStatus := len(c.labels.statuses(wanted)) > 0 && !slices.Equal(c.labels.statuses(wanted), is.want)
	for _, label := range is.Labels {
		replaced := u.Labels != nil
		if c.labels.statusOf(label) != statusNone {
			replaced = setsStatus
		}
		if !labels.Contains(wanted, label) && (replaced || labels.Contains(u.RemoveLabels, label)) {
			remove = append(remove, label)
		}
	}
	return add, remove
}

func (c *ForgeWorkCoordinator) writeUpdate(ctx context.Context, p *projects.Project, number int, edit forge.IssueEdit, add, remove []string) error {
	tracker, err := p.Tracker()
	if err != nil {
		return err
	}
	if edit != (forge.IssueEdit{}) {
		if _, err := tracker.EditIssue(ctx, number, edit); err != nil {
			return err
		}
	}
	for _, label := range add {
		name, err := c.spelling(ctx, p, label)
		if err == nil {
			err = tracker.AddLabel(ctx, number, name)
		}
		if err != nil {
			return fmt.Errorf("the update stopped at adding %q: %w", label, err)
		}
	}
	for _, label := range remove {
		if err := tracker.RemoveLabel(ctx, number, label); err != nil {
			return fmt.Errorf("the update stopped at removing %q: %w", label, err)
		}
	}
	return nil
}
