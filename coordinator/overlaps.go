package coordinator

import (
	"context"
	"fmt"
	"strings"

	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Overlap is another unlanded issue whose branch changes some of the same paths.
type Overlap struct {
	IssueNumber int
	// Paths are the first few.
	Paths []string
}

func (o Overlap) String() string {
	return fmt.Sprintf("#%d (%s)", o.IssueNumber, strings.Join(o.Paths, ", "))
}

// overlapsOf returns the first few overlaps of an issue, by number.
func overlapsOf(tx *store.Tx, project projects.Key, number int) (overlaps []Overlap, err error) {
	const mostIssues, mostPaths = 10, 5
	_, err = store.All(tx, func(row store.Row) (other int, err error) {
		var path string
		if err = row.Scan(&other, &path); len(overlaps) == 0 || overlaps[len(overlaps)-1].IssueNumber != other {
			overlaps = append(overlaps, Overlap{IssueNumber: other})
		}
		last := &overlaps[len(overlaps)-1]
		last.Paths = append(last.Paths, path)
		return other, err
	}, `SELECT number, path FROM (
			SELECT shared.number, shared.path, row_number() OVER (PARTITION BY shared.number ORDER BY shared.path) AS nth
			FROM (`+branches.SelectShared+`) shared JOIN issues i ON i.project = $1 AND i.number = shared.number
			WHERE i.is_open AND i.status <> $3
		) ranked WHERE nth <= $4 ORDER BY number, path LIMIT $5`, project, number, statusDone, mostPaths, mostIssues*mostPaths)
	return overlaps[:min(len(overlaps), mostIssues)], err
}

// Overlaps returns, for the hub's other services, those of a lease's issue.
func (c *ForgeWorkCoordinator) Overlaps(ctx context.Context, lease LeaseInfo) ([]Overlap, error) {
	return store.Get(ctx, c.db, func(tx *store.Tx) ([]Overlap, error) { return overlapsOf(tx, lease.ProjectKey, lease.IssueNumber) })
}
