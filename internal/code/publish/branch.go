package publish

import (
	"context"
	"errors"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Branch is the state of an issue's branch, in the hub and on the forge.
type Branch struct {
	branches.Branch
	Copy *worktree.Copy
	Name string
	Tip  string       // the forge's commit as last fetched, if it has the branch
	Base forge.Branch // the default branch

	lost string // its Head, if that went with an earlier copy, as in a restore of the database alone
}

// Commit returns where the branch is, or "" if it does not exist.
func (b Branch) Commit() string {
	if commit := b.At(b.Tip); commit != b.lost {
		return commit
	}
	return b.Tip
}

const errLost = stuckError("its objects are not in this hub's copy of the repository, so it must be pushed again")

// Load returns the hub's side of a branch, which needs no copy of the repository.
func (s *Service) Load(ctx context.Context, project projects.Key, number int) (branches.Branch, error) {
	return store.Get(ctx, s.DB, func(tx *store.Tx) (branches.Branch, error) { return branches.Load(tx, project, number) })
}

// Patience returns a context for waiting on a project's forge, which ends soon if that is known to be down.
func (s *Service) Patience(ctx context.Context, project projects.Key) (context.Context, context.CancelFunc) {
	if s.isDown(project) {
		return context.WithTimeout(ctx, worktree.DownTimeout)
	}
	return context.WithCancel(ctx)
}

// Briefly is Patience for one request, and ends after FetchTimeout in any case.
func (s *Service) Briefly(ctx context.Context, project projects.Key) (context.Context, context.CancelFunc) {
	if s.isDown(project) {
		return context.WithTimeout(ctx, worktree.DownTimeout)
	}
	return context.WithTimeout(ctx, FetchTimeout)
}

func (s *Service) isDown(project projects.Key) bool {
	p, gone := s.Registry.ByKey(project)
	return gone == nil && s.Copies.Of(project).Down(p)
}

// Await is Load once the branch is delivered or has met an obstacle, or else after some seconds.
func (s *Service) Await(ctx context.Context, project projects.Key, number int) (branches.Branch, error) {
	ctx, cancel := s.Patience(ctx, project)
	defer cancel()
	return branches.Await(ctx, s.DB, func(tx *store.Tx) (branches.Branch, error) { return branches.Load(tx, project, number) })
}

// Read returns a branch as of the last fetch. It reads the row before the copy, which a
// forward changes in the opposite order.
func (s *Service) Read(ctx context.Context, project projects.Key, number int) (b Branch, err error) {
	if s.WrongReplica != nil {
		return b, s.WrongReplica
	}
	b = Branch{Copy: s.Copies.Of(project), Name: branches.Name(number)}
	if b.Branch, err = s.Load(ctx, project, number); err != nil {
		return b, err
	}
	if b.Unsent && s.onOtherReplica(ctx, b.Branch) {
		return Branch{}, errOtherReplica
	}
	if b.Base, err = b.Copy.Head(); err != nil {
		return b, api.NewError(api.NotReady, "the hub has no commit of the default branch of "+s.Registry.NameOf(project),
			"Check that the forge answers and that the repository has a first commit")
	}
	if b.Tip, err = b.Copy.Tip(b.Name); err != nil || b.Commit() == b.Tip {
		return b, err
	}
	has, err := b.Copy.Has(ctx, b.Head)
	if !has && err == nil {
		b.lost, b.State, b.Problem = b.Head, branches.Stuck, errLost.Error()
	}
	return b, err
}

// Fetch is Read after a fetch, whose failure matters only if there is no earlier one.
func (s *Service) Fetch(ctx context.Context, p *projects.Project, number int) (Branch, error) {
	if s.WrongReplica != nil {
		return Branch{}, s.WrongReplica
	}
	unfetched := s.Copies.Of(p.Key).FetchWithin(ctx, p, FetchTimeout)
	b, err := s.Read(ctx, p.Key, number)
	if errors.Is(err, api.NotReady) && unfetched != nil {
		err = api.FromForge(unfetched)
	}
	return b, err
}

// ReadOnceSent is Read after Await.
func (s *Service) ReadOnceSent(ctx context.Context, b Branch) (Branch, error) {
	if _, err := s.Await(ctx, b.Project, b.Number); err != nil {
		return b, err
	}
	return s.Read(ctx, b.Project, b.Number)
}

// Resend has a branch's head sent to the forge again, and returns the branch after that try.
func (s *Service) Resend(ctx context.Context, b Branch) (Branch, error) {
	err := s.change(ctx, b, func(tx *store.Tx, row *branches.Branch) error {
		row.Unsent = true
		row.Enqueue(tx.Now())
		return nil
	})
	if err != nil {
		return b, err
	}
	return s.ReadOnceSent(ctx, b)
}
