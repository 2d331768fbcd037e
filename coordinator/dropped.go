package coordinator

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/labels"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// A prerequisite is dropped when people have decided not to do it. Its dependants wait for
// a person, who waives it for one of them by queueing that again. A first queueing waives
// nothing, since it may not know of the decision. A waiver lasts while the target stays dropped.

// stateAsTarget returns the state of a dependency on an issue that exists.
func stateAsTarget(target forge.Issue) targetState {
	switch {
	case labels.WontFix(target.Labels), !target.Open && (target.NotPlanned || labels.Duplicate(target.Labels)):
		return targetDropped
	case target.Open:
		return targetOpen
	}
	return targetClosed
}

// waiveDropped lets a locked issue do without those of its dropped prerequisites that are in reach.
func waiveDropped(tx *store.Tx, r reach, is *issue) error {
	if !is.blocked {
		return nil
	}
	args := store.Args{is.project.Key, is.Number, targetDropped}
	update := `UPDATE dependencies AS d SET waived = TRUE WHERE project = $1 AND number = $2 AND state = $3 AND ` + r.showsSQL(&args)
	if err := tx.Exec(update, args...); err != nil {
		return err
	}
	return decideBlocked(tx, is)
}

// queueByNumber is queue for a manager who has named the issue.
func (c *ForgeWorkCoordinator) queueByNumber(tx *store.Tx, caller Caller, is *issue) error {
	again := is.personQueued || is.status == statusQueued
	if err := c.queue(tx, caller, is); err != nil || !again || !is.blocked {
		return err
	}
	if err := waiveDropped(tx, c.reachOf(caller), is); err != nil {
		return err
	}
	return c.save(tx, is)
}

// lastingStates are those of a dependency that only a person can get an issue past.
var lastingStates = []targetState{targetDropped, targetUnreadable, targetMalformed, targetPastLimit}

// mayTellUnreadable is false where a repository that does not exist must look like a hidden project.
func (r reach) mayTellUnreadable(d dependency) bool { return r == nil || d.guard != unguarded }

// blockedForGoodSQL is the condition that the issue i is held back by such a dependency in reach.
func (r reach) blockedForGoodSQL(args *store.Args) string {
	told := r.showsSQL(args)
	if r != nil {
		told += ` AND (d.state <> ` + args.Add(targetUnreadable) + ` OR d.guard <> ` + args.Add(unguarded) + `)`
	}
	return `readiness = ` + args.Add(heldBlocked) + ` AND EXISTS (SELECT 1 FROM dependencies d
		WHERE d.project = i.project AND d.number = i.number AND NOT d.waived AND d.state IN ` + store.In(args, lastingStates) + ` AND ` + told + `)`
}

// whyBlockedForGood names the first such dependency of an issue, if there is one, and reports whether no waiver helps.
func whyBlockedForGood(tx *store.Tx, r reach, is *issue) (why string, needsEdit bool, err error) {
	all, err := loadDependencies(tx, is.project.Key, is.Number)
	i := slices.IndexFunc(all, func(d dependency) bool {
		return slices.Contains(lastingStates, d.state) && d.blocks() && !r.hides(d) && (d.state != targetUnreadable || r.mayTellUnreadable(d))
	})
	if i < 0 {
		return "", false, err
	}
	if d := all[i]; d.state != targetDropped {
		return fmt.Sprintf("it depends on %s (%s); edit its dependencies, or close it", is.shorten(d.ref), d.state), true, nil
	}
	return fmt.Sprintf("it depends on %s, which is not planned, a duplicate or wontfix; queue it again to do without that, or close it", is.shorten(all[i].ref)), false, nil
}

// readCloseReasons reads again, once, each prerequisite of a project's queued issues that
// was mirrored by a release that did not keep why an issue was closed.
func (c *ForgeWorkCoordinator) readCloseReasons(ctx context.Context, p *projects.Project) error {
	unread, err := store.Get(ctx, c.db, func(tx *store.Tx) ([]issueKey, error) {
		return store.All(tx, scanIssueKey, `SELECT DISTINCT t.project, t.number `+fromQueuedDependencies+` AND t.as_target = ''`, p.Key, statusQueued)
	})
	for _, key := range unread {
		if other, unknown := c.registry.ByKey(key.project); err == nil && unknown == nil {
			// Another project reports its own trouble.
			if failure := c.refresh(ctx, other, key.number, time.Time{}, saveCopy); other == p {
				err = failure
			}
		}
	}
	return err
}
