// Package app builds the hub's services, once, and runs their background work. The
// transports take an App and only call what it has.
package app

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/code/handin"
	"github.com/leasehub/leasehub/internal/code/mergequeue"
	"github.com/leasehub/leasehub/internal/code/publish"
	"github.com/leasehub/leasehub/internal/code/repo"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/internal/manage"
	"github.com/leasehub/leasehub/internal/run/delegate"
	"github.com/leasehub/leasehub/internal/run/images"
	"github.com/leasehub/leasehub/internal/run/runs"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Options is what the services are built from.
type Options struct {
	DB     *store.DB
	Config *config.Config
	Log    *slog.Logger
	// Program is the path of leasehub, which supervises tasks. Without it none starts.
	Program string
	// URL is the address that the hub listens on, by which runs_url may name it. It may be empty.
	URL string
}

// App is the services of one hub.
type App struct {
	Options
	Registry    *projects.Registry
	Coordinator *coordinator.ForgeWorkCoordinator
	Tokens      *auth.Tokens
	Throttle    *auth.Throttle
	Disk        disk.Reserve
	Actions     *actions.Queue
	Manage      manage.Service
	Copies      *worktree.Copies
	Images      *images.Service
	Runs        *runs.Service
	Publish     *publish.Service
	HandIn      *handin.Service
	Delegate    *delegate.Service
	Queue       *mergequeue.Service
	Repo        repo.Service

	// Issuer is empty unless the hub signs OAuth clients in, which an embedding program never does.
	Issuer auth.Issuer

	// RunsURL is empty unless another replica keeps the runs and the copies of repositories.
	// WrongReplica is then the refusal of all that needs them.
	RunsURL      string
	WrongReplica error

	policy atomic.Pointer[actions.Policy]
}

// New builds the services around a lease core that the caller runs itself, as a program
// that embeds the hub does.
func New(opts Options, registry *projects.Registry, c *coordinator.ForgeWorkCoordinator) (*App, error) {
	db, cfg, log := opts.DB, opts.Config, opts.Log
	a := &App{Options: opts, Registry: registry, Coordinator: c, Tokens: auth.New(db, registry), RunsURL: otherRunsReplica(opts)}
	a.WrongReplica = wrongReplica(a.RunsURL)
	a.Throttle, a.Disk = &auth.Throttle{PerSecond: cfg.Limits.RequestsPerSecond}, disk.ReserveIn(cfg.DataDir, cfg.Limits.DiskReserve)
	a.SetPolicy(cfg)
	c.SetCallers(a.validCallers)

	a.Actions = actions.NewQueue(db, registry, a.Tokens, log)
	a.Copies = CopiesIn(cfg.DataDir)
	a.Copies.Disk = a.Disk
	onlyKeeper := cfg.Database == "" || cfg.RunsURL != ""
	a.Runs = &runs.Service{
		DB: db, Registry: registry, Coordinator: c, Copies: a.Copies, Config: cfg, Program: opts.Program, Log: log,
		WrongReplica: a.WrongReplica, OnlyKeeper: onlyKeeper && a.WrongReplica == nil, Disk: a.Disk,
	}
	a.Images = &images.Service{Config: cfg, Coordinator: c, Copies: a.Copies, Program: opts.Program, Box: a.Runs.BuildBox, Log: log}
	a.Runs.Images = a.Images
	a.Publish = &publish.Service{
		DB: db, Registry: registry, Coordinator: c, Copies: a.Copies, Runs: a.Runs, Actions: a.Actions, Pulls: c.Pulls(), Policy: a.PolicyFor, Log: log,
		WrongReplica: a.WrongReplica, OnlyPublisher: onlyKeeper, AttemptRetention: cfg.WorktreeRetention,
	}
	a.Actions.Register(publish.ActionName, a.Publish.PrepareApproval)
	a.HandIn = &handin.Service{Registry: registry, Coordinator: c, Runs: a.Runs, Publish: a.Publish, Pulls: c.Pulls()}
	a.Delegate = &delegate.Service{DB: db, Registry: registry, Coordinator: c, Runs: a.Runs, Publish: a.Publish, HandIn: a.HandIn, Config: cfg, Policy: a.PolicyFor, Log: log}
	a.Queue = &mergequeue.Service{
		DB: db, Registry: registry, Coordinator: c, Pulls: c.Pulls(), Actions: a.Actions, Copies: a.Copies, Runs: a.Runs, Policy: a.PolicyFor,
		PollInterval: cfg.PollInterval, OnlyRunner: a.Publish.OnlyPublisher, Log: log,
	}
	a.Repo = repo.Service{DB: db, Coordinator: c, Publish: a.Publish, Pulls: c.Pulls(), Queue: a.Queue, Policy: a.PolicyFor}
	a.Manage = manage.Service{DB: db, Registry: registry, Coordinator: c, Queue: a.Actions, Merges: a.Queue, Runs: a.Runs, ConfigPath: cfg.Path}
	return a, a.Copies.RemoveViews()
}

// validCallers returns the tokens that can be used now.
func (a *App) validCallers(ctx context.Context) (valid []coordinator.Caller, err error) {
	tokens, err := a.Tokens.List(ctx)
	for _, token := range tokens {
		if token.ExpiresAt.IsZero() || token.ExpiresAt.After(time.Now()) {
			valid = append(valid, token.Caller)
		}
	}
	return valid, err
}

// CopiesIn returns the copies of repositories that a data folder has.
func CopiesIn(dataDir string) *worktree.Copies {
	return &worktree.Copies{Dir: filepath.Join(dataDir, "repos")}
}

// CheckRoom refuses what would add to the data folder, while its disk is down to the reserve.
func (a *App) CheckRoom() error { return api.NoRoom(a.Disk.Check()) }

// Policy returns the tiers in force.
func (a *App) Policy() *actions.Policy { return a.policy.Load() }

// PolicyFor returns the policy in force for a project.
func (a *App) PolicyFor(project string) config.Policy { return a.Policy().PolicyFor(project) }

// SetPolicy puts the policy of a config in force.
func (a *App) SetPolicy(cfg *config.Config) { a.policy.Store(actions.NewPolicy(cfg)) }

// Run does the background work of the services that New built, until ctx ends.
func (a *App) Run(ctx context.Context) {
	if a.RunsURL != "" {
		a.Log.Info("another replica keeps the runs, images and git gateway", "runs_url", a.RunsURL)
		a.Actions.Run(ctx)
		return
	}
	defer a.Copies.Stop()
	runAll(ctx, a.Actions.Run, a.Runs.Watch, a.Publish.Run, a.Queue.Run, a.Delegate.Run, a.Images.Watch, a.watchDisk)
}

func runAll(ctx context.Context, loops ...func(context.Context)) {
	var running sync.WaitGroup
	for _, run := range loops {
		running.Go(func() { run(ctx) })
	}
	running.Wait()
}
