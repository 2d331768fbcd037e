package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// A copier copies files that git and commands are changing.
type copier struct {
	from, to *os.Root
	target   fs.FileInfo // the top of to
}

// copy copies what a folder has under the last part of name, which is its path from the
// top. It reads through that folder alone, so a link that a command plants leads nowhere.
func (c copier) copy(ctx context.Context, parent *os.Root, name string) error {
	if err := ctx.Err(); err != nil || isScratch(name) {
		return err
	}
	info, err := parent.Lstat(path.Base(name))
	switch {
	case err != nil:
	case os.SameFile(info, c.target):
		return fmt.Errorf("the backup would lie in %s, and so hold itself; name a folder elsewhere", path.Dir(name))
	case info.IsDir():
		return c.copyFolder(ctx, parent, name)
	case info.Mode().IsRegular():
		err = c.copyFile(parent, name, info)
	case info.Mode()&fs.ModeSymlink != 0:
		var target string
		if target, err = parent.Readlink(path.Base(name)); err == nil {
			err = c.to.Symlink(target, name)
		}
	}
	if err != nil {
		return fmt.Errorf("copying %s: %w", name, err)
	}
	return nil
}

// maxListings bounds how often a folder is read again because something in it went away.
const maxListings = 5

// copyFolder looks again if a file has gone, since git may have repacked it under another name.
func (c copier) copyFolder(ctx context.Context, parent *os.Root, name string) error {
	folder, err := parent.OpenRoot(path.Base(name))
	if err != nil {
		return fmt.Errorf("copying %s: %w", name, err)
	}
	defer folder.Close()
	if err := c.to.Mkdir(name, 0o700); err != nil {
		return err
	}
	if isTmp, _ := path.Match("runs/*/tmp", name); isTmp {
		return nil
	}
	copied := make(map[string]bool)
	for listings, changed := 0, true; changed && listings < maxListings; listings++ {
		entries, err := fs.ReadDir(folder.FS(), ".")
		if err != nil {
			return fmt.Errorf("copying %s: %w", name, err)
		}
		slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return rank(a.Name()) - rank(b.Name()) })
		changed = false
		for _, entry := range entries {
			if copied[entry.Name()] {
				continue
			}
			copied[entry.Name()] = true
			if err := c.copy(ctx, folder, path.Join(name, entry.Name())); errors.Is(err, fs.ErrNotExist) {
				changed = true
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

// rank puts refs before the objects that they name, and the repositories that borrow
// objects before those that lend them. By the alphabet, loose objects come before packs.
func rank(name string) int {
	switch name {
	case "refs", "review":
		return 0
	case "objects":
		return 2
	case "lfs":
		return 3
	}
	return 1
}

// isScratch is true of git's locks, which would block a restored repository, and of its unfinished objects.
func isScratch(name string) bool {
	return strings.Contains(name, ".git/") && (strings.HasSuffix(name, ".lock") || strings.Contains(name, "/objects/") && strings.HasPrefix(path.Base(name), "tmp_"))
}

func (c copier) copyFile(parent *os.Root, name string, info fs.FileInfo) error {
	source, err := parent.OpenFile(path.Base(name), os.O_RDONLY|syscall.O_NONBLOCK, 0) // It may have become a pipe.
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := c.to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Sync(), file.Close())
}
