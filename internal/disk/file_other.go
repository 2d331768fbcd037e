//go:build !linux

package disk

import (
	"io/fs"
	"os"
)

func describe(info fs.FileInfo) footprint {
	return footprint{size: info.Size(), changed: info.ModTime()}
}

func allocate(file *os.File, size int64) error { return writeZeros(file, size) }
