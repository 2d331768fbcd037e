package disk

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// describe goes by blocks and by the time of the last change, since a file may have
// holes, and tar gives it an old time of modification.
func describe(info fs.FileInfo) footprint {
	stat := info.Sys().(*syscall.Stat_t)
	f := footprint{size: stat.Blocks * 512, changed: time.Unix(stat.Ctim.Unix())}
	if stat.Nlink > 1 {
		f.shared = stat.Ino
	}
	return f
}

func allocate(file *os.File, size int64) error {
	err := syscall.Fallocate(int(file.Fd()), 0, 0, size)
	if errors.Is(err, errors.ErrUnsupported) {
		return writeZeros(file, size)
	}
	return err
}
