package mergequeue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/pullinfo"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

const judgingBase = "its candidate has failed twice, and the default branch is being judged by itself"

// maxLogBytes is how much of a failed check's log the next holder gets.
const maxLogBytes = 4000

// handleFailure deals with a failed candidate that has nothing ahead of it, and reports whether
// anything followed. It is blamed only if it has failed twice and the default branch is green.
func (r *runner) handleFailure(ctx context.Context, e *entry, v verdict) (bool, error) {
	if e.candidate.Retried && e.reason != judgingBase {
		clear(r.reported) // Blame must not rest on an old reading.
	}
	base, err := r.colourOfBase(ctx)
	switch {
	case err != nil:
		return false, err
	case base == red:
		e.candidate.Branch, e.candidate.StartedAt, r.untidy = "", time.Now(), true
		return true, r.setState(ctx, e, api.MergeHeld, "its candidate fails, but so does "+r.base.Name)
	case !e.candidate.Retried:
		e.candidate.Commit, e.candidate.Retried, r.untidy = "", true, true
		return true, r.write(ctx, e.save)
	case base == undecided:
		return false, r.setState(ctx, e, e.state, judgingBase)
	}
	if stands, err := r.confirm(ctx, e); !stands {
		return true, err
	}
	if v.log != "" {
		return true, r.sendBack(ctx, e, r.project.FailedChecksResponse(), pulls.Rework{
			Reason: pulls.VerifyFailed, Log: "the command " + v.log,
			Detail: fmt.Sprintf("the verify command fails on %s merged into %s", e.name(), text.Code(r.base.Name)),
		})
	}
	check, _ := v.first(forge.CheckFailed)
	return true, r.sendBackFailed(ctx, e, e.candidate.Commit, check, fmt.Sprintf("%s merged into %s", e.name(), text.Code(r.base.Name)))
}

// handleFailedHead deals with a check that has failed on a pull request's own head, and reports
// whether one has.
func (r *runner) handleFailedHead(ctx context.Context, e *entry, v *view) (bool, error) {
	check, found := r.verdictOnHead(v).first(forge.CheckFailed)
	if judged := e.state.InQueue() && (e.candidate.Update || e.candidate.Commit == e.head); !found || judged || v.update {
		return false, nil
	}
	base, err := r.judgeBase(ctx, r.base.Commit, check.Name)
	_, running := base.first(forge.CheckPending)
	switch {
	case err != nil:
		return true, err
	case base.failed(), !base.passed() && r.redCommit == r.base.Commit:
		v.metRed, r.redCommit = true, r.base.Commit
		return true, r.wait(ctx, e, fmt.Sprintf("the check %s fails on it, but also on %s", text.Line(check.Name), r.base.Name))
	case running && time.Since(v.headSince) < r.timeout():
		return true, r.wait(ctx, e, fmt.Sprintf("the check %s fails on it, and is still running on %s", text.Line(check.Name), r.base.Name))
	case v.metRed:
		r.redCommit = ""
	}
	if r.project.MergeQueue != nil {
		if v.update, err = r.beganOnRed(ctx, e, v, check); err != nil || v.update {
			return false, err
		}
	}
	// The view may be from before a push, or before the check was run again.
	if err := r.read(ctx, e, v); err != nil || v.HeadCommit != e.head || !slices.Contains(v.Checks, check) {
		return true, err
	}
	return true, r.sendBackFailed(ctx, e, e.head, check, e.name())
}

// beganOnRed reports whether a head's check may have failed only because the default branch was red.
func (r *runner) beganOnRed(ctx context.Context, e *entry, v *view, check forge.Check) (bool, error) {
	fork, err := r.repo.Fork(ctx, r.base.Commit, e.head)
	if err != nil || v.metRed {
		return v.metRed, err
	}
	then, err := r.judgeBase(ctx, fork, check.Name)
	return then.failed(), err
}

func (r *runner) sendBackFailed(ctx context.Context, e *entry, commit string, check forge.Check, where string) error {
	var log string
	if logs, none := r.project.CheckLogs(); none == nil {
		log, _ = logs.CheckLog(ctx, commit, check, maxLogBytes) // The verdict is worth telling without it.
	}
	name := text.Shorten(text.Line(check.Name), 300)
	return r.sendBack(ctx, e, r.project.FailedChecksResponse(), pulls.Rework{
		Reason: pulls.ChecksFailed, Detail: fmt.Sprintf("the check %s failed on %s", text.Code(name), where),
		Check: name, URL: text.Shorten(text.Line(check.URL), 500), Log: text.Printed(text.Noted(log)),
	})
}

// handleConflict deals with a head that conflicts with the default branch, and reports whether it does.
func (r *runner) handleConflict(ctx context.Context, e *entry, v *view) (bool, error) {
	if r.project.MergeQueue == nil && r.project.ConflictResponse() == config.Ignore {
		return false, nil
	}
	if err := r.tryMerge(ctx, v); err != nil || v.merged.conflict == nil {
		return false, err
	}
	return true, r.sendBackConflict(ctx, e, v.merged.conflict)
}

// sendBackConflict holds a conflict against an issue only if it was there when the work last came back.
func (r *runner) sendBackConflict(ctx context.Context, e *entry, conflict *worktree.ConflictError) error {
	blameless := true
	if last := r.work[e.number].LastRework; last.Reason == pulls.Conflict {
		_, err := r.repo.MergeTrees(ctx, last.Base.Commit, e.head)
		blameless = !errors.Is(err, forge.ErrConflict)
	}
	const maxPaths = 200
	paths := slices.Clone(conflict.Paths[:min(len(conflict.Paths), maxPaths)])
	for i := range paths {
		text.Spell(&paths[i])
	}
	return r.sendBack(ctx, e, r.project.ConflictResponse(), pulls.Rework{
		Reason: pulls.Conflict, Paths: paths, Blameless: blameless,
		Detail: fmt.Sprintf("%s conflicts with %s in %s", e.name(), text.Code(r.base.Name), text.Code(text.Shorten(pullinfo.Few(paths), 300))),
	})
}

// sendBack returns a change to its issue, or leaves it to a person if it has none or the project wants that.
func (r *runner) sendBack(ctx context.Context, e *entry, response config.Response, why pulls.Rework) (err error) {
	if landed, err := r.landedByHand(ctx, e); landed || err != nil {
		return err
	}
	why.Head, why.Base = e.head, r.base.Branch
	if e.issue == 0 || response == config.Ignore {
		err = r.block(ctx, e, failed, strings.TrimSpace(why.Detail+" "+why.URL))
	} else if err = r.recall(ctx, e); err == nil {
		r.untidy = true
		err = r.write(ctx, func(tx *store.Tx) error {
			return errors.Join(e.delete(tx, "its work has gone back"), r.Pulls.SendBack(tx, e.project, e.issue, response, why))
		})
	}
	if err == nil && r.Observer != nil {
		r.Observer.SentBack(r.project.Name, why.Reason)
	}
	return err
}
