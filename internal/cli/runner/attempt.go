package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/text"
)

const (
	// saveTimeout is how long a runner that was told to stop tries to save and release.
	saveTimeout = time.Minute
	// noteInterval keeps an agent's chatter out of the issue's history, which has every note.
	noteInterval = 2 * time.Minute
	// maxText is the most that the hub takes as a summary or a reason.
	maxText = 3900
)

// attempt is one lease, from its claim to its end.
type attempt struct {
	*Runner
	claim   api.Claim
	slot    int
	started time.Time
	dir     string
	logPath string

	log      *os.File
	clone    clone
	progress progress
	news     news
	turns    int
	// unsaved is whether the clone may hold work that the hub lacks.
	unsaved bool
	// lose ends the attempt's contexts, once the hub has said that the lease is over.
	lose context.CancelCauseFunc
	// stopAgent ends only the agent's context. StoppedFor is set first, to how the attempt is then to end.
	stopAgent  context.CancelFunc
	stoppedFor atomic.Pointer[outcome]
}

// outcomeKind is how an attempt ends.
type outcomeKind int

const (
	completed   outcomeKind = iota + 1
	failed                  // released, at the cost of one of the issue's attempts
	notItsFault             // released at no cost: the provider or the machine failed
	interrupted             // released at no cost, since the agent had to stop
	asked                   // released with a question for a person
	escalated               // released as too hard
	split                   // ended by splitting the issue
	lost                    // the hub ended the lease
)

type outcome struct {
	kind outcomeKind
	said string
	// question is that of an outcome which is asked.
	question string
	// In an outcome that is notItsFault, byProvider says that it was the provider which
	// failed, and unstarted that the agent's program did not get as far as its task.
	byProvider, unstarted bool
}

func newOutcome(kind outcomeKind, format string, args ...any) outcome {
	return outcome{kind: kind, said: fmt.Sprintf(format, args...)}
}

func (r *Runner) newAttempt(claim api.Claim, slot int) *attempt {
	a := &attempt{Runner: r, claim: claim, slot: slot, started: time.Now()}
	id := fmt.Sprintf("%s-%d-%s", url.PathEscape(claim.Project), claim.IssueNumber, a.started.UTC().Format("20060102T150405.000Z"))
	a.dir, a.logPath = filepath.Join(r.folder.clones(), id), filepath.Join(r.folder.logs(), id+".log")
	a.clone = clone{cache: r.folder.copies.Of(cacheKey(claim)), gateway: gatewayOf(r.hub.client, claim)}
	return a
}

func (a *attempt) name() string { return fmt.Sprintf("%s#%d", a.claim.Project, a.claim.IssueNumber) }

func (a *attempt) lease() api.LeaseArgs { return api.LeaseArgs{LeaseID: a.claim.LeaseID} }

// run sees the lease to its end. When working ends the agent is stopped, and the rest has saveTimeout.
func (a *attempt) run(working context.Context) outcome {
	a.opts.Log(fmt.Sprintf("%s claimed: %s", a.name(), a.claim.Issue.Title))
	held, lose := context.WithCancelCause(context.WithoutCancel(working))
	a.lose = lose
	defer lose(nil)
	agentCtx, stopAgent := context.WithCancel(held)
	a.stopAgent = stopAgent
	defer stopAgent()
	defer context.AfterFunc(working, func() {
		a.stop(newOutcome(interrupted, "the runner was stopped"))
		time.AfterFunc(saveTimeout, func() { lose(errors.New("the runner was stopped, and the hub did not answer in time")) })
	})()

	beating, stopBeating := context.WithCancel(held)
	defer stopBeating()
	go a.keepAlive(beating)

	var o outcome
	var err error
	if a.log, err = os.OpenFile(a.logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		o = newOutcome(notItsFault, "the runner cannot write its log: %v", err)
	} else {
		defer a.log.Close()
		o = a.work(held, agentCtx)
	}
	if stopBeating(); o.kind != completed && o.kind != split && o.kind != lost {
		o = a.release(held, o)
	}
	a.note(a.describe(o))
	spent := a.dir
	if a.unsaved {
		spent = homeIn(a.dir)
	}
	if err := worktree.Remove(spent); err != nil {
		a.opts.Log(err.Error())
	}
	return o
}

