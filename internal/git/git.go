// Package git runs the git program on one repository.
//
// A command sees neither the hub's environment nor the configuration of the user
// or the system, never prompts, and runs no hook, pager or file-system monitor.
// The repository's own configuration still applies, so a caller that makes a diff
// passes --no-ext-diff and --no-textconv. Arguments are passed as given: keeping
// outside text from being read as an option is the caller's job.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	maxStderr = 4 << 10

	// waitDelay bounds the wait for a child of git that holds its pipes open.
	waitDelay = 5 * time.Second
)

// Repo is a repository on disk. It is safe for concurrent use.
type Repo struct {
	// Dir is the top of a checkout, or a bare repository. Git does not look for
	// one in the folders above, and does not mind who owns it.
	Dir string

	// Env holds further variables, each as NAME=value.
	Env []string
}

// Output runs a command and returns what it printed. The first argument names
// the command.
func (r Repo) Output(ctx context.Context, args ...string) ([]byte, error) {
	return r.Feed(ctx, nil, args...)
}

// Feed is like Output for a command that reads its standard input.
func (r Repo) Feed(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	cmd := r.command(ctx, args)
	cmd.Stdin = stdin
	out, err := cmd.Output()
	return out, cmd.explain(ctx, err)
}

// Stream starts a command and returns what it prints. If the command fails, the
// last Read says so in place of io.EOF. Close stops it, and must be called.
func (r Repo) Stream(ctx context.Context, args ...string) (io.ReadCloser, error) {
	return r.Pipe(ctx, nil, args...)
}

// Pipe is like Stream for a command that reads its standard input.
func (r Repo) Pipe(ctx context.Context, stdin io.Reader, args ...string) (io.ReadCloser, error) {
	ctx, stop := context.WithCancel(ctx)
	cmd := r.command(ctx, args)
	cmd.Stdin = stdin
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		defer stop()
		return nil, cmd.explain(ctx, err)
	}
	wait := sync.OnceValue(func() error { return cmd.explain(ctx, cmd.Wait()) })
	return &stream{stdout: stdout, stop: stop, wait: wait}, nil
}

// ExitCode returns the status with which git ended, or -1 if err has another cause.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}

type command struct {
	*exec.Cmd
	name   string
	stderr head
}

func (r Repo) command(ctx context.Context, args []string) *command {
	options := []string{
		"--no-pager", "--no-replace-objects", "--literal-pathspecs",
		"-c", "core.hooksPath=" + os.DevNull,
		"-c", "core.fsmonitor=false",
		"-c", "core.quotePath=false",
	}
	cmd := &command{Cmd: exec.CommandContext(ctx, "git", slices.Concat(options, args)...), name: args[0]}
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = r.Dir, r.environment(), &cmd.stderr, waitDelay
	stopWithChildren(cmd.Cmd)
	return cmd
}

func (r Repo) environment() []string {
	gitDir := "."
	if _, err := os.Stat(filepath.Join(r.Dir, ".git")); err == nil {
		gitDir = ".git"
	}
	env := []string{
		"GIT_DIR=" + gitDir,
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_ATTR_NOSYSTEM=1",
		"GIT_TERMINAL_PROMPT=0",
		"LC_ALL=C",
	}
	for _, name := range []string{"PATH", "TMPDIR", "TEMP", "SYSTEMROOT"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return append(env, r.Env...)
}

// explain adds git's own words to err. It leaves out the arguments, which may
// hold a credential.
func (c *command) explain(ctx context.Context, err error) error {
	switch said := strings.Join(strings.Fields(string(c.stderr)), " "); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("git %s: %w", c.name, ctx.Err())
	case said == "":
		return fmt.Errorf("git %s: %w", c.name, err)
	default:
		return fmt.Errorf("git %s: %w: %s", c.name, err, said)
	}
}

// head keeps the first maxStderr bytes written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxStderr-len(*h))]...)
	return len(p), nil
}

type stream struct {
	stdout io.Reader
	stop   context.CancelFunc
	wait   func() error
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.stdout.Read(p)
	if err == io.EOF {
		// Waiting closes the pipe, which a later Read must not notice.
		s.stdout = bytes.NewReader(nil)
		if failure := s.wait(); failure != nil {
			return n, failure
		}
	}
	return n, err
}

func (s *stream) Close() error {
	s.stop()
	_ = s.wait() // being stopped is no failure
	return nil
}
