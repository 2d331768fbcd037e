// Package runs gives callers worktrees, and runs their commands in them as
// sandboxed tasks.
//
// A run's files lie in the data folder of the hub that started it:
//
//	repos/KEY.git         the hub's copy of a project's repository
//	repos/review/         for each project, the work of delegated runs
//	caches/KEY/TIME       a build cache of its default branch
//	runs/RUN/work         the worktree
//	runs/RUN/artifacts    what tasks leave for people
//	runs/RUN/tmp          their /tmp
//	runs/RUN/tasks/TASK   a task's evidence
//	runs/RUN/control/TASK what its supervisor and the hub tell each other
//
// A task sees the copy and its run's first three at the same paths below /leasehub, and nothing else
// of the data folder. Anyone in reach may see that a run exists and how it stands.
// Only its owner and managers may look inside or steer it, and anyone else who
// tries is told that there is no such run.
package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/run/images"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Service is the runs of one data folder. There must be only one for each, and it
// needs Watch to be running.
type Service struct {
	DB          *store.DB
	Registry    *projects.Registry
	Coordinator *coordinator.ForgeWorkCoordinator
	Copies      *worktree.Copies
	Images      *images.Service
	Config      *config.Config
	// Program is the path of leasehub, which supervises tasks. Without it none starts.
	Program string
	Log     *slog.Logger
	// Hidden are folders that no sandbox may see, beside those that the config names.
	Hidden []string
	// WrongReplica is the refusal that names the runs replica, if that is another hub. Watch is then not needed.
	WrongReplica error
	// OnlyKeeper says that no other hub on the database has runs.
	OnlyKeeper bool
	// Disk is the reserve that runs must leave to the store.
	Disk disk.Reserve

	locks     sync.Map // by run, by lease for its verifications, or by project for its seeding: a *runLock
	children  sync.Map // by task: a channel, open while this process supervises its supervisor
	shortages sync.Map // by run: a Shortage

	seedsInUse sync.RWMutex // held to take a seed into use, and for writing to find those that are not
	announcing sync.Mutex
}

// The stored states of a run. An open one is shown as idle, running or waiting.
const (
	open      = "open"
	cancelled = "cancelled"
	deleted   = "deleted"
)

// A kind says who gives a run its commands.
type kind string

const (
	plain     kind = "plain"     // its owner
	verifying kind = "verify"    // the project's verify key
	delegated kind = "delegated" // a worker profile, and between its turns the owner
)

// Run is a worktree, its artifacts and its tasks.
type Run struct {
	ID          string
	Project     string
	Key         projects.Key // the project's
	IssueNumber int          // of its lease, or 0
	Owner       string
	Title       string
	Branch      string
	BaseBranch  string
	BaseCommit  string
	CreatedAt   time.Time
	ActiveAt    time.Time

	// StartCommit is the commit of its branch when it began, or last gave the branch its work.
	StartCommit string
	LeaseID     string // a secret
	// Worker is the profile of a delegated run.
	Worker string
	Stage  Stage

	kind    kind
	layer   string // of its image profile, if it has one
	state   string
	ownerID string
	dir     string

	starter coordinator.Caller // known only while the run is being made
}

const selectRuns = `
	SELECT id, project, number, owner_name, title, branch, base_branch, base_commit, created_at, active_at, state, owner_id, lease_id, kind, start_commit,
		worker, stage, layer
	FROM runs `

func (s *Service) scanRun(row store.Row) (r Run, err error) {
	err = row.Scan(&r.ID, &r.Key, &r.IssueNumber, &r.Owner, &r.Title, &r.Branch, &r.BaseBranch, &r.BaseCommit,
		&r.CreatedAt, &r.ActiveAt, &r.state, &r.ownerID, &r.LeaseID, &r.kind, &r.StartCommit,
		&r.Worker, &r.Stage, &r.layer)
	r.Project, r.dir = s.Registry.NameOf(r.Key), s.runDir(r.ID)
	return r, err
}

func (s *Service) runs(ctx context.Context, where string, args ...any) ([]Run, error) {
	return store.Get(ctx, s.DB, func(tx *store.Tx) ([]Run, error) { return store.All(tx, s.scanRun, selectRuns+where, args...) })
}

func (s *Service) runDir(id string) string { return filepath.Join(s.Config.DataDir, "runs", id) }

func newID(kind string) string { return kind + "_" + strings.ToLower(rand.Text()[:12]) }

// here reports whether the run's files are in this hub's data folder.
func (r Run) here() bool {
	_, err := os.Stat(r.dir)
	return err == nil
}

// Holder is the caller to whom the run's lease belongs.
func (r Run) Holder() coordinator.Caller {
	return coordinator.Caller{ID: r.ownerID, Name: r.Owner, Role: coordinator.Worker}
}

// record logs an event of the run, and counts it as activity.
func (r Run) record(tx *store.Tx, kind events.Kind, actor, detail string) error {
	if err := tx.Exec(`UPDATE runs SET active_at = $2 WHERE id = $1`, r.ID, tx.Now()); err != nil {
		return err
	}
	return events.Append(tx, events.Event{Key: r.Key, Number: r.IssueNumber, Run: r.ID, Kind: kind, Actor: actor, Detail: detail})
}

// ErrNoSuchRun is the answer for a run or a task that does not exist, and for one
// that the caller may not look into. It names neither, so the two cannot be told apart.
var ErrNoSuchRun = api.NewError(api.NotFound, "no such run here", "Call list_runs, or run_status for a run's tasks")

var (
	errNotHere = api.NewError(api.Unavailable, "the run's files are not in this hub's data folder", "Call the hub that started it, or set runs_url if there is no other")
	errBusy    = api.NewError(api.Unavailable, "the run is being stopped or saved", "Call again shortly")
)

func (s *Service) notHere() error { return cmp.Or(s.WrongReplica, error(errNotHere)) }

// Find returns a run whose status the caller may see, by its id or one of its tasks'.
func (s *Service) Find(ctx context.Context, caller coordinator.Caller, id string) (Run, error) {
	r, err := store.Get(ctx, s.DB, func(tx *store.Tx) (Run, error) {
		return s.scanRun(tx.QueryRow(selectRuns+`WHERE id = coalesce((SELECT run FROM tasks WHERE id = $1), $1)`, id))
	})
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return Run{}, err
	}
	if _, gone := s.Registry.ByKey(r.Key); gone != nil || !caller.Role.Includes(coordinator.Viewer) || !caller.Reaches(r.Project) {
		return Run{}, ErrNoSuchRun
	}
	return r, nil
}

// mayOpen is the one decision on who sees a run's commands, log, files and artifacts, and steers it.
func (r Run) mayOpen(caller coordinator.Caller) bool {
	return caller.Role.Includes(coordinator.Manager) || caller.Role.Includes(coordinator.Worker) && caller.ID == r.ownerID
}

// Open is Find for a caller who is to look into the run or steer it.
func (s *Service) Open(ctx context.Context, caller coordinator.Caller, id string) (Run, error) {
	r, err := s.Find(ctx, caller, id)
	switch {
	case err != nil:
		return Run{}, err
	case !r.mayOpen(caller):
		return Run{}, ErrNoSuchRun
	}
	if r, err = s.writeOffIfLost(ctx, r); err == nil && !r.here() {
		return Run{}, s.notHere()
	}
	return r, err
}
