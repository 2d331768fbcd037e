package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// tally is what an issue has used up, besides attempts and rounds, since a person last set its status.
type tally struct {
	spentUSD         float64
	kinForgivenUSD   float64 // what the rest of its family had spent by then
	providerFailures int     // since its last completion
	parkedFor        parkCause
	question         string // while it is parked for that
}

// A parkCause says why the hub has parked an issue, if not for its attempts or rounds.
type parkCause string

const (
	parkedForBudget   parkCause = "budget"
	parkedForProvider parkCause = "provider"
	parkedForQuestion parkCause = "question"
	parkedAsTooHard   parkCause = "too_hard"
	parkedAsPart      parkCause = "part"
)

// maxProviderFailures is how many of an issue's leases may end for their provider's sake before
// the issue itself is the suspect: its task may be one that the provider always refuses.
const maxProviderFailures = 10

// dropStaleCause forgets why an issue was parked, once its status says that it is not.
func (t *tally) dropStaleCause(status string) {
	if status != statusNeedsHuman {
		t.parkedFor = ""
	}
	if t.parkedFor != parkedForQuestion {
		t.question = ""
	}
}

// charge takes in a lease's total so far, and adds to the issue only what is new in it.
func (is *issue) charge(l *lease, total Usage) {
	before := l.usage.CostUSD
	l.usage = l.usage.grownTo(total)
	is.tally.spentUSD += l.usage.CostUSD - before
}

// chargeLive is charge for a lease that goes on, unless the issue's budget is then spent. In
// that case it ends the lease, and returns the refusal for its holder.
func (c *ForgeWorkCoordinator) chargeLive(tx *store.Tx, is *issue, l *lease, total Usage) error {
	before := l.usage
	if is.charge(l, total); c.overBudget(is) {
		return cmp.Or(c.endAndSave(tx, is, l, events.Hub, ending{outcome: events.Revoked, message: c.describeOverBudget(is)}), l.lost(is))
	}
	if l.usage == before {
		return nil
	}
	err := tx.Exec(`UPDATE leases SET model = $2, input_tokens = $3, output_tokens = $4, cost_usd = $5 WHERE id = $1`,
		l.id, l.usage.Model, l.usage.InputTokens, l.usage.OutputTokens, l.usage.CostUSD)
	u := newUpdate(is)
	setTally(u, is.stored.tally, is.tally)
	is.stored.tally = is.tally
	return cmp.Or(err, u.run(tx))
}

func (c *ForgeWorkCoordinator) issueBudget(p *projects.Project) float64 {
	return cmp.Or(p.Budget.PerIssue, c.hubLimits.Load().budget.PerIssue)
}

func (c *ForgeWorkCoordinator) overBudget(is *issue) bool {
	return spent(is.spentUSD(), c.issueBudget(is.project))
}

// spentUSD is what counts against an issue's budget, which a parent shares with its parts.
func (is *issue) spentUSD() float64 {
	return is.tally.spentUSD + max(is.kinSpentUSD-is.tally.kinForgivenUSD, 0)
}

func (c *ForgeWorkCoordinator) describeOverBudget(is *issue) string {
	whose := "the issue's budget"
	if is.kin.root != 0 {
		whose = fmt.Sprintf("the budget that #%d shares with its parts", is.kin.root)
	}
	return fmt.Sprintf("%s is spent: workers have reported %s, and budget.per_issue is %s", whose, dollars(is.spentUSD()), dollars(c.issueBudget(is.project)))
}

// describeParked is empty unless its tally has parked the issue.
func (c *ForgeWorkCoordinator) describeParked(is *issue) string {
	switch is.tally.parkedFor {
	case parkedForBudget:
		return c.describeOverBudget(is)
	case parkedForProvider:
		return fmt.Sprintf("the provider has failed on it %d times", is.tally.providerFailures)
	case parkedForQuestion:
		return "an agent asks: " + text.Shorten(text.Line(is.tally.question), 500)
	case parkedAsPart:
		return fmt.Sprintf("it is a part of #%d, which no person had queued", is.kin.parent)
	case parkedAsTooHard:
		return "an agent found it too hard, and its complexity is high already"
	}
	return ""
}

