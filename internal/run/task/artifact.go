package task

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

// maxArtifactBytes bounds a file that is read whole.
const maxArtifactBytes = 64 << 10

// ErrNoFile means that a command has left something else where a plain file should be.
var ErrNoFile = errors.New("not a plain file within the folder")

// OpenFile opens a plain file in a folder that a command may write, and returns its size. No link leads it outside.
func OpenFile(dir, name string) (*os.File, int64, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, 0, err
	}
	defer root.Close()
	// Without O_NONBLOCK, opening a pipe would wait for a writer.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, os.ErrNotExist) {
		return nil, 0, err
	}
	if err != nil {
		return nil, 0, ErrNoFile
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0, errors.Join(ErrNoFile, file.Close())
	}
	return file, info.Size(), nil
}

// ReadArtifact reads a small file that a command has left in a folder.
func ReadArtifact(dir, name string) ([]byte, error) {
	file, size, err := OpenFile(dir, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if size > maxArtifactBytes {
		return nil, fmt.Errorf("it is over %d KB", maxArtifactBytes>>10)
	}
	return io.ReadAll(io.LimitReader(file, maxArtifactBytes))
}
