// Package runner is `leasehub work`: a client of the hub that keeps some agents busy.
//
// One loop claims an issue whenever a slot is free, and an attempt sees it through: it makes
// a clone, runs the agent there as a supervised task, commits what that left, pushes, and
// completes or releases the lease. The hub knows nothing of runners, and the agent nothing of
// the hub. Once the agent has had a clone, git runs on it only inside the sandbox.
package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/cli/client"
	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/run/agent"
)

// Options says what a runner is to do.
type Options struct {
	Hub *client.Client
	// Worker is the agent, and Name what people see it called.
	Worker config.Worker
	Name   string
	Slots  int
	// Drain ends the runner once no more work can come without a person.
	Drain   bool
	Project string
	Labels  []string
	// Kind and MaxComplexity are as request_work takes them.
	Kind, MaxComplexity string

	// Sandbox has the agent's limits and toolchains, and Hidden what it must not see in those.
	Sandbox   config.Sandbox
	Hidden    []string
	NoSandbox bool
	// DiskReserve is how many bytes of Dir's disk no agent may use up, as a hub may share it.
	DiskReserve int64
	// Dir holds the clones and logs, and Program is the path of this program.
	Dir, Program string

	// Log is told each thing that happens, in a line that may quote anyone's text.
	Log func(line string)
}

// Runner works a backlog.
type Runner struct {
	opts    Options
	folder  *folder
	reserve disk.Reserve
	hub     *hub
	slots   *slots
	backoff backoff

	// agentStarted is whether any agent has got as far as its task, and failedStarts how many have not.
	agentStarted atomic.Bool
	failedStarts atomic.Int32
	noteNoCost   sync.Once
}

// maxFailedStarts is where a runner whose agent has never started gives up, as over a mistyped flag.
const maxFailedStarts = 3

var errNeverStarted = errors.New("the agent does not start; see why in the lines above, and check its arguments and --read-only")

// Open checks that the agent can be started, and takes a folder. The caller must Close the runner.
func Open(ctx context.Context, opts Options) (*Runner, error) {
	folder, err := openFolder(opts.Dir)
	if err != nil {
		return nil, err
	}
	r := &Runner{opts: opts, folder: folder, reserve: disk.ReserveIn(folder.own, opts.DiskReserve), hub: newHub(opts.Hub, opts.Log), slots: newSlots(opts.Slots)}
	if err := r.checkAgent(ctx); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	if left, err := folder.leftClones(); err != nil {
		opts.Log(err.Error())
	} else if left > 0 {
		opts.Log(fmt.Sprintf("%s holds %d earlier clones whose work may not have been pushed; remove them once you need none", folder.clones(), left))
	}
	return r, nil
}

// Close stops the fetches that nobody waits for any more, and gives up the folder.
func (r *Runner) Close() error {
	r.folder.copies.Stop()
	return r.folder.lock.Unlock()
}

// Run claims issues until claiming ends or the backlog is drained, and returns once their
// attempts are over. When working ends, the agents are stopped, and their work is saved and released.
func (r *Runner) Run(claiming, working context.Context) error {
	claiming, giveUp := context.WithCancelCause(claiming)
	defer giveUp(nil)
	err := r.claimAll(claiming, working, giveUp)
	if errors.Is(context.Cause(claiming), errNeverStarted) {
		return errNeverStarted
	}
	return err
}

func (r *Runner) claimAll(claiming, working context.Context, giveUp context.CancelCauseFunc) error {
	var attempts sync.WaitGroup
	defer attempts.Wait()
	for {
		slot, ok := r.slots.take(claiming)
		if !ok {
			return nil
		}
		claim, err := r.nextClaim(claiming)
		if claim.Status != api.Claimed {
			return err
		}
		if claim.BudgetLeftUSD > 0 && agent.NeedsPrice(r.opts.Worker) {
			r.noteNoCost.Do(func() { r.opts.Log("no budget counts this agent, as it reports no cost; give its profile a price") })
		}
		a := r.newAttempt(claim, slot)
		r.slots.fill(slot, a)
		attempts.Go(func() {
			outcome := a.run(working)
			r.opts.Log(a.describe(outcome))
			r.noteProvider(a, outcome)
			if outcome.unstarted && r.failedStarts.Add(1) >= maxFailedStarts && !r.agentStarted.Load() {
				giveUp(errNeverStarted)
			}
			r.slots.free(slot, outcome)
		})
	}
}

