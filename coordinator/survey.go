package coordinator

import (
	"context"
	"time"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// unindexedProject is the column project in a form that no index serves. A query for recent rows
// filters by it, since SQLite would sooner walk a project's whole history than seek by time.
const unindexedProject = `project || ''`

// Sample is the first few of something, and how many there are in all.
type Sample[T any] struct {
	Items []T
	Total int
}

// Survey is what a manager wants to know of the backlog.
type Survey struct {
	NeedsHuman  Sample[ListedIssue]
	NeedsQC     Sample[ListedIssue]
	Blocked     Sample[ListedIssue]
	Claims      Sample[ClaimInfo]
	StuckWrites Sample[StuckWrite]
	// Finished has the completions since the time asked for, newest first.
	Finished Sample[Finished]
}

// StuckWrite is a forge write whose last try failed, or whose project has left the registry.
type StuckWrite struct {
	Project     string
	IssueNumber int
	Since       time.Time
	Problem     string
	Permanent   bool // it needs a person
}

// Finished is a completed lease.
type Finished struct {
	Project     string
	IssueNumber int
	Title       string
	WorkerID    string
	At          time.Time
	PRNumber    int
	Summary     string
}

// Survey looks over one project or all in reach, with up to limit items in each
// sample. It makes no forge call.
func (c *ForgeWorkCoordinator) Survey(ctx context.Context, caller Caller, project string, since time.Time, limit int) (*Survey, error) {
	list, err := c.ProjectsToSurvey(caller, Manager, project)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, c.db, func(tx *store.Tx) (_ *Survey, err error) {
		var s Survey
		q := sampleQuery{tx, list, limit, c.reachOf(caller)}
		if s.NeedsHuman, err = c.sampleIssues(q, heldNotQueued, statusNeedsHuman); err != nil {
			return nil, err
		}
		if s.NeedsQC, err = c.sampleIssues(q, heldNotQueued, statusNeedsQC); err != nil {
			return nil, err
		}
		if s.Blocked, err = c.sampleIssues(q, heldBlocked, statusQueued); err != nil {
			return nil, err
		}
		if s.Claims, err = sample(q, c.scanClaimInfo(tx), selectClaims, `claimed_at`); err != nil {
			return nil, err
		}
		if s.StuckWrites, err = c.surveyStuckWrites(q, caller, project); err != nil {
			return nil, err
		}
		s.Finished, err = sample(q, func(row store.Row) (f Finished, err error) {
			var project projects.Key
			err = row.Scan(&project, &f.IssueNumber, &f.Title, &f.WorkerID, &f.At, &f.PRNumber, &f.Summary)
			f.Project = c.registry.NameOf(project)
			return f, err
		}, `
			SELECT l.`+unindexedProject+` AS project, l.number, i.title, l.worker, l.ended_at, l.pr_number, l.message
			FROM leases l JOIN issues i ON i.project = l.project AND i.number = l.number
			WHERE l.outcome = $1 AND l.ended_at >= $2 AND `+ofWork, `ended_at DESC`, events.Completed, since)
		return &s, err
	})
}

// StuckWrites is that part of a Survey alone.
func (c *ForgeWorkCoordinator) StuckWrites(ctx context.Context, caller Caller, project string, limit int) (Sample[StuckWrite], error) {
	list, err := c.ProjectsToSurvey(caller, Manager, project)
	if err != nil {
		return Sample[StuckWrite]{}, err
	}
	return store.Get(ctx, c.db, func(tx *store.Tx) (Sample[StuckWrite], error) {
		return c.surveyStuckWrites(sampleQuery{tx, list, limit, c.reachOf(caller)}, caller, project)
	})
}

// surveyStuckWrites includes those of no listed project for a caller who asks about the whole hub.
func (c *ForgeWorkCoordinator) surveyStuckWrites(q sampleQuery, caller Caller, project string) (Sample[StuckWrite], error) {
	stuck, err := c.sampleStuckWrites(q)
	if err == nil && len(caller.Projects) == 0 && project == "" {
		err = c.addUnlistedWrites(q.tx, &stuck, q.limit)
	}
	return stuck, err
}

type sampleQuery struct {
	tx       *store.Tx
	projects []*projects.Project
	limit    int
	reach    reach
}

// sample counts and orders the rows of a query that belong to the sampler's projects.
func sample[T any](q sampleQuery, scan func(store.Row) (T, error), query, order string, values ...any) (s Sample[T], err error) {
	args := store.Args(values)
	from := `FROM (` + query + `) sampled WHERE project IN ` + store.In(&args, projects.Keys(q.projects))
	if err := q.tx.QueryRow(`SELECT count(*) `+from, args...).Scan(&s.Total); err != nil {
		return s, err
	}
	query = `SELECT * ` + from + ` ORDER BY ` + order + ` LIMIT ` + args.Add(q.limit)
	s.Items, err = store.All(q.tx, scan, query, args...)
	return s, err
}

func (c *ForgeWorkCoordinator) sampleIssues(q sampleQuery, state readiness, status string) (Sample[ListedIssue], error) {
	args := store.Args{status}
	query := selectIssues + `WHERE status = $1 AND ` + q.reach.readinessIsSQL(&args, state)
	found, err := sample(q, c.scanIssue, query, `project, number`, args...)
	if err != nil {
		return Sample[ListedIssue]{}, err
	}
	listed, err := c.listed(q.tx, q.reach, found.Items)
	return Sample[ListedIssue]{listed, found.Total}, err
}

func (c *ForgeWorkCoordinator) sampleStuckWrites(q sampleQuery) (Sample[StuckWrite], error) {
	return sample(q, func(row store.Row) (w StuckWrite, err error) {
		var project projects.Key
		err = row.Scan(&project, &w.IssueNumber, &w.Since, &w.Problem, &w.Permanent)
		w.Project = c.registry.NameOf(project)
		return w, err
	}, selectWriteProblems, `permanent DESC, enqueued_at`)
}
