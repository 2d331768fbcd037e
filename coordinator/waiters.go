package coordinator

import (
	"fmt"
	"sync"

	"github.com/leasehub/leasehub/projects"
)

// waiters keeps one new issue from costing a transaction for every worker that waits.
// Those that wake try a few at a time, and once one has found nothing, the others with
// the same search know as much.
type waiters struct {
	slots chan struct{}

	mu sync.Mutex
	// empty has the searches that have found nothing since arrival was watched.
	arrival <-chan struct{}
	empty   map[string]bool
}

// try calls claim, unless its search has come up empty and no issue has arrived since.
// Arrival is the channel that the caller watched before it called.
func (w *waiters) try(s search, arrival <-chan struct{}, claim func() (*ClaimResult, error)) (*ClaimResult, error) {
	w.slots <- struct{}{}
	defer func() { <-w.slots }()
	key := fmt.Sprintf("%q %q %q %q", projects.Names(s.projects), s.facets, s.without, s.reach)
	w.mu.Lock()
	known := w.arrival == arrival && w.empty[key]
	w.mu.Unlock()
	if known {
		return nil, nil
	}

	result, err := claim()
	if result == nil && err == nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.arrival != arrival {
			w.arrival, w.empty = arrival, make(map[string]bool)
		}
		w.empty[key] = true
	}
	return result, err
}
