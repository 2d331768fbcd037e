package coordinator

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/leasehub/leasehub/projects"
)

// projectState is what a hub keeps in memory about a project.
type projectState struct {
	enqueued  signal // the outbox has work
	recovered signal // the forge answers again

	// pullCursor is the mirror's alone. It is empty when a change to any pull request may have been missed.
	pullCursor string
	// held is the outbox's alone.
	held holding
	// usableChecked is false when the repository may have changed since it was found usable.
	usableChecked atomic.Bool

	mu       sync.Mutex
	labels   []string // the repository's
	labelsAt time.Time
	polled   []string // its labels at the last poll
}

// signal wakes a loop. Sends never block, and those not yet received count as one.
type signal chan struct{}

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (c *ForgeWorkCoordinator) projectState(project projects.Key) *projectState {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.states[project] == nil {
		c.states[project] = &projectState{enqueued: make(signal, 1), recovered: make(signal, 1)}
	}
	return c.states[project]
}

// deliverySlots returns the slots for the deliveries under a project's credential.
func (c *ForgeWorkCoordinator) deliverySlots(p *projects.Project) chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	credential := p.Credential()
	if c.slots[credential] == nil {
		slots := 4
		if p.Paced() {
			// Deliveries would only queue up between their read and their writes.
			slots = 1
		}
		c.slots[credential] = make(chan struct{}, slots)
	}
	return c.slots[credential]
}

// spelling returns a label as the project's repository writes it.
func (c *ForgeWorkCoordinator) spelling(ctx context.Context, p *projects.Project, label string) (string, error) {
	existing, err := c.repositoryLabels(ctx, p)
	if err != nil {
		return "", err
	}
	return c.labels.spell(label, existing), nil
}

// repositoryLabels returns labels that are at most a poll old, or with an error those last read.
func (c *ForgeWorkCoordinator) repositoryLabels(ctx context.Context, p *projects.Project) ([]string, error) {
	tracker, err := p.Tracker()
	if err != nil {
		return nil, err
	}
	state := c.projectState(p.Key)
	state.mu.Lock()
	defer state.mu.Unlock()
	if time.Since(state.labelsAt) > c.cfg.PollInterval {
		fresh, err := tracker.ListLabels(ctx)
		if err != nil {
			return state.labels, err
		}
		state.labels, state.labelsAt = fresh, time.Now()
	}
	return state.labels, nil
}

// labelRemoved reports whether a label has left the repository since it was last asked.
func (c *ForgeWorkCoordinator) labelRemoved(ctx context.Context, p *projects.Project) (bool, error) {
	tracker, err := p.Tracker()
	if err != nil {
		return false, err
	}
	labels, err := tracker.ListLabels(ctx)
	if err != nil {
		return false, err
	}
	state := c.projectState(p.Key)
	state.mu.Lock()
	defer state.mu.Unlock()
	lost := len(minus(state.polled, labels)) > 0
	state.labels, state.labelsAt, state.polled = labels, time.Now(), labels
	return lost, nil
}
