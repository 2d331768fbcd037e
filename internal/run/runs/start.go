package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/run/images"
	"github.com/leasehub/leasehub/internal/run/sandbox"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

const (
	// maxWorktrees is how many runs with a worktree one token may have.
	maxWorktrees = 200
	// fetchWait is how long a caller waits for a fetch, which then goes on without it.
	// To delegate it waits only briefFetchWait, if there is an earlier copy.
	fetchWait, briefFetchWait = 35 * time.Second, 5 * time.Second
)

// Started is a new run.
type Started struct {
	Run
	// Workdir and Artifacts are paths as its tasks see them.
	Workdir, Artifacts string
	// Stale says why the checkout may be behind the forge, if it may.
	Stale string
}

// Options describes a new run. All of it is optional.
type Options struct {
	Project string // default: the caller's
	LeaseID string
	Title   string
	Image   string // default: the project's
	// Worker makes it a delegated run, which is queued, and Listed stores with it what that needs.
	Worker string
	Listed func(*store.Tx, Run) error
}

// Start makes a run with a checkout of its own. Under a lease it is on the issue's
// branch, and its running tasks renew the lease.
func (s *Service) Start(ctx context.Context, caller coordinator.Caller, opts Options) (*Started, error) {
	p, err := s.Coordinator.ProjectToWrite(caller, coordinator.Worker, opts.Project)
	if err != nil {
		return nil, err
	}
	if err := sandbox.Supported(); err != nil {
		return nil, sandboxRefusal(err)
	}
	r, timeout := s.newRun(caller, plain, opts.LeaseID, opts.Title), fetchWait
	if r.Project, r.Key = p.Name, p.Key; opts.Worker != "" {
		r.kind, r.Worker, r.Stage = delegated, opts.Worker, Queued
		if _, unfetched := s.Copies.Of(p.Key).Head(); unfetched == nil {
			timeout = briefFetchWait
		}
	}
	if err := cmp.Or(api.NoRoom(s.Disk.Check()), s.checkWorktreeLimit(ctx, caller), s.joinLease(ctx, &r)); err != nil {
		return nil, err
	}
	unfetched := api.FromForge(s.Copies.Of(p.Key).FetchForWork(ctx, p, timeout))
	if err := s.create(ctx, &r, p, Options{Image: strings.ToLower(strings.TrimSpace(opts.Image)), Listed: opts.Listed}, unfetched); err != nil {
		return nil, err
	}
	started := &Started{Run: r, Workdir: r.insideDir("work"), Artifacts: r.insideDir("artifacts")}
	if refusal, ok := errors.AsType[*api.Error](unfetched); ok {
		started.Stale = refusal.Message
	}
	return started, nil
}

func (s *Service) newRun(caller coordinator.Caller, kind kind, leaseID, title string) Run {
	id := newID("run")
	return Run{
		ID: id, Owner: caller.Name, Title: text.Shorten(text.Line(title), 200), Branch: "leasehub/" + id,
		kind: kind, state: open, ownerID: caller.ID, LeaseID: strings.TrimSpace(leaseID), dir: s.runDir(id), starter: caller,
	}
}

func (s *Service) checkWorktreeLimit(ctx context.Context, caller coordinator.Caller) error {
	have, err := store.Get(ctx, s.DB, func(tx *store.Tx) (int, error) {
		return store.Column[int](tx.QueryRow(`SELECT count(*) FROM runs WHERE owner_id = $1 AND state <> $2`, caller.ID, deleted))
	})
	if have >= maxWorktrees {
		return api.NewError(api.Forbidden, fmt.Sprintf("this token has %d worktrees, which is the limit", have), "Call delete_run for some")
	}
	return err
}

// joinLease renews a new run's lease, if it has one, and takes its issue and branch.
func (s *Service) joinLease(ctx context.Context, r *Run) error {
	if r.LeaseID == "" {
		return nil
	}
	return s.Coordinator.UnderLease(ctx, r.Holder(), r.LeaseID, false, func(_ *store.Tx, lease coordinator.LeaseInfo) error {
		if r.Key != "" && r.Key != lease.ProjectKey {
			return api.Invalid("the lease is not in the project %s", r.Project)
		}
		r.Project, r.Key, r.IssueNumber, r.Branch = lease.Project, lease.ProjectKey, lease.IssueNumber, lease.Branch
		return nil
	})
}

