package doctor

import (
	"fmt"
	"strings"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/internal/run/runs"
	"github.com/leasehub/leasehub/internal/text"
)

// describeLimits says which limits a command has, and what keeps each.
func describeLimits(s config.Sandbox) Finding {
	l := runs.BareBox(s).Limits
	memoryBy, cpuBy := "by watching its processes", "by watching its processes"
	if s.Container.Image != "" {
		l.Memory, memoryBy, cpuBy = s.Container.Memory, "by the container", "for each process, by the kernel"
	} else if l.UsesCgroups() {
		memoryBy, cpuBy = "by a cgroup", "by a cgroup"
	}
	describe := func(what, key string, set bool, amount, means string) string {
		if !set {
			return fmt.Sprintf("%s is not limited (sandbox.%s)", what, key)
		}
		return fmt.Sprintf("%s %s, %s", what, amount, means)
	}
	return passed("limits", strings.Join([]string{
		describe("memory", "memory", l.Memory > 0, text.Size(l.Memory), memoryBy),
		describe("processor time", "max_cpu_time", l.CPUTime > 0, l.CPUTime.String(), cpuBy),
		describe("disk", "max_disk", l.Disk > 0, text.Size(l.Disk), "by measuring its folders"),
	}, "; "))
}

func checkDisk(cfg *config.Config) Finding {
	const check = "disk"
	reserve := disk.ReserveIn(cfg.DataDir, cfg.Limits.DiskReserve)
	if err := reserve.Check(); err != nil {
		return advise(Failed, check, err.Error()+", so new runs and pushes are refused", "free some space on the disk of "+cfg.DataDir+", or delete runs that `leasehub run list` shows")
	}
	detail := text.Size(reserve.Bytes) + " is kept for the database"
	if free, err := reserve.Free(); err == nil {
		detail = text.Size(free) + " is free, and " + detail
	}
	return passed(check, detail)
}
