package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/internal/run/sandbox"
	"github.com/leasehub/leasehub/internal/run/task"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// job is a task with no hub: a test fills in its spec, and the built program supervises it.
type job struct {
	*testing.T
	task.Spec
	ended  <-chan struct{}
	podman testenv.Podman
}

func newJob(t *testing.T) *job {
	return &job{T: t, Spec: task.Spec{
		Box: sandbox.Box{
			Program:      testenv.Bubblewrap(t),
			Mounts:       []sandbox.Mount{{Host: t.TempDir(), Path: "/tmp", Writable: true}, {Host: binary, Path: "/leasehub/bin/leasehub"}},
			Dir:          "/tmp",
			Env:          []string{"PATH=/leasehub/bin:/usr/bin:/bin", "HOME=/tmp"},
			MaxProcesses: 1024,
		},
		Timeout:   2 * time.Minute,
		MaxOutput: 1 << 20,
		Copy:      t.TempDir(),
	}}
}

func newContainerJob(t *testing.T, programs ...string) *job {
	j := newJob(t)
	j.podman = testenv.NewPodman(t, programs...)
	j.Box.Container = sandbox.Container{Image: j.podman.Image, Program: j.podman.Program, GlobalArgs: j.podman.GlobalArgs, RunArgs: j.podman.RunArgs, Memory: 128 << 20}
	return j
}

// eachSandbox runs test with a job in each back end. The image has the further programs.
func eachSandbox(t *testing.T, test func(j *job), programs ...string) {
	t.Run("bubblewrap", func(t *testing.T) { test(newJob(t)) })
	t.Run("container", func(t *testing.T) { test(newContainerJob(t, programs...)) })
}

// start starts a task of its own each time.
func (j *job) start(command string) {
	j.Helper()
	dir := j.TempDir()
	files := task.Task{Evidence: filepath.Join(dir, "evidence"), Control: filepath.Join(dir, "control")}
	j.Task, j.Command = files, command
	ended, err := task.Start(binary, j.Spec)
	if err != nil {
		j.Fatal(err)
	}
	j.ended = ended
	j.Cleanup(func() {
		files.Stop()
		<-ended
	})
}

func (j *job) log() string {
	content, _ := os.ReadFile(j.Spec.Log())
	return string(content)
}

// wait checks how the task ends.
func (j *job) wait(code int) task.Result {
	j.Helper()
	<-j.ended
	result, err := j.Result()
	if err != nil || result.ExitCode != code {
		j.Fatalf("the result is %+v, %v; want the exit code %d. The log:\n%s", result, err, code, j.log())
	}
	return result
}

func (j *job) awaitQuestion() string {
	testenv.Eventually(j.T, func() error {
		if j.Question() == "" && j.Supervised() {
			return errors.New("no question")
		}
		return nil
	})
	return j.Question()
}

func (j *job) answer(answer string) {
	j.Helper()
	if err := j.Answer(answer); err != nil {
		j.Fatalf("%v. The log:\n%s", err, j.log())
	}
}

// processesWith returns the command lines that have a text in them.
func processesWith(text string) (found []string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if command, _ := os.ReadFile(path); strings.Contains(string(command), text) {
			found = append(found, string(command))
		}
	}
	return found
}

func awaitNoProcess(t testing.TB, text string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if found := processesWith(text); len(found) > 0 {
			return fmt.Errorf("%q is running", found)
		}
		return nil
	})
}

func TestACommandGetsItsInputAndItsSecretsStayHidden(t *testing.T) {
	t.Parallel()
	eachSandbox(t, func(j *job) {
		secret := rand.Text()
		j.Apart, j.Secrets, j.Stdin = true, []string{"KEY=" + secret}, strings.Repeat("a line\n", 30_000)
		j.start(`wc -l; echo ${#KEY}; printf %s "${KEY:0:9}"; leasehub ask "Is $KEY right?" >/dev/null; echo "${KEY:9}"; echo "key $KEY" >&2`)
		if question := j.awaitQuestion(); question != "Is *** right?" {
			j.Errorf("the question is %q", question)
		}
		if found := processesWith(secret); len(found) != 1 { // The command itself gave it to ask.
			j.Errorf("the secret is in %q", found)
		}
		if j.podman.Program != "" && strings.Contains(j.podman.Run(j.T, "inspect", strings.TrimSpace(j.containers())), secret) {
			j.Error("podman keeps the secret")
		}
		j.answer("yes")
		if result := j.wait(0); result.Stdout != "30000\n26\n***\n" || result.Stderr != "key ***\n" {
			j.Errorf("it printed %q and %q", result.Stdout, result.Stderr)
		}
		if files, _ := exec.Command("grep", "-rl", secret, j.Evidence, j.Control).Output(); len(files) > 0 {
			j.Errorf("the secret is in %s", files)
		}
	})
}

func TestOnlyACommandThatShowsNoSignOfLifeIsIdle(t *testing.T) {
	t.Parallel()
	j := newJob(t)
	j.IdleTimeout = 5 * time.Second
	j.start(`touch -d tomorrow future; for i in {1..12}; do echo; sleep 0.5; done; for i in {1..12}; do echo >>file; sleep 0.5; done
		leasehub ask "Go on?"; sleep 600`)
	j.awaitQuestion()
	time.Sleep(j.IdleTimeout * 3 / 2)
	j.answer("yes")
	if result := j.wait(task.ExitTimedOut); !strings.Contains(result.Problem, "idle for 5s") || !strings.HasSuffix(j.log(), "yes\n") {
		t.Errorf("it was stopped as %q, after %q", result.Problem, j.log())
	}
}

func TestAMuteCommandsQuestionFailsAtOnce(t *testing.T) {
	t.Parallel()
	j := newJob(t)
	j.Mute = true
	j.start(`leasehub ask "May I?"`)
	if j.wait(1); !strings.Contains(j.log(), "nobody to ask") {
		t.Errorf("it printed %q", j.log())
	}
}
