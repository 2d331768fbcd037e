package task

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
)

// detached gives a supervisor a session of its own, out of reach of the hub's terminal.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// lookUp returns the living process that has a pid.
func lookUp(pid int) (process, error) {
	const stateField, startField, ticksASecond = 0, 19, 100
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return process{}, err
	}
	// The name, in brackets, may itself hold spaces and brackets.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= startField || fields[stateField] == "Z" || fields[stateField] == "X" {
		return process{}, errors.New("the process has ended")
	}
	system, err := os.ReadFile("/proc/stat")
	if err != nil {
		return process{}, err
	}
	_, bootLine, _ := strings.Cut(string(system), "\nbtime ")
	var ticks, boot int64
	_, err = fmt.Sscan(fields[startField]+" "+bootLine, &ticks, &boot)
	return process{pid, boot + ticks/ticksASecond}, err
}

// lives allows a second of difference, as the kernel's time of boot moves when the clock is adjusted.
func (p process) lives() bool {
	now, err := lookUp(p.pid)
	return err == nil && now.start >= p.start-1 && now.start <= p.start+1
}

func (p process) terminate() bool {
	// The handle is taken before the check, so that the signal goes to what was checked.
	handle, err := os.FindProcess(p.pid)
	if err != nil {
		return false
	}
	defer handle.Release() //nolint:errcheck // It only closes a descriptor.
	return p.lives() && handle.Signal(syscall.SIGTERM) == nil
}

// dial connects to a socket in a folder whose path may be too long for a socket's address.
func dial(dir, name string) (net.Conn, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return net.Dial("unix", fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), name))
}
