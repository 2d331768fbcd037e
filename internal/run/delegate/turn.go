package delegate

import (
	"context"
	"errors"
	"fmt"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/run/agent"
	"github.com/leasehub/leasehub/internal/run/runs"
	"github.com/leasehub/leasehub/internal/run/task"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

// runTurn sees a run from starting, or from running after a restart, to the end of its turn.
func (s *Service) runTurn(ctx context.Context, id string) error {
	d, err := s.atStage(ctx, id, runs.Starting, func(d *Delegation) error { return s.launch(ctx, d) })
	if err != nil || d.Stage != runs.Running {
		return err
	}
	t, err := s.Runs.AwaitTask(ctx, d.Run, d.task)
	if err != nil {
		return err
	}
	_, err = s.atStage(ctx, id, runs.Running, func(d *Delegation) error { return s.finish(ctx, d, t) })
	return err
}

// atStage runs fn with the run's lock if the run is at a stage, and returns it as it then is.
func (s *Service) atStage(ctx context.Context, id string, stage runs.Stage, fn func(*Delegation) error) (*Delegation, error) {
	r, unlock, err := s.Runs.LockAsHub(ctx, id)
	if err != nil {
		return nil, err
	}
	defer unlock()
	d, err := s.of(ctx, r)
	if err == nil && d.Stage == stage {
		err = fn(d)
	}
	return d, err
}

func (s *Service) launch(ctx context.Context, d *Delegation) error {
	command, err := s.command(d)
	if err == nil {
		err = d.RemoveArtifacts(agent.ReportFile, agent.UsageFile)
	}
	starting := d.Run
	command.Listed = func(tx *store.Tx, t runs.Task) error {
		d.Run, d.task = starting, t.ID
		if _, err := d.Advance(tx, runs.Running, events.Hub, t.ID); err != nil {
			return err
		}
		return d.save(tx)
	}
	if err == nil {
		_, err = s.Runs.Launch(ctx, d.Run, command)
	}
	if err == nil || errors.Is(err, store.ErrUnavailable) {
		return err
	}
	if d.Problem = err.Error(); errors.Is(err, api.NotReady) { // It is the run's image that is wanting.
		return s.advance(ctx, d, runs.Failed, events.Hub, d.Problem)
	}
	return errors.Join(s.noteStart(ctx, d.Worker, d.Problem), s.advance(ctx, d, runs.Failed, events.Hub, d.Problem))
}

func (s *Service) command(d *Delegation) (runs.Command, error) {
	profile, known := s.Config.Workers[d.Worker]
	if !known {
		return runs.Command{}, fmt.Errorf("server.yaml no longer has the worker profile %s", d.Worker)
	}
	launch, err := agent.Prepare(profile)
	return runs.Command{
		Text: launch.Setup + launch.Command, Stdin: d.input(profile), Mute: !profile.MayAsk,
		Env: launch.Env, Secrets: launch.Secrets, Hosts: launch.Hosts, Toolchains: launch.Toolchains,
		Timeout: min(profile.Timeout, s.Config.Sandbox.MaxTimeout), IdleTimeout: profile.IdleTimeout,
	}, err
}

// finish makes a revision of whatever the turn has left, however it ended.
func (s *Service) finish(ctx context.Context, d *Delegation, t runs.Task) error {
	stage, unstarted := stageAfter(t)
	if d.Problem = ""; stage != runs.ReadyForReview {
		d.Problem = t.Autopsy.Verdict
	}
	output := s.outputOf(d, t)
	if why := output.ProviderFailure(t.Result().ExitCode); why != "" {
		unstarted = "its provider failed: " + why // The next run would fare no better.
		stage, d.Problem = runs.Failed, "The model's provider failed, not the work: "+why
	}
	d.Report = s.readReport(d.Run, output)
	s.addUsage(d, output)
	// The home lasts, and run_bash can read it.
	if err := d.RemoveFromHome(agent.LoginFiles(s.Config.Workers[d.Worker])...); err != nil {
		s.Log.Warn("cannot remove a worker's login from its home", "run", d.ID, "error", err)
	}
	if err := s.revise(ctx, d, true); err != nil {
		if ctx.Err() != nil || errors.Is(err, store.ErrUnavailable) {
			return err
		}
		if stage == runs.ReadyForReview {
			stage, d.Problem = runs.Failed, "Its work cannot be saved: "+text.Shorten(text.Line(err.Error()), 600)
		}
	}
	if err := errors.Join(s.chargeLease(ctx, d), s.noteStart(ctx, d.Worker, unstarted)); err != nil {
		return err
	}
	if err := s.advance(ctx, d, stage, events.Hub, d.Problem); err != nil {
		return err
	}
	return s.chargeLease(ctx, d) // Another run of the lease may have ended meanwhile, unaware of this one's usage.
}

// stageAfter returns the stage that a turn's task leads to, and why its command never started, if it did not.
func stageAfter(t runs.Task) (stage runs.Stage, unstarted string) {
	switch result := t.Result(); {
	case t.Autopsy.ExitCode == nil:
		return runs.Failed, ""
	case *t.Autopsy.ExitCode == 0:
		return runs.ReadyForReview, ""
	case result.Stopped && result.ExitCode == task.ExitTimedOut:
		return runs.TimedOut, ""
	case result.ExitCode == task.ExitNoSandbox:
		return runs.Failed, result.Problem
	case agent.CannotRun(result.ExitCode) && t.PrintedLittle():
		return runs.Failed, "its command cannot be found or executed in the sandbox"
	}
	return runs.Failed, ""
}
