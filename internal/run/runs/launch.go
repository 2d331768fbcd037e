package runs

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/run/task"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

const (
	maxCommandBytes = 100_000
	maxRunningTasks = 16 // in one run
)

// Command is a bash command and its limits.
type Command struct {
	Text    string
	Timeout time.Duration // 0 for the default
	// Apart keeps the ends of stdout and stderr apart in the task's result.
	Apart bool

	// The rest is for a worker's turn, and is as in a [task.Spec].
	Stdin       string
	Secrets     []string
	Hosts       []string
	IdleTimeout time.Duration
	Mute        bool
	// Env and Toolchains are added to those of the sandbox.
	Env, Toolchains []string
	// Listed runs in the transaction that lists the task.
	Listed func(*store.Tx, Task) error
}

// StartTask starts a command in a run's worktree, and returns at once.
func (s *Service) StartTask(ctx context.Context, caller coordinator.Caller, runID string, command Command) (Task, error) {
	r, unlock, err := s.Lock(ctx, caller, runID)
	if err != nil {
		return Task{}, err
	}
	defer unlock()
	if r.kind == verifying {
		return Task{}, api.NewError(api.Forbidden, "only the verify command may run in this run", "Call start_run for one of your own")
	}
	if r.Stage.Working() {
		return Task{}, api.NewError(api.NotReady, "the worker has the worktree for now", "Call wait_runs first")
	}
	return s.startTask(ctx, caller.Name, r, command)
}

func (s *Service) startTask(ctx context.Context, actor string, r Run, command Command) (Task, error) {
	if err := s.checkCommand(ctx, r, command); err != nil {
		return Task{}, err
	}

	t := Task{ID: newID("task"), RunID: r.ID, Command: text.Shorten(text.Clean(command.Text), 300)}
	t.files = s.taskFiles(r.ID, t.ID)
	// Listed before it has a supervisor, the task must not be taken for a dead one.
	supervised := make(chan struct{})
	s.children.Store(t.ID, supervised)
	release := func() {
		s.children.Delete(t.ID)
		close(supervised)
	}
	ended, err := s.launch(context.WithoutCancel(ctx), actor, r, &t, command)
	if err != nil {
		release()
		return Task{}, err
	}
	go func() {
		<-ended
		release()
	}()
	return t, nil
}

func (s *Service) checkCommand(ctx context.Context, r Run, command Command) error {
	switch limit := s.Config.Sandbox.MaxTimeout; {
	case strings.TrimSpace(command.Text) == "" || len(command.Text) > maxCommandBytes || strings.ContainsRune(command.Text, 0):
		return api.Invalid("command must have 1 to %d bytes, and no NUL", maxCommandBytes)
	case command.Timeout > limit:
		return api.Invalid("timeout_seconds may be at most %.0f", limit.Seconds())
	case r.state != open:
		return api.NewError(api.Conflict, "the run was "+cmp.Or(string(r.Stage), r.state), "Call start_run for a new one")
	case s.Program == "":
		return api.ErrNoSupervisor
	}
	live, err := s.running(ctx, r)
	if len(live) >= maxRunningTasks {
		return api.NewError(api.Conflict, fmt.Sprintf("the run has %d tasks running, which is the limit", len(live)), "Call task_wait or task_kill")
	}
	return err
}

// launch lists the task before it starts it, so that no crash leaves one unlisted.
func (s *Service) launch(ctx context.Context, actor string, r Run, t *Task, command Command) (ended <-chan struct{}, err error) {
	box := s.taskBox(r)
	box.Env, box.Toolchains = append(box.Env, command.Env...), slices.Concat(box.Toolchains, command.Toolchains)
	if r.layer != "" {
		if err := s.Images.Mount(&box, r.Key, r.layer); err != nil {
			return nil, err
		}
	}
	if r.kind == verifying {
		s.warm(r, &box)
	}
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		t.StartedAt = tx.Now()
		if err := tx.Exec(`INSERT INTO tasks (id, run, command, started_at) VALUES ($1, $2, $3, $4)`, t.ID, r.ID, t.Command, t.StartedAt); err != nil {
			return err
		}
		if command.Listed != nil {
			if err := command.Listed(tx, *t); err != nil {
				return err
			}
		}
		return r.record(tx, events.TaskStarted, actor, t.ID+": "+text.Line(t.Command))
	})
	if err != nil {
		return nil, err
	}
	_ = os.Chmod(r.workDir(), 0o700) // An earlier task may have locked all others out. If this fails, so does the sandbox.
	_ = s.Disk.Hold()                // The hub tries that twice a second too, and logs a failure.
	ended, err = task.Start(s.Program, task.Spec{
		Task:        t.files,
		Box:         box,
		Command:     command.Text,
		Timeout:     cmp.Or(command.Timeout, min(s.Config.Sandbox.Timeout, s.Config.Sandbox.MaxTimeout)),
		MaxOutput:   s.Config.Sandbox.MaxOutput,
		Apart:       command.Apart,
		Stdin:       command.Stdin,
		Secrets:     command.Secrets,
		IdleTimeout: command.IdleTimeout,
		Mute:        command.Mute,
		Network:     task.Network{ReadOnly: s.Config.Sandbox.ReadOnlyDomains, Full: command.Hosts},
		Copy:        s.Copies.Of(r.Key).Dir,
	})
	if err != nil {
		return nil, api.NoSandbox(err.Error())
	}
	return ended, nil
}
