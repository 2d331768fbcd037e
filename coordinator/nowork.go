package coordinator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Reason says why there is no work.
type Reason string

// The reasons. Where several hold, the first is given.
const (
	ReasonPaused   Reason = "paused"   // a person has paused the hub or the project
	ReasonBudget   Reason = "budget"   // the day's budget is spent
	ReasonOpenPRs  Reason = "open_prs" // max_open_prs holds back the issues that are ready
	ReasonUnusable Reason = "unusable" // the repository can take no work
	ReasonPhase    Reason = "phase"    // the project's phase does not admit the queued issues
	ReasonLocked   Reason = "locked"   // the ready issues share a lock with one that is under way
	ReasonBlocked  Reason = "blocked"  // the queued issues wait for others
	ReasonEmpty    Reason = "empty"    // nothing that fits is queued
)

// stopsInOrder has the reasons that concern a project as a whole.
var stopsInOrder = []Reason{ReasonPaused, ReasonBudget, ReasonOpenPRs, ReasonUnusable, ReasonPhase}

// NoWorkError is the answer of RequestWork when no issue fits.
type NoWorkError struct {
	Reason Reason
	// InFlight counts the issues that fit and will move on without a person: those that are
	// leased, or on their way to landing. A project whose first sync is running counts as one.
	InFlight int
	// Backlog counts the open issues of the projects asked. Those that it has as
	// ready did not pass the filters, or are held back by a brake.
	Backlog Backlog
	// Details tell of the brakes, of a few blocked issues, and of forges that cannot be read.
	Details []string
	// Advice says how to get work into the queue.
	Advice string

	missed bool // an issue has become ready since the request last looked
}

func (e *NoWorkError) Error() string { return "no_work: no ready issue fits. " + e.Advice }

const shownDetails = 5

// explainNoWork finds out from one snapshot why a search gives nothing.
func (c *ForgeWorkCoordinator) explainNoWork(tx *store.Tx, s search, stranded []StrandedReview) (why *NoWorkError, err error) {
	why, s.unlockedOnly = &NoWorkError{}, true
	if why.Backlog, err = countBacklog(tx, s.reach, s.projects...); err != nil {
		return nil, err
	}
	if why.InFlight, err = c.countUnderWay(tx, s, stranded); err != nil {
		return nil, err
	}
	inForce, err := c.loadBrakes(tx, s.projects)
	if err != nil {
		return nil, err
	}
	for _, b := range inForce[:min(len(inForce), shownDetails)] {
		why.Details = append(why.Details, b.Detail)
	}
	mirrors, err := loadMirrors(tx)
	if err != nil {
		return nil, err
	}
	for _, p := range s.projects {
		m := mirrors[p.Key]
		if problem := m.syncProblem(p); problem != "" && len(why.Details) < shownDetails {
			why.Details = append(why.Details, p.Name+": "+problem)
		}
		if m.syncedAt.IsZero() && m.problem == "" && p.Stopped() == nil {
			why.InFlight++
		}
	}
	if why.Backlog.Ready > 0 {
		waiting, err := inForce.narrow(c.usableOnly(s)).heads(tx)
		if err != nil {
			return nil, err
		}
		why.missed, why.InFlight = len(waiting) > 0, why.InFlight+len(waiting)
	}
	if err := c.blameProjects(tx, s, inForce, mirrors, why); err != nil {
		return nil, err
	}
	if why.Reason == "" {
		if err := c.blameIssues(tx, s, why); err != nil {
			return nil, err
		}
	}
	return why, c.describeBlocked(tx, s, why)
}

// blameProjects gives the reason if a project that hands out nothing has an issue that fits,
// or if none of them hands out anything.
func (c *ForgeWorkCoordinator) blameProjects(tx *store.Tx, s search, inForce brakes, mirrors map[projects.Key]mirror, why *NoWorkError) error {
	phases, err := c.registry.PhasesIn(tx)
	if err != nil {
		return err
	}
	withWork, all := make(map[Reason]string), make(map[Reason]string)
	someOpen := false
	for _, p := range s.projects {
		reason, advice := stopOn(p, inForce.on(p), mirrors[p.Key], phases[p.Name])
		if someOpen = someOpen || reason == "" || reason == ReasonOpenPRs; reason == "" {
			continue
		}
		one := s
		one.projects = []*projects.Project{p}
		ready, err := one.heads(tx)
		if err != nil {
			return err
		}
		if all[reason] = advice; len(ready) > 0 {
			withWork[reason] = advice
		}
	}
	if len(withWork) == 0 && !someOpen {
		withWork = all
	}
	if i := slices.IndexFunc(stopsInOrder, func(r Reason) bool { return withWork[r] != "" }); i >= 0 {
		why.Reason, why.Advice = stopsInOrder[i], withWork[stopsInOrder[i]]
	}
	return nil
}

