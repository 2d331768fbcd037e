//go:build !unix

package git

import "os/exec"

// Without signals, the end of a command's context kills git alone.
func stopWithChildren(*exec.Cmd) {}
