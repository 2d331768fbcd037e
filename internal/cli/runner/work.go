package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/text"
)

const (
	// maxGitTries is how often git may fail while the hub answers.
	maxGitTries = 4
	// maxCorrections bounds the turns that follow work which cannot be handed in. The hub
	// bounds those that follow a failed verify.
	maxCorrections = 2
)

var errDiskFull = errors.New("the runner's disk is down to limits.disk_reserve")

// work has the agent take turns until its work is accepted, or there is no more use in it.
// Ctx lasts as long as the lease, and agentCtx as long as the agent may run.
func (a *attempt) work(ctx, agentCtx context.Context) outcome {
	if a.claim.CloneURL == "" {
		return newOutcome(notItsFault, "the project has no repository to clone; give it a path or a forge in server.yaml")
	}
	a.progress.say("cloning")
	if err := a.retryGit(agentCtx, a.makeClone); agentCtx.Err() != nil {
		return a.stopped(ctx)
	} else if err != nil {
		return newOutcome(notItsFault, "the runner cannot make a clone: %v", err)
	}

	write, handIn := a.brief, a.handIn
	if a.reviews() {
		write, handIn = a.reviewBrief, a.giveVerdict
	}
	a.readWholeBody(agentCtx)
	brief := write(agentCtx)
	var o outcome
	var problem error
	turn, finished := finishedTurn(a.claim)
	for input, corrections := brief, 0; ; {
		if !finished || problem != nil || a.reviews() {
			turn = a.runTurn(agentCtx, input)
		}
		turn.mends, turn.last = errors.Is(problem, api.VerifyFailed), corrections == maxCorrections || a.overBudget()
		if ctx.Err() != nil {
			return a.stopped(ctx)
		}
		if o, problem = handIn(ctx, agentCtx, turn); problem == nil {
			return o
		}
		if !errors.Is(problem, api.VerifyFailed) {
			if corrections++; corrections > maxCorrections {
				return newOutcome(failed, "the work cannot be handed in: %s", message(problem))
			}
		}
		if a.overBudget() {
			return newOutcome(interrupted, "the issue's budget is spent, and %s", message(problem))
		}
		if !a.heartbeat(ctx, "") { // The last failure of verify ends the lease.
			return newOutcome(lost, "%s", message(problem))
		}
		a.note("the work goes back to the agent: " + message(problem))
		a.opts.Log(a.name() + " goes back to its agent: " + text.Shorten(text.Line(message(problem)), 200))
		input = followUp(problem) + brief
	}
}

// handIn saves a turn's work to the branch however the turn ended, and completes the lease
// if it ended well. It returns an outcome, or else a problem that the agent may mend.
func (a *attempt) handIn(ctx, agentCtx context.Context, t turn) (_ outcome, problem error) {
	changed, err := a.save(ctx)
	mendable := errors.Is(err, worktree.ErrGit) || errors.Is(err, forge.ErrRejected) || errors.Is(err, forge.ErrConflict)
	switch {
	case over(agentCtx):
		return a.stopped(ctx), nil
	case mendable && (t.ended.kind == completed || !t.last && slices.Contains([]outcomeKind{asked, escalated, split}, t.ended.kind)):
		return outcome{}, err
	case t.ended.kind == split:
		return a.split(ctx, t.report.Parts)
	case t.ended.kind != completed:
		return t.ended, nil
	case err != nil:
		return newOutcome(notItsFault, "the runner cannot push: %v", err), nil
	case t.invalid != nil: // It may have meant to say that the work is not done.
		return outcome{}, t.invalid
	}
	// In a first turn the branch may have all that is needed already, from a holder who was lost.
	switch differs, err := a.clone.changesBase(ctx, a.clone.handed); {
	case err != nil:
		return newOutcome(notItsFault, "the runner cannot read the work: %v", err), nil
	case !differs && len(a.claim.Parts) == 0, !changed && t.mends: // An issue whose parts are done may need nothing more.
		return newOutcome(failed, "the agent changed nothing. %s", t.ended.said), nil
	}

	done, err := a.complete(agentCtx, api.CompleteArgs{Summary: t.ended.said})
	switch {
	case err == nil:
		a.unsaved = false // What an agent leaves aside when it is done is its scrap.
		return outcome{kind: completed, said: describeCompletion(done)}, nil
	case over(agentCtx):
		return a.stopped(ctx), nil
	case isLost(err):
		return newOutcome(lost, "%s", message(err)), nil
	case errors.Is(err, api.SandboxUnavailable):
		return unverified(a.claim, t, err), nil
	case errors.Is(err, api.VerifyFailed), changed && (errors.Is(err, api.NotReady) || errors.Is(err, api.Conflict)):
		return outcome{}, err
	}
	return newOutcome(failed, "the hub did not take the work: %s. %s", message(err), t.ended.said), nil
}

