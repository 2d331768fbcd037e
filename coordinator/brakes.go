package coordinator

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// A Brake keeps a project, or the whole hub, from handing out work. It touches neither the
// leases that are live nor the merge queue.
type Brake struct {
	// Project is empty for a brake on the whole hub.
	Project string
	// Reason is ReasonPaused, ReasonBudget or ReasonOpenPRs. The last lets rework through.
	Reason Reason
	// Detail is a clause that says what holds, and Cure one that says what lifts it.
	Detail, Cure string

	scope projects.Key
}

func (b Brake) String() string { return b.Detail + "; " + b.Cure }

// wholeHub stands in place of a project's key.
const wholeHub projects.Key = ""

// day is the period of a day's budget.
const day = 24 * time.Hour

// limits are those of the hub or of one project.
type limits struct {
	scope      projects.Key
	name       string // empty for the hub
	budget     config.Budget
	maxOpenPRs int
}

// SetLimits puts the hub's own budget and max_open_prs of a config in force, in place of
// those that New was given. A project's come from the registry.
func (c *ForgeWorkCoordinator) SetLimits(cfg *config.Config) {
	c.hubLimits.Store(&limits{scope: wholeHub, budget: cfg.Budget, maxOpenPRs: cfg.MaxOpenPRs})
}

// limitsOn returns the hub's limits, and then each project's.
func (c *ForgeWorkCoordinator) limitsOn(list []*projects.Project) []limits {
	all := []limits{*c.hubLimits.Load()}
	for _, p := range list {
		all = append(all, limits{p.Key, p.Name, p.Budget, p.MaxOpenPRs})
	}
	return all
}

// limited reports whether anything but a pause can brake one of some projects.
func (c *ForgeWorkCoordinator) limited(list []*projects.Project) bool {
	hub := c.hubLimits.Load()
	return hub.budget.PerDay > 0 || hub.maxOpenPRs > 0 ||
		slices.ContainsFunc(list, func(p *projects.Project) bool { return p.Budget.PerDay > 0 || p.MaxOpenPRs > 0 })
}

func (l limits) subject() string {
	if l.scope == wholeHub {
		return "the hub"
	}
	return l.name
}

func (l limits) brake(reason Reason, detail, cure string) Brake {
	return Brake{Project: l.name, Reason: reason, Detail: detail, Cure: cure, scope: l.scope}
}

// spent reports whether a cost has reached a budget, however its parts were rounded in the sum.
func spent(usd, budget float64) bool { return budget > 0 && usd >= budget*(1-1e-9) }

// dollars shows cents, and more of an amount that is below one.
func dollars(usd float64) string {
	if usd > 0 && usd < 0.01 {
		return "$" + strconv.FormatFloat(math.Round(usd*1e6)/1e6, 'f', -1, 64)
	}
	return fmt.Sprintf("$%.2f", usd)
}

// brakes are those in force, the strongest first: pauses, budgets, open pull requests.
type brakes []Brake