// stopOn says what stands in the way of a project as a whole, if anything.
func stopOn(p *projects.Project, brake Brake, m mirror, phase config.Phase) (_ Reason, advice string) {
	switch unusable := cmp.Or(m.unusable, m.neverRead()); {
	case brake.Reason == ReasonPaused, brake.Reason == ReasonBudget:
	case p.Stopped() != nil:
		return ReasonUnusable, fmt.Sprintf("%s hands out no work: %v. Tell whoever runs the hub.", p.Name, p.Stopped())
	case unusable != "":
		return ReasonUnusable, fmt.Sprintf("%s hands out no work, because %s. Tell whoever runs the hub.", p.Name, unusable)
	case phase == config.Inactive:
		return ReasonPhase, fmt.Sprintf("%s is inactive, and hands out no work. A person changes that with `leasehub project phase %[1]s development`.", p.Name)
	case brake.Reason == "":
		return "", ""
	}
	return brake.Reason, fmt.Sprintf("Work is held back: %s. Call request_work again to wait for that.", brake)
}

// blameIssues gives the reason from what holds back the queued issues that fit.
func (c *ForgeWorkCoordinator) blameIssues(tx *store.Tx, s search, why *NoWorkError) error {
	count := func(state readiness, skip func(*issue) bool) (int, error) {
		var args store.Args
		condition := s.reach.readinessIsSQL(&args, state)
		return c.countFitting(tx, s, condition, args, skip)
	}
	// No phase admits those that are left for a person.
	unadmitted, err := count(heldByPhase, func(is *issue) bool { return slices.Contains(is.agentTypes(), "human") })
	if err != nil {
		return err
	}
	locked, err := c.describeLocked(tx, s, why)
	if err != nil {
		return err
	}
	blocked, err := count(heldBlocked, nil)
	howToQueue := fmt.Sprintf("A person queues an issue by adding the label %s, or with `leasehub issue queue NUMBER`. Call request_work again to wait for one.", c.cfg.Labels.Queued)
	switch why.Reason = ReasonEmpty; {
	case unadmitted > 0:
		why.Reason = ReasonPhase
		why.Advice = fmt.Sprintf("The phase of their project does not admit %d queued issues. A person changes it with `leasehub project phase PROJECT PHASE`, or changes their agent: labels.", unadmitted)
	case locked && !why.missed:
		why.Reason, why.Advice = ReasonLocked, "The ready issues share a lock with one that is under way: see details. Call request_work again to wait for that."
	case blocked > 0:
		why.Reason = ReasonBlocked
		why.Advice = fmt.Sprintf("%d queued issues wait for others: see details. Call request_work again to wait for them.", blocked)
	case why.missed:
		why.Advice = "An issue has just become ready. Call request_work again."
	case why.Backlog.Ready > 0:
		why.Advice = fmt.Sprintf("%d issues are ready, but none fits labels, priority and complexity, or this token's limit on that. Check those, or call request_work without them.", why.Backlog.Ready)
	case why.Backlog.Assigned+why.Backlog.Phase > 0 && slices.Equal(s.facets, []string{anyFacet}):
		why.Advice = "All that is queued is left for people, by an assignee or the label agent:human. " + howToQueue
	default:
		why.Advice = howToQueue
	}
	return err
}

// describeLocked says who holds the lock of the first issue that would fit, in each of a few projects.
func (c *ForgeWorkCoordinator) describeLocked(tx *store.Tx, s search, why *NoWorkError) (found bool, err error) {
	if why.Backlog.Ready == 0 {
		return false, nil
	}
	s.unlockedOnly = false
	order, err := s.projectsInOrder(tx)
	for i := 0; i < min(len(order), shownDetails) && err == nil; i++ {
		var args store.Args
		var is *issue
		query := `SELECT` + issueColumns + s.from(&args, order[i])
		if is, err = orNil(c.scanIssue(tx.QueryRow(query, args...))); is == nil {
			continue
		}
		var holders []string
		if holders, err = lockHolders(tx, is); len(holders) > 0 {
			found, why.Details = true, append(why.Details, fmt.Sprintf("%s#%d is locked by %s", is.project.Name, is.Number, strings.Join(holders, "; ")))
		}
	}
	return found, err
}

func (c *ForgeWorkCoordinator) describeBlocked(tx *store.Tx, s search, why *NoWorkError) error {
	args := store.Args{shownDetails}
	query := selectIssues + `WHERE ` + s.reach.readinessIsSQL(&args, heldBlocked) + ` AND project IN ` + store.In(&args, projects.Keys(s.projects)) + ` ORDER BY project, number LIMIT $1`
	blocked, err := store.All(tx, c.scanIssue, query, args...)
	if err != nil {
		return err
	}
	for _, is := range blocked {
		blockers, err := blockedBy(tx, s.reach, is)
		if err != nil {
			return err
		}
		why.Details = append(why.Details, fmt.Sprintf("%s#%d is blocked by %s", is.project.Name, is.Number, strings.Join(blockers, "; ")))
	}
	return nil
}
