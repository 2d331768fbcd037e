//go:build linux || darwin

package disk

import "syscall"

// space returns the bytes that an ordinary user can still write, and the size of the disk.
func space(dir string) (free, total int64, err error) {
	var stat syscall.Statfs_t
	err = syscall.Statfs(dir, &stat)
	block := uint64(stat.Bsize)
	return int64(stat.Bavail * block), int64(stat.Blocks * block), err
}
