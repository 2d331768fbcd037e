package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/labels"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// These limits are within those of every forge, which would cut or refuse more.
const (
	maxTitleLength = 250
	maxBodyLength  = 60_000
	maxLabels      = 20
	maxLabelLength = 50
)

// CreateIssue opens an issue on the forge, queued if queue is set. It does not go
// through the outbox, since only the forge can give the number. A worker's text
// can mention nobody, and a worker may set a status or a priority only where the
// project allows it.
func (c *ForgeWorkCoordinator) CreateIssue(ctx context.Context, caller Caller, project string, draft forge.NewIssue, queue bool) (*Issue, error) {
	p, err := c.ProjectToWrite(caller, Worker, project)
	if err != nil {
		return nil, err
	}
	if queue {
		draft.Labels = append(slices.Clip(draft.Labels), c.cfg.Labels.Queued)
	}
	if draft, err = c.checkDraft(caller, p, draft); err != nil {
		return nil, err
	}
	tracker, err := p.Tracker()
	if err != nil {
		return nil, ForgeRefusal(err)
	}

	// Once the request is sent, see it through whether or not the caller stays.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), forgeTimeout)
	defer cancel()
	if err := p.Confirm(ctx); err != nil {
		return nil, ForgeRefusal(err)
	}
	for i, label := range draft.Labels {
		if draft.Labels[i], err = c.spelling(ctx, p, label); err != nil {
			return nil, ForgeRefusal(err)
		}
	}
	created, err := tracker.CreateIssue(ctx, draft)
	if err != nil {
		return nil, ForgeRefusal(err)
	}

	is, err := store.Update(ctx, c.db, func(tx *store.Tx) (*issue, error) {
		is, err := c.mirrorCreated(tx, p, created)
		if err == nil && is.personQueued && !caller.Role.Includes(Manager) {
			is.personQueued = false
			err = c.save(tx, is)
		}
		if err != nil {
			return nil, err
		}
		return is, is.record(tx, events.Event{Kind: events.Created, Actor: caller.Name, Detail: is.Title})
	})
	if err != nil {
		// The issue exists, and an error would invite a second one. The next poll mirrors it.
		c.log.Error("cannot mirror a new issue", "project", p.Name, "issue", created.Number, "error", err)
		is = &issue{project: p, Issue: created}
	}
	if is.blocked {
		// Only sooner than the next poll would, which also reports any failure.
		_ = c.checkDependenciesOf(ctx, p, is.Number)
	}
	return new(c.viewFor(c.reachOf(caller), is)), nil
}

// mirrorCreated takes in an issue that the hub itself has opened, and returns it locked.
func (c *ForgeWorkCoordinator) mirrorCreated(tx *store.Tx, p *projects.Project, created forge.Issue) (*issue, error) {
	is, err := c.lockOrAddIssue(tx, p.Key, created.Number)
	if err != nil || is.ID == created.ID { // A poll was quicker.
		return is, err
	}
	created.MayBeBlocked = false
	own := newObservation(created)
	own.checked = p.Forge != config.Local
	return is, c.apply(tx, is, own)
}

func (c *ForgeWorkCoordinator) checkDraft(caller Caller, p *projects.Project, draft forge.NewIssue) (forge.NewIssue, error) {
	names, err := checkLabels(draft.Labels)
	if err = cmp.Or(checkTitle(draft.Title), within("body", draft.Body, maxBodyLength), err); err != nil {
		return draft, err
	}
	draft = forge.NewIssue{Title: text.Line(draft.Title), Body: text.Clean(draft.Body), Labels: names}
	if caller.Role.Includes(Manager) {
		return draft, nil
	}
	draft.Body = text.Defuse(draft.Body)
	for _, label := range names {
		if !p.WorkersMayQueue && (c.labels.statusOf(label) != statusNone || c.isPriority(label)) {
			return draft, newError(
				Forbidden,
				fmt.Sprintf("a worker may not set the label %q, because %s does not have workers_may_queue", label, p.Name),
				"Call create_issue without status and priority labels; a person will queue it")
		}
	}
	return draft, nil
}

func checkTitle(title string) error {
	if text.Line(title) == "" {
		return Invalid("title is empty")
	}
	return within("title", title, maxTitleLength)
}

// checkLabels returns labels cleaned, each once.
func checkLabels(names []string) ([]string, error) {
	if len(names) > maxLabels {
		return nil, Invalid("labels has %d entries, and the limit is %d", len(names), maxLabels)
	}
	var cleaned []string
	keys := map[string]bool{"": true}
	for _, label := range names {
		if err := within("a label", label, maxLabelLength); err != nil {
			return nil, err
		}
		if key := labels.Key(label); !keys[key] {
			keys[key] = true
			cleaned = append(cleaned, text.Line(label))
		}
	}
	return cleaned, nil
}
