package coordinator

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

// HeartbeatResult is a renewed lease.
type HeartbeatResult struct {
	Project     string
	IssueNumber int
	Duration    time.Duration // since the claim
	ExpiresAt   time.Time
	// Remaining is the time until ExpiresAt, for a holder whose clock may differ.
	Remaining time.Duration
	// Final says that the lease has reached its maximum life, so that no renewal
	// will move ExpiresAt.
	Final bool
	// Assignees and ForHuman say that a person may have taken the issue over,
	// which does not end the lease.
	Assignees []string
	ForHuman  bool
	// Undelivered says why the commits of the issue's branch are not on the forge, if
	// more than time stands in the way.
	Undelivered string
	// NewComments and IssueChanged are news since the claim or the last heartbeat, and are told once.
	// IssueChanged is about the title and the body.
	NewComments  []Comment
	IssueChanged bool
	// Overlaps are the other unlanded issues that change paths which this one's branch does.
	Overlaps []Overlap
}

// HeartbeatIssue implements [WorkCoordinator]. It causes no forge request.
func (c *ForgeWorkCoordinator) HeartbeatIssue(ctx context.Context, caller Caller, leaseID, note string) (*HeartbeatResult, error) {
	return c.HeartbeatWithUsage(ctx, caller, leaseID, note, Usage{})
}

// HeartbeatWithUsage is HeartbeatIssue with the lease's total usage so far. If the issue's
// budget is then spent it ends the lease, parks the issue and refuses with [LeaseLost].
func (c *ForgeWorkCoordinator) HeartbeatWithUsage(ctx context.Context, caller Caller, leaseID, note string, total Usage) (*HeartbeatResult, error) {
	return c.beat(ctx, caller, leaseID, note, total, true)
}

// KeepAlive is HeartbeatWithUsage for one who renews a lease on its holder's behalf. It
// leaves the news for the holder's own next heartbeat.
func (c *ForgeWorkCoordinator) KeepAlive(ctx context.Context, caller Caller, leaseID string, total Usage) (*HeartbeatResult, error) {
	return c.beat(ctx, caller, leaseID, "", total, false)
}

func (c *ForgeWorkCoordinator) beat(ctx context.Context, caller Caller, leaseID, note string, total Usage, takesNews bool) (*HeartbeatResult, error) {
	if err := cmp.Or(within("note", note, maxMessageLength), total.check()); err != nil {
		return nil, err
	}
	note = strings.TrimSpace(text.Clean(note))
	var result *HeartbeatResult
	err := c.underLease(ctx, caller, leaseID, func(tx *store.Tx, is *issue, l *lease) error {
		if !l.live() {
			return l.lost(is)
		}
		if note != "" && note != l.note {
			l.note = note
			if err := is.record(tx, events.Event{Kind: events.Noted, Actor: caller.Name, Worker: l.worker, Detail: note}); err != nil {
				return err
			}
		}
		branch, err := branches.Load(tx, l.project, l.number)
		if err == nil {
			err = c.renew(tx, l)
		}
		if err == nil {
			err = c.chargeLive(tx, is, l, total)
		}
		result = &HeartbeatResult{
			Project:     is.project.Name,
			IssueNumber: l.number,
			Duration:    tx.Now().Sub(l.claimedAt),
			ExpiresAt:   l.expiresAt,
			Remaining:   l.expiresAt.Sub(tx.Now()),
			Final:       c.reachedMaxLife(l, l.expiresAt),
			Assignees:   is.Assignees,
			ForHuman:    slices.Contains(is.agentTypes(), "human"),
		}
		if branch.Problem != "" {
			result.Undelivered = branch.Describe()
		}
		if err == nil && takesNews && branch.Head != "" {
			result.Overlaps, err = overlapsOf(tx, l.project, l.number)
		}
		if err == nil && takesNews {
			result.NewComments, result.IssueChanged, err = takeNews(tx, is, l)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}
