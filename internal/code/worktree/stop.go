package worktree

import (
	"context"
	"time"
)

// detach returns the context for a fetch that may go on without its caller.
func (c *Copy) detach() context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopDetached == nil {
		c.detached, c.stopDetached = context.WithCancel(context.Background())
	}
	return c.detached
}

// Stop ends the fetches that have been asked for, and returns once none of them writes any more.
func (c *Copies) Stop() {
	for _, repository := range c.byName.Range {
		repository.(*Copy).stop()
	}
}

func (c *Copy) stop() {
	c.mu.Lock()
	if c.stopDetached != nil {
		c.stopDetached()
	}
	c.stopDetached = nil
	c.mu.Unlock()

	c.download.Lock()
	defer c.download.Unlock()
	c.remote.Lock()
	defer c.remote.Unlock()
	c.fetches.record(time.Time{}, nil) // Being stopped says nothing of the forge.
}
