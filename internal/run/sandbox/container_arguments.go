package sandbox

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
)

// containerReady is what a container prints first.
const containerReady = "checked"

// exitPastCPUTime is what a shell gives for a process that SIGXCPU has ended.
const exitPastCPUTime = 128 + 24

// containerChecks hold whatever the engine's settings and Container.RunArgs have added.
const containerChecks = `
refuse() { echo "the container $1" >&2; exit 1; }
status=$(</proc/self/status)
[[ $status == *CapBnd:?0000000000000000* && $status == *NoNewPrivs:?1* ]] || refuse "has capabilities, or can gain them"
for link in /sys/class/net/*/operstate; do [[ $link == */lo/* || $(<"$link") == down ]] || refuse "has a network"; done
image_path=$PATH`

// runArguments returns the command that starts the box's container.
func (b Box) runArguments(e engine, name string, merged bool) []string {
	args := []string{"run"}
	// What the command writes must belong to the hub's user. Windows has no such number.
	if uid := os.Getuid(); uid >= 0 {
		args = append(args, fmt.Sprintf("--user=%d:%d", uid, os.Getgid()))
		if e.podman && uid > 0 {
			args = append(args, "--userns=keep-id")
		}
	}
	// Of two values for a flag the later counts, so RunArgs can change only those above.
	args = append(args, e.RunArgs...)
	memory := strconv.FormatInt(e.Memory, 10)
	args = append(args, "--name", name, "--rm", "--interactive", "--pull=never", "--stop-timeout=0", "--no-healthcheck",
		"--log-driver=none", // The engine's log would have the secrets unmasked.
		"--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--network=none", "--hostname=sandbox",
		"--pids-limit", strconv.Itoa(b.MaxProcesses), "--memory", memory, "--memory-swap", memory)
	if e.podman {
		args = append(args, "--read-only-tmpfs=false")
	}
	// Docker adds the proxies of its own settings, with their passwords.
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY"} {
		args = append(args, "--env", name+"=", "--env", strings.ToLower(name)+"=")
	}

	p := prelude{
		prepare: containerChecks,
		ready:   "printf " + containerReady,
		// No exec: the first process must adopt orphans, and gets no signal that it does not handle.
		// Its own stderr is closed so that it reports no death in the command's output.
		run: `exec 3>&2 2>&-; PATH=$PATH:$image_path bash -c "$REPLY" 2>&3 3>&-; exit`,
	}
	if b.Limits.CPUTime > 0 {
		// The soft limit sends SIGXCPU, and the hard one kills a process that ignores that.
		seconds := int(math.Ceil(b.Limits.CPUTime.Seconds()))
		p.prepare += fmt.Sprintf("\nulimit -t %d && ulimit -S -t %d || exit 1", seconds+1, seconds)
	}
	if merged {
		p.ready += "; exec 2>&1"
	}
	args = append(args, b.containerMounts(e)...)
	return append(args, "--workdir", b.Dir, "--entrypoint", "bash", e.Image, "-c", p.script(b))
}

func (b Box) containerMounts(e engine) (args []string) {
	for _, m := range b.Mounts {
		args = append(args, m.flag())
	}
	for _, dir := range b.Toolchains {
		args = append(args, Mount{Host: dir, Path: dir}.flag())
		for path, isDir := range b.hiddenIn(dir) {
			switch {
			case !isDir:
				args = append(args, Mount{Host: "/dev/null", Path: path}.flag())
			case e.podman: // It would fill the tmpfs with what lies below.
				args = append(args, mountFlag("type=tmpfs", "target="+path, "ro", "notmpcopyup"))
			default:
				args = append(args, mountFlag("type=tmpfs", "target="+path, "ro"))
			}
		}
	}
	return args
}

func (m Mount) flag() string {
	fields := []string{"type=bind", "source=" + m.Host, "target=" + m.Path}
	if !m.Writable {
		fields = append(fields, "readonly")
	}
	return mountFlag(fields...)
}

// mountFlag quotes its fields as the engines read them, since a path may hold a comma.
func mountFlag(fields ...string) string {
	var record strings.Builder
	_ = csv.NewWriter(&record).WriteAll([][]string{fields}) // A Builder takes all.
	return "--mount=" + strings.TrimSuffix(record.String(), "\n")
}
