//go:build unix

package git

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// stopWithChildren has the end of a command's context stop the processes that git starts
// too, since one that writes a pack would go on. Asked to end, git removes its lock
// files. Killed, it would leave them in the way of every later write.
func stopWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error {
		if err := syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM); !errors.Is(err, syscall.ESRCH) {
			return err
		}
		return os.ErrProcessDone
	}
}
