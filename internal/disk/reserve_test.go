package disk_test

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"testing"

	"github.com/leasehub/leasehub/internal/disk"
)

func TestAGuardKnowsEachWayOfSayingThatTheDiskIsFull(t *testing.T) {
	reserve := disk.ReserveIn(t.TempDir(), 1<<20)
	for failure, full := range map[error]bool{
		fmt.Errorf("write a file: %w", syscall.ENOSPC):                                 true,
		fmt.Errorf("in a guard of its own: %w", disk.ErrFull):                          true,
		errors.New("fatal: write error: No space left on device"):                      true,
		errors.New("fatal: sha1 file '.git/index.lock' write error. Out of diskspace"): true,
		errors.New("fatal: not a git repository"):                                      false,
	} {
		err := reserve.Guard(t.Context(), func(context.Context) error { return failure })
		if err == nil || errors.Is(err, disk.ErrFull) != full {
			t.Errorf("%q became %v", failure, err)
		}
	}
}
