package coordinator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/internal/code/reviews"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// SetCallers gives the coordinator the list of valid tokens, from which it tells whether anyone
// could take a review. Without it, someone is taken to.
func (c *ForgeWorkCoordinator) SetCallers(list func(context.Context) ([]Caller, error)) {
	c.callers.Store(&list)
}

// StrandedReview is a review that no token may take.
type StrandedReview struct {
	Project         string
	Issue, PRNumber int
	// Reason is a clause that says so.
	Reason string

	key issueKey
}

// StrandedReviews lists those of one project or of all in reach.
func (c *ForgeWorkCoordinator) StrandedReviews(ctx context.Context, caller Caller, project string) ([]StrandedReview, error) {
	list, err := c.ProjectsToSurvey(caller, Manager, project)
	if err != nil {
		return nil, err
	}
	return c.strandedReviews(ctx, list)
}

func (c *ForgeWorkCoordinator) strandedReviews(ctx context.Context, list []*projects.Project) ([]StrandedReview, error) {
	listCallers := c.callers.Load()
	if list = reviewed(list); len(list) == 0 || listCallers == nil {
		return nil, nil
	}
	callers, err := (*listCallers)(ctx)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, c.db, func(tx *store.Tx) (stranded []StrandedReview, err error) {
		left, err := c.reviewsFor(tx, search{projects: list}, "", 0)
		for i := 0; i < len(callers) && len(left) > 0 && err == nil; i++ {
			var theirs []issueKey
			theirs, err = c.reviewsExpectedOf(tx, callers[i], list)
			left = slices.DeleteFunc(left, func(k issueKey) bool { return slices.Contains(theirs, k) })
		}
		for i := 0; i < len(left) && err == nil; i++ {
			var r reviews.Request
			r, err = reviews.Load(tx, left[i].project, left[i].number)
			stranded = append(stranded, StrandedReview{c.registry.NameOf(r.Project), r.Issue, r.PRNumber, fmt.Sprintf(
				"%s has %d of %d approvals, and no token is eligible to review it: each worker's token wrote a commit of it, has approved it already, or may not take it",
				describeChange(r), r.Approvals, r.Needed), left[i]})
		}
		return stranded, err
	})
}

// builtInWorker begins the name of the worker's token that each hub makes for itself.
const builtInWorker = "local-" + string(Worker)

// reviewsExpectedOf returns the reviews that a token may take. None is expected of a manager, an
// admin or the built-in worker who has never taken one, as every hub has such tokens.
func (c *ForgeWorkCoordinator) reviewsExpectedOf(tx *store.Tx, caller Caller, list []*projects.Project) ([]issueKey, error) {
	if caller.Role != Worker || strings.HasPrefix(caller.Name, builtInWorker) {
		if has, err := reviews.HasReviewed(tx, caller.ID); !has || !caller.Role.Includes(Worker) {
			return nil, err
		}
	}
	s := search{projects: slices.DeleteFunc(slices.Clone(list), func(p *projects.Project) bool { return !caller.Reaches(p.Name) })}
	for _, level := range caller.MaxComplexity.above() {
		s.without = append(s.without, level.label())
	}
	return c.reviewsFor(tx, s, caller.ID, 0)
}

// notAmong is the condition that the issue i is none of those whose reviews are stranded.
func notAmong(args *store.Args, stranded []StrandedReview) string {
	if len(stranded) == 0 {
		return `TRUE`
	}
	names := make([]string, len(stranded))
	for i, r := range stranded {
		names[i] = fmt.Sprint(r.key.project, "#", r.key.number)
	}
	return `i.project || '#' || i.number NOT IN ` + store.In(args, names)
}

