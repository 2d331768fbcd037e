package coordinator

import (
	"fmt"
	"slices"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/deps"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// targetState is what is known of the issue that another depends on. It is stored,
// so its wording cannot change without a migration.
type targetState string

const (
	targetOpen       targetState = "open"
	targetClosed     targetState = "closed"
	targetDropped    targetState = "not planned, a duplicate or wontfix: a person may queue this issue again to do without it"
	targetUnchecked  targetState = "not yet read from the forge"
	targetUnreadable targetState = "cannot be read: it does not exist, or the hub may not see it"
	targetMalformed  targetState = "not understood: write 12, #12 or owner/repo#12"
	targetUnmade     targetState = "not yet made on the forge"
	targetPastLimit  targetState = "past the limit"
)

// dependency is a row of the dependencies table, less the dependant.
type dependency struct {
	ref           string
	targetProject projects.Key
	target        int
	state         targetState
	waived        bool         // see dropped.go
	guard         projects.Key // see reach.go
}

func (d dependency) blocks() bool { return d.state != targetClosed && !d.waived }

const dependencyColumns = `d.ref, d.target_project, d.target, d.state, d.waived, d.guard`

func scanDependency(row store.Row) (d dependency, err error) {
	err = row.Scan(&d.ref, &d.targetProject, &d.target, &d.state, &d.waived, &d.guard)
	return d, err
}

func loadDependencies(tx *store.Tx, project projects.Key, number int) ([]dependency, error) {
	return store.All(tx, scanDependency, `SELECT `+dependencyColumns+` FROM dependencies d WHERE project = $1 AND number = $2 ORDER BY target, ref`, project, number)
}

func (is *issue) asTarget() targetState {
	switch {
	case is.gone && is.kin.parent != 0: // A person must say whether its parent can do without it.
		return targetDropped
	case is.gone:
		return targetUnreadable
	}
	return stateAsTarget(is.Issue)
}

// unlistedBacklog guards a dependency on a local backlog that no project serves. It is no project's key.
const unlistedBacklog projects.Key = "(unlisted)"

// dependenciesOf lists what an open issue depends on, by its body and by the forge.
func (c *ForgeWorkCoordinator) dependenciesOf(is *issue) []dependency {
	refs, unreadable := deps.Parse(is.Body)
	var all []dependency
	add := func(d dependency) {
		if len(all) <= deps.Max && !slices.Contains(all, d) {
			all = append(all, d)
		}
	}
	for _, key := range is.blockers {
		if ref, ok := deps.ParseRef(key); ok {
			refs = append(refs, ref)
		} else {
			add(dependency{ref: key, state: targetUnreadable})
		}
	}
	for _, u := range unreadable {
		d := dependency{ref: u.What, state: targetMalformed}
		if u.PastLimit {
			d.state = targetPastLimit
		}
		add(d)
	}
	for _, ref := range refs {
		if ref.Owner == "" {
			ref = forge.IssueRef{Owner: is.project.Owner, Repo: is.project.Repo, Number: ref.Number}
		}
		d := dependency{ref: deps.Key(ref), target: ref.Number, state: targetUnchecked}
		switch p, err := c.registry.Get(ref.Owner + "/" + ref.Repo); {
		case err == nil && p.Stopped() == nil:
			d.targetProject, d.guard = p.Key, p.Key
		case err == nil:
			d.guard = p.Key
		case is.project.Forge == config.Local:
			d.guard = unlistedBacklog
		}
		add(d)
	}
	if len(all) > deps.Max {
		return []dependency{{ref: fmt.Sprintf("more than %d dependencies", deps.Max), state: targetPastLimit}}
	}
	return all
}

// linkDependencies stores the dependencies of a locked issue, and sets is.blocked.
func (c *ForgeWorkCoordinator) linkDependencies(tx *store.Tx, is *issue) error {
	before, err := loadDependencies(tx, is.project.Key, is.Number)
	if err == nil && len(before) > 0 {
		err = tx.Exec(`DELETE FROM dependencies WHERE project = $1 AND number = $2`, is.project.Key, is.Number)
	}
	is.blocked = false
	if err != nil || !is.Open {
		return err
	}
	all, err := withParts(tx, is, c.dependenciesOf(is))
	if err != nil {
		return err
	}
	for _, d := range all {
		target, err := c.loadIssue(tx, d.targetProject, d.target)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(before, func(old dependency) bool { return old.ref == d.ref }); i >= 0 {
			d.state, d.waived = before[i].state, before[i].waived
		}
		if target != nil {
			d.state = target.asTarget()
		}
		d.waived = d.waived && d.state == targetDropped
		is.blocked = is.blocked || d.blocks()
		err = tx.Exec(`INSERT INTO dependencies (project, number, ref, target_project, target, state, waived, guard) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			is.project.Key, is.Number, d.ref, d.targetProject, d.target, d.state, d.waived, d.guard)
		if err != nil {
			return err
		}
	}
	return nil
}

// updateDependants passes on that an issue has appeared, closed, reopened, been dropped or gone.
func (c *ForgeWorkCoordinator) updateDependants(tx *store.Tx, target *issue) error {
	return c.updateBlocked(tx, `
		UPDATE dependencies SET state = $3, waived = FALSE WHERE target_project = $1 AND target = $2 AND state <> $3
		RETURNING project, number`, target.project.Key, target.Number, target.asTarget())
}

// updateBlocked runs an update of dependencies, and decides afresh whether each
// dependant that it returns is blocked.
func (c *ForgeWorkCoordinator) updateBlocked(tx *store.Tx, update string, args ...any) error {
	dependants, err := store.All(tx, scanIssueKey, update, args...)
	if err != nil {
		return err
	}
	for _, key := range dependants {
		if _, err := c.registry.ByKey(key.project); err != nil {
			continue
		}
		is, err := c.lockIssue(tx, key.project, key.number)
		if err != nil {
			return err
		}
		if err = decideBlocked(tx, is); err == nil && is.blocked != is.stored.blocked {
			err = c.save(tx, is)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decideBlocked sets is.blocked by the stored dependencies of a locked issue.
func decideBlocked(tx *store.Tx, is *issue) error {
	return tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM dependencies WHERE project = $1 AND number = $2 AND state <> $3 AND NOT waived)`,
		is.project.Key, is.Number, targetClosed).Scan(&is.blocked)
}