// loadBrakes returns the brakes on some projects, the hub's own among them.
func (c *ForgeWorkCoordinator) loadBrakes(tx *store.Tx, list []*projects.Project) (all brakes, err error) {
	scopes := c.limitsOn(list)
	for _, load := range []func(*store.Tx, []limits) (brakes, error){loadPauses, spentDays, c.fullReviews} {
		found, err := load(tx, scopes)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// spentDays counts a lease from its first report until a day after it has ended.
func spentDays(tx *store.Tx, scopes []limits) (found brakes, err error) {
	if !slices.ContainsFunc(scopes, func(l limits) bool { return l.budget.PerDay > 0 }) {
		return nil, nil
	}
	costs, err := store.Pairs[projects.Key, float64](tx, `
		SELECT project, sum(cost_usd) FROM (
			SELECT project, cost_usd FROM leases WHERE ended_at = 0
			UNION ALL SELECT project, cost_usd FROM leases WHERE ended_at > $1
		) today WHERE cost_usd > 0 GROUP BY project`, tx.Now().Add(-day))
	addUp(costs)
	for _, l := range scopes {
		if spent(costs[l.scope], l.budget.PerDay) {
			found = append(found, l.brake(ReasonBudget,
				fmt.Sprintf("%s has spent its budget of %s for 24 hours, by what workers report", l.subject(), dollars(l.budget.PerDay)),
				"work goes on by itself as those costs become a day old, or when budget.per_day is raised"))
		}
	}
	return found, err
}

func (c *ForgeWorkCoordinator) fullReviews(tx *store.Tx, scopes []limits) (found brakes, err error) {
	if !slices.ContainsFunc(scopes, func(l limits) bool { return l.maxOpenPRs > 0 }) {
		return nil, nil
	}
	open, err := pulls.CountOpen(tx, projects.Keys(c.registry.List()))
	addUp(open)
	for _, l := range scopes {
		if l.maxOpenPRs > 0 && open[l.scope] >= l.maxOpenPRs {
			found = append(found, l.brake(ReasonOpenPRs,
				fmt.Sprintf("%s has reached its max_open_prs of %d, and hands out only rework", l.subject(), l.maxOpenPRs),
				"new work goes on when pull requests are merged or closed, or when max_open_prs is raised"))
		}
	}
	return found, err
}

// addUp gives the whole hub the sum of its projects.
func addUp[T int | float64](byProject map[projects.Key]T) {
	var sum T
	for _, amount := range byProject {
		sum += amount
	}
	if sum > 0 {
		byProject[wholeHub] = sum
	}
}

// on returns the strongest brake on a project, or the zero Brake.
func (all brakes) on(p *projects.Project) Brake {
	if i := slices.IndexFunc(all, func(b Brake) bool { return b.scope == wholeHub || b.scope == p.Key }); i >= 0 {
		return all[i]
	}
	return Brake{}
}

// narrow leaves of a search what the brakes let through.
func (all brakes) narrow(s search) search {
	if len(all) == 0 {
		return s
	}
	s.all, s.projects = false, slices.DeleteFunc(slices.Clone(s.projects), func(p *projects.Project) bool {
		switch all.on(p).Reason {
		case ReasonOpenPRs:
			s.onlyRework = append(s.onlyRework, p.Key)
		case ReasonPaused, ReasonBudget:
			return true
		}
		return false
	})
	return s
}

// pickUnbraked is pickAdmitted under the brakes. Where no limit is set they cost a claim no
// query of their own, since the issue that it picks comes with word of any pause.
func (c *ForgeWorkCoordinator) pickUnbraked(tx *store.Tx, s search) (*issue, error) {
	if !c.limited(s.projects) {
		if is, err := c.pickAdmitted(tx, s); is == nil || err != nil || !is.standing.anyPause {
			return is, err
		}
	}
	inForce, err := c.loadBrakes(tx, s.projects)
	if err != nil {
		return nil, err
	}
	c.brakesMet.add(inForce)
	return c.pickAdmitted(tx, inForce.narrow(s))
}

// brakeOnIssue returns the brake that keeps an issue from being claimed by number, or the zero Brake.
func (c *ForgeWorkCoordinator) brakeOnIssue(tx *store.Tx, is *issue) (Brake, error) {
	list := []*projects.Project{is.project}
	if _, err := is.phaseIn(tx); err != nil || !is.standing.anyPause && !c.limited(list) {
		return Brake{}, err
	}
	inForce, err := c.loadBrakes(tx, list)
	brake := inForce.on(is.project)
	if brake.Reason == ReasonOpenPRs {
		if rework, err := is.isRework(tx); rework || err != nil {
			return Brake{}, err
		}
	}
	return brake, err
}

// Brakes returns those in force on one project or on all in reach, the hub's own among them.
func (c *ForgeWorkCoordinator) Brakes(ctx context.Context, caller Caller, project string) ([]Brake, error) {
	list, err := c.ProjectsToSurvey(caller, Viewer, project)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, c.db, func(tx *store.Tx) ([]Brake, error) { return c.loadBrakes(tx, list) })
}