// create checks a run out, at its start commit if it has one, and lists it. Unfetched
// is why the hub's copy may be behind.
func (s *Service) create(ctx context.Context, r *Run, p *projects.Project, opts Options, unfetched error) error {
	repo := s.Copies.Of(r.Key)
	base, err := repo.Head()
	if err != nil {
		return cmp.Or(unfetched, error(api.NewError(api.NotReady, r.Project+" has no commit on its default branch", "Push a first commit")))
	}
	r.BaseBranch, r.BaseCommit = base.Name, base.Commit
	if r.StartCommit == "" {
		if r.StartCommit, err = s.branchOf(ctx, *r); err != nil {
			return err
		}
	}
	r.layer, err = s.Images.Resolve(ctx, p, opts.Image, r.StartCommit)
	// A run that nobody has named an image for does without one that is not ready.
	if _, unready := errors.AsType[*images.Unready](err); err != nil && (!unready || r.kind == verifying || cmp.Or(opts.Image, p.Image) != "") {
		return err
	}
	err = s.Disk.Guard(ctx, func(ctx context.Context) error { return s.checkOut(ctx, *r) })
	if errors.Is(err, disk.ErrFull) && r.kind == verifying {
		err = fullDisk()
	} else if errors.Is(err, disk.ErrFull) {
		err = api.NoRoom(fmt.Errorf("%w: a checkout of %s does not fit", err, r.Project))
	}
	if err == nil {
		err = s.list(ctx, r, opts.Listed)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(r.dir))
	}
	return nil
}

// branchOf returns the commit of a run's branch, or its base if that does not exist yet.
// It passes over unsent commits that the hub's copy has lost in a restore.
func (s *Service) branchOf(ctx context.Context, r Run) (string, error) {
	b, err := store.Get(ctx, s.DB, func(tx *store.Tx) (branches.Branch, error) { return branches.Load(tx, r.Key, r.IssueNumber) })
	if err != nil {
		return "", err
	}
	repo := s.Copies.Of(r.Key)
	tip, err := repo.Tip(r.Branch)
	if err != nil || b.At(tip) == tip {
		return cmp.Or(tip, r.BaseCommit), err
	}
	if has, err := repo.Has(ctx, b.Head); !has {
		return cmp.Or(tip, r.BaseCommit), err
	}
	return b.Head, nil
}

// list stores a run. One under a lease is stored only while that lives, so that the lease's end finds it.
func (s *Service) list(ctx context.Context, r *Run, then func(*store.Tx, Run) error) error {
	insert := func(tx *store.Tx) error {
		r.CreatedAt, r.ActiveAt = tx.Now(), tx.Now()
		err := tx.Exec(`
			INSERT INTO runs (id, project, number, lease_id, owner_id, owner_name, title, branch, base_branch, base_commit, state, created_at, active_at, kind, start_commit,
				worker, stage, layer)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $12, $13, $14, $15, $16, $17)`,
			r.ID, r.Key, r.IssueNumber, r.LeaseID, r.ownerID, r.Owner, r.Title, r.Branch, r.BaseBranch, r.BaseCommit, r.state, tx.Now(), r.kind, r.StartCommit,
			r.Worker, r.Stage, r.layer)
		if err == nil && then != nil {
			err = then(tx, *r)
		}
		if err != nil {
			return err
		}
		return r.record(tx, events.RunStarted, r.Owner, fmt.Sprintf("%s on %s", r.ID, r.Branch))
	}
	if r.LeaseID == "" {
		return s.DB.Write(ctx, insert)
	}
	return s.Coordinator.UnderLease(ctx, r.Holder(), r.LeaseID, true, func(tx *store.Tx, _ coordinator.LeaseInfo) error { return insert(tx) })
}
