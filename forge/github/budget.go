package github

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// What github.com asks of a client that writes.
const (
	writeGap       = time.Second
	contentPerHour = 500
)

// A Budget keeps the clients that share a credential within GitHub's rate
// limits. Once one of them is limited, every request of them all fails at once
// with a [forge.RateLimitError] until the time has come, because GitHub bans
// those who keep trying. It is safe for concurrent use.
type Budget struct {
	paced bool
	turn  chan struct{} // held for the length of a paced write

	mu           sync.Mutex
	blockedUntil time.Time
	nextWrite    time.Time
	created      []time.Time // the last contentPerHour comments and issues, oldest first
	quota        quota
}

// NewBudget returns a budget for one credential.
//
// If paced, as github.com requires and Enterprise Server by default does not,
// writes go one at a time and a second apart. Comments and issues beyond 500 in
// an hour then fail with a [forge.RateLimitError] while other requests go on.
func NewBudget(paced bool) *Budget {
	return &Budget{paced: paced, turn: make(chan struct{}, 1)}
}

// Remaining reports how many requests GitHub last said were left, and when it
// grants more. A server without rate limits never says.
func (b *Budget) Remaining() (left int, reset time.Time, known bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.quota.left, b.quota.reset, !b.quota.reset.IsZero()
}

// cost is what a request counts as.
type cost int

const (
	reads    cost = iota
	prepares      // a write that nothing shows until a later one, and so is safe to repeat
	writes
	createsContent
)

// admit waits until a request may go. The caller must call done when it is
// over, saying whether it may have reached GitHub.
func (b *Budget) admit(ctx context.Context, cost cost) (done func(sent bool), err error) {
	if err := b.check(cost); err != nil {
		return nil, err
	}
	if !b.paced || cost == reads {
		return func(bool) {}, nil
	}
	select {
	case b.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: %w", forge.ErrUnavailable, ctx.Err())
	}
	if err := b.awaitGap(ctx, cost); err != nil {
		<-b.turn
		return nil, err
	}
	return func(sent bool) {
		if sent {
			b.spend(cost)
		}
		<-b.turn
	}, nil
}

// awaitGap keeps a write apart from the one before, which may have met a limit.
func (b *Budget) awaitGap(ctx context.Context, cost cost) error {
	if err := b.check(cost); err != nil {
		return err
	}
	b.mu.Lock()
	wait := time.Until(b.nextWrite)
	b.mu.Unlock()
	select {
	case <-time.After(wait):
		return b.check(cost)
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", forge.ErrUnavailable, ctx.Err())
	}
}

func (b *Budget) check(cost cost) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	until := b.blockedUntil
	if cost == createsContent && len(b.created) == contentPerHour {
		until = later(until, b.created[0].Add(time.Hour))
	}
	if time.Now().Before(until) {
		return &forge.RateLimitError{Until: until}
	}
	return nil
}

func (b *Budget) spend(cost cost) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	b.nextWrite = now.Add(writeGap)
	if cost == createsContent {
		b.created = append(b.created, now)
		b.created = b.created[max(0, len(b.created)-contentPerHour):]
	}
}

// block stops all requests until the given time, and returns the error for them.
func (b *Budget) block(until time.Time) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.blockedUntil = later(b.blockedUntil, until)
	return &forge.RateLimitError{Until: b.blockedUntil}
}

// observe takes note of the quota headers of a reply.
func (b *Budget) observe(reply http.Header) {
	if q, ok := quotaIn(reply); ok {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.quota = q
	}
}

type quota struct {
	left  int
	reset time.Time // on the server's clock
}

func quotaIn(reply http.Header) (quota, bool) {
	left, leftErr := strconv.Atoi(reply.Get("X-RateLimit-Remaining"))
	reset, resetErr := strconv.ParseInt(reply.Get("X-RateLimit-Reset"), 10, 64)
	return quota{left, time.Unix(reset, 0)}, leftErr == nil && resetErr == nil
}

// limitedUntil tells a rate limit from other refusals, which share its 403, and
// says when it ends by our own clock.
func limitedUntil(resp *http.Response, message string) (time.Time, bool) {
	if resp.StatusCode != http.StatusForbidden && resp.StatusCode != http.StatusTooManyRequests {
		return time.Time{}, false
	}
	wait, told := rest.RetryAfter(resp.Header)
	switch q, metered := quotaIn(resp.Header); {
	case told:
	case metered && q.left == 0:
		wait = q.reset.Sub(rest.ServerTime(resp.Header))
	case resp.StatusCode == http.StatusTooManyRequests || strings.Contains(strings.ToLower(message), "rate limit"):
		wait = rest.DefaultWait
	default:
		return time.Time{}, false
	}
	return time.Now().Add(max(wait, time.Second)), true
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
