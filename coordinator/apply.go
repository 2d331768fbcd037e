package coordinator

import (
	"slices"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/store"
)

// apply merges an observation into a locked issue. The caller has made sure that
// it is no older than what is stored.
func (c *ForgeWorkCoordinator) apply(tx *store.Tx, is *issue, o observation) error {
	if c.sameAs(is, o) {
		return nil
	}
	if is.ID != 0 && !o.gone && o.ID != is.ID {
		if err := c.resetIssue(tx, is); err != nil {
			return err
		}
	}
	old := *is
	known := old.ID != 0

	var statusSet bool
	if is.gone = o.gone; o.gone {
		is.Open = false
	} else {
		if is.Issue = o.Issue; tx.Now().After(is.inFlightUntil) {
			is.inFlight = labelWrites{}
		}
		statusSet = is.observe(c.labels.statuses(o.Labels), is.leased)
	}
	if o.blockersRead {
		is.blockers = o.blockers
	}
	is.revision++

	if statusSet {
		is.forgive()
	}
	if statusSet && is.status == statusQueued {
		is.attempts, is.queuedAt, is.personQueued = 0, o.at, true
		if o.at.IsZero() {
			is.queuedAt = tx.Now()
		}
	}
	if is.leased && !statusSet && slices.Contains(minus(is.seen, old.seen), statusQueued) {
		// A person queued it before they could see the claim, so that is what it goes back to.
		if err := tx.Exec(`UPDATE leases SET was_queued = TRUE WHERE project = $1 AND number = $2 AND ended_at = 0`, is.project.Key, is.Number); err != nil {
			return err
		}
	}
	if known {
		if err := c.applyPersonsChange(tx, is, old.Open, statusSet); err != nil {
			return err
		}
	}

	if is.trust.Checked, is.trust.Ignored = o.checked, o.ignored; o.park != "" && is.underWay() {
		if err := c.parkUntrusted(tx, is, o.park); err != nil {
			return err
		}
	}
	if err := saveCopy(tx, is); err != nil {
		return err
	}
	if known && old.touched && (is.Title != old.Title || is.Body != old.Body) {
		if err := noteTextChanged(tx, is); err != nil {
			return err
		}
	}
	if hasLockLabel(old.Labels) && !hasLockLabel(is.Labels) { // Else save sees to it.
		if err := saveLocks(tx, is); err != nil {
			return err
		}
	}
	if is.Open != old.Open || is.Body != old.Body || !slices.Equal(is.blockers, old.blockers) {
		if err := c.linkDependencies(tx, is); err != nil {
			return err
		}
	}
	if statusSet && is.status == statusQueued && old.personQueued {
		if err := waiveDropped(tx, nil, is); err != nil {
			return err
		}
	}
	if err := c.save(tx, is); err != nil {
		return err
	}
	if !known || is.asTarget() != old.asTarget() {
		return c.updateDependants(tx, is)
	}
	return nil
}

// applyPersonsChange logs what a person did to a known issue, and ends its lease if that calls for it.
func (c *ForgeWorkCoordinator) applyPersonsChange(tx *store.Tx, is *issue, wasOpen, statusSet bool) error {
	var changes []events.Event
	if statusSet {
		changes = append(changes, events.Event{Kind: events.StatusChanged, Detail: "a person set the status to " + statusName(is.status)})
	}
	switch {
	case wasOpen && is.gone:
		changes = append(changes, events.Event{Kind: events.Closed, Detail: "the issue was deleted or transferred"})
	case wasOpen && !is.Open:
		changes = append(changes, events.Event{Kind: events.Closed, Detail: "the issue was closed"})
	case !wasOpen && is.Open:
		changes = append(changes, events.Event{Kind: events.Reopened, Detail: "the issue was reopened"})
	}
	for _, change := range changes {
		change.Actor = events.Forge
		if err := is.record(tx, change); err != nil {
			return err
		}
	}
	if !is.leased || len(changes) == 0 {
		return nil
	}
	if !statusSet {
		is.setStatus(tx, statusNone)
	}
	return c.overrule(tx, is, changes[len(changes)-1].Detail)
}

func (c *ForgeWorkCoordinator) overrule(tx *store.Tx, is *issue, reason string) error {
	l, err := liveLease(tx, is)
	if err != nil {
		return err
	}
	return c.end(tx, is, l, events.Forge, ending{outcome: events.Overruled, message: reason})
}

const repointed = "the project now names another repository"

// resetIssue drops what the hub knew of an issue whose number now belongs to another,
// as when a repository was replaced before the hub knew its id. No write meant for the
// old issue may be written to the new one.
func (c *ForgeWorkCoordinator) resetIssue(tx *store.Tx, is *issue) error {
	if is.leased {
		if err := c.overrule(tx, is, repointed); err != nil {
			return err
		}
	}
	if is.kin.parts > 0 {
		if err := tx.Exec(`DELETE FROM parts WHERE project = $1 AND parent = $2`, is.project.Key, is.Number); err != nil {
			return err
		}
	}
	is.issueState = issueState{revision: is.revision}
	is.ID, is.Open, is.blockers = 0, false, nil
	if is.threadRead != "" {
		if err := saveThread(tx, is, thread{}, neverRead); err != nil {
			return err
		}
	}
	return abandonComments(tx, is, repointed)
}
