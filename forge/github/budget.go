package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// What github.com asks of a client that writes.
const (
	writeGap       = time.Second
	contentPerHour = 500
)

const (
	// longestTurn is how long others wait for a process that has died in a paced write.
	longestTurn = rest.Timeout + writeGap
	// longestGivingWay is how long a label lets other writes pass. It was planned from a read, which must not grow old.
	longestGivingWay = 10 * time.Second
	// noteTimeout bounds the recording of a request that is over.
	noteTimeout = 5 * time.Second
)

// A Budget keeps the clients that share a credential within GitHub's rate
// limits. Once one of them is limited, every request of them all fails at once
// with a [forge.RateLimitError] until the time has come, because GitHub bans
// those who keep trying. It is safe for concurrent use.
type Budget struct {
	paced  bool
	ledger Ledger
	turn   chan struct{} // held for the length of a paced write

	pressing atomic.Int64 // the writes that want the turn and give way to none

	mu    sync.Mutex
	quota quota
}

// NewBudget returns a budget for one credential.
//
// If paced, as github.com requires and Enterprise Server by default does not,
// writes go one at a time and a second apart. Comments and issues beyond 500 in
// an hour then fail with a [forge.RateLimitError] while other requests go on.
// Labels and edits of comments let other writes go first, for up to ten seconds.
//
// The ledger shares the budget with other processes, and may be nil. While it
// cannot be read, no request goes.
func NewBudget(paced bool, ledger Ledger) *Budget {
	if ledger == nil {
		ledger = new(ownLedger)
	}
	return &Budget{paced: paced, ledger: ledger, turn: make(chan struct{}, 1)}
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
	reads     cost = iota
	prepares       // a write that nothing shows until a later one, and so is safe to repeat
	annotates      // a write that only shows what the hub knows already, and so gives way to others
	writes
	createsContent
)

// admit waits until a request may go. The caller must call done when it is
// over, saying whether it may have reached GitHub.
func (b *Budget) admit(ctx context.Context, cost cost) (done func(sent bool), err error) {
	until, err := b.ledger.BlockedUntil(ctx)
	switch {
	case err != nil:
		return nil, notSent(err)
	case time.Now().Before(until):
		return nil, &forge.RateLimitError{Until: until}
	case !b.paced || cost == reads:
		return func(bool) {}, nil
	}
	if err := b.takeTurn(ctx, cost); err != nil {
		return nil, err
	}
	return func(sent bool) {
		b.note(func(u *Usage) { u.endWrite(cost, sent) })
		<-b.turn
	}, nil
}

func notSent(cause error) error { return fmt.Errorf("%w: %w", forge.ErrUnavailable, cause) }

var errGaveWay = errors.New("another write goes first")

// takeTurn returns once a paced write may go, with the turn held.
func (b *Budget) takeTurn(ctx context.Context, cost cost) error {
	var givesWayUntil time.Time
	if cost == annotates {
		givesWayUntil = time.Now().Add(longestGivingWay)
	} else {
		b.pressing.Add(1)
		defer b.pressing.Add(-1)
	}
	for {
		select {
		case b.turn <- struct{}{}:
		case <-ctx.Done():
			return notSent(ctx.Err())
		}
		err := b.awaitGap(ctx, cost, givesWayUntil)
		if err != nil {
			<-b.turn
		}
		if !errors.Is(err, errGaveWay) {
			return err
		}
	}
}

// awaitGap keeps a write apart from the one before, which may have been another
// process's and may have met a limit.
func (b *Budget) awaitGap(ctx context.Context, cost cost, givesWayUntil time.Time) error {
	for {
		if b.pressing.Load() > 0 && time.Now().Before(givesWayUntil) {
			return errGaveWay
		}
		var wait time.Duration
		var limit error
		if err := b.ledger.Update(ctx, func(u *Usage) { wait, limit = u.beginWrite(cost) }); err != nil {
			return notSent(err)
		}
		if wait == 0 {
			return limit
		}
		select {
		case <-time.After(min(wait, writeGap)): // A turn is mostly given back early.
		case <-ctx.Done():
			return notSent(ctx.Err())
		}
	}
}

// beginWrite takes the turn to write, or says how long to wait or what limit is in the way.
func (u *Usage) beginWrite(cost cost) (wait time.Duration, limit error) {
	now, until := time.Now(), u.BlockedUntil
	if cost == createsContent && len(u.Created) == contentPerHour {
		until = later(until, u.Created[0].Add(time.Hour))
	}
	switch {
	case now.Before(until):
		return 0, &forge.RateLimitError{Until: until}
	case now.Before(u.NextWrite):
		return u.NextWrite.Sub(now), nil
	}
	u.NextWrite = now.Add(longestTurn)
	return 0, nil
}

// endWrite gives the turn back.
func (u *Usage) endWrite(cost cost, sent bool) {
	if !sent {
		u.NextWrite = time.Time{}
		return
	}
	now := time.Now()
	u.NextWrite = now.Add(writeGap)
	if cost == createsContent {
		u.Created = append(u.Created, now)
		u.Created = u.Created[max(0, len(u.Created)-contentPerHour):]
	}
}

// block stops all requests until the given time, and returns the error for them.
func (b *Budget) block(until time.Time) error {
	b.note(func(u *Usage) {
		until = later(u.BlockedUntil, until)
		u.BlockedUntil = until
	})
	return &forge.RateLimitError{Until: until}
}

// note records what came of a request, though its caller may have left.
func (b *Budget) note(change func(*Usage)) {
	ctx, cancel := context.WithTimeout(context.Background(), noteTimeout)
	defer cancel()
	_ = b.ledger.Update(ctx, change) // A turn runs out by itself, and GitHub repeats a limit.
}

// observe takes note of the quota headers of a reply. GraphQL's tell of another quota.
func (b *Budget) observe(reply http.Header) {
	if q, ok := quotaIn(reply); ok && reply.Get("X-RateLimit-Resource") != "graphql" {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.quota = q
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
