//go:build unix

package faults

import (
	"fmt"
	"sync"
	"time"

	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// history is every call that the workers have made.
type history struct {
	began time.Time

	mu         sync.Mutex
	operations []operation
	answers    int // the settled operations that the model will judge
}

// modelled leaves out what says nothing of any one issue's lease.
func (op operation) modelled() bool { return op.tool != addComment && op.answer != noWork }

func (h *history) record(op operation) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.operations = append(h.operations, op)
	if op.modelled() && op.settled() {
		h.answers++
	}
}

func (h *history) answered() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.answers
}

// awaitProgress waits for a total of answers, and for enough new ones to show that the hubs have recovered.
func (h *history) awaitProgress(c *cluster, total int) {
	goal := max(total, h.answered()+100)
	testenv.Eventually(c, func() error {
		if short := goal - h.answered(); short > 0 {
			return fmt.Errorf("%d calls have yet to be answered", short)
		}
		return nil
	})
}
