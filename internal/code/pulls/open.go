package pulls

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/leader"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Run opens the pull requests of the outbox and sends the posts whenever this hub leads, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var posting sync.WaitGroup
	defer posting.Wait()
	posting.Go(func() { s.runPosts(ctx) })
	s.runByProject(ctx, "open pull requests", branches.Topic, s.OpenDue, func(ctx context.Context) ([]projects.Key, error) {
		return asLeader(ctx, s, func(tx *store.Tx) ([]projects.Key, error) {
			return store.All(tx, store.Column[projects.Key], `SELECT DISTINCT project FROM pull_outbox o WHERE `+isDue, tx.Now())
		})
	})
}

// runByProject runs a job for each project that findDue names, until ctx ends. It asks again whenever topic is notified.
func (s *Service) runByProject(ctx context.Context, what, topic string, job func(context.Context, *projects.Project) error, findDue func(context.Context) ([]projects.Key, error)) {
	wake := func() <-chan struct{} { return s.DB.Watch(topic) }
	loop.Pool{What: what, Wake: wake, Find: func(ctx context.Context) (loop.Jobs, error) {
		due, err := findDue(ctx)
		jobs := make(loop.Jobs)
		for _, key := range due {
			if p, gone := s.Registry.ByKey(key); gone == nil {
				jobs[string(key)] = func(ctx context.Context) error { return job(ctx, p) }
			}
		}
		return jobs, err
	}}.Run(ctx, s.Log)
}

// isDue holds for the requests that are to be tried at the time $1.
const isDue = `due_at <= $1 AND NOT permanent AND ` + branchDelivered

// asLeader is store.Get on the hub that leads, and finds nothing on any other.
func asLeader[T any](ctx context.Context, s *Service, find func(*store.Tx) ([]T, error)) ([]T, error) {
	return store.Get(ctx, s.DB, func(tx *store.Tx) ([]T, error) {
		if err := s.Leader.Require(tx); errors.Is(err, leader.ErrLost) {
			return nil, nil
		}
		return find(tx)
	})
}

// OpenDue opens a project's pull requests until none is due. A failed try stays in the outbox.
func (s *Service) OpenDue(ctx context.Context, p *projects.Project) error {
	base := &defaultBranch{}
	for {
		due, err := asLeader(ctx, s, func(tx *store.Tx) ([]request, error) {
			return store.All(tx, scanRequest, selectRequests+`WHERE `+isDue+` AND project = $2 ORDER BY due_at, enqueued_at, number LIMIT 1`, tx.Now(), p.Key)
		})
		if len(due) == 0 {
			return err
		}
		if now, _ := s.Registry.ByKey(p.Key); now != p {
			return nil // The next job has its new clients.
		}
		r := due[0]
		// Counted before it is made, so that after a crash the next try looks for this one's pull request.
		err = s.DB.Write(ctx, func(tx *store.Tx) error {
			return tx.Exec(`UPDATE pull_outbox SET tries = tries + 1 WHERE project = $1 AND number = $2`, r.project, r.issue)
		})
		if err != nil {
			return err
		}
		number, failure := s.open(ctx, p, r, base)
		if err := s.DB.Write(ctx, func(tx *store.Tx) error { return s.settle(tx, r, number, failure) }); err != nil {
			return err
		}
	}
}

// defaultBranch is read once for the pull requests that are opened in one second.
type defaultBranch struct {
	name   string
	readAt time.Time
}

func (b *defaultBranch) read(ctx context.Context, reader forge.RepoReader) (err error) {
	if time.Since(b.readAt) > time.Second {
		if b.name, err = reader.DefaultBranch(ctx); err == nil {
			b.readAt = time.Now()
		}
	}
	return err
}

var errBranchDeleted = errors.New("someone deleted its branch on the forge before it had a pull request")

// open creates a pull request only if the branch has none to go on with.
func (s *Service) open(ctx context.Context, p *projects.Project, r request, base *defaultBranch) (int, error) {
	if p.Forge == config.Local {
		return 0, nil
	}
	if err := p.Confirm(ctx); err != nil {
		return 0, err
	}
	manager, _ := p.Pulls() // Confirm has found the clients in order.
	reader, _ := p.Reader()
	known, err := s.load(ctx, p.Key, r.issue)
	if err != nil {
		return 0, err
	}
	branch := branches.Name(r.issue)
	if continued, err := reuse(ctx, manager, known.Number, branch); continued || err != nil {
		return known.Number, err
	}
	// An earlier try may have lost its reply, and a person have decided on that one since.
	// A first try spares itself that list, which can take a forge longer than all the rest.
	var latest []forge.PullRequest
	if r.tries > 0 {
		if latest, _, err = manager.ListPullRequests(ctx, forge.PullAny, 1); err != nil {
			return 0, err
		}
	}
	if i := slices.IndexFunc(latest, func(pull forge.PullRequest) bool {
		return pull.Head == branch && pull.Number > known.Number && (pull.State == forge.PullOpen || pull.HeadCommit == r.head)
	}); i >= 0 {
		return latest[i].Number, nil
	}
	if err := base.read(ctx, reader); err != nil {
		return 0, err
	}
	number, err := Create(ctx, manager, forge.NewPullRequest{Title: r.title, Body: r.body, Head: branch, Base: base.name})
	if forge.Permanent(err) {
		if _, absent := reader.GetBranch(ctx, branch); errors.Is(absent, forge.ErrGone) {
			err = errBranchDeleted
		}
	}
	return number, err
}

