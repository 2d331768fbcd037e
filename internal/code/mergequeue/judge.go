package mergequeue

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/run/runs"
	"github.com/leasehub/leasehub/internal/text"
)

// verifyCheck is the name under which the verify command shows among a candidate's checks.
const verifyCheck = "verify"

// NoJudge is why nothing lands in a project that has neither checks nor a verify command.
const NoJudge = "nothing can land, as nothing would judge it: set merge_queue.checks or verify in server.yaml, or have the forge require a check"

func (r *runner) checks() []string { return ChecksFor(*r.project.MergeQueue, r.rules) }

// verdictOn reads how a candidate stands, and notes that in it. It starts the verify command if that is the judge.
func (r *runner) verdictOn(ctx context.Context, c *candidate, issue int) (v verdict, err error) {
	if len(r.checks()) > 0 {
		var reported []forge.Check
		reported, err = r.readChecks(ctx, c.Commit)
		v = judgeCI(reported, r.checks())
	} else {
		v, err = r.verify(ctx, c, issue)
	}
	if err != nil {
		return v, err
	}
	const shown = 50
	c.Checks = nil
	for _, check := range v.checks[:min(len(v.checks), shown)] {
		c.Checks = append(c.Checks, forge.Check{Name: text.Shorten(text.Line(check.Name), 300), State: check.State, URL: text.Shorten(text.Line(check.URL), 500)})
	}
	return v, nil
}

func (r *runner) readChecks(ctx context.Context, commit string) (checks []forge.Check, err error) {
	manager, err := r.project.Pulls()
	if err != nil {
		return nil, err
	}
	err = retry(ctx, func() error {
		checks, err = manager.Checks(ctx, commit)
		return err
	})
	return checks, err
}

// judgeBase says how a commit of the default branch stands with some checks. It asks the forge once a poll.
func (r *runner) judgeBase(ctx context.Context, commit string, wanted ...string) (verdict, error) {
	reported, known := r.reported[commit]
	if !known {
		var err error
		if reported, err = r.readChecks(ctx, commit); err != nil {
			return verdict{}, err
		}
		r.reported[commit] = reported
	}
	return judgeCI(reported, wanted), nil
}

func (r *runner) verify(ctx context.Context, c *candidate, issue int) (verdict, error) {
	run, err := r.Runs.VerifyCandidate(ctx, r.project, issue, c.Commit, c.Run)
	if err != nil {
		return verdict{}, err
	}
	check := forge.Check{Name: verifyCheck, State: forge.CheckPending}
	if c.Run != run.RunID {
		c.Run, c.StartedAt = run.RunID, time.Now()
	}
	if run.Passed {
		check.State = forge.CheckPassed
	} else if run.Failure != "" {
		check.State = forge.CheckFailed
	}
	return verdict{checks: []forge.Check{check}, log: run.Failure}, nil
}

// verdictOnEntry is verdictOn, and stores what has changed.
func (r *runner) verdictOnEntry(ctx context.Context, e *entry) (verdict, error) {
	before := e.candidate
	// A fault of verify's environment may be this candidate's alone. So as not to hold up
	// those ahead of it, it is left pending until it is first.
	behind, pending := before.Onto != r.base.tree, verdict{checks: []forge.Check{{Name: verifyCheck, State: forge.CheckPending}}}
	if behind && before.Faulted {
		return pending, nil
	}
	v, err := r.verdictOn(ctx, &e.candidate, e.issue)
	if _, faulty := errors.AsType[*runs.Fault](err); faulty && behind {
		e.candidate.Faulted = true
		return pending, r.write(ctx, e.save)
	}
	if err != nil || before.Run == e.candidate.Run && slices.Equal(before.Checks, e.candidate.Checks) {
		return v, err
	}
	return v, r.write(ctx, e.save)
}

// faultOfCandidate finds a fault of verify's environment that the other candidates need not meet.
func faultOfCandidate(err error) (*runs.Fault, bool) {
	fault, ok := errors.AsType[*runs.Fault](err)
	return fault, ok && fault.OfCommit
}

// A colour is whether the default branch passes by itself.
type colour int

const (
	undecided colour = iota
	green
	red
)

// colourOfBase judges the default branch, and remembers a red one.
func (r *runner) colourOfBase(ctx context.Context) (colour, error) {
	c, err := r.findColour(ctx)
	if c == red {
		r.redCommit = r.base.Commit
	} else if c == green && err == nil {
		r.redCommit = ""
	}
	return c, err
}

// findColour goes by the default branch's own checks. Where those say nothing, as when
// CI does not run there, it has a candidate of the branch alone judged.
func (r *runner) findColour(ctx context.Context) (colour, error) {
	if len(r.checks()) > 0 {
		if required, err := r.judgeBase(ctx, r.base.Commit, r.rules.RequiredChecks...); err != nil || required.failed() {
			return colourOf(required), err
		}
		own, err := r.judgeBase(ctx, r.base.Commit, r.checks()...)
		if err != nil || own.failed() || own.passed() {
			return colourOf(own), err
		}
	}
	if r.base.tree == r.greenTree {
		return green, nil
	}
	if r.probe.Tree != r.base.tree {
		probe, err := r.newCandidate(ctx, "base", r.base.tree, "Test "+r.base.Name+" by itself", r.base.Commit)
		if err == nil {
			err = r.push(ctx, probe)
		}
		if r.untidy = true; err != nil {
			return undecided, err
		}
		r.probe = probe
	}
	v, err := r.verdictOn(ctx, &r.probe, 0)
	if c := colourOf(v); err != nil || c != undecided || time.Since(r.probe.StartedAt) < r.timeout() {
		return c, err
	}
	return green, nil // Nothing shows that it is red.
}

func colourOf(v verdict) colour {
	switch {
	case v.failed():
		return red
	case v.passed():
		return green
	}
	return undecided
}
