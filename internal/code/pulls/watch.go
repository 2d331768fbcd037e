package pulls

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// watched chooses the pulls of project $1 whose fate still matters.
const watched = `CROSS JOIN issues i WHERE i.project = p.project AND i.number = p.number
	AND p.project = $1 AND NOT i.gone AND p.state IN ('open', 'closed') AND (p.state = 'open' OR i.is_open)`

// Poll acts on what has become of a project's pull requests since the call that returned
// the cursor; an empty one has them all read. It costs one request while any is watched,
// and then reads only those that have changed. The next cursor holds even with an error.
func (s *Service) Poll(ctx context.Context, p *projects.Project, cursor string) (next string, err error) {
	some, err := store.Get(ctx, s.DB, func(tx *store.Tx) (bool, error) {
		return store.Column[bool](tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM pulls p `+watched+`)`, p.Key))
	})
	if !some {
		return "", err
	}
	var changed []int
	if manager, none := p.Pulls(); none == nil {
		if changed, next, err = manager.ChangedPullRequests(ctx, cursor); err != nil {
			return cursor, err
		}
	}
	// A lease's holder may be answering the review, so its pull stays due until the lease ends.
	due, err := store.Update(ctx, s.DB, func(tx *store.Tx) ([]Pull, error) {
		args := store.Args{p.Key, cursor == ""}
		if err := tx.Exec(`UPDATE pulls SET due = TRUE WHERE project = $1 AND state IN ('open', 'closed') AND NOT due AND ($2 OR pr_number IN `+store.In(&args, changed)+`)`, args...); err != nil {
			return nil, err
		}
		return store.All(tx, scanPull, selectPulls+watched+` AND p.due AND NOT i.leased ORDER BY p.number + 0`, p.Key)
	})
	if err != nil {
		return cursor, err
	}
	return next, s.checkAll(ctx, p, due)
}

// Hint checks the issues that wait on a pull request, and reports whether any does.
func (s *Service) Hint(ctx context.Context, p *projects.Project, prNumber int) (bool, error) {
	found, err := store.Get(ctx, s.DB, func(tx *store.Tx) ([]Pull, error) {
		return store.All(tx, scanPull, selectPulls+watched+` AND p.pr_number = $2 AND p.pr_number <> 0`, p.Key, prNumber)
	})
	if len(found) == 0 {
		return false, err
	}
	if err := p.Confirm(ctx); err != nil {
		return true, err
	}
	return true, s.checkAll(ctx, p, found)
}

// checkAll goes on past one that cannot be read, which stays due, and returns the first failure.
func (s *Service) checkAll(ctx context.Context, project *projects.Project, list []Pull) (first error) {
	for _, p := range list {
		err := s.check(ctx, project, p)
		if _, limited := errors.AsType[*forge.RateLimitError](err); limited || ctx.Err() != nil {
			return err
		}
		first = cmp.Or(first, err)
	}
	return first
}

// check reads a pull request and acts on what has become of it.
func (s *Service) check(ctx context.Context, project *projects.Project, before Pull) error {
	seen, remarks, err := read(ctx, project, before)
	if err != nil {
		return fmt.Errorf("following the review of #%d: %w", before.issue, err)
	}
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		is, err := s.LockIssue(tx, project.Key, before.issue)
		if is == nil || is.Leased() {
			return err
		}
		p, err := Load(tx, project.Key, before.issue)
		if err != nil || p.Number != before.Number || p.head != before.head || p.State != before.State {
			return err // It was linked afresh while it was read.
		}
		turnedDown := func(detail string) Rework {
			return Rework{Reason: ChangesRequested, Detail: detail, URL: seen.URL, Head: seen.HeadCommit, Base: forge.Branch{Name: seen.Base}}
		}
		switch requester := p.addRemarks(remarks); {
		case seen.State == forge.PullMerged:
			err = p.finish(tx, is)
		case seen.State == forge.PullClosed && p.State == forge.PullOpen:
			err = is.SendBack(project.OnPRClosed, turnedDown(p.describe()+" was closed unmerged"))
		case seen.State == forge.PullOpen && requester != "":
			err = is.SendBack(project.OnChangesRequested, turnedDown(text.Code(requester)+" asked for changes to "+p.describe()))
		}
		if p.State = seen.State; err != nil {
			return err
		}
		return p.save(tx)
	})
}

func (p Pull) describe() string {
	if p.Number == 0 {
		return fmt.Sprintf("%.10s", p.head)
	}
	return fmt.Sprintf("pull request #%d", p.Number)
}

func read(ctx context.Context, project *projects.Project, p Pull) (seen forge.PullRequest, remarks []forge.Remark, err error) {
	if project.Forge == config.Local {
		return forge.PullRequest{State: readLocal(ctx, project, p)}, nil, nil
	}
	manager, err := project.Pulls()
	if err != nil {
		return seen, nil, err
	}
	reviews, _ := project.Reviews() // It is the same client.
	seen, err = reviews.PeekPullRequest(ctx, p.Number)
	if errors.Is(err, forge.ErrGone) {
		return forge.PullRequest{State: forge.PullClosed}, nil, nil
	}
	if err != nil || seen.State == forge.PullMerged {
		return seen, nil, err
	}
	remarks, err = manager.ListRemarks(ctx, p.Number)
	return seen, remarks, err
}
