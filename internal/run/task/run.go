package task

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/internal/run/sandbox"
	"github.com/leasehub/leasehub/internal/text"
)

var (
	errTimedOut = errors.New("it ran out of time")
	errIdle     = errors.New("it was idle")
)

// run runs the command, and says how it ended.
func (s supervisor) run(asked context.Context) (result Result) {
	ctx, stop := context.WithCancelCause(asked)
	defer stop(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, s.Timeout, fmt.Errorf("%w after %v", errTimedOut, s.Timeout))
	defer cancel()
	s.log.full = stop
	if s.Owner != 0 {
		go s.watchOwner(ctx, stop)
	}

	before := survey(s.Copy)
	var outEnd, errEnd ending
	stdout := &masker{secrets: SecretsOf(s.Secrets), next: s.log}
	stderr := stdout
	if s.Apart {
		stdout.next = io.MultiWriter(s.log, &outEnd)
		stderr = &masker{secrets: stdout.secrets, next: io.MultiWriter(s.log, &errEnd)}
	}
	code, err := s.execute(ctx, stop, stdout, stderr)
	if full := s.Box.Limits.Reserve.Check(); full != nil {
		_ = s.Box.Limits.Reserve.Release() // The evidence needs room. If that fails, so does writing it.
		if err != nil && disk.IsNoSpace(err) {
			err = full // Its log was the first to meet it.
		}
		result.DiskFull = err == nil && code != 0
	}
	result.DiskFull = result.DiskFull || errors.Is(err, disk.ErrFull)
	stdout.flush()
	stderr.flush()

	switch result.Stopped = err != nil; {
	case err == nil:
		result.ExitCode = code
	case errors.Is(err, sandbox.ErrUnavailable):
		result.ExitCode, result.Stopped, result.Problem = ExitNoSandbox, false, err.Error()
		s.log.remark(result.Problem)
	case errors.Is(err, errTimedOut), errors.Is(err, errIdle):
		result.ExitCode, result.Problem = ExitTimedOut, err.Error()
	case asked.Err() != nil:
		result.ExitCode, result.Problem = ExitStopped, onRequest
	default:
		result.ExitCode, result.Problem = ExitStopped, err.Error()
	}
	result.Stdout, result.Stderr, result.OutputCut = outEnd.String(), errEnd.String(), outEnd.cut || errEnd.cut
	result.NotUTF8 = text.Spell(&result.Stdout, &result.Stderr)
	result.Escaped = before.changes(survey(s.Copy))
	return result
}

func (s supervisor) watchOwner(ctx context.Context, stop context.CancelCauseFunc) {
	for s.owner.lives() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
	stop(errors.New("the program that started it has ended"))
}

// execute gives the sandbox what the spec allows it, and runs the command there.
func (s supervisor) execute(ctx context.Context, stop context.CancelCauseFunc, stdout, stderr io.Writer) (int, error) {
	box := s.Box
	box.Stdin, box.Secrets = s.Stdin, s.Secrets
	secrets := SecretsOf(s.Secrets)
	if len(s.Network.hosts()) > 0 {
		stopProxy, err := s.Network.startProxy(func(line string) { s.log.note(secrets.Mask(line)) })
		if err != nil {
			return 0, fmt.Errorf("%w: %w", sandbox.ErrUnavailable, err)
		}
		defer stopProxy()
		s.Network.connect(&box, s.Task)
	}
	signs := []func() time.Time{s.log.lastWritten}
	if !s.Mute && socketsReachSandbox {
		questions, err := takeQuestions(secrets)
		if err != nil {
			return 0, fmt.Errorf("%w: %w", sandbox.ErrUnavailable, err)
		}
		defer questions.close()
		box.Mounts = append(box.Mounts, sandbox.Mount{Host: s.control(askSocket), Path: askPath})
		signs = append(signs, questions.lastWaited)
	}
	if s.IdleTimeout > 0 {
		go func() {
			if awaitIdle(ctx, s.IdleTimeout, append(signs, func() time.Time { return lastChange(s.Box.Mounts) })...) {
				stop(fmt.Errorf("%w for %v, printing nothing and changing no file", errIdle, s.IdleTimeout))
			}
		}()
	}
	return box.Run(ctx, s.Command, stdout, stderr)
}
