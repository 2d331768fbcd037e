package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// ownGroup keeps a console's Ctrl-C from a child, so that its parent decides what that means.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func killGroup(leader *os.Process) error {
	if !errors.Is(leader.Signal(syscall.Signal(0)), syscall.EWINDOWS) { // That is the answer until it has been waited for.
		return nil // Its id may be another's by now.
	}
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run()
}
