// Package task runs one sandboxed command under a supervisor, a detached copy of
// the hub's program that outlives the hub, and reads the evidence that it leaves.
//
// The evidence folder, which the command cannot see, holds:
//
//	lock      "<supervisor's pid>:<its start, in epoch seconds>", until a clean finish
//	out.log   all that the command printed
//	exit.txt  "EXIT:<n>", once it has ended
//
// The control folder holds what passes between the hub and the supervisor. The
// supervisor writes the result there, then exit.txt, and removes the lock last, so
// that whoever reads them in the opposite order sees no state that never was.
package task

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/leasehub/leasehub/internal/run/sandbox"
)

// The exit codes that do not come from the command.
const (
	ExitTimedOut  = 124
	ExitStopped   = 137
	ExitNoSandbox = -998
	ExitTampered  = -999
)

// The files of the evidence folder, and then those of the control folder.
const (
	lockFile = "lock"
	logFile  = "out.log"
	exitFile = "exit.txt"

	specFile        = "spec.json"
	supervisorFile  = "supervisor" // a copy of the lock that stays
	resultFile      = "result.json"
	questionFile    = "question"
	askSocket       = "ask.sock"
	answerSocket    = "answer.sock"
	proxySocket     = "proxy.sock"
	certificateFile = "proxy.pem"
)

// Task is the two folders of a task.
type Task struct {
	Evidence string
	Control  string
}

// Log returns the path of out.log.
func (t Task) Log() string { return t.evidence(logFile) }

func (t Task) evidence(name string) string { return filepath.Join(t.Evidence, name) }
func (t Task) control(name string) string  { return filepath.Join(t.Control, name) }

// Spec is what a supervisor is to do.
type Spec struct {
	Task
	Box       sandbox.Box
	Command   string
	Timeout   time.Duration
	MaxOutput int64
	// Apart keeps the ends of stdout and stderr apart, at the price of their exact
	// order in the log.
	Apart bool
	// Stdin is all that the command can read from its standard input.
	Stdin string
	// Secrets are further variables, each as NAME=value. Their values are masked in the
	// command's output, and are written to no file.
	Secrets []string `json:"-"`
	// IdleTimeout, if set, stops a command that has printed nothing and changed no file
	// in a writable mount for that long, unless it waits for an answer. The exit code
	// is then ExitTimedOut.
	IdleTimeout time.Duration
	// Mute makes any question of the command fail at once.
	Mute bool
	// Network is all that the command can reach. The zero value is nothing.
	Network Network
	// Copy is the hub's copy of the repository, which is watched for escaped writes.
	Copy string
	// Owner, if set, is the id of a process that the command must not outlive.
	Owner int `json:",omitempty"`
}

// Result is what a supervisor saw beyond the exit code.
type Result struct {
	ExitCode int
	EndedAt  time.Time
	// Problem says why the exit code is not the command's own, if it is not.
	Problem  string
	Stopped  bool // by a request or a limit
	DiskFull bool `json:",omitempty"` // it failed or was stopped on a full disk, and is not plainly the cause of that
	// Escaped lists what changed that nothing in the sandbox should be able to change.
	Escaped []string

	// The ends of the two streams, if Spec.Apart was set.
	Stdout, Stderr string
	NotUTF8        bool `json:",omitempty"` // then both are as text.Escape writes them
	OutputCut      bool
}

// Result returns what the supervisor saw, once it has written that down.
func (t Task) Result() (Result, error) { return readJSON[Result](t.control(resultFile)) }

// Backend names the kind of sandbox that the task was started in.
func (t Task) Backend() (string, error) {
	spec, err := readJSON[Spec](t.control(specFile))
	return spec.Box.Backend(), err
}

func readJSON[T any](path string) (value T, err error) {
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &value)
	}
	return value, err
}

// writeJSON does not wait for the disk: the file is no use without its writer's next step.
func writeJSON[T any](path string, value T) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}

func writeDurably(path, content string) error { return maybe.WriteFile(path, []byte(content), 0o600) }

// onRequest is the Problem of a command that no limit has stopped, but a request.
const onRequest = "someone asked for that"

// StoppedOnRequest reports whether the command was stopped, and not for passing a limit.
func (r Result) StoppedOnRequest() bool { return r.Stopped && r.Problem == onRequest }
