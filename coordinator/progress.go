package coordinator

import (
	"context"
	"time"

	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Outcome is an issue that no worker has to do anything about.
type Outcome struct {
	Project    *projects.Project
	Number     int
	Title, URL string
	// Status is done for one that has landed, and otherwise needs-qc, needs-human, [NothingHandedIn],
	// or queued for one that waits for a person because a prerequisite was dropped.
	Status string
	Rounds int
	// PRNumber is its pull request, if it has one.
	PRNumber int
	LandedAt time.Time

	reach reach // of the caller who listed it
}

// notQueued is spelt out, for the sake of the index that has those issues by status.
const notQueued = `readiness = '` + string(heldNotQueued) + `'`

// NothingHandedIn stands for needs-qc in the Outcome of an issue that was completed with
// no commits and no pull request, and so has nothing to review.
const NothingHandedIn = "nothing-handed-in"

// emptyHanded holds if that is how the last lease of the issue i ended.
const emptyHanded = `(NOT ` + pulls.IssueHasOpen + ` AND coalesce((
	SELECT l.outcome = '` + string(events.Completed) + `' AND l.pr_number = 0 AND l.last_commit = '' FROM leases l
	WHERE l.project = i.project AND l.number = i.number AND ` + ofWork + ` ORDER BY l.claimed_at DESC LIMIT 1), FALSE))`

// outcomeKinds has the issues of each Status of an Outcome: their status, and what else holds for them.
var outcomeKinds = []struct{ name, status, condition string }{
	{statusNeedsHuman, statusNeedsHuman, notQueued},
	{statusQueued, statusQueued, ""}, // Its condition depends on the caller.
	{NothingHandedIn, statusNeedsQC, notQueued + ` AND ` + emptyHanded},
	{statusNeedsQC, statusNeedsQC, notQueued + ` AND NOT ` + emptyHanded},
	{statusDone, statusDone, `landed_at <> 0`},
}

// OutcomeFilter chooses among outcomes.
type OutcomeFilter struct {
	// Project is empty for all in reach.
	Project string
	// Since is the start of the time in which an issue must have landed.
	Since time.Time
	// Limit is how many of each status to list, besides any with one of Numbers as its own or its pull request's.
	Limit   int
	Numbers []int
}

// Outcomes lists the first issues that are in review or need a person, and the last that
// have landed. It also counts all of each status.
func (c *ForgeWorkCoordinator) Outcomes(ctx context.Context, caller Caller, filter OutcomeFilter) (first []Outcome, totals map[string]int, err error) {
	list, err := c.ProjectsToSurvey(caller, Manager, filter.Project)
	if err != nil {
		return nil, nil, err
	}
	byKey := make(map[projects.Key]*projects.Project, len(list))
	for _, p := range list {
		byKey[p.Key] = p
	}
	inReach := c.reachOf(caller)
	scan := func(row store.Row) (o Outcome, err error) {
		var key projects.Key
		err = row.Scan(&key, &o.Number, &o.Title, &o.URL, &o.Status, &o.Rounds, &o.LandedAt, &o.PRNumber)
		if o.Project, o.reach = byKey[key], inReach; o.Status != statusDone {
			o.LandedAt = time.Time{} // It has been reopened since.
		}
		return o, err
	}
	totals = make(map[string]int)
	err = c.db.Read(ctx, func(tx *store.Tx) error {
		for _, kind := range outcomeKinds {
			args := store.Args{kind.status}
			project := `project`
			if kind.status == statusDone {
				project = unindexedProject
			}
			from, order := `FROM issues i WHERE status = $1 AND `+project+` IN `+store.In(&args, projects.Keys(list))+` AND `+kind.condition, `project, number`
			switch kind.status {
			case statusQueued:
				from += inReach.blockedForGoodSQL(&args)
			case statusDone:
				from, order = from+` AND landed_at >= `+args.Add(filter.Since), `landed_at DESC`
			}
			total, err := store.Column[int](tx.QueryRow(`SELECT count(*) `+from, args...))
			if totals[kind.name] = total; err != nil {
				return err
			}
			const columns = `SELECT project, number, title, url, status, rounds, landed_at, coalesce((` + pulls.SelectNumberOfIssue + `), 0) `
			query := `SELECT * FROM (` + columns + from + ` ORDER BY ` + order + ` LIMIT ` + args.Add(filter.Limit) + `) first`
			if numbers := filter.Numbers; total > filter.Limit && len(numbers) > 0 {
				in := store.In(&args, numbers)
				query += ` UNION ` + columns + from + ` AND (number IN ` + in + ` OR (` + pulls.SelectNumberOfIssue + `) IN ` + in + `)`
			}
			found, err := store.All(tx, scan, query+` ORDER BY `+order, args...)
			for i := range found {
				found[i].Status = kind.name
			}
			if first = append(first, found...); err != nil {
				return err
			}
		}
		return nil
	})
	return first, totals, err
}

// Effort is what the leases of an issue have taken.
type Effort struct {
	FirstClaim time.Time // zero if it was never leased
	CostUSD    float64
	// WhyParked says why it needs a person, if it does and the hub knows.
	WhyParked string
	// Question is what an agent has asked, if that is why.
	Question string
	// ReviewLabel is the label that lets it go on, if it was parked in review and needs no more work.
	ReviewLabel string
	// NeedsEdit says that queueing it again would not help, as its dependencies are wrong.
	NeedsEdit bool
}

// EffortOf sums up an issue that Outcomes has listed.
func (c *ForgeWorkCoordinator) EffortOf(tx *store.Tx, o Outcome) (Effort, error) {
	e, err := effortOf(tx, o.Project.Key, o.Number)
	if err != nil || o.Status != statusNeedsHuman && o.Status != statusQueued {
		return e, err
	}
	is, err := c.loadIssue(tx, o.Project.Key, o.Number)
	if is != nil && o.Status == statusQueued {
		e.WhyParked, e.NeedsEdit, err = whyBlockedForGood(tx, o.reach, is)
	} else if is != nil {
		var resume string
		if resume, err = statusToResume(tx, is); err != nil {
			return e, err
		} else if resume == statusNeedsQC {
			e.ReviewLabel = c.cfg.Labels.NeedsQC
		}
		e.Question = is.tally.question
		e.WhyParked, err = c.whyParked(tx, is)
	}
	return e, err
}

func effortOf(tx *store.Tx, project projects.Key, number int) (e Effort, err error) {
	err = tx.QueryRow(`SELECT coalesce(min(claimed_at), 0), coalesce(sum(cost_usd), 0) FROM leases WHERE project = $1 AND number = $2`,
		project, number).Scan(&e.FirstClaim, &e.CostUSD)
	return e, err
}
