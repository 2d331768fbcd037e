package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/leasehub/leasehub/internal/loop"
)

// watchProcesses stops a sandbox that has passed its limit of processes, memory or
// processor time. Group is its cgroup, if it has one.
func (b Box) watchProcesses(ctx context.Context, firstPID int, group *cgroup, stop context.CancelCauseFunc) {
	for loop.Sleep(ctx, watchPeriod, nil) {
		tree := processesOf(firstPID)
		cpuTime := tree.cpuTime
		if group != nil {
			cpuTime = group.cpuTime
		}
		switch l := b.Limits; {
		case len(tree) >= b.MaxProcesses:
			stop(errors.New("it had too many processes"))
		case l.Memory > 0 && group == nil && tree.holdsMore(l.Memory):
			stop(l.pastMemory())
		case l.CPUTime > 0 && cpuTime() > l.CPUTime:
			stop(l.pastCPUTime())
		}
	}
}

// A processTree is the folder of each of a sandbox's processes, in the sandbox's own /proc.
type processTree []string

func processesOf(firstPID int) (tree processTree) {
	proc := fmt.Sprintf("/proc/%d/root/proc", firstPID)
	entries, _ := os.ReadDir(proc) // It fails once the sandbox has ended.
	for _, entry := range entries {
		if name := entry.Name(); name[0] >= '0' && name[0] <= '9' {
			tree = append(tree, filepath.Join(proc, name))
		}
	}
	// Parents go first, so that a child that is waited for meanwhile does not count twice.
	slices.SortStableFunc(tree, func(a, b string) int { return len(a) - len(b) })
	return tree
}

// cpuTime includes the processes that have ended, whose time goes to whoever waited for them.
func (t processTree) cpuTime() (total time.Duration) {
	const firstTimeField, timeFields, tick = 11, 4, 10 * time.Millisecond
	for _, dir := range t {
		stat, _ := os.ReadFile(filepath.Join(dir, "stat")) // It may just have ended.
		// The name, in brackets, may itself hold spaces and brackets.
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) < firstTimeField+timeFields {
			continue
		}
		for _, field := range fields[firstTimeField:][:timeFields] {
			ticks, _ := strconv.ParseInt(field, 10, 64) // The kernel writes numbers.
			total += time.Duration(ticks) * tick
		}
	}
	return total
}

// holdsMore leaves out pages of files, which the kernel can drop. The quick count has a
// page once for each process that shares it, so the slow one has the last word.
func (t processTree) holdsMore(limit int64) bool {
	resident := make([]int64, len(t))
	var total int64
	for i, dir := range t {
		resident[i], _ = sumOf(filepath.Join(dir, "status"), "RssAnon:", "RssShmem:", "VmSwap:")
		total += resident[i]
	}
	for i := 0; i < len(t) && total<<10 > limit; i++ {
		if share, known := sumOf(filepath.Join(t[i], "smaps_rollup"), "Pss_Anon:", "Pss_Shmem:", "SwapPss:"); known {
			total -= resident[i] - share
		} else if _, err := os.Stat(t[i]); err != nil {
			total -= resident[i]
		}
	}
	return total<<10 > limit
}

// sumOf adds up the named lines of one of the kernel's tables, and reports whether it has them all.
func sumOf(path string, names ...string) (sum int64, complete bool) {
	table, _ := os.ReadFile(path) // One that is gone has no lines.
	found := 0
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > 1 && slices.Contains(names, fields[0]) {
			value, _ := strconv.ParseInt(fields[1], 10, 64) // The kernel writes numbers.
			sum += value
			found++
		}
	}
	return sum, found == len(names)
}