// stop ends the agent's work early. What it has is then saved, and the lease released for the first reason given.
func (a *attempt) stop(why outcome) {
	a.stoppedFor.CompareAndSwap(nil, &why)
	a.stopAgent()
}

func (a *attempt) release(ctx context.Context, o outcome) outcome {
	reason := text.Shorten(text.Clean(o.said), maxText)
	if a.unsaved {
		reason += " (Some work could not be pushed, and is kept by the runner.)"
	}
	_, err := call[api.LeaseEnd](ctx, a.hub, "release_issue", api.ReleaseArgs{
		LeaseArgs: a.lease(), Reason: reason, Usage: a.progress.usage(),
		ProviderFailed: o.kind == notItsFault || o.kind == interrupted, Question: text.Shorten(o.question, maxText), Escalate: o.kind == escalated,
	})
	if err != nil {
		return newOutcome(lost, "%s", message(cmp.Or(context.Cause(ctx), err)))
	}
	return o
}

// keepAlive renews the lease until ctx ends. It does so far more often than that needs,
// since this is also how the hub hears of spending, and the runner of a lease's end.
func (a *attempt) keepAlive(ctx context.Context) {
	every := min(max(a.claim.ExpiresAt.Sub(a.claim.ClaimedAt)/3, 100*time.Millisecond), 10*time.Second)
	var noted time.Time
	for lives := true; lives && loop.Sleep(ctx, every, nil); {
		var note string
		if time.Since(noted) > noteInterval {
			note, noted = a.progress.lastLine(), time.Now()
		}
		lives = a.heartbeat(ctx, note)
	}
}

// heartbeat waits for the hub, and reports whether the lease lives.
func (a *attempt) heartbeat(ctx context.Context, note string) bool {
	used := a.progress.usage()
	if a.overBudget() { // To say so would end the lease before the work is pushed. Its end will tell.
		used = api.Usage{}
	}
	beat, err := call[api.Heartbeat](ctx, a.hub, "heartbeat_issue", api.HeartbeatArgs{LeaseArgs: a.lease(), Note: note, Usage: used})
	if used.OutputTokens > 0 {
		a.backoff.providerAnswered(a.started)
	}
	switch {
	case isLost(err):
		a.lose(err)
	case beat.TakenOver && !a.reviews():
		a.stop(newOutcome(interrupted, "a person has taken the issue over"))
	case beat.Final && beat.ExpiresIn < min(saveTimeout, beat.ExpiresAt.Sub(a.claim.ClaimedAt)/2).Seconds():
		a.stop(newOutcome(failed, "the lease has nearly reached lease.max_life"))
	}
	var edited api.IssueText
	if beat.IssueChanged {
		edited = a.readIssue(ctx)
	}
	if err := a.noteNews(beat, edited); err != nil {
		a.opts.Log(a.name() + " cannot be told the news: " + err.Error())
	}
	return ctx.Err() == nil && !isLost(err)
}

func (a *attempt) overBudget() bool {
	return a.claim.BudgetLeftUSD > 0 && a.progress.usage().CostUSD >= a.claim.BudgetLeftUSD
}

// budgetLeft is in US dollars, and is not positive if the issue has no budget.
func (a *attempt) budgetLeft() float64 { return a.claim.BudgetLeftUSD - a.progress.usage().CostUSD }

// note adds a line of the runner's own to the log.
func (a *attempt) note(line string) {
	_, _ = fmt.Fprintln(a.log, "leasehub:", text.Clean(line)) // The work matters more than its log.
}

func (a *attempt) describe(o outcome) string {
	verb := "released"
	switch o.kind {
	case completed:
		verb = "completed"
	case asked:
		verb, o.said = "asks a person", o.question
	case escalated:
		verb = "escalated"
	case split:
		verb = "split"
	case lost:
		verb = "lost its lease"
	}
	line := fmt.Sprintf("%s %s after %v", a.name(), verb, time.Since(a.started).Round(time.Second))
	if cost := a.progress.usage().CostUSD; cost > 0 {
		line += fmt.Sprintf(" and $%.2f", cost)
	}
	if line += ": " + text.Shorten(text.Line(o.said), 400); o.kind == failed || o.kind == notItsFault || o.kind == lost {
		line += "; the log is " + a.logPath
	}
	if a.unsaved {
		line += "; what was not pushed is in " + a.workDir()
	}
	return line
}
