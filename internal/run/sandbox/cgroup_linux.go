package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const cgroupRoot = "/sys/fs/cgroup"

// A cgroup holds one command. There the kernel keeps the limit of memory, and counts processor time.
type cgroup struct{ dir *os.File }

// delegatedCgroup returns the cgroup above this process's own if systemd has marked that
// as delegated, and otherwise "". It cannot be the process's own, because a cgroup that
// has processes gives its children no controllers.
func delegatedCgroup() string {
	membership, _ := os.ReadFile("/proc/self/cgroup") // Without it there is none.
	own, unified := strings.CutPrefix(strings.TrimSpace(string(membership)), "0::/")
	if !unified || own == "" {
		return ""
	}
	parent := filepath.Dir(filepath.Join(cgroupRoot, own))
	marked := slices.ContainsFunc([]string{"user.delegate", "trusted.delegate"}, func(name string) bool {
		var value [1]byte
		_, err := unix.Getxattr(parent, name, value[:])
		return err == nil && value[0] == '1'
	})
	if !marked {
		return ""
	}
	return parent
}

// newCgroup returns nil if the limits need none, or none can be had.
func newCgroup(l Limits) *cgroup {
	if l.Memory == 0 && l.CPUTime == 0 {
		return nil
	}
	parent := delegatedCgroup()
	if parent == "" || setControl(parent, "cgroup.subtree_control", "+memory") != nil {
		return nil
	}
	path, err := os.MkdirTemp(parent, "leasehub-command-")
	if err != nil {
		return nil
	}
	if l.Memory > 0 {
		_ = setControl(path, "memory.swap.max", "0") // A kernel that does not count swap lacks it.
		err = errors.Join(setControl(path, "memory.max", strconv.FormatInt(l.Memory, 10)), setControl(path, "memory.oom.group", "1"))
	}
	var dir *os.File
	if err == nil {
		dir, err = os.Open(path)
	}
	if err != nil {
		_ = os.Remove(path) // It is empty, and harms nothing if it stays.
		return nil
	}
	return &cgroup{dir}
}

func setControl(dir, name, value string) error {
	return os.WriteFile(filepath.Join(dir, name), []byte(value), 0o600)
}

func (g *cgroup) cpuTime() time.Duration {
	used, _ := sumOf(filepath.Join(g.dir.Name(), "cpu.stat"), "usage_usec")
	return time.Duration(used) * time.Microsecond
}

func (g *cgroup) ranOutOfMemory() bool {
	times, _ := sumOf(filepath.Join(g.dir.Name(), "memory.events"), "oom")
	return times > 0
}

// remove waits a moment for processes that were killed to be gone.
func (g *cgroup) remove() {
	_ = g.dir.Close() // It was only read.
	for tries := 0; tries < 100 && errors.Is(os.Remove(g.dir.Name()), unix.EBUSY); tries++ {
		time.Sleep(10 * time.Millisecond)
	}
}

// UsesCgroups reports whether a cgroup keeps these limits of memory and processor time
// for a command that this process starts in bubblewrap. Otherwise its processes are watched.
func (l Limits) UsesCgroups() bool {
	group := newCgroup(l)
	if group != nil {
		group.remove()
	}
	return group != nil
}