// explainNoReview is explainNoWork for a reviewer. All work that is ready or under way may yet need one.
func (c *ForgeWorkCoordinator) explainNoReview(tx *store.Tx, s search, caller Caller, stranded []StrandedReview) (why *NoWorkError, err error) {
	if s.projects, s.all = reviewed(s.projects), false; len(s.projects) == 0 {
		return &NoWorkError{Reason: ReasonEmpty, Advice: "No project that was asked has its work reviewed by agents. A person adds review: {approvals: 1} to a project in server.yaml."}, nil
	}
	open, err := c.reviewable(tx, s)
	if err != nil {
		return nil, err
	}
	why = &NoWorkError{Reason: ReasonEmpty, Advice: "No pull request waits for a review. Call request_work again to wait for one."}
	if why.Backlog, err = countBacklog(tx, s.reach, s.projects...); err != nil {
		return nil, err
	}
	if why.InFlight, err = c.countReviewsToCome(tx, s, open, stranded); err != nil {
		return nil, err
	}
	offered, err := c.reviewsFor(tx, s, "", 0)
	if err != nil {
		return nil, err
	}
	own, err := c.reviewsFor(tx, s, caller.ID, 0)
	if err != nil {
		return nil, err
	}
	if others := len(offered) - len(own); others > 0 {
		why.Advice = fmt.Sprintf("%d pull requests wait for a review, but this token wrote a commit of each or has approved it. They need another token.", others)
	}
	if why.missed = slices.ContainsFunc(own, func(k issueKey) bool { return slices.Contains(projects.Keys(open.projects), k.project) }); why.missed {
		why.Advice = "A review has just been offered. Call request_work again."
		return why, nil
	}
	if len(own) == 0 && len(open.projects) > 0 {
		return why, nil
	}
	return why, c.blameStop(tx, s, own, why)
}

// countReviewsToCome counts the work of a search that is under way, or is ready in a project of open.
func (c *ForgeWorkCoordinator) countReviewsToCome(tx *store.Tx, s, open search, stranded []StrandedReview) (int, error) {
	total, err := c.countUnderWay(tx, s, stranded)
	if err != nil {
		return 0, err
	}
	mirrors, err := loadMirrors(tx)
	if err != nil {
		return 0, err
	}
	for _, p := range open.projects {
		if m := mirrors[p.Key]; m.syncedAt.IsZero() && m.problem == "" {
			total++
		}
	}
	// New work that max_open_prs holds back goes out only once something else has moved.
	inForce, err := c.loadBrakes(tx, open.projects)
	if err != nil {
		return 0, err
	}
	open.projects = slices.DeleteFunc(slices.Clone(open.projects), func(p *projects.Project) bool { return inForce.on(p).Reason != "" })
	// Where the holder of a lock moves on by itself, it is counted already.
	var args store.Args
	unlocked := ` AND EXISTS (SELECT 1 FROM ready_queue q WHERE q.project = i.project AND q.number = i.number AND q.facet = '` + anyFacet + `' AND NOT ` + lockedOutSQL + `)`
	queued, err := c.countFitting(tx, open, s.reach.readinessIsSQL(&args, ready)+unlocked, args, nil)
	if err != nil {
		return 0, err
	}
	held := inForce.narrow(s)
	held.unlockedOnly = true
	held.projects = slices.DeleteFunc(slices.Clone(held.projects), func(p *projects.Project) bool { return !slices.Contains(held.onlyRework, p.Key) })
	rework, err := held.heads(tx)
	return total + queued + len(rework), err
}

// blameStop gives as the reason what stops the projects of some reviews, or with none the search's.
func (c *ForgeWorkCoordinator) blameStop(tx *store.Tx, s search, waiting []issueKey, why *NoWorkError) error {
	inForce, err := c.loadBrakes(tx, s.projects)
	if err != nil {
		return err
	}
	inForce = slices.DeleteFunc(inForce, func(b Brake) bool { return b.Reason == ReasonOpenPRs })
	mirrors, err := loadMirrors(tx)
	if err != nil {
		return err
	}
	phases, err := c.registry.PhasesIn(tx)
	advice := make(map[Reason]string)
	for _, p := range s.projects {
		if len(waiting) == 0 || slices.ContainsFunc(waiting, func(k issueKey) bool { return k.project == p.Key }) {
			reason, words := stopOn(p, inForce.on(p), mirrors[p.Key], phases[p.Name])
			advice[reason] = words
		}
	}
	if i := slices.IndexFunc(stopsInOrder, func(r Reason) bool { return advice[r] != "" }); i >= 0 {
		why.Reason, why.Advice = stopsInOrder[i], advice[stopsInOrder[i]]
	}
	return err
}
