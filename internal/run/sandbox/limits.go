package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/text"
)

// watchPeriod is how often a command is measured against its limits.
const watchPeriod = 100 * time.Millisecond

// Limits stop a runaway command, with an error that names the limit. Zero is no limit.
// None bounds address space, of which Node and Go reserve far more than they use.
type Limits struct {
	// Memory is the bytes that its processes may hold together. A container has its own.
	Memory int64
	// CPUTime is the processor time that they may use together, or in a container each.
	CPUTime time.Duration
	// Disk is the bytes that the files may take which it makes or changes in its writable mounts.
	Disk int64
	// Reserve stops it if it writes while the disk is down to that.
	Reserve disk.Reserve
}

func (l Limits) pastMemory() error {
	return fmt.Errorf("it used more than the %s of sandbox.memory", text.Size(l.Memory))
}

func (l Limits) pastCPUTime() error {
	return fmt.Errorf("it used more than the %v of processor time of sandbox.max_cpu_time", l.CPUTime)
}

// A diskWatch measures what one command writes.
type diskWatch struct {
	Limits
	dirs  []string
	began time.Time
	// roomAt is when the disk was last seen to have more than its reserve.
	roomAt time.Time
}

// withinDiskLimits runs a back end, and ends its context if the command writes too much.
func (b Box) withinDiskLimits(ctx context.Context, run func(context.Context) (int, error)) (int, error) {
	if b.Limits.Disk == 0 && b.Limits.Reserve.Bytes == 0 {
		return run(ctx)
	}
	w := diskWatch{Limits: b.Limits, began: time.Now(), roomAt: time.Now()}
	for _, m := range b.Mounts {
		if m.Writable && !slices.Contains(w.dirs, m.Host) {
			w.dirs = append(w.dirs, m.Host)
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		w.watch(ctx, stop)
	}()
	code, err := run(ctx)
	stop(nil)
	<-watched
	// A quick command can pass a limit between two looks.
	if err == nil {
		err = w.checkLimit()
	}
	if err == nil && code != 0 || err != nil && disk.IsNoSpace(err) {
		err = cmp.Or(w.checkReserve(), err)
	}
	return code, err
}

// watch spends a tenth of its time at most on walking the folders.
func (w *diskWatch) watch(ctx context.Context, stop context.CancelCauseFunc) {
	var limitDue, reserveDue time.Time
	paced := func(due *time.Time, check func() error) {
		if began := time.Now(); began.After(*due) {
			if err := check(); err != nil {
				stop(err)
			}
			*due = began.Add(10 * time.Since(began))
		}
	}
	for loop.Sleep(ctx, watchPeriod, nil) {
		paced(&reserveDue, w.checkReserve)
		paced(&limitDue, w.checkLimit)
	}
}

func (w *diskWatch) checkLimit() error {
	if w.Disk > 0 && disk.WrittenSince(w.began, w.dirs) > w.Disk {
		return fmt.Errorf("it wrote more than the %s of sandbox.max_disk", text.Size(w.Disk))
	}
	return nil
}

// runawayReserves is how many times the reserve a command must have written for a full disk to be its own failure.
const runawayReserves = 4

// checkReserve spares a command that writes next to nothing: it is not the cause, and may be clearing up.
// The error is a [disk.ErrFull] unless the command is plainly the cause.
func (w *diskWatch) checkReserve() error {
	now := time.Now()
	full := w.Reserve.Check()
	if full == nil {
		w.roomAt = now
	}
	if full == nil || disk.WrittenSince(w.roomAt, w.dirs) <= min(w.Reserve.Bytes/32, 1<<20) {
		return nil
	}
	if written := disk.WrittenSince(w.began, w.dirs); written > runawayReserves*w.Reserve.Bytes {
		return fmt.Errorf("it wrote %s, and so %s", text.Size(written), full.Error())
	}
	return full
}