// settle records what came of a try.
func (s *Service) settle(tx *store.Tx, r request, prNumber int, failure error) error {
	const same = ` WHERE project = $1 AND number = $2 AND head = $3`
	if err := tx.Notify(branches.Topic); err != nil {
		return err
	}
	if failure == nil {
		return errors.Join(s.Link(tx, r.project, r.issue, prNumber, r.head), tx.Exec(`DELETE FROM pull_outbox`+same, r.project, r.issue, r.head))
	}
	before := r.problem
	r.problem = "no pull request is open yet: " + text.Shorten(text.Line(failure.Error()), 1000)
	r.permanent = errors.Is(failure, errBranchDeleted) || errors.Is(failure, forge.ErrRejected)
	dueAt, tries := tx.Now().Add(loop.Forge.Delay(r.tries, failure)), r.tries+1
	if _, limited := errors.AsType[*forge.RateLimitError](failure); limited && !errors.Is(failure, forge.ErrOutcomeUnknown) {
		// Nothing was made, so the next try need not look for it. The others that need a new one would only meet the same limit.
		tries = r.tries
		err := tx.Exec(`
			UPDATE pull_outbox SET due_at = $2, problem = $3 WHERE project = $1 AND due_at < $2 AND NOT permanent
				AND NOT EXISTS (SELECT 1 FROM pulls p WHERE p.project = $1 AND p.number = pull_outbox.number AND p.state IN ('open', 'closed'))`, r.project, dueAt, r.problem)
		if err != nil {
			return err
		}
	}
	current, err := tx.Changed(`UPDATE pull_outbox SET due_at = $4, problem = $5, permanent = $6, tries = $7`+same,
		r.project, r.issue, r.head, dueAt, r.problem, r.permanent, tries)
	switch {
	case !current:
	case r.permanent:
		err = events.Append(tx, events.Event{Key: r.project, Number: r.issue, Kind: events.WriteFailed, Actor: events.Hub, Detail: r.asBranch(branches.Branch{}).Describe()})
	case r.problem != before:
		tx.AfterCommit(func() {
			s.Log.Warn("a pull request could not be opened and will be tried again", "project", s.Registry.NameOf(r.project), "issue", r.issue, "error", failure)
		})
	}
	return err
}

func (s *Service) load(ctx context.Context, project projects.Key, issue int) (Pull, error) {
	return store.Get(ctx, s.DB, func(tx *store.Tx) (Pull, error) { return Load(tx, project, issue) })
}

// Reopen reopens the pull request that sent an issue back by being closed. It must come
// before a push, after which no forge can be relied on to reopen it.
func (s *Service) Reopen(ctx context.Context, p *projects.Project, issue int) error {
	known, err := s.load(ctx, p.Key, issue)
	if known.State != forge.PullClosed {
		return err
	}
	manager, err := p.Pulls()
	if err != nil {
		return err
	}
	if open, err := reuse(ctx, manager, known.Number, branches.Name(issue)); !open {
		return err
	}
	return s.DB.Write(ctx, func(tx *store.Tx) error { return s.Link(tx, p.Key, issue, known.Number, "") })
}

// reuse reports whether a pull request is from the branch and is open, or could be reopened.
func reuse(ctx context.Context, manager forge.PullRequestManager, number int, branch string) (bool, error) {
	if number == 0 {
		return false, nil
	}
	pull, err := manager.GetPullRequest(ctx, number)
	if err == nil && pull.Head == branch && pull.State == forge.PullClosed {
		err = manager.ReopenPullRequest(ctx, number)
	}
	if errors.Is(err, forge.ErrGone) || errors.Is(err, forge.ErrRejected) {
		return false, nil
	}
	return err == nil && pull.Head == branch && pull.State != forge.PullMerged, err
}

// Create opens a pull request, or returns the one that its branch has already, perhaps
// from this very call if the reply was lost.
func Create(ctx context.Context, manager forge.PullRequestManager, pull forge.NewPullRequest) (int, error) {
	created, failure := manager.CreatePullRequest(ctx, pull)
	if !errors.Is(failure, forge.ErrConflict) && !errors.Is(failure, forge.ErrOutcomeUnknown) {
		return created.Number, failure
	}
	for page := 1; ; page++ {
		open, more, err := manager.ListPullRequests(ctx, forge.PullOpen, page)
		if i := slices.IndexFunc(open, func(listed forge.PullRequest) bool { return listed.Head == pull.Head }); i >= 0 {
			return open[i].Number, nil
		}
		if err != nil && errors.Is(failure, forge.ErrOutcomeUnknown) {
			return 0, fmt.Errorf("%w, and then: %w", failure, err)
		}
		if !more || err != nil {
			return 0, cmp.Or(err, fmt.Errorf("%w: it does not list the pull request from %s", forge.ErrUnavailable, pull.Head))
		}
	}
}
