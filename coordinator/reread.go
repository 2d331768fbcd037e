package coordinator

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/leasehub/leasehub/internal/deps"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// labelsVersion goes up with each release that gives labels a new meaning.
const labelsVersion = 1

// readingRules sums up all that decides what an issue's labels and body mean: the
// release's parser, the config's priorities, and the projects that a reference may name.
func (c *ForgeWorkCoordinator) readingRules() string {
	var names []string
	for _, p := range c.registry.List() {
		names = append(names, fmt.Sprintln(p.Key, p.FullName(), p.Stopped() == nil))
	}
	slices.Sort(names)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, deps.Version, labelsVersion, c.scale, names)))
}

// rereadIssues links and places a project's open issues afresh, if they were stored under
// other rules. It needs no forge, and works in batches, so that claims go on meanwhile.
func (c *ForgeWorkCoordinator) rereadIssues(ctx context.Context, p *projects.Project) error {
	rules := c.readingRules()
	current, err := store.Get(ctx, c.db, func(tx *store.Tx) (bool, error) {
		return store.Column[bool](tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM mirrors WHERE project = $1 AND rules = $2)`, p.Key, rules))
	})
	if current || err != nil {
		return err
	}
	for after, more := 0, true; more; {
		last, err := store.Update(ctx, c.db, func(tx *store.Tx) (int, error) { return c.rereadBatch(tx, p, after) })
		if err != nil {
			return err
		}
		after, more = last, last != after
	}
	return c.leader.Write(ctx, func(tx *store.Tx) error {
		return tx.Exec(`INSERT INTO mirrors (project, rules) VALUES ($1, $2) ON CONFLICT (project) DO UPDATE SET rules = $2`, p.Key, rules)
	})
}

// rereadBatch returns the number of the last issue that it took, or after if none was left.
func (c *ForgeWorkCoordinator) rereadBatch(tx *store.Tx, p *projects.Project, after int) (last int, err error) {
	const batch = 200
	issues, err := store.All(tx, c.scanIssue, selectIssues+`
		WHERE project = $1 AND number > $2 AND is_open ORDER BY number LIMIT $3`+tx.Dialect().Lock("i"), p.Key, after, batch)
	if err != nil || len(issues) == 0 {
		return after, err
	}
	for _, is := range issues {
		if err := c.linkDependencies(tx, is); err != nil {
			return after, err
		}
		if is.readiness == ready || is.blocked != is.stored.blocked || hasLockLabel(is.Labels) {
			if err := c.save(tx, is); err != nil {
				return after, err
			}
		}
	}
	return issues[len(issues)-1].Number, c.leader.Require(tx)
}
