//go:build !linux

package sandbox

import (
	"context"
	"fmt"
	"io"
	"runtime"
)

func (Box) runInBubblewrap(context.Context, string, io.Writer, io.Writer) (int, error) {
	return 0, fmt.Errorf("%w: %s has no bubblewrap; set sandbox.backend to container, with a sandbox.image", ErrUnavailable, runtime.GOOS)
}

// UsesCgroups is false, since only Linux has them.
func (Limits) UsesCgroups() bool { return false }
