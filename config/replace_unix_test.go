//go:build unix

package config_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/leasehub/leasehub/config"
)

const inactiveProject = "projects: [{repo: acme/api, phase: inactive}]\n"

func TestWritePhaseKeepsTheSymlinkAndMode(t *testing.T) {
	dir := tempDir(t)
	target, link := write(t, dir, oneProject), filepath.Join(tempDir(t), "link.yaml")
	must(t, os.Chmod(target, 0o664))
	must(t, os.Symlink(target, link))
	must(t, config.WritePhase(link, "api", config.Inactive))

	equal(t, read(t, target), inactiveProject)
	linked, err := os.Readlink(link)
	must(t, err)
	equal(t, linked, target)
	info, err := os.Stat(target)
	must(t, err)
	equal(t, info.Mode(), 0o664)
	files, err := os.ReadDir(dir)
	must(t, err)
	equal(t, len(files), 1)
}

func TestWritePhaseKeepsTheOwner(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	path := write(t, tempDir(t), oneProject)
	must(t, os.Chown(path, 1234, 5678))
	must(t, config.WritePhase(path, "api", config.Inactive))
	info, err := os.Stat(path)
	must(t, err)
	owner := info.Sys().(*syscall.Stat_t)
	equal(t, []uint32{owner.Uid, owner.Gid}, []uint32{1234, 5678})
}

func TestWritePhaseDoesNotDisturbAReader(t *testing.T) {
	path := write(t, tempDir(t), oneProject)
	reader, err := os.Open(path)
	must(t, err)
	defer reader.Close()
	must(t, config.WritePhase(path, "api", config.Inactive))

	seen, err := io.ReadAll(reader)
	must(t, err)
	equal(t, string(seen), oneProject)
	equal(t, read(t, path), inactiveProject)
}

func TestWritePhaseHonoursAReadOnlyFolder(t *testing.T) {
	dir := tempDir(t)
	path := write(t, dir, oneProject)
	must(t, os.Chmod(dir, 0o500))
	t.Cleanup(func() { must(t, os.Chmod(dir, 0o700)) })
	err := config.WritePhase(path, "api", config.Inactive)
	equal(t, fmt.Sprint(err), "write config: the folder "+dir+" is read-only")
	equal(t, read(t, path), oneProject)
}
