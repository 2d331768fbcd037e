package task

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/leasehub/leasehub/internal/run/sandbox"
)

// SuperviseCommand is the argument with which the hub's program calls Supervise.
const SuperviseCommand = "supervise"

// Start starts program as the supervisor of a new task, and returns once it holds
// the lock. The channel is closed when it has ended.
func Start(program string, spec Spec) (<-chan struct{}, error) {
	if err := errors.Join(os.MkdirAll(spec.Evidence, 0o700), os.MkdirAll(spec.Control, 0o700), writeJSON(spec.control(specFile), spec)); err != nil {
		return nil, err
	}
	cmd := exec.Command(program, SuperviseCommand)
	cmd.Dir, cmd.SysProcAttr = spec.Control, detached()
	// A supervisor needs no second thread, nor a collection while it starts.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GOMAXPROCS=1", "GOGC=400"}
	switch spec.Box.Backend() {
	case sandbox.BackendNone:
		cmd.Env = os.Environ() // The command inherits it.
	case sandbox.BackendContainer:
		cmd.Env = append(cmd.Env, spec.Box.Container.Environ()...)
	}
	if len(spec.Network.hosts()) > 0 {
		cmd.Env = append(cmd.Env, inherited(proxyVariables)...)
	}
	cmd.Stdin = strings.NewReader(strings.Join(spec.Secrets, "\x00"))
	report, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting the supervisor: %w", err)
	}
	said, _ := io.ReadAll(report) // Anything but the word below is a failure.
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // The evidence says how it went.
		close(ended)
	}()
	if string(said) != locked {
		return nil, errors.New("the supervisor did not start: " + cmp.Or(string(said), "it gave no reason"))
	}
	return ended, nil
}

// locked is what a supervisor reports when all is well.
const locked = "locked"

// Supervise runs the task whose control folder is the working folder, until it ends
// or the process is told to stop it. It reads the secrets from standard input, tells
// Start on standard output how the beginning went, and closes that. The process must
// have no other purpose.
func Supervise() error {
	var s supervisor
	ctx, err := untilTerminated()
	if err == nil {
		s, err = begin()
	}
	said := locked
	if err != nil {
		said = err.Error()
	}
	_, _ = io.WriteString(os.Stdout, said) // The hub may be dead already.
	_ = os.Stdout.Close()
	if err != nil {
		return err
	}
	return s.finish(s.run(ctx))
}

type supervisor struct {
	Spec
	self, owner process
	log         *recorder
}

func begin() (s supervisor, err error) {
	if s.Spec, err = readJSON[Spec](specFile); err != nil {
		return s, err
	}
	secrets, err := io.ReadAll(os.Stdin)
	if err != nil {
		return s, err
	}
	s.Secrets = strings.FieldsFunc(string(secrets), func(r rune) bool { return r == 0 })
	if s.self, err = lookUp(os.Getpid()); err != nil {
		return s, err
	}
	if s.Owner != 0 {
		if s.owner, err = lookUp(s.Owner); err != nil {
			return s, err
		}
	}
	lock, err := os.OpenFile(s.evidence(lockFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return s, err
	}
	_, err = lock.WriteString(s.self.String())
	if err := errors.Join(err, lock.Close(), os.WriteFile(supervisorFile, []byte(s.self.String()), 0o600)); err != nil {
		return s, err
	}
	s.log, err = newRecorder(s.Log(), s.MaxOutput, s.Box.Limits.Reserve)
	return s, err
}

func (s supervisor) finish(result Result) error {
	if tampered := s.tampered(); len(tampered) > 0 {
		result.ExitCode, result.Problem = ExitTampered, "something else changed "+strings.Join(tampered, ", ")
		result.Escaped = append(tampered, result.Escaped...)
	}
	result.EndedAt = time.Now().UTC()
	if err := errors.Join(s.log.sync(), writeJSON(resultFile, result)); err != nil {
		return err
	}
	if err := writeDurably(s.evidence(exitFile), fmt.Sprintf("EXIT:%d\n", result.ExitCode)); err != nil {
		return err
	}
	return os.RemoveAll(s.evidence(lockFile))
}

// tampered lists the files of the evidence that are not as the supervisor left them.
func (s supervisor) tampered() []string {
	var changed []string
	if holder, _ := readProcess(s.evidence(lockFile)); holder != s.self {
		changed = append(changed, "evidence/"+lockFile)
	}
	if !s.log.intact() {
		changed = append(changed, "evidence/"+logFile)
	}
	entries, _ := os.ReadDir(s.Evidence) // If the folder is gone, so is the lock.
	for _, entry := range entries {
		if name := entry.Name(); name != lockFile && name != logFile && len(changed) < maxEscaped {
			changed = append(changed, "evidence/"+name)
		}
	}
	return changed
}