// save commits and pushes what the agent left, and reports whether that was anything.
func (a *attempt) save(ctx context.Context) (changed bool, err error) {
	a.progress.say("pushing")
	var made worktree.Committed
	err = a.reserve.Guard(ctx, func(ctx context.Context) (err error) {
		made, err = a.commit(ctx)
		return err
	})
	if errors.Is(err, disk.ErrFull) {
		err = errors.Join(errDiskFull, a.clone.cache.RemoveLeftovers(ctx))
	}
	if changed = made.Commit != a.clone.handed; err == nil && changed {
		err = a.retryGit(ctx, func(ctx context.Context) error { return a.push(ctx, made.Commit) })
	}
	if err == nil && made.Submodule != "" {
		err = fmt.Errorf("%w: %s is a submodule or a repository of its own, whose changes cannot be pushed; undo them", worktree.ErrGit, text.Line(made.Submodule))
	}
	if a.unsaved = made.PutAside || err != nil; err != nil {
		a.note("the work is not saved: " + err.Error())
	}
	return changed, err
}

// split ends the lease by splitting its issue. Parts that the hub refuses go back to the agent.
func (a *attempt) split(ctx context.Context, parts []api.Part) (_ outcome, problem error) {
	ctx, cancel := a.untilStopped(ctx)
	defer cancel()
	made, err := call[api.Split](ctx, a.hub, "split_issue", api.SplitIssueArgs{LeaseID: a.claim.LeaseID, Parts: parts, Usage: a.progress.usage()})
	switch {
	case isLost(err):
		return newOutcome(lost, "%s", message(err)), nil
	case err != nil:
		return outcome{}, fmt.Errorf("the issue cannot be split so: %s", message(err))
	case made.Status == api.SplitPending:
		return newOutcome(split, "its %d parts wait for the forge", len(parts)), nil
	}
	return newOutcome(split, "its parts are %v", made.IssueNumbers), nil
}

// complete waits for the project's verify command, however long that takes.
func (a *attempt) complete(ctx context.Context, args api.CompleteArgs) (done api.Completion, err error) {
	a.progress.say("completing")
	args.LeaseArgs, args.Summary, args.Usage = a.lease(), text.Shorten(args.Summary, maxText), a.progress.usage()
	// A heartbeat that meets the ended lease must not cut off the answer which says that it was completed.
	ctx, cancel := a.untilStopped(ctx)
	defer cancel()
	for {
		if done, err = call[api.Completion](ctx, a.hub, "complete_issue", args); done.Status != api.Verifying {
			return done, err
		}
		a.progress.say("verifying")
	}
}

// untilStopped returns a context that ends with ctx, unless that is for the loss of the lease.
func (a *attempt) untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		if !isLost(context.Cause(ctx)) {
			cancel()
		}
	})
	return lasting, func() { stop(); cancel() }
}

func describeCompletion(done api.Completion) string {
	said := fmt.Sprintf("commit %.10s", done.Commit)
	if done.Commit == "" {
		said = "it needed no change"
	}
	if done.PRNumber != 0 {
		said = fmt.Sprintf("pull request #%d", done.PRNumber)
	}
	if done.Verified {
		said += ", verified"
	}
	return strings.TrimSuffix(said+". "+done.Warning, ". ")
}

// stopped is the outcome of an attempt whose lease was lost, or whose agent was stopped.
func (a *attempt) stopped(ctx context.Context) outcome {
	if ctx.Err() != nil {
		return newOutcome(lost, "%s", message(context.Cause(ctx)))
	}
	o := *a.stoppedFor.Load()
	if a.clone.pushed != "" && !a.unsaved && !a.reviews() {
		o.said += "; the unfinished work is on the branch"
	}
	return o
}

// retryGit repeats a step that talks to the gateway. Git's errors do not tell a hub that is
// down from a lease that has ended, so a heartbeat waits for the one and finds out the other.
func (a *attempt) retryGit(ctx context.Context, step func(context.Context) error) error {
	for try := 1; ; try++ {
		err := step(ctx)
		if err == nil || try == maxGitTries || errors.Is(err, forge.ErrRejected) || errors.Is(err, forge.ErrConflict) {
			return err
		}
		a.note("trying again after: " + err.Error())
		if !a.heartbeat(ctx, "") || !loop.Sleep(ctx, hubBackoff.Delay(2*(try-1), nil), nil) {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
}

// over reports whether a context has ended. That of the agent ends with the lease's too.
func over(ctx context.Context) bool { return ctx.Err() != nil }
