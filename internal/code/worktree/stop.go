package worktree

import (
	"context"
	"sync"
)

// lifetime ends the fetches that have gone on without their callers.
type lifetime struct {
	once sync.Once
	ctx  context.Context
	end  context.CancelFunc
}

func (l *lifetime) context() context.Context {
	l.once.Do(func() { l.ctx, l.end = context.WithCancel(context.Background()) })
	return l.ctx
}

// Stop ends every fetch, and returns once none writes any more. No copy can be fetched after it.
func (c *Copies) Stop() {
	for _, found := range c.byProject.Range {
		repository := found.(*Copy)
		repository.life.context()
		repository.life.end()
		repository.remote.Lock()
		defer repository.remote.Unlock()
	}
}
