package mergequeue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/pullinfo"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

// maxUnanswered is how many merges of one head may end unclearly before the runner gives up on it.
const maxUnanswered = 5

// land merges an entry whose candidate has passed, if the result will be that very tree. It
// reports whether the queue has changed.
func (r *runner) land(ctx context.Context, e *entry) (bool, error) {
	v := r.viewOf(e)
	if ready, err := r.awaitHeadChecks(ctx, e, v); !ready {
		return e.state != api.MergeTesting, err
	}
	if stands, err := r.confirm(ctx, e); !stands {
		return true, err
	}
	if tree, err := r.repo.MergeTrees(ctx, r.base.Commit, e.head); tree != e.candidate.Tree || err != nil {
		e.candidate, r.untidy = candidate{}, true // What was ahead of it has landed with another history.
		return true, r.setState(ctx, e, api.MergeQueued, "it waits its turn")
	}
	earlier, call := e.merge, mergeCall{Tree: e.candidate.Tree, At: time.Now()}
	if e.local() {
		var err error
		if call.Commit, err = r.landingCommit(ctx, e); err != nil {
			return false, err
		}
	}
	if begun, err := r.beginMerge(ctx, e, call); !begun {
		return true, err
	}
	failure := r.merge(ctx, e)
	// Whatever the answer was, how the change stands now is what counts.
	if err := r.read(ctx, e, v); err != nil {
		return false, cmp.Or(failure, err)
	}
	if v.State == forge.PullMerged {
		return true, r.recordLanding(ctx, e, v)
	}
	return r.handleRefusal(ctx, e, v, earlier, failure)
}

// awaitHeadChecks reports whether the checks that the forge requires of the head have passed.
func (r *runner) awaitHeadChecks(ctx context.Context, e *entry, v *view) (bool, error) {
	if !judge(v.Checks, r.rules.RequiredChecks).passed() {
		if err := r.readHeadChecks(ctx, v); err != nil {
			return false, err
		}
	}
	own := judge(v.Checks, r.rules.RequiredChecks)
	check, fails := own.first(forge.CheckFailed)
	switch since := cmp.Or(e.candidate.StartedAt, e.enteredAt); {
	case own.passed():
		return true, nil
	case fails && (check.Name == reviewCheck && r.approvalsNeeded(e) == 0 || e.candidate.Update && r.rules.OwnQueue):
		return false, r.sendBackFailed(ctx, e, e.head, check, e.name())
	case fails && e.candidate.Update: // The head is the hub's own candidate.
		_, err := r.handleFailure(ctx, e, own)
		return false, err
	case slices.Contains(own.missing, reviewCheck) && r.approvalsNeeded(e) == 0:
		return false, r.block(ctx, e, failed, "the forge requires the check "+reviewCheck+", which only an issue's work gets, in a project with review; merge it on the forge")
	case time.Since(since) > r.timeout():
		return false, r.block(ctx, e, failed, fmt.Sprintf("the forge requires the check %s, which did not pass on its head within %v", cmp.Or(text.Line(check.Name), own.awaited()), r.timeout()))
	case fails:
		return false, r.inspect(ctx, e, v)
	}
	return false, r.setState(ctx, e, e.state, fmt.Sprintf("the forge requires the check %s on its head", own.awaited()))
}

// beginMerge stores what is about to be merged, unless the queue has been paused or the issue has moved on.
func (r *runner) beginMerge(ctx context.Context, e *entry, call mergeCall) (begun bool, err error) {
	err = r.write(ctx, func(tx *store.Tx) error {
		queue, err := loadQueue(tx, e.project)
		if err != nil {
			return err
		}
		completed, err := r.Pulls.Completed(tx, e.project)
		work := byNumber(completed)[e.number]
		if begun = queue.paused == "" && work.Issue == e.issue && work.CompletedAt.Equal(r.viewOf(e).completedAt); !begun || err != nil {
			return err
		}
		e.state, e.reason, e.merge = api.MergeMerging, "it is being merged", call
		return e.save(tx)
	})
	return begun && err == nil, err
}

func (r *runner) method() forge.MergeMethod {
	return pullinfo.Method(r.rules, forge.MergeMethod(r.project.MergeQueue.Method))
}

// landingCommit makes what a forge would, for a local project.
func (r *runner) landingCommit(ctx context.Context, e *entry) (string, error) {
	subject, parents := fmt.Sprintf("%s (#%d)", e.title, e.issue), []string{r.base.Commit}
	if r.method() == forge.Merge {
		subject, parents = fmt.Sprintf("Merge %s: %s", e.name(), e.title), append(parents, e.head)
	}
	return r.repo.Commit(ctx, e.candidate.Tree, author, strings.TrimSpace(subject+"\n\n"+r.work[e.number].Summary), parents...)
}

func (r *runner) merge(ctx context.Context, e *entry) error {
	if e.local() {
		// Git must not be stopped halfway through a person's files.
		return r.repo.FastForwardFolder(context.WithoutCancel(ctx), r.project, r.project.Path, r.base.Branch, e.merge.Commit)
	}
	merger, err := r.project.Merger()
	if err != nil {
		return err
	}
	err = merger.MergeOnto(ctx, e.number, e.head, r.base.Commit, r.method())
	if errors.Is(err, forge.ErrUnmergeable) {
		// The hub has just merged the same commits. On a busy Gitea an unfinished test looks like a conflict.
		return fmt.Errorf("%w: it finds a conflict in %s, where the hub finds none", forge.ErrUnavailable, e.name())
	}
	return err
}

