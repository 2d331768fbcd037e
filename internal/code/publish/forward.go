package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// findForwards returns a job for each project that has a branch due.
func (s *Service) findForwards(ctx context.Context) (loop.Jobs, error) {
	list := s.Registry.List()
	due, err := s.due(ctx, projects.Keys(list)...)
	found := make(loop.Jobs)
	for _, p := range list {
		if len(due[p.Key]) > 0 {
			found[string(p.Key)] = func(ctx context.Context) error { return s.forwardAll(ctx, p) }
		}
	}
	return found, err
}

// due returns the branches that are to be tried now, by project. A held one is
// due as soon as its action has ended.
func (s *Service) due(ctx context.Context, keys ...projects.Key) (map[projects.Key][]branches.Branch, error) {
	list, err := store.Get(ctx, s.DB, func(tx *store.Tx) (due []branches.Branch, err error) {
		undelivered, err := branches.Undelivered(tx, keys...)
		for i := 0; i < len(undelivered) && err == nil; i++ {
			row := undelivered[i]
			isDue := row.State == branches.Pending && !row.DueAt.After(tx.Now())
			if row.State == branches.Held {
				isDue, err = decided(tx, row)
			}
			if isDue {
				due = append(due, row)
			}
		}
		return due, err
	})
	due := make(map[projects.Key][]branches.Branch)
	for _, row := range list {
		if !s.onOtherReplica(ctx, row) {
			due[row.Project] = append(due[row.Project], row)
		}
	}
	return due, err
}

// forwardAll forwards a project's branches until none is due, with one fetch for each round.
func (s *Service) forwardAll(ctx context.Context, p *projects.Project) error {
	for {
		due, err := s.due(ctx, p.Key)
		if now, _ := s.Registry.ByKey(p.Key); len(due) == 0 || err != nil || now != p { // The next job has its new clients.
			return err
		}
		repo := s.Copies.Of(p.Key)
		_ = keepHeads(ctx, repo, due[p.Key]...) // Whether or not the forge answers. If it fails, prepare finds whose fault that is.
		unfetched := repo.Fetch(ctx, p)
		for batch := range slices.Chunk(due[p.Key], maxBatch) {
			if err := s.forward(ctx, p, batch, unfetched); err != nil {
				return err
			}
		}
	}
}

// maxBatch is how many branches go in one push. A forge takes little longer over it than over one.
const maxBatch = 25

// forward tries some branches once, and settles each.
func (s *Service) forward(ctx context.Context, p *projects.Project, rows []branches.Branch, unfetched error) error {
	var going []Branch
	for _, row := range rows {
		b, failure := s.Read(ctx, p.Key, row.Number)
		if b.State == "" {
			return failure // The store has failed, or another hub has just taken a push.
		}
		if failure = cmp.Or(unfetched, failure); failure == nil && b.Unsent {
			if failure = s.prepare(ctx, p, &b); failure == nil && b.Unsent {
				going = append(going, b)
				continue
			}
		}
		if err := s.conclude(ctx, p, b, failure); err != nil {
			return err
		}
	}
	for i, failure := range s.push(ctx, p, going) {
		if failure == nil {
			failure = s.markSent(ctx, &going[i], false)
		}
		if err := s.conclude(ctx, p, going[i], failure); err != nil {
			return err
		}
	}
	return nil
}

// push returns how each branch fared. A forge may refuse all for one's sake, so after a
// refusal each goes alone. Git finds nothing to do for one that did arrive.
func (s *Service) push(ctx context.Context, p *projects.Project, list []Branch) []error {
	moves := make([]worktree.Move, len(list))
	for i, b := range list {
		moves[i] = worktree.Move{Branch: b.Name, From: b.Tip, To: b.Head}
	}
	if len(moves) == 0 {
		return nil
	}
	repo := s.Copies.Of(p.Key)
	failure := repo.PushAll(ctx, p, moves...)
	failures := slices.Repeat([]error{failure}, len(moves))
	if len(moves) > 1 && (errors.Is(failure, forge.ErrRejected) || errors.Is(failure, forge.ErrConflict)) {
		for i, move := range moves {
			failures[i] = repo.PushAll(ctx, p, move)
		}
	}
	return failures
}

func (s *Service) conclude(ctx context.Context, p *projects.Project, b Branch, failure error) error {
	if err := s.settle(ctx, b, failure); err != nil || failure == nil {
		return err
	}
	return s.sendBackIfStuck(ctx, p, b.Number)
}

