package coordinator

import (
	"cmp"
	"context"
	"time"

	"github.com/leasehub/leasehub/internal/labels"
	"github.com/leasehub/leasehub/store"
)

// WorkRequestOptions narrows a request for work. The zero value takes any ready
// issue in the caller's reach, without waiting.
type WorkRequestOptions struct {
	ClaimOptions
	// Kind asks for work, or for a review of someone else's.
	Kind Kind
	// Project is a name or owner/repo. Empty means every project in reach.
	Project string
	// Labels must all be on the issue, in any spelling.
	Labels []string
	// Priority is critical, high, normal or low, or a label that stands for one, such as P0.
	Priority string
	// Complexity is the VALUE of a label complexity:VALUE.
	Complexity string
	// MaxComplexity leaves out the issues that are harder. The caller's own limit applies too.
	MaxComplexity Complexity
	// Wait is how long to wait for an issue to become ready.
	Wait time.Duration
}

// RequestWork implements [WorkCoordinator].
func (c *ForgeWorkCoordinator) RequestWork(ctx context.Context, caller Caller, opts WorkRequestOptions) (*ClaimResult, error) {
	claim, err := c.awaitWork(ctx, caller, opts)
	return c.withThread(ctx, claim, err)
}

func (c *ForgeWorkCoordinator) awaitWork(ctx context.Context, caller Caller, opts WorkRequestOptions) (*ClaimResult, error) {
	s, err := c.searchFor(caller, opts)
	if err != nil {
		return nil, err
	}
	review, err := opts.Kind.isReview()
	if err != nil {
		return nil, err
	}
	choose := func(tx *store.Tx) (*issue, error) { return c.pickUnbraked(tx, c.usableOnly(s)) }
	explain := func(tx *store.Tx, stranded []StrandedReview) (*NoWorkError, error) {
		return c.explainNoWork(tx, s, stranded)
	}
	if review {
		choose = func(tx *store.Tx) (*issue, error) { return c.pickReview(tx, s, caller) }
		explain = func(tx *store.Tx, stranded []StrandedReview) (*NoWorkError, error) {
			return c.explainNoReview(tx, s, caller, stranded)
		}
	}
	timeout := time.NewTimer(opts.Wait)
	defer timeout.Stop()
	try := func() (*ClaimResult, error) { return c.claim(ctx, caller, opts.ClaimOptions, choose) }
	for aligned, woken := false, false; ; {
		var arrival <-chan struct{}
		if opts.Wait > 0 {
			arrival = c.db.Watch(topicReady)
		}
		var claim *ClaimResult
		// A repeat may have a lease although the queue is empty, and no two tokens find the same reviews.
		if woken && opts.IdempotencyKey == "" && !review {
			claim, err = c.waiters.try(s, arrival, try)
		} else {
			claim, err = try()
		}
		if claim != nil || err != nil {
			return claim, err
		}
		if !aligned {
			aligned = true
			if err := c.recordIdle(ctx, caller, opts, s); err != nil {
				return nil, err
			}
			rebuilt, err := c.syncPhases(ctx, s.projects)
			if err != nil {
				return nil, err
			}
			if rebuilt {
				continue
			}
		}
		select {
		case <-arrival:
			woken = true
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-timeout.C:
			return c.lastTry(ctx, s, try, explain)
		}
	}
}

// lastTry says why there is no work, unless it finds that some has just come and can claim that.
func (c *ForgeWorkCoordinator) lastTry(ctx context.Context, s search, try func() (*ClaimResult, error),
	explain func(*store.Tx, []StrandedReview) (*NoWorkError, error),
) (*ClaimResult, error) {
	stranded, err := c.strandedReviews(ctx, s.projects)
	if err != nil {
		return nil, err
	}
	for tried := false; ; tried = true {
		why, err := store.Get(ctx, c.db, func(tx *store.Tx) (*NoWorkError, error) { return explain(tx, stranded) })
		if err != nil {
			return nil, err
		}
		if !why.missed || tried {
			return nil, why
		}
		if claim, err := try(); claim != nil || err != nil {
			return claim, err
		}
	}
}

func (c *ForgeWorkCoordinator) searchFor(caller Caller, opts WorkRequestOptions) (search, error) {
	candidates, err := c.ProjectsToSurvey(caller, Worker, opts.Project)
	if err != nil {
		return search{}, err
	}
	s := search{projects: candidates, all: len(caller.Projects) == 0 && len(candidates) > 1, reach: c.reachOf(caller)}

	names, err := checkLabels(opts.Labels)
	if err != nil {
		return s, err
	}
	for _, label := range names {
		// Every ready issue is queued, whether or not the forge shows it yet.
		if c.labels.statusOf(label) != statusQueued {
			s.facets = append(s.facets, labels.Key(label))
		}
	}
	if opts.Complexity != "" {
		s.facets = append(s.facets, labels.Key(labels.Complexity+opts.Complexity))
	}
	limit, err := ParseComplexity(string(opts.MaxComplexity))
	if err != nil {
		return s, err
	}
	for _, level := range limit.lower(caller.MaxComplexity).above() {
		s.without = append(s.without, level.label())
	}
	if opts.Priority != "" {
		facet, err := c.priorityFacet(opts.Priority)
		if err != nil {
			return s, err
		}
		s.facets = append(s.facets, facet)
	}
	if len(s.facets) == 0 {
		s.facets = []string{anyFacet}
	}
	return s, nil
}

// pickAdmitted is pick, checked against the phase in force, since the queue
// follows a change of phase only moments later, and against the issue's budget and locks.
func (c *ForgeWorkCoordinator) pickAdmitted(tx *store.Tx, s search) (*issue, error) {
	for {
		is, err := c.pick(tx, s)
		if is == nil || err != nil {
			return nil, err
		}
		if c.overBudget(is) { // The budget was set or lowered while it waited.
			if err := cmp.Or(c.park(tx, is, parkedForBudget), c.save(tx, is)); err != nil {
				return nil, err
			}
			continue
		}
		if holders, err := lockHolders(tx, is); err != nil {
			return nil, err
		} else if len(holders) > 0 {
			s.unlockedOnly = true
			continue
		}
		if now, err := c.readinessOf(tx, is); now == ready || err != nil {
			return is, err
		}
		if err := c.save(tx, is); err != nil {
			return nil, err
		}
		// The phase may change back before syncPhases has seen it change at all.
		if err := tx.Exec(`UPDATE mirrors SET admits = '' WHERE project = $1`, is.project.Key); err != nil {
			return nil, err
		}
	}
}
