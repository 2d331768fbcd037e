//go:build !linux

package task

import (
	"errors"
	"net"
	"syscall"
)

// Without a sandbox no task starts, so there is never a process to find.

func detached() *syscall.SysProcAttr        { return nil }
func lookUp(int) (process, error)           { return process{}, errors.ErrUnsupported }
func (process) lives() bool                 { return false }
func (process) terminate() bool             { return false }
func dial(string, string) (net.Conn, error) { return nil, errors.ErrUnsupported }
