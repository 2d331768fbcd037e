package pulls

import (
	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// CountOpen counts the pull requests of each project's open issues, with those that are yet
// to be opened. On a local project it counts the commits that wait to be merged. It leaves out
// an issue that is queued and blocked, as by its own parts: only new work can move that on.
func CountOpen(tx *store.Tx, keys []projects.Key) (map[projects.Key]int, error) {
	var args store.Args
	query := `
		SELECT o.project, count(*) FROM (SELECT project, number FROM pulls WHERE state = 'open' UNION SELECT project, number FROM pull_outbox) o
		CROSS JOIN issues i WHERE i.project = o.project AND i.number = o.number AND i.is_open AND NOT (i.blocked AND i.status = 'queued')
			AND o.project IN ` + store.In(&args, keys) + ` GROUP BY o.project`
	return store.Pairs[projects.Key, int](tx, query, args...)
}

// Inspected reports whether the merge queue looks at a project's pull requests, to land them,
// to have them reviewed, or only to send back those that conflict or fail.
func Inspected(p *projects.Project) bool {
	_, err := p.Reader()
	return err == nil && (p.MergeQueue != nil || p.Review.Approvals > 0 || p.ConflictResponse() != config.Ignore || p.FailedChecksResponse() != config.Ignore)
}

// MovesOn is the condition that the issue i, which is in review in one of some projects, will
// land or come back without a person. CompletedAt is the expression for when it was completed.
func MovesOn(args *store.Args, list []*projects.Project, completedAt string) string {
	var inspected, requeuing []projects.Key
	for _, p := range list {
		if Inspected(p) {
			inspected = append(inspected, p.Key)
		}
		if p.OnChangesRequested != config.Ignore {
			requeuing = append(requeuing, p.Key)
		}
	}
	const ofIssue = `.project = i.project AND `
	// Commits that are stuck are about to be sent back. The merge queue marks the entries
	// that wait for a person, so one that it has yet to make or to look at is on its way.
	return `coalesce(
		(SELECT b.state = 'pending' OR b.state = 'stuck' AND i.project IN ` + store.In(args, requeuing) + `
				AND EXISTS (SELECT 1 FROM pull_outbox o WHERE o` + ofIssue + `o.number = i.number)
			FROM branches b WHERE b` + ofIssue + `b.number = i.number AND b.state <> 'delivered'),
		(SELECT NOT o.permanent FROM pull_outbox o WHERE o` + ofIssue + `o.number = i.number),
		(SELECT NOT EXISTS (
				SELECT 1 FROM merge_entries e WHERE e` + ofIssue + `e.number = CASE WHEN p.pr_number = 0 THEN p.number ELSE p.pr_number END
					AND e.rested_for >= ` + completedAt + `)
			FROM pulls p WHERE p` + ofIssue + `p.number = i.number AND p.state = 'open' AND p.project IN ` + store.In(args, inspected) + `),
		FALSE)`
}