// handleRefusal deals with a merge that has not happened. Earlier is any call before it that may yet.
func (r *runner) handleRefusal(ctx context.Context, e *entry, v *view, earlier mergeCall, failure error) (more bool, err error) {
	e.state, e.reason = api.MergeTesting, "its candidate has passed"
	// The pull request has just been read, so a forge that is unavailable is so for this merge alone.
	if failure == nil || errors.Is(failure, forge.ErrOutcomeUnknown) || errors.Is(failure, forge.ErrUnavailable) {
		return r.handleUnanswered(ctx, e, v, failure)
	}
	e.merge, v.unanswered, r.polledAt, r.rulesAt = earlier, 0, time.Time{}, time.Time{}
	edits, inFolder := errors.AsType[*worktree.ConflictError](failure)
	switch {
	case errors.Is(failure, forge.ErrBehind) && (!r.upToDate() || r.baseMoved(ctx)):
		r.behind = true
		return true, r.write(ctx, func(tx *store.Tx) error { return errors.Join(e.save(tx), setQueue(tx, e.project, "up_to_date", true)) })
	case inFolder:
		return true, r.block(ctx, e, folderEdits, edits.Reason)
	case errors.Is(failure, forge.ErrRejected) && v.State == forge.PullOpen && v.HeadCommit == e.head && !r.baseMoved(ctx):
		v.refusedAt = v.UpdatedAt
		return true, r.block(ctx, e, refused, "the merge was "+failure.Error())
	case errors.Is(failure, forge.ErrRejected), errors.Is(failure, forge.ErrConflict), errors.Is(failure, worktree.ErrBranchMoved):
		return true, r.write(ctx, e.save)
	}
	return false, cmp.Or(r.write(ctx, e.save), failure)
}

// handleUnanswered has a merge tried again. Gitea can lose its own test of a pull request, and
// only a push starts another, so the branch is updated once before a person is asked.
func (r *runner) handleUnanswered(ctx context.Context, e *entry, v *view, failure error) (more bool, err error) {
	if v.unanswered++; v.unanswered < maxUnanswered {
		return false, cmp.Or(r.write(ctx, e.save), failure)
	}
	v.unanswered = 0
	if v.repushed = !v.repushed && errors.Is(failure, forge.ErrUnavailable) && !e.local() && !v.FromFork(); v.repushed {
		v.update, e.candidate, r.untidy = true, candidate{}, true
		return true, r.setState(ctx, e, api.MergeQueued, "the forge has not merged it, so its branch is updated")
	}
	return true, r.block(ctx, e, failed, fmt.Sprintf("the forge was asked %d times to merge it, and has not: %v", maxUnanswered, cmp.Or(failure, errNotShown)))
}

var errNotShown = errors.New("it says that it has, and shows it as open")

// baseMoved reports whether the default branch may have moved since the last fetch.
func (r *runner) baseMoved(ctx context.Context) bool {
	before := r.base.Commit
	return r.fetch(ctx) != nil || r.base.Commit != before
}

// recordLanding finishes a change that has been merged, by whomever. No forge lets a merge
// be pinned to its base, so if it was the queue's it compares what has landed with what passed.
func (r *runner) recordLanding(ctx context.Context, e *entry, v *view) error {
	landed, err := r.treeOfMerge(ctx, v.MergeCommit)
	if err != nil {
		return err
	}
	passed, entered := e.merge.Tree, e.enteredAt
	var pause string
	if passed != "" && landed != passed {
		pause = fmt.Sprintf("%s landed as %.10s with other files than its candidate had, as when someone pushes to %s at that moment. Check %[3]s, then run `leasehub merge resume`",
			e.name(), v.MergeCommit, r.base.Name)
	}
	wasBehind := passed != "" && r.queue.upToDate && !e.candidate.Update
	e.leave(api.MergeLanded, "")
	e.merge, e.head, r.untidy = mergeCall{}, v.HeadCommit, true
	err = r.saveUnasked(ctx, e, "it has been merged", func(tx *store.Tx) error {
		var failures []error
		if e.issue == 0 {
			failures = append(failures, e.record(tx, events.Merged, events.Hub, e.name()+" was merged"))
		} else {
			failures = append(failures, r.Pulls.Landed(tx, e.project, e.issue, e.describe(r.project).PRNumber))
		}
		if pause != "" {
			failures = append(failures, setQueue(tx, e.project, "paused", pause), events.Append(tx, events.Event{Key: e.project, Kind: events.MergeBlocked, Actor: events.Hub, Detail: pause}))
		}
		if wasBehind && !r.behind {
			failures = append(failures, setQueue(tx, e.project, "up_to_date", false))
		}
		return errors.Join(failures...)
	})
	if err != nil {
		return err
	}
	if r.queue.paused = cmp.Or(pause, r.queue.paused); passed != "" {
		r.greenTree = passed
	}
	if r.Observer != nil && !entered.IsZero() {
		r.Observer.Landed(r.project.Name, time.Since(entered))
	}
	return nil
}

// treeOfMerge fetches a merge that the forge has made. Its tree is empty if the default branch has lost it.
func (r *runner) treeOfMerge(ctx context.Context, commit string) (string, error) {
	// A forge's git servers may be a moment behind its API.
	for _, pause := range []time.Duration{0, time.Second, 3 * time.Second} {
		if !loop.Sleep(ctx, pause, nil) {
			return "", ctx.Err()
		}
		if err := r.fetch(ctx); err != nil {
			return "", err
		}
		if known, err := r.has(ctx, commit); err != nil {
			return "", err
		} else if known {
			return r.repo.Tree(ctx, commit)
		}
	}
	return "", nil
}
