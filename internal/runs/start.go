package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/sandbox"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/internal/worktree"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

const (
	// maxWorktrees is how many runs with a worktree one token may have.
	maxWorktrees = 200
	// A caller waits fetchWait for a fetch, which then goes on for up to fetchPatience.
	fetchWait     = 35 * time.Second
	fetchPatience = time.Hour
)

type copyOf struct {
	once sync.Once
	worktree.Copy
}

func (s *Service) copy(project string) *worktree.Copy {
	c := s.copies.get(project)
	c.once.Do(func() { c.Dir = filepath.Join(s.Config.DataDir, "repos", project+".git") })
	return &c.Copy
}

// Started is a new run.
type Started struct {
	Run
	// Workdir and Artifacts are paths as its tasks see them.
	Workdir, Artifacts string
	// Stale says why the checkout may be behind the forge, if it may.
	Stale string
}

// Start makes a run with a checkout of its own. Under a lease it is on the issue's
// branch, and its running tasks renew the lease. No project means the caller's default.
func (s *Service) Start(ctx context.Context, caller coordinator.Caller, project, leaseID, title string) (*Started, error) {
	p, err := s.Coordinator.ProjectToWrite(caller, coordinator.Worker, project)
	if err != nil {
		return nil, err
	}
	if err := sandbox.Supported(); err != nil {
		return nil, sandboxRefusal(err)
	}
	r := Run{ID: newID("run"), Project: p.Name, Owner: caller.Name, Title: text.Shorten(text.Line(title), 200), ownerID: caller.ID, leaseID: leaseID, state: open}
	r.dir, r.Branch = s.runDir(r.ID), "leasehub/"+r.ID
	if err := cmp.Or(s.checkRoom(ctx, caller), s.joinLease(ctx, &r)); err != nil {
		return nil, err
	}

	unfetched := s.fetch(ctx, p)
	base, err := s.copy(p.Name).Head(ctx)
	if err != nil {
		return nil, cmp.Or(unfetched, error(&coordinator.Error{Code: coordinator.NotReady, Message: p.Name + " has no commit on its default branch", Next: "Push a first commit"}))
	}
	r.BaseBranch, r.BaseCommit = base.Name, base.Commit
	if err := s.create(ctx, &r); err != nil {
		return nil, errors.Join(err, os.RemoveAll(r.dir))
	}
	started := &Started{Run: r, Workdir: r.insideDir("work"), Artifacts: r.insideDir("artifacts")}
	if refusal, ok := errors.AsType[*coordinator.Error](unfetched); ok {
		started.Stale = refusal.Message
	}
	return started, nil
}

func (s *Service) checkRoom(ctx context.Context, caller coordinator.Caller) error {
	have, err := store.Get(ctx, s.DB, func(tx *store.Tx) (int, error) {
		return store.Column[int](tx.QueryRow(`SELECT count(*) FROM runs WHERE owner_id = $1 AND state <> $2`, caller.ID, deleted))
	})
	if have >= maxWorktrees {
		return &coordinator.Error{Code: coordinator.Forbidden, Message: fmt.Sprintf("this token has %d worktrees, which is the limit", have), Next: "Call delete_run for some"}
	}
	return err
}

// joinLease renews a new run's lease, if it has one, and takes its issue and branch.
func (s *Service) joinLease(ctx context.Context, r *Run) error {
	if r.leaseID == "" {
		return nil
	}
	lease, err := s.Coordinator.GetLease(ctx, r.holder(), r.leaseID)
	if err != nil {
		return err
	}
	if lease.Project != r.Project {
		return invalid("the lease is not in the project %s", r.Project)
	}
	r.IssueNumber, r.Branch = lease.IssueNumber, lease.Branch
	_, err = s.Coordinator.HeartbeatIssue(ctx, r.holder(), r.leaseID, "")
	return err
}

// fetch brings the hub's copy up to date, or returns a refusal that says why not.
func (s *Service) fetch(ctx context.Context, p *projects.Project) error {
	fetched := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchPatience)
		defer cancel()
		fetched <- s.copy(p.Name).Fetch(ctx, func(ctx context.Context) (forge.Origin, error) {
			reader, err := p.Reader()
			if err != nil {
				return forge.Origin{}, err
			}
			return reader.Origin(ctx)
		})
	}()
	var err error
	select {
	case err = <-fetched:
	case <-time.After(fetchWait):
		err = errors.New("the hub is still fetching the repository")
	}
	if refusal, worded := errors.AsType[*coordinator.Error](coordinator.ForgeRefusal(err)); worded {
		return refusal
	}
	if err != nil {
		return &coordinator.Error{Code: coordinator.ForgeUnavailable, Message: text.Shorten(text.Line(err.Error()), 500), Next: "Call start_run again shortly"}
	}
	return nil
}

func (s *Service) create(ctx context.Context, r *Run) error {
	if err := errors.Join(os.MkdirAll(r.artifactsDir(), 0o700), os.MkdirAll(r.tmpDir(), 0o700)); err != nil {
		return err
	}
	if err := s.copy(r.Project).Checkout(ctx, r.workDir(), r.Branch, r.BaseCommit, r.Owner); err != nil {
		return err
	}
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		r.CreatedAt, r.ActiveAt = tx.Now(), tx.Now()
		err := tx.Exec(`
			INSERT INTO runs (id, project, number, lease_id, owner_id, owner_name, title, branch, base_branch, base_commit, state, created_at, active_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $12)`,
			r.ID, r.Project, r.IssueNumber, r.leaseID, r.ownerID, r.Owner, r.Title, r.Branch, r.BaseBranch, r.BaseCommit, r.state, tx.Now())
		if err != nil {
			return err
		}
		return r.record(tx, events.RunStarted, r.Owner, fmt.Sprintf("%s on %s", r.ID, r.Branch))
	})
}
