package github

import (
	"context"
	"time"
)

// What a client that can wait should leave of the hourly limits.
const (
	contentReserve = 100
	// requestReserve is for a whole hour. It shrinks towards leastRequests as the quota's renewal nears.
	requestReserve = 4000
	leastRequests  = 100
)

// Shortage says which of a credential's hourly limits have only their reserve left.
type Shortage struct {
	Requests bool
	Content  bool // new comments, issues and pull requests
}

// Shortage tells a client when to hold back the writes that can wait, so that the rest of
// the hour has room for pull requests and merges. A budget that is not paced is never short.
func (b *Budget) Shortage(ctx context.Context) (short Shortage, err error) {
	if !b.paced {
		return short, nil
	}
	if left, reset, _ := b.Remaining(); time.Now().Before(reset) {
		short.Requests = left < leastRequests+int(requestReserve*min(time.Until(reset).Hours(), 1))
	}
	err = b.ledger.Update(ctx, func(u *Usage) {
		oldest := len(u.Created) - (contentPerHour - contentReserve)
		short.Content = oldest >= 0 && time.Since(u.Created[oldest]) < time.Hour
	})
	return short, err
}
