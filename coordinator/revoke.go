package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

// RevokeLease ends whichever lease an issue has. It counts as a failed attempt.
func (c *ForgeWorkCoordinator) RevokeLease(ctx context.Context, caller Caller, project string, number int, reason string) (*EndResult, error) {
	p, err := c.ProjectToWrite(caller, Manager, project)
	if err != nil {
		return nil, err
	}
	if err := within("reason", reason, maxMessageLength); err != nil {
		return nil, err
	}
	reason = cmp.Or(strings.TrimSpace(text.Clean(reason)), caller.Name+" gave no reason")
	return store.Update(ctx, c.db, func(tx *store.Tx) (*EndResult, error) {
		is, err := c.lockIssue(tx, p.Key, number)
		if err != nil {
			return nil, err
		}
		var l *lease
		if is != nil {
			l, err = orNil(liveLease(tx, is))
		}
		if l == nil {
			return nil, cmp.Or[error](err, newError(NotFound, fmt.Sprintf("this hub has no live lease on %s#%d", p.Name, number), "Call get_claim to see who holds what"))
		}
		err = c.endAndSave(tx, is, l, caller.Name, ending{outcome: events.Revoked, message: reason})
		return endResult(is, l), err
	})
}

// ExpireLeasesOf makes a caller's leases run out now, for when its token is revoked.
func ExpireLeasesOf(tx *store.Tx, callerID string) error {
	return runOut(tx, `caller_id`, callerID)
}

// runOut makes the time of the live leases with a value in a column end now.
func runOut(tx *store.Tx, column, value string) error {
	return tx.Exec(`UPDATE leases SET expires_at = $2, graced = TRUE WHERE `+column+` = $1 AND ended_at = 0`, value, tx.Now())
}