func (s *Service) sendBackIfStuck(ctx context.Context, p *projects.Project, number int) error {
	if row, err := s.Load(ctx, p.Key, number); err != nil || row.State != branches.Stuck {
		return err
	}
	return s.Pulls.SendBackUndeliverable(ctx, p, number)
}

// prepare makes a branch ready to be pushed, or finds that the forge has it and marks it as sent.
func (s *Service) prepare(ctx context.Context, p *projects.Project, b *Branch) error {
	if b.lost != "" {
		return errLost
	}
	if err := b.Copy.Keep(ctx, b.Ref, b.Head); err != nil {
		return err
	}
	// The forge may have it already, from a push whose reply was lost, and even more on top.
	arrived := b.Tip == b.Head
	if b.Tip != "" && b.Tip != b.Sent && b.Head == b.Sending {
		var err error
		if arrived, err = b.Copy.Contains(ctx, b.Tip, b.Head); err != nil {
			return err
		}
	}
	if arrived {
		return s.markSent(ctx, b, true)
	}
	return s.clear(ctx, p, b)
}

// markSent records that the forge has a branch's head. Found says that it had it before this try.
func (s *Service) markSent(ctx context.Context, b *Branch, found bool) error {
	b.Unsent = false
	return s.change(ctx, *b, func(_ *store.Tx, row *branches.Branch) error {
		if found {
			row.Theirs = b.MustKeep(b.Tip)
		}
		row.Sent, row.Sending, row.Unsent = b.Head, "", row.Head != b.Head
		return nil
	})
}

// clear checks that a branch may go to the forge, and records that it is about to.
func (s *Service) clear(ctx context.Context, p *projects.Project, b *Branch) error {
	if err := b.checkKeeps(ctx, b.Head); err != nil {
		return err
	}
	if err := s.guard(ctx, p, *b); err != nil {
		return err
	}
	if err := s.Pulls.Reopen(ctx, p, b.Number); err != nil {
		return err
	}
	// Committed first, so that after a crash the hub knows its own push from a person's.
	return s.change(ctx, *b, func(_ *store.Tx, row *branches.Branch) error {
		if row.Theirs = b.MustKeep(b.Tip); b.Tip == row.Sending && b.Tip != "" {
			row.Sent = b.Tip
		}
		row.Sending = b.Head
		return nil
	})
}

func (s *Service) change(ctx context.Context, b Branch, change func(*store.Tx, *branches.Branch) error) error {
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		return branches.Change(tx, b.Project, b.Number, func(row *branches.Branch) error { return change(tx, row) })
	})
}

// A stuckError is an obstacle that trying again will not remove.
type stuckError string

func (e stuckError) Error() string { return string(e) }

// settle records what came of a try, unless the branch has been given more to do meanwhile.
func (s *Service) settle(ctx context.Context, b Branch, failure error) error {
	return s.change(ctx, b, func(tx *store.Tx, row *branches.Branch) error {
		if row.Head != b.Head || row.Approved != b.Approved || failure == nil && row.Unsent {
			row.Enqueue(tx.Now())
			return nil
		}
		before := row.Problem
		row.State, row.Problem = classify(failure)
		row.DueAt, row.Tries = tx.Now().Add(loop.Forge.Delay(row.Tries, failure)), row.Tries+1
		switch {
		case row.State == branches.Delivered:
			return withdraw(tx, row)
		case row.State == branches.Stuck:
			return events.Append(tx, events.Event{Key: row.Project, Number: row.Number, Kind: events.WriteFailed, Actor: events.Hub, Detail: row.Describe()})
		case row.State == branches.Pending && row.Problem != before:
			tx.AfterCommit(func() {
				s.Log.Warn("commits have not reached the forge and will be sent again", "project", s.Registry.NameOf(row.Project), "issue", row.Number, "error", row.Problem)
			})
		}
		return nil
	})
}

func classify(failure error) (branches.State, string) {
	if failure == nil {
		return branches.Delivered, ""
	}
	problem := text.Shorten(text.Line(failure.Error()), 1000)
	if refusal, ok := errors.AsType[*api.Error](failure); ok {
		if problem = fmt.Sprintf("%s. %s", refusal.Message, refusal.Next); refusal.Code == api.Conflict {
			return branches.Stuck, problem
		}
	}
	if _, held := errors.AsType[heldError](failure); held {
		return branches.Held, problem
	}
	if _, stuck := errors.AsType[stuckError](failure); stuck {
		return branches.Stuck, problem
	}
	if errors.Is(failure, forge.ErrRejected) {
		return branches.Stuck, "it was " + problem
	}
	return branches.Pending, problem
}