// nextClaim waits for an issue. It returns none if ctx ends, or the backlog is drained.
func (r *Runner) nextClaim(ctx context.Context) (api.Claim, error) {
	var wait api.Seconds // None at first, so that an empty backlog is told at once.
	for r.backoff.await(ctx) {
		busy := r.slots.busy() // An attempt that ends after the hub's answer may have requeued its issue.
		if r.reserve.Check() != nil {
			full := fmt.Errorf("%w; free some space, as by removing the clones in %s", errDiskFull, r.folder.clones())
			if r.opts.Drain && busy == 0 {
				return api.Claim{}, full
			}
			r.pauseFor(ctx, full)
			continue
		}
		claim, err := r.request(ctx, wait)
		switch {
		case claim.Status == api.Claimed:
			r.backoff.claimed()
			return claim, nil
		case ctx.Err() != nil:
		case errors.Is(err, api.LeaseLost): // An answer was lost, and its lease has ended since.
		case errors.Is(err, api.Forbidden) && strings.Contains(err.Error(), "limits.leases"):
			r.pauseFor(ctx, err)
		case err != nil:
			return claim, err
		case r.opts.Drain && busy == 0 && claim.InFlight == 0:
			r.opts.Log("nothing is left to wait for: " + whyNoWork(claim))
			return claim, nil
		case r.slots.noteIdle(whyNoWork(claim)) && busy == 0:
			r.opts.Log("waiting for work: " + whyNoWork(claim))
		}
		if wait = 25; r.opts.Drain || r.backoff.active() {
			wait = 1 // Nothing wakes a request when the last issue lands.
		}
	}
	return api.Claim{}, nil
}

// pauseFor waits a little for an obstacle to claims to go, and tells of one that is new.
func (r *Runner) pauseFor(ctx context.Context, obstacle error) {
	if r.slots.noteIdle(message(obstacle)) {
		r.opts.Log("waiting to ask again: " + message(obstacle))
	}
	loop.Sleep(ctx, 2*time.Second, nil)
}

// request repeats its call under one key, so that a lost answer leaves no lease behind.
func (r *Runner) request(ctx context.Context, wait api.Seconds) (api.Claim, error) {
	keyed := *r.hub.client
	keyed.IdempotencyKey = rand.Text()
	args := api.RequestWorkArgs{Kind: r.opts.Kind, Labels: r.opts.Labels, MaxComplexity: r.opts.MaxComplexity, WorkerID: r.opts.Name, WaitSeconds: &wait}
	args.Project = r.opts.Project
	ask := func(ctx context.Context) (api.Claim, error) {
		return client.Call[api.Claim](ctx, &keyed, "request_work", args)
	}
	claim, err := retry(ctx, r.hub, ask)
	if errors.Is(err, context.Canceled) {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		wait = 0
		return ask(last)
	}
	return claim, err
}

func whyNoWork(claim api.Claim) string {
	if len(claim.Details) > 0 {
		return claim.Reason + " (" + claim.Details[0] + ")"
	}
	return claim.Reason
}

func (r *Runner) noteProvider(a *attempt, o outcome) {
	if o.kind != notItsFault {
		r.backoff.succeeded(a.started)
	} else if pause := r.backoff.failed(a.started, o.byProvider); pause > 0 {
		r.opts.Log(fmt.Sprintf("taking no issue for %v", pause))
	}
}
