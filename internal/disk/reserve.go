// Package disk measures free space, and keeps a reserve of it for the store.
package disk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/leasehub/leasehub/internal/text"
)

// ErrFull means that a disk is down to its reserve, or that some work would take it there.
var ErrFull = errors.New("the hub's disk is full")

const (
	// A part of the reserve is a file, since a command can fill a disk between two looks at it.
	heldFile     = "reserve"
	maxHeldBytes = 8 << 20
)

// Reserve is space on a folder's disk that is left to the store. It has no state outside
// that folder, so the hub, its supervisors and the doctor agree. The zero value keeps none.
type Reserve struct {
	Dir   string
	Bytes int64
}

// ReserveIn returns the reserve for a folder: as much as is wanted, but a tenth of the
// disk at most. The folder need not exist yet.
func ReserveIn(dir string, wanted int64) Reserve {
	_, total, err := space(dir)
	if above := filepath.Dir(dir); errors.Is(err, os.ErrNotExist) && above != dir {
		return Reserve{dir, ReserveIn(above, wanted).Bytes}
	}
	return Reserve{dir, min(wanted, total/10)}
}

func (r Reserve) heldPath() string { return filepath.Join(r.Dir, heldFile) }
func (r Reserve) heldBytes() int64 { return min(r.Bytes/2, maxHeldBytes) }

// held returns the bytes that are set aside now.
func (r Reserve) held() int64 {
	if info, err := os.Stat(r.heldPath()); err == nil && r.Bytes > 0 {
		return info.Size()
	}
	return 0
}

// Free returns the bytes that are left, among them those that Hold has set aside.
func (r Reserve) Free() (int64, error) {
	held := r.held() // Read first, so that a release meanwhile shows no shortage that never was.
	free, _, err := space(r.Dir)
	return free + held, err
}

// Check returns an ErrFull if no more than the reserve is left. A disk that cannot be measured passes.
func (r Reserve) Check() error {
	if r.Bytes == 0 {
		return nil
	}
	if free, err := r.Free(); err == nil && free < r.Bytes {
		return fmt.Errorf("%w: %s is free, and limits.disk_reserve keeps %s for the database", ErrFull, text.Size(free), text.Size(r.Bytes))
	}
	return nil
}

// Hold sets a part of the reserve aside, unless that is done or there is no room for it.
func (r Reserve) Hold() error {
	if r.held() >= r.heldBytes() || r.Check() != nil {
		return nil //nolint:nilerr // Check tells of that.
	}
	file, err := os.OpenFile(r.heldPath(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(allocate(file, r.heldBytes()), file.Close())
}

// Release frees half of what Hold has set aside, if the disk has little else left. The
// rest is for the next command that fills it, so this one should have been stopped first.
func (r Reserve) Release() error {
	held := r.held()
	if free, _, _ := space(r.Dir); held == 0 || free >= held/4 { // A disk that cannot be measured holds nothing.
		return nil
	}
	return os.Truncate(r.heldPath(), held/2)
}

// Work that did not fit is tried again once this much more is free, or after this long.
const moreRoom, roomRetry = 1 << 20, 10 * time.Minute

// A Shortage is how a disk stood after some work did not fit. The zero value is none.
type Shortage struct {
	Free int64
	at   time.Time
}

// NoteShortage is for when the work has been cleared up.
func (r Reserve) NoteShortage() Shortage {
	free, _ := r.Free() // If it cannot be measured, time alone counts.
	return Shortage{free, time.Now()}
}

// Lasts reports whether trying the work again would only fill the disk again.
func (r Reserve) Lasts(s Shortage) bool {
	return time.Since(s.at) < roomRetry && r.NoteShortage().Free < s.Free+moreRoom
}

// guardPeriod is short because git writes a pack about as fast as the disk takes it.
const guardPeriod = 10 * time.Millisecond

// Guard runs work that writes an unknown amount, and may use half of what is left of the
// reserve. Beyond that its context ends. A failure for want of room is an ErrFull.
func (r Reserve) Guard(ctx context.Context, work func(context.Context) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var floor int64
	if before, _, err := space(r.Dir); err == nil && r.Bytes > 0 {
		floor = min(before, r.Bytes) / 2
		go r.watchFloor(ctx, floor, stop)
	}
	err := work(ctx)
	// Work can fill the disk between two looks, and git does not always say why it could not write.
	if err != nil && (errors.Is(context.Cause(ctx), ErrFull) || IsNoSpace(err) || r.isBelow(floor)) {
		return ErrFull
	}
	return err
}

func (r Reserve) isBelow(floor int64) bool {
	free, _, err := space(r.Dir)
	return err == nil && free < floor
}

func (r Reserve) watchFloor(ctx context.Context, floor int64, stop context.CancelCauseFunc) {
	ticker := time.NewTicker(guardPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if r.isBelow(floor) {
			stop(ErrFull)
		}
	}
}

// ReaderUntil returns a reader that ends with ctx, for work under Guard that writes what it reads.
func ReaderUntil(ctx context.Context, r io.Reader) io.Reader { return readerUntil{ctx, r} }

type readerUntil struct {
	ctx context.Context
	io.Reader
}

func (r readerUntil) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

// IsNoSpace reports whether a write failed for want of room, also if git made it.
func IsNoSpace(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || SaysNoSpace(err.Error())
}

// SaysNoSpace reports whether git's output tells of a write that failed for want of room.
func SaysNoSpace(output string) bool {
	return strings.Contains(output, "No space left on device") || strings.Contains(output, "Out of diskspace")
}

func writeZeros(file *os.File, size int64) error {
	_, err := file.Write(make([]byte, size))
	return err
}
