package sandbox

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// Each runaway is bounded, so that a broken limit fails the test and not the machine.
func TestALimitStopsTheCommandThatPassesItAndNoOther(t *testing.T) {
	t.Parallel()
	const hold = `hold() { printf -v held '%*s' "$1" ''; }; `
	for name, test := range map[string]struct {
		limits                 Limits
		runaway, cause, modest string
	}{
		"memory counts all processes, and a shared page once": {
			Limits{Memory: 48 << 20}, hold + `for i in {1..12}; do (hold 6000000; sleep 30; :) & done; wait`, "48MB of sandbox.memory",
			hold + `hold 6000000; for i in {1..12}; do (sleep 0.5; :) & done; wait`,
		},
		"processor time counts processes that have ended, and no sleep": {
			Limits{CPUTime: 300 * time.Millisecond}, `for i in {1..300}; do (for ((n = 0; n < 10000; n++)); do :; done); done`, "300ms of processor time of sandbox.max_cpu_time",
			`sleep 0.6`,
		},
		"disk counts files with old dates, and neither holes nor second names": {
			Limits{Disk: 2 << 20}, `for i in 1 2 3; do head -c 1M /dev/zero >$i; touch -d 2001-01-01 $i; done; sleep 30`, "2MB of sandbox.max_disk",
			`truncate -s 1G holes; head -c 1M /dev/zero >one; ln one two; ln one three; sleep 0.3`,
		},
		"disk holds for a command that ends at once": {Limits{Disk: 1 << 20}, `head -c 2M /dev/zero >big`, "1MB of sandbox.max_disk", `echo >small`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), 25*time.Second)
			defer cancel()
			runaway, modest := boxIn(testenv.Bubblewrap(t), t.TempDir()), boxIn(testenv.Bubblewrap(t), t.TempDir())
			runaway.Limits, modest.Limits = test.limits, test.limits
			stopped := make(chan error)
			go func() {
				_, err := runaway.Run(ctx, test.runaway, io.Discard, io.Discard)
				stopped <- err
			}()
			if code, err := modest.Run(ctx, test.modest, io.Discard, io.Discard); code != 0 || err != nil {
				t.Errorf("the command within the limit gave %d, %v", code, err)
			}
			if err := <-stopped; err == nil || !strings.Contains(err.Error(), test.cause) {
				t.Errorf("the runaway gave %v, want %q", err, test.cause)
			}
		})
	}
}

// Node reserves gigabytes of addresses for a WebAssembly memory, which a limit on address space would refuse.
func TestNodeIsLimitedByTheMemoryThatItFills(t *testing.T) {
	t.Parallel()
	node := testenv.Node(t)
	box := boxIn(testenv.Bubblewrap(t), t.TempDir())
	box.Toolchains, box.Limits = []string{filepath.Dir(filepath.Dir(node))}, Limits{Memory: 128 << 20}
	const reserve = `const memory = new WebAssembly.Memory({initial: 4096});` // 256 MB

	var said strings.Builder
	if code, err := box.Run(t.Context(), node+` -e '`+reserve+` setTimeout(() => {}, 500)'`, &said, &said); code != 0 || err != nil {
		t.Errorf("with its memory untouched Node gave %d, %v: %s", code, err, &said)
	}
	_, err := box.Run(t.Context(), node+` -e '`+reserve+` new Uint8Array(memory.buffer).fill(1); setTimeout(() => memory, 30000)'`, io.Discard, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "128MB of sandbox.memory") {
		t.Errorf("with its memory filled Node gave %v", err)
	}
}
