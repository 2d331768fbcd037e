package coordinator

import (
	"cmp"
	"context"
	"strings"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
)

// Release is what a worker says when it gives a lease up. Each of the last three
// spares the issue the attempt, and only one of them can be given.
type Release struct {
	Reason string
	Usage  Usage
	// ProviderFailed says that the worker's provider has failed, and not the work. An issue
	// on which that keeps happening is parked.
	ProviderFailed bool
	// Question is posted on the issue, which is parked until a person answers.
	Question string
	// Escalate raises the issue's complexity a step, or parks it if that is high already.
	Escalate bool
}

// ReleaseIssue implements [WorkCoordinator].
func (c *ForgeWorkCoordinator) ReleaseIssue(ctx context.Context, caller Caller, leaseID, reason string, usage Usage) (*EndResult, error) {
	return c.ReleaseWith(ctx, caller, leaseID, Release{Reason: reason, Usage: usage})
}

// ReleaseWith is ReleaseIssue with all that a worker can say.
func (c *ForgeWorkCoordinator) ReleaseWith(ctx context.Context, caller Caller, leaseID string, r Release) (*EndResult, error) {
	r.Question = strings.TrimSpace(text.Clean(r.Question))
	if r.ProviderFailed && r.Escalate || r.Question != "" && (r.ProviderFailed || r.Escalate) {
		return nil, Invalid("give only one of question, escalate and provider_failed")
	}
	if err := cmp.Or(checkReason(r.Reason), within("question", r.Question, maxMessageLength), r.Usage.check()); err != nil {
		return nil, err
	}
	return c.finish(ctx, caller, leaseID, ending{
		outcome: events.Released, message: r.Reason, usage: r.Usage, providerFailed: r.ProviderFailed, question: r.Question, escalate: r.Escalate,
	}, nil)
}

func checkReason(reason string) error {
	if text.Line(reason) == "" {
		return Invalid("reason is empty, and the next holder needs one")
	}
	return within("reason", reason, maxMessageLength)
}
