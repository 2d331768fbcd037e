// Package sandbox runs a command where it can reach nothing but what it was given:
// no network, no other process, none of the caller's environment, and of the file
// system only the listed mounts and the programs of the machine, or of a container's
// image. A command runs in a sandbox that has been checked, or not at all, unless its
// operator has asked for none.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// ErrUnavailable means that the command never started. Its text has the remedy.
var ErrUnavailable = errors.New("the sandbox cannot be set up")

// setupTimeout is how long a back end may take to build a sandbox, or to remove one.
const setupTimeout = time.Minute

// Supported says why this system has no back end, if it has none.
func Supported() error {
	if !slices.Contains([]string{"linux", "darwin", "windows"}, runtime.GOOS) {
		return fmt.Errorf("%w on %s: run the hub on Linux", ErrUnavailable, runtime.GOOS)
	}
	return nil
}

// Box describes a sandbox.
type Box struct {
	// Program is the path of bubblewrap. Empty means the one on PATH.
	Program string
	// Container takes the place of bubblewrap if it has an image.
	Container Container
	// Unconfined runs the command as any other child of this process, with its environment
	// and then Env. Of the other fields only Dir, Secrets and Stdin count.
	Unconfined bool `json:",omitempty"`
	// Toolchains are folders that can be read, beside /usr, at their own paths.
	Toolchains []string
	// Hidden are files and folders that stay out of sight even where they lie in
	// /usr or in a toolchain.
	Hidden []string
	Mounts []Mount
	// Dir is the working folder, as the command sees it.
	Dir string
	// Env is the environment, as NAME=value.
	Env []string
	// Secrets are further variables, which reach the command through a pipe alone.
	Secrets []string `json:"-"`
	// Stdin is all that the command can read from its standard input.
	Stdin string
	// Service is a program, with its arguments, that runs beside the command and has no
	// secrets. It must print a line once it is ready, or the sandbox is unavailable.
	Service []string
	// MaxProcesses is where the kernel refuses more, or else the command is stopped.
	MaxProcesses int
	Limits       Limits `json:",omitzero"`
}

// The back ends.
const (
	BackendBubblewrap = "bubblewrap"
	BackendContainer  = "container"
	BackendNone       = "none"
)

// Backend names what runs the box.
func (b Box) Backend() string {
	switch {
	case b.Unconfined:
		return BackendNone
	case b.Container.Image != "":
		return BackendContainer
	}
	return BackendBubblewrap
}

// Run runs a bash command and returns its exit code. When ctx ends, or the command or
// this process does, every process that it started is killed; if ctx ended first, its
// cause is returned. Stdout and stderr keep their order if they are the same writer.
func (b Box) Run(ctx context.Context, command string, stdout, stderr io.Writer) (int, error) {
	if b.Backend() == BackendNone {
		return b.runUnconfined(ctx, command, stdout, stderr)
	}
	return b.withinDiskLimits(ctx, func(ctx context.Context) (int, error) {
		if b.Backend() == BackendBubblewrap {
			return b.runInBubblewrap(ctx, command, stdout, stderr)
		}
		code, err := b.runInContainer(ctx, command, stdout, stderr)
		if err == nil && code == exitPastCPUTime && b.Limits.CPUTime > 0 {
			err = b.Limits.pastCPUTime()
		}
		return code, err
	})
}

// exitCode is that of a back end's own process, as a shell would give it.
func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// Mount shows a file or folder of the host at a path in the sandbox. The path must
// not lie below a writable mount, where a command could have put a link.
type Mount struct {
	Host     string
	Path     string
	Writable bool
}
