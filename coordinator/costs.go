package coordinator

import (
	"context"
	"strings"
	"time"

	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Cost is the usage that workers reported for a group of leases.
type Cost struct {
	Name         string // of the project, issue, worker or model
	Leases       int
	Reported     int // how many of those leases came with any usage
	InputTokens  int64
	OutputTokens int64
	CostUSD      float64
}

// CostSummary is reported usage in all, and for the dearest few of each kind of group.
type CostSummary struct {
	Total                                 Cost
	ByProject, ByIssue, ByWorker, ByModel []Cost
	// WithoutCost counts the leases, live ones too, that have reported no cost. No budget sees them.
	WithoutCost int
	// Cut says that some kind has more groups than are shown.
	Cut bool
}

const shownCosts = 25

// Costs sums the leases that ended since a time, and the live ones that have reported usage,
// in one project or in all in reach.
func (c *ForgeWorkCoordinator) Costs(ctx context.Context, caller Caller, project string, since time.Time) (*CostSummary, error) {
	list, err := c.ProjectsToSurvey(caller, Manager, project)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, c.db, func(tx *store.Tx) (*CostSummary, error) {
		var summary CostSummary
		var total []Cost
		for name, into := range map[string]*[]Cost{
			`''`:                       &total,
			unindexedProject:           &summary.ByProject,
			`project || '#' || number`: &summary.ByIssue,
			`worker`:                   &summary.ByWorker,
			`model`:                    &summary.ByModel,
		} {
			groups, err := sumCosts(tx, name, list, since)
			if err != nil {
				return nil, err
			}
			*into, summary.Cut = groups[:min(len(groups), shownCosts)], summary.Cut || len(groups) > shownCosts
		}
		for _, groups := range [][]Cost{summary.ByProject, summary.ByIssue} {
			for i, group := range groups {
				key, _, _ := strings.Cut(group.Name, "#")
				groups[i].Name = c.registry.NameOf(projects.Key(key)) + group.Name[len(key):]
			}
		}
		if len(total) > 0 {
			summary.Total = total[0]
		}
		args := store.Args{since}
		query := `SELECT count(*) FROM leases WHERE (ended_at = 0 OR ended_at >= $1) AND cost_usd = 0 AND ` + unindexedProject + ` IN ` + store.In(&args, projects.Keys(list))
		err := tx.QueryRow(query, args...).Scan(&summary.WithoutCost)
		return &summary, err
	})
}

// sumCosts groups leases by the SQL expression name.
func sumCosts(tx *store.Tx, name string, list []*projects.Project, since time.Time) ([]Cost, error) {
	args := store.Args{since, shownCosts + 1}
	query := `
		SELECT name, count(*), count(*) FILTER (WHERE input_tokens + output_tokens > 0 OR cost_usd > 0),
			CAST(sum(input_tokens) AS BIGINT), CAST(sum(output_tokens) AS BIGINT), sum(cost_usd)
		FROM (
			SELECT ` + name + ` AS name, input_tokens, output_tokens, cost_usd FROM leases
			WHERE (ended_at <> 0 AND ended_at >= $1 OR ended_at = 0 AND (input_tokens + output_tokens > 0 OR cost_usd > 0))
				AND ` + unindexedProject + ` IN ` + store.In(&args, projects.Keys(list)) + `
		) counted GROUP BY name ORDER BY 6 DESC, 5 DESC, 4 DESC, 1 LIMIT $2`
	return store.All(tx, func(row store.Row) (c Cost, err error) {
		err = row.Scan(&c.Name, &c.Leases, &c.Reported, &c.InputTokens, &c.OutputTokens, &c.CostUSD)
		return c, err
	}, query, args...)
}
