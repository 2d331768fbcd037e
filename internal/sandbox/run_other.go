//go:build !linux

package sandbox

import (
	"context"
	"fmt"
	"io"
	"runtime"
)

// Supported says why this system has no sandbox.
func Supported() error {
	return fmt.Errorf("%w on %s: run the hub on Linux", ErrUnavailable, runtime.GOOS)
}

// Run never starts the command.
func (Box) Run(context.Context, string, io.Writer, io.Writer) (int, error) { return 0, Supported() }
