package runner

import (
	"context"
	"sync"
	"time"

	"github.com/leasehub/leasehub/internal/loop"
)

var providerBackoff = loop.Backoff{First: 5 * time.Second, Max: 10 * time.Minute}

// backoff spaces claims out while the provider or the machine fails, so that an outage meets few issues.
// Only an attempt that began after the last failure is news: the rest met the same trouble.
type backoff struct {
	mu       sync.Mutex
	failures int
	failedAt time.Time
	until    time.Time
	// byProvider is whether the last failure was the provider's.
	byProvider bool
}

// failed returns the new pause, or 0 if it stays as it was.
func (b *backoff) failed(started time.Time, byProvider bool) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	if started.Before(b.failedAt) {
		return 0
	}
	b.failures, b.failedAt, b.byProvider = b.failures+1, time.Now(), byProvider
	b.until = b.failedAt.Add(b.pause())
	return b.pause()
}

func (b *backoff) pause() time.Duration { return providerBackoff.Delay(b.failures-1, nil) }

func (b *backoff) succeeded(started time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if started.After(b.failedAt) {
		b.failures, b.until = 0, time.Time{}
	}
}

// providerAnswered ends a backoff that the provider caused. Any other trouble, such
// as that of verify, shows only at an attempt's end, when the agent has been paid for.
func (b *backoff) providerAnswered(started time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byProvider && started.After(b.failedAt) {
		b.failures, b.until = 0, time.Time{}
	}
}

// claimed has the next claim wait for news of this one, or for another pause.
func (b *backoff) claimed() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failures > 0 {
		b.until = time.Now().Add(b.pause())
	}
}

func (b *backoff) active() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.failures > 0
}

func (b *backoff) left() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return time.Until(b.until)
}

// await reports true once a claim may be made, and false if ctx ends first.
func (b *backoff) await(ctx context.Context) bool {
	for b.left() > 0 && ctx.Err() == nil {
		loop.Sleep(ctx, min(b.left(), time.Second), nil)
	}
	return ctx.Err() == nil
}
