package runner

import (
	"context"
	"sync"
	"time"

	"github.com/leasehub/leasehub/internal/api"
)

// Status is a runner at one moment.
type Status struct {
	Slots []Slot
	// Idle says why a free slot has no issue.
	Idle                      string
	Completed, Released, Lost int
	// Usage includes that of the attempts under way.
	Usage api.Usage
}

// Slot is a place for one agent. It is free if Issue is empty.
type Slot struct {
	Issue, Title string
	Started      time.Time
	LastLine     string
	Usage        api.Usage
}

// Status may be called while the runner runs.
func (r *Runner) Status() Status {
	status := r.slots.status()
	if left := r.backoff.left(); left > 0 {
		status.Idle = "backing off for " + left.Round(time.Second).String()
	}
	if r.hub.down.Load() {
		status.Idle = "the hub does not answer"
	}
	return status
}

// slots has the attempts under way, and the totals of those that are over.
type slots struct {
	vacant chan int

	mu       sync.Mutex
	attempts []*attempt
	totals   Status
}

func newSlots(n int) *slots {
	s := &slots{vacant: make(chan int, n), attempts: make([]*attempt, n)}
	for slot := range n {
		s.vacant <- slot
	}
	return s
}

func (s *slots) take(ctx context.Context) (slot int, ok bool) {
	select {
	case slot = <-s.vacant:
	case <-ctx.Done():
	}
	return slot, ctx.Err() == nil
}

func (s *slots) fill(slot int, a *attempt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.attempts[slot], s.totals.Idle = a, ""
}

func (s *slots) free(slot int, o outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch o.kind {
	case completed:
		s.totals.Completed++
	case lost:
		s.totals.Lost++
	default:
		s.totals.Released++
	}
	s.totals.Usage = sum(s.totals.Usage, s.attempts[slot].progress.usage())
	s.attempts[slot] = nil
	s.vacant <- slot
}

func (s *slots) busy() (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.attempts {
		if a != nil {
			n++
		}
	}
	return n
}

// noteIdle reports whether the reason is a new one.
func (s *slots) noteIdle(reason string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	isNew := s.totals.Idle != reason
	s.totals.Idle = reason
	return isNew
}

func (s *slots) status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := s.totals
	status.Slots = make([]Slot, len(s.attempts))
	for i, a := range s.attempts {
		if a != nil {
			status.Slots[i] = Slot{a.name(), a.claim.Issue.Title, a.started, a.progress.lastLine(), a.progress.usage()}
			status.Usage = sum(status.Usage, status.Slots[i].Usage)
		}
	}
	return status
}
