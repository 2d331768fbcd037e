//go:build unix

package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/leasehub/leasehub/coordinator"
)

// worker is a careless agent: it asks for issues that others hold, walks away from
// leases, and goes on using those that have ended.
type worker struct {
	client
	history *history
	rand    *rand.Rand
	name    string
	claims  int
	former  []lease
	asides  sync.WaitGroup // calls that it does not wait for
}

// lease is a claim as its worker knows it. Its name goes to the hub as the worker_id and
// the Idempotency-Key, so that even a lease whose reply was lost can be told from others.
type lease struct {
	name, id, branch string
	issue            int
	review           bool
}

func newWorker(c *cluster, h *history, i int) *worker {
	_, token := c.Token(coordinator.Worker)
	return &worker{
		client:  client{cluster: c, token: token, http: http.Client{Transport: &http.Transport{}}},
		history: h,
		rand:    rand.New(rand.NewPCG(*seed, uint64(i))),
		name:    fmt.Sprint("w", i),
	}
}

func (w *worker) work(ctx context.Context) {
	defer w.http.CloseIdleConnections()
	defer w.asides.Wait()
	for ctx.Err() == nil {
		switch {
		case w.oneIn(3):
			w.do(operation{tool: getClaim, issue: w.contested()}, arguments{})
		case w.oneIn(3) && len(w.former) > 0:
			w.reuse(w.former[max(0, len(w.former)-1-w.rand.IntN(10))])
		default:
			if l, granted := w.claim(); granted {
				w.hold(l)
				w.former = append(w.former, l)
			}
		}
	}
}

func (w *worker) oneIn(n int) bool { return w.rand.IntN(n) == 0 }

func (w *worker) contested() int { return int(w.cluster.contested.Load()) }

func (w *worker) claim() (l lease, granted bool) {
	w.claims++
	op := operation{tool: claimIssue, lease: fmt.Sprintf("%s-%d", w.name, w.claims), issue: w.contested()}
	args := arguments{WorkerID: op.lease}
	if w.oneIn(3) {
		op.tool, op.issue, args.WaitSeconds = requestWork, 0, new(0)
		if op.review = w.oneIn(3); op.review {
			args.Kind = "review"
		}
	}
	done, result := w.do(op, args)
	for done.answer == noReply && !w.oneIn(3) {
		done, result = w.do(op, args)
	}
	if done.answer != claimed {
		return l, false
	}
	w.cluster.contested.Store(int64(done.issue))
	return lease{op.lease, result.Get("lease_id").String(), result.Get("branch").String(), done.issue, op.review}, true
}

func (w *worker) hold(l lease) {
	for range w.rand.IntN(w.cluster.heartbeats) {
		w.under(l, heartbeat, arguments{})
	}
	if w.oneIn(8) {
		// The hub keeps this call waiting for the forge.
		w.asides.Go(func() {
			w.do(operation{tool: addComment, lease: l.name, issue: l.issue}, arguments{Body: remark(l.name)})
		})
	}
	switch {
	case w.cluster.taskOf(l.issue) == coding && !l.review:
		w.publish(l)
	case w.oneIn(12): // Left to expire.
	case l.review && w.oneIn(2):
		w.judge(l)
	case w.cluster.taskOf(l.issue) == plain && w.oneIn(3):
		w.under(l, complete, arguments{})
	default:
		w.under(l, release, arguments{Reason: "enough"})
	}
}

// publish commits a file and completes, and keeps the lease alive while git works.
func (w *worker) publish(l lease) {
	finished := make(chan struct{})
	defer close(finished)
	w.asides.Go(func() {
		for {
			select {
			case <-finished:
				return
			case <-time.After(ttl / 4):
				w.under(l, heartbeat, arguments{})
			}
		}
	})
	file := arguments{Branch: l.branch, Path: fileOf(l.name), Content: l.name}
	if w.under(l, writeFile, file) == written {
		w.under(l, complete, arguments{})
	}
}

func (w *worker) judge(l lease) {
	args := arguments{Verdict: "approve", Summary: verdict(l.name)}
	if turnsDown(l.name) {
		args.Verdict = "request_changes"
	}
	w.under(l, complete, args)
}

// remark is the comment that is made under a lease.
func remark(lease string) string { return "A remark by " + lease + "." }

// reuse makes a call under a lease that has most likely ended.
func (w *worker) reuse(l lease) {
	switch {
	case l.review && w.oneIn(2):
		w.judge(l)
	case w.cluster.taskOf(l.issue) == plain && w.oneIn(8):
		w.under(l, complete, arguments{})
	case w.oneIn(4):
		w.under(l, release, arguments{Reason: "late"})
	default:
		w.under(l, heartbeat, arguments{})
	}
}

func (w *worker) under(l lease, tool string, args arguments) (answer string) {
	args.LeaseID = l.id
	op, _ := w.do(operation{tool: tool, lease: l.name, issue: l.issue, review: l.review}, args)
	return op.answer
}

// do makes a call on any hub that is in service, and records it.
func (w *worker) do(op operation, args arguments) (_ operation, result gjson.Result) {
	const breather = 10 * time.Millisecond
	url := w.cluster.route(op)
	if url == "" {
		time.Sleep(breather)
		return op, result
	}
	var key string
	if op.claims() {
		key = op.lease
	}
	if args.LeaseID == "" {
		args.Number = op.issue
	}

	op.called = time.Now()
	op.answer, result = w.call(url, op.tool, args, key)
	op.returned = time.Now()

	op.expires = result.Get("expires_at").Time()
	switch {
	case op.tool == getClaim && result.Exists():
		op.answer = heldBy(result.Get("claims.0.worker_id").String())
	case op.tool == requestWork:
		op.issue = int(result.Get("issue_number").Int())
	}
	w.history.record(op)
	if !op.settled() {
		time.Sleep(breather)
	}
	return op, result
}