// park leaves a locked issue to a person. The caller saves it.
func (c *ForgeWorkCoordinator) park(tx *store.Tx, is *issue, cause parkCause) error {
	step := "Add " + text.Code(c.cfg.Labels.Queued)
	if cause == parkedForQuestion {
		step = "Reply"
	} else if is.status == statusNeedsQC {
		step = "Add " + text.Code(c.cfg.Labels.NeedsQC)
	}
	is.setStatus(tx, statusNeedsHuman)
	is.tally.parkedFor = cause
	why := c.describeParked(is)
	is.note.set(text.Defuse(fmt.Sprintf("**Needs a person**: %s. %s to go on.", why, step)))
	return is.record(tx, events.Event{Kind: events.Parked, Actor: events.Hub, Detail: why})
}

// unparkFunded lets the issues go on whose budget has been raised.
func (c *ForgeWorkCoordinator) unparkFunded(ctx context.Context, list []*projects.Project) error {
	funded, err := store.Get(ctx, c.db, func(tx *store.Tx) (funded []issueKey, err error) {
		args := store.Args{statusNeedsHuman, parkedForBudget}
		query := `SELECT project, number, spent_usd, kin_forgiven_usd, ` + kinSpentSQL + `
			FROM issues i WHERE status = $1 AND ` + notQueued + ` AND parked_for = $2 AND project IN ` + store.In(&args, projects.Keys(list))
		_, err = store.All(tx, func(row store.Row) (k issueKey, err error) {
			var is issue
			err = row.Scan(&k.project, &k.number, &is.tally.spentUSD, &is.tally.kinForgivenUSD, &is.kinSpentUSD)
			if p, gone := c.registry.ByKey(k.project); gone == nil && !spent(is.spentUSD(), c.issueBudget(p)) {
				funded = append(funded, k)
			}
			return k, err
		}, query, args...)
		return funded, err
	})
	for i := 0; i < len(funded) && err == nil; i++ {
		err = c.leader.Write(ctx, func(tx *store.Tx) error { return c.unpark(tx, funded[i]) })
	}
	return err
}

func (c *ForgeWorkCoordinator) unpark(tx *store.Tx, k issueKey) error {
	is, err := c.lockIssue(tx, k.project, k.number)
	if is == nil || is.tally.parkedFor != parkedForBudget || c.overBudget(is) {
		return err
	}
	last, err := lastLease(tx, is)
	if err != nil {
		return err
	}
	const why = "its budget has been raised"
	status, kind, note := statusQueued, events.Queued, "**Queued** again: "+why+"."
	if last != nil && !last.wasQueued && last.outcome != events.Completed && is.kin.parts == 0 { // It was claimed by number, and nobody has queued it.
		status, kind, note = statusNone, events.StatusChanged, "**Open** again: "+why+"."
	}
	if is.resumesInReview(last) {
		status, kind, note = statusNeedsQC, events.StatusChanged, "**In review** again: "+why+"."
	}
	is.setStatus(tx, status)
	is.note.set(note)
	return cmp.Or(is.record(tx, events.Event{Kind: kind, Actor: events.Hub, Detail: why}), c.save(tx, is))
}

// blamesIssue reports whether an issue must be parked for the failure of a lease's provider.
//
// In an outage every issue fails alike, and each would reach the bound. So once one has been
// parked for it, the next is only when the same worker has completed something since, which
// shows that its provider works, or else a day later.
func blamesIssue(tx *store.Tx, is *issue, l *lease) (bool, error) {
	if is.tally.providerFailures < maxProviderFailures {
		return false, nil
	}
	// The leader's row is the one lock that all hubs share, so releases decide this in turn.
	if _, err := store.Column[string](tx.QueryRow(`SELECT leader FROM leadership` + tx.Dialect().Lock("leadership"))); err != nil {
		return false, err
	}
	lastParked, err := store.Column[time.Time](tx.QueryRow(`
		SELECT coalesce(max(l.ended_at), 0) FROM issues i JOIN leases l ON l.project = i.project AND l.number = i.number
		WHERE i.status = $1 AND `+notQueued+` AND i.parked_for = $2`, statusNeedsHuman, parkedForProvider))
	if err != nil || tx.Now().Sub(lastParked) > day {
		return err == nil, err
	}
	return store.Column[bool](tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM leases WHERE ended_at >= $1 AND outcome = $2 AND caller_id = $3 AND worker = $4)`,
		lastParked, events.Completed, l.callerID, l.worker))
}
