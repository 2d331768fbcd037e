//go:build unix

package config

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// replaceFile puts data in place of the file at path, which is a real path, in
// one step. The new file has the mode of the old and, where allowed, its owner.
func replaceFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	folder, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if isReadOnly(folder) {
		return fmt.Errorf("the folder %s is read-only", dir)
	}
	old, err := os.Stat(path)
	if err != nil {
		return err
	}

	// The file may hold secrets, so its copy stays beside it and starts out private.
	f, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer f.Cleanup() //nolint:errcheck // it acts only after another error

	// Only root may give a file away, but its owner may still set the group.
	if owner, ok := old.Sys().(*syscall.Stat_t); ok && f.Chown(int(owner.Uid), int(owner.Gid)) != nil {
		_ = f.Chown(-1, int(owner.Gid))
	}
	if err := f.Chmod(old.Mode()); err != nil {
		return err
	}
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.CloseAtomicallyReplace()
}
