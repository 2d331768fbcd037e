package sandbox

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// treeVariable marks every process that descends from one command, which a process group
// does not: agent programs start each of their shells in a new one.
const treeVariable = "LEASEHUB_PROCESS_TREE"

func (b Box) runUnconfined(ctx context.Context, command string, stdout, stderr io.Writer) (int, error) {
	mark := treeVariable + "=" + rand.Text()
	cmd := exec.CommandContext(ctx, "bash", "-c", command)
	cmd.Dir, cmd.Env = b.Dir, slices.Concat(os.Environ(), b.Env, b.Secrets, []string{mark})
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if b.Stdin != "" {
		cmd.Stdin = strings.NewReader(b.Stdin)
	}
	// What the command leaves running may hold its output open, and is killed after this.
	cmd.SysProcAttr, cmd.WaitDelay = ownGroup(), time.Second
	cmd.Cancel = func() error { return killGroup(cmd.Process) }
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	err := cmd.Wait()
	_ = killGroup(cmd.Process) // It is mostly empty by now.
	killMarked(mark)
	if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, exec.ErrWaitDelay) || ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return exitCode(cmd.ProcessState), err
}

// killMarked kills the processes that have a variable, on a system that has /proc. It
// looks again after each round, since one may have started another meanwhile.
func killMarked(variable string) {
	const maxRounds = 100
	for round, found := 0, true; found && round < maxRounds; round++ {
		found = false
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			pid, err := strconv.Atoi(entry.Name())
			if err != nil {
				continue
			}
			environment, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "environ")) // Another user's cannot be read.
			if !bytes.Contains(environment, []byte(variable)) {
				continue
			}
			if process, err := os.FindProcess(pid); err == nil {
				found = process.Kill() == nil || found
				_ = process.Release()
			}
		}
	}
}
