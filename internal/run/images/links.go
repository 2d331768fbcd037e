package images

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/text"
)

// linkedMark is a file in each node_modules that has all its links.
const linkedMark = ".leasehub-image"

// managersFiles are the hidden entries that are linked too: the folder into which pnpm's
// links lead, and the record by which Yarn finds a package's programs.
var managersFiles = []string{".pnpm", ".yarn-state.yml"}

// linkPackages gives a worktree a node_modules wherever the layer has one.
//
// A mount cannot do this, because none may lie below a folder that a command can write.
// Nor can one link, which git would list and save. So each is a real folder that ignores
// itself and has a link for each package. Tools can then also keep their caches in it.
func (l layer) linkPackages(worktree string) error {
	from, err := os.OpenRoot(l.root())
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenRoot(worktree)
	if err != nil {
		return err
	}
	defer to.Close()

	k := linker{from, to}
	for _, dir := range foldersWith(l.plan.Files, "package.json") {
		modules := path.Join(dir, "node_modules")
		if !isFolder(from, path.Join(filesDir, modules)) || !isFolder(to, dir) {
			continue
		}
		// A folder that a command has closed is passed over, or no command could open it again.
		if err := k.provide(modules); err != nil && !errors.Is(err, fs.ErrPermission) {
			return api.NewError(
				api.Conflict,
				"the image's packages cannot be linked into "+modules+": "+text.Line(err.Error()),
				"Call again, and start_run if it goes on")
		}
	}
	return nil
}

func isFolder(root *os.Root, name string) bool {
	info, err := root.Lstat(name)
	return err == nil && info.IsDir()
}

// A linker trusts neither side: installers wrote the layer, and commands the worktree.
type linker struct{ layer, worktree *os.Root }

// provide only adds, so it can finish what a crash cut short, and refill a folder that
// npm ci has emptied before failing for want of a network.
func (k linker) provide(modules string) error {
	mark := path.Join(modules, linkedMark)
	if _, err := k.worktree.Lstat(mark); err == nil {
		return nil
	}
	if usable, err := k.folder(modules); !usable {
		return err
	}
	if err := errors.Join(k.create(path.Join(modules, ".gitignore"), "*\n"), k.link(modules)); err != nil {
		return err
	}
	return k.create(mark, "")
}

// folder makes one in the worktree, and reports false if something else has its name.
func (k linker) folder(name string) (usable bool, err error) {
	err = unlessThere(k.worktree.Mkdir(name, 0o755))
	return isFolder(k.worktree, name), err
}

// create opens no file that exists, since a command may have put a pipe there.
func (k linker) create(name, content string) error {
	file, err := k.worktree.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return unlessThere(err)
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

// link fills a folder with links. Those that npm made itself are relative and are copied,
// so that a workspace's package leads to the worktree's code.
func (k linker) link(dir string) error {
	if usable, err := k.folder(dir); !usable {
		return err
	}
	entries, err := fs.ReadDir(k.layer.FS(), path.Join(filesDir, dir))
	for i := 0; i < len(entries) && err == nil; i++ {
		entry, name := entries[i], path.Join(dir, entries[i].Name())
		target := path.Join(inside, filesDir, name)
		switch {
		case entry.Type() == fs.ModeSymlink:
			if target, err = k.layer.Readlink(path.Join(filesDir, name)); err == nil {
				err = unlessThere(k.worktree.Symlink(target, name))
			}
		case entry.IsDir() && (entry.Name() == ".bin" || strings.HasPrefix(entry.Name(), "@")):
			err = k.link(name)
		case !strings.HasPrefix(entry.Name(), ".") || slices.Contains(managersFiles, entry.Name()):
			err = unlessThere(k.worktree.Symlink(target, name))
		}
	}
	return err
}

func unlessThere(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
