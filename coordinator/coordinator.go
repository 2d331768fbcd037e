package coordinator

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/labels"
	"github.com/leasehub/leasehub/internal/leader"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// WorkCoordinator is the life of a lease, as a worker sees it. A refusal is an
// [*Error]. An empty project means the caller's default: see
// [ForgeWorkCoordinator.ProjectToRead].
type WorkCoordinator interface {
	// ClaimIssue leases one particular issue. Unlike RequestWork it also accepts
	// an issue that has no status or is assigned.
	ClaimIssue(ctx context.Context, caller Caller, project string, number int, opts ClaimOptions) (*ClaimResult, error)

	// RequestWork leases the first ready issue that fits opts. When there is
	// none it returns a [*NoWorkError], which says why.
	RequestWork(ctx context.Context, caller Caller, opts WorkRequestOptions) (*ClaimResult, error)

	// HeartbeatIssue renews a lease. A note, if given, replaces the one that the
	// next holder will get should this lease be lost.
	HeartbeatIssue(ctx context.Context, caller Caller, leaseID, note string) (*HeartbeatResult, error)

	// CompleteIssue ends a lease and sends the issue to review. Repeating it is harmless.
	CompleteIssue(ctx context.Context, caller Caller, leaseID string, work Completion) (*EndResult, error)

	// ReleaseIssue gives a lease up unfinished. Repeating it is harmless.
	ReleaseIssue(ctx context.Context, caller Caller, leaseID, reason string, usage Usage) (*EndResult, error)

	// GetClaimInfo lists who holds the issues of a project, or one issue if
	// number is not 0.
	GetClaimInfo(ctx context.Context, caller Caller, project string, number int) ([]ClaimInfo, error)
}

// ForgeWorkCoordinator is the WorkCoordinator for the projects of a registry. It
// needs [ForgeWorkCoordinator.Run] to be running, here or in another hub on the
// same database. It is safe for concurrent use.
//
// It knows no commits, so by itself it does not apply a project's verify and require_pr:
// see [ForgeWorkCoordinator.CompleteIssue].
type ForgeWorkCoordinator struct {
	db           *store.DB
	registry     *projects.Registry
	cfg          *config.Config
	labels       statusNames
	scale        labels.Scale
	log          *slog.Logger
	pulls        *pulls.Service
	leader       *leader.Election
	leading      bool // as of the last heartbeat; only Run uses it
	throttle     throttle
	waiters      waiters
	threads      threadCache
	leaseLimiter leaseLimiter
	idle         idleWorkers
	onLease      func(LeaseEvent) // may be nil

	callers atomic.Pointer[func(context.Context) ([]Caller, error)] // see SetCallers

	hubLimits atomic.Pointer[limits]
	brakesMet brakesMet

	unusable        atomic.Pointer[unusableProjects]
	loadingUnusable sync.Mutex

	mu     sync.Mutex
	states map[projects.Key]*projectState // by project
	slots  map[string]chan struct{}       // by credential: a slot for each delivery under way
}

var _ WorkCoordinator = (*ForgeWorkCoordinator)(nil)

// New returns a coordinator. Of cfg it uses the intervals, the lease limits, the budget,
// max_open_prs, the labels and the phase table; start from [config.Defaults] to make one by hand.
func New(db *store.DB, registry *projects.Registry, cfg *config.Config, log *slog.Logger) *ForgeWorkCoordinator {
	c := &ForgeWorkCoordinator{
		db:       db,
		registry: registry,
		cfg:      cfg,
		labels:   newStatusNames(cfg.Labels),
		scale:    labels.NewScale(cfg.Labels.Priority.Critical, cfg.Labels.Priority.High, cfg.Labels.Priority.Normal, cfg.Labels.Priority.Low),
		log:      log,
		leader:   leader.New(db, heartbeatPeriod(cfg)),
		throttle: newThrottle(),
		waiters:  waiters{slots: make(chan struct{}, 4)},
		states:   make(map[projects.Key]*projectState),
		slots:    make(map[string]chan struct{}),
	}
	c.SetLimits(cfg)
	c.pulls = &pulls.Service{DB: db, Registry: registry, Leader: c.leader, LockIssue: c.lockForPull, ListInReview: c.listInReview, Log: log}
	return c
}
