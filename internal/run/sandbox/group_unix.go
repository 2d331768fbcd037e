//go:build unix

package sandbox

import (
	"os"
	"syscall"
)

// ownGroup keeps a terminal's Ctrl-C from a child, so that its parent decides what that means.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func killGroup(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGKILL) }
