package rest

import (
	"context"
	"fmt"
	"time"

	"github.com/leasehub/leasehub/forge"
)

// Patience is how long a client waits for what a forge does in the background.
type Patience struct {
	// Verdict is the wait to learn whether a pull request has conflicts.
	Verdict time.Duration
	// CatchUp is the wait for a pull request to follow a push, and to be ready to merge.
	CatchUp time.Duration
}

// DefaultPatience allows for Gitea's queues, which look for work every two seconds.
var DefaultPatience = Patience{Verdict: 5 * time.Second, CatchUp: 30 * time.Second}

// Poll calls try, with growing pauses, until it is done or fails or the limit
// has passed. It returns the last call's results.
func Poll(ctx context.Context, limit time.Duration, try func() (done bool, err error)) (done bool, err error) {
	deadline := time.Now().Add(limit)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if done, err := try(); done || err != nil || !time.Now().Before(deadline) {
			return done, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return false, fmt.Errorf("%w: %w", forge.ErrUnavailable, ctx.Err())
		}
	}
}
