package coordinator

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// A search looks for the first ready issue that has all of its facets.
type search struct {
	projects []*projects.Project
	all      bool     // projects is the whole registry
	facets   []string // at least one
	without  []string // facets that the issue must not have
	reach    reach
	// unlockedOnly passes over the issues whose lock another holds. Most searches meet none, and spare that.
	unlockedOnly bool
	// onlyRework has those of the projects that hand out no new work.
	onlyRework []projects.Key
}

// from returns the clauses that select the search's rows of the ready queue, in
// order, within a project or, if that is empty, within all.
func (s search) from(args *store.Args, project projects.Key) string {
	if slices.Contains(s.onlyRework, project) {
		s.facets = append([]string{reworkFacet}, s.facets...)
	}
	// The issue may be claimed while its lock is awaited. CASE keeps the planner from
	// taking that check for a way to find the issue.
	const stillReady = `CASE WHEN i.readiness = 'ready' THEN TRUE END`
	conditions := []string{`i.project = q.project AND i.number = q.number`, stillReady, `q.facet = ` + args.Add(s.facets[0])}
	if project != "" {
		conditions = append(conditions, `q.project = `+args.Add(project))
	}
	if s.reach != nil {
		conditions = append(conditions, `NOT `+s.reach.hidesSQL(args))
	}
	for _, facet := range s.facets[1:] {
		conditions = append(conditions, `EXISTS (SELECT 1 FROM ready_queue f WHERE f.project = q.project AND f.number = q.number AND f.facet = `+args.Add(facet)+`)`)
	}
	if len(s.without) > 0 {
		conditions = append(conditions, `NOT EXISTS (SELECT 1 FROM ready_queue f WHERE f.project = q.project AND f.number = q.number AND f.facet IN `+store.In(args, s.without)+`)`)
	}
	if s.unlockedOnly {
		conditions = append(conditions, `NOT `+lockedOutSQL)
	}
	// CROSS JOIN keeps SQLite from starting with the issues table.
	return `FROM ready_queue q CROSS JOIN issues i WHERE ` + strings.Join(conditions, ` AND `) + ` ORDER BY q.place, q.number LIMIT 1`
}

// rarestFirst puts first the facet whose rows the search should walk: one that no issue
// has, or else the one whose first issue is furthest back in the queue.
func (s search) rarestFirst(tx *store.Tx) (search, error) {
	if len(s.facets) == 1 {
		return s, nil
	}
	var args store.Args
	var heads []string
	for _, facet := range s.facets {
		first := ` FROM ready_queue WHERE facet = ` + args.Add(facet) + ` ORDER BY place, number LIMIT 1)`
		heads = append(heads, fmt.Sprintf(`SELECT %d AS nth, (SELECT place%s AS place, (SELECT number%[2]s AS number`, len(heads), first))
	}
	query := `SELECT nth FROM (` + strings.Join(heads, ` UNION ALL `) + `) heads ORDER BY place DESC NULLS FIRST, number DESC LIMIT 1`
	rarest, err := store.Column[int](tx.QueryRow(query, args...))
	s.facets = slices.Clone(s.facets)
	s.facets[0], s.facets[rarest] = s.facets[rarest], s.facets[0]
	return s, err
}

// pick locks and returns the first issue that fits, or nil. Its cost is a seek in
// an index, or one for each project when the search covers only some.
func (c *ForgeWorkCoordinator) pick(tx *store.Tx, s search) (*issue, error) {
	if err := tx.PlanByIndex(); err != nil {
		return nil, err
	}
	s, err := s.rarestFirst(tx)
	if err != nil {
		return nil, err
	}
	if s.all {
		// The queue may still hold a project that has left the registry.
		if is, err := c.pickFrom(tx, s, ""); !errors.Is(err, projects.ErrNotFound) {
			return is, err
		}
	}
	order, err := s.projectsInOrder(tx)
	if err != nil {
		return nil, err
	}
	for _, project := range order {
		if is, err := c.pickFrom(tx, s, project); is != nil || err != nil {
			return is, err
		}
	}
	return nil, nil
}

func (c *ForgeWorkCoordinator) pickFrom(tx *store.Tx, s search, project projects.Key) (*issue, error) {
	// Pass over what others are claiming; but the mirror holds rows too, so wait
	// for them before saying that there is nothing.
	for _, lock := range slices.Compact([]string{tx.Dialect().LockFree("i"), tx.Dialect().Lock("i")}) {
		var ofProject standing
		query, args := s.pickQuery(tx.Dialect(), project, lock)
		is, err := orNil(c.scanIssueAfter(ofProject.columns(), tx.QueryRow(query, args...)))
		if err != nil {
			return nil, err
		}
		if is != nil {
			is.standing = ofProject
			return is, nil
		}
	}
	return nil, nil
}

// pickQuery selects a standing and an issue. It finds the issue in a narrow subquery,
// since PostgreSQL works out all that a query selects for each row that it passes over.
func (s search) pickQuery(dialect store.Dialect, project projects.Key, lock string) (query string, args store.Args) {
	first := `SELECT q.project, q.number ` + s.from(&args, project) + lock
	return `SELECT` + standingOf("i.project") + `,` + issueColumns + `FROM issues i WHERE (project, number) = (` + first + `)` + dialect.Lock("i"), args
}

// projectsInOrder names the projects worth trying, by the place of their first issue.
func (s search) projectsInOrder(tx *store.Tx) ([]projects.Key, error) {
	if len(s.projects) == 1 {
		return projects.Keys(s.projects), nil
	}
	heads, err := s.heads(tx)
	return slices.SortedFunc(maps.Keys(heads), func(a, b projects.Key) int { return cmp.Compare(heads[a], heads[b]) }), err
}

// heads returns the place of the first issue that fits, for each project that has one.
func (s search) heads(tx *store.Tx) (map[projects.Key]int64, error) {
	heads := make(map[projects.Key]int64)
	for _, p := range s.projects {
		var args store.Args
		query := `SELECT q.project, q.place ` + s.from(&args, p.Key)
		head, err := store.Pairs[projects.Key, int64](tx, query, args...)
		if err != nil {
			return nil, err
		}
		maps.Copy(heads, head)
	}
	return heads, nil
}
