package lfs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/leasehub/leasehub/internal/disk"
)

// ErrMismatch means that some content is not the object that it was given as.
var ErrMismatch = errors.New("the content does not have the LFS object's size and hash")

// Store is a folder of objects, laid out as git-lfs has them in .git/lfs. It is made
// when the first is put in. Every object given to it must be valid.
type Store string

// Path returns where an object is, or would be.
func (s Store) Path(o Object) string {
	return filepath.Join(string(s), "objects", o.ID[:2], o.ID[2:4], o.ID)
}

// Exists reports whether the store has ever had an object.
func (s Store) Exists() bool {
	_, err := os.Stat(string(s))
	return err == nil
}

// Has reports whether the store has an object.
func (s Store) Has(o Object) bool {
	info, err := os.Stat(s.Path(o))
	return err == nil && info.Size() == o.Size
}

// Lacks returns those of some objects that the store does not have.
func (s Store) Lacks(objects []Object) []Object {
	return slices.DeleteFunc(slices.Clone(objects), s.Has)
}

// Put checks an object's content, and returns once that is on disk.
func (s Store) Put(ctx context.Context, o Object, content io.Reader) error {
	scratch, path := filepath.Join(string(s), "tmp"), s.Path(o)
	if err := os.MkdirAll(scratch, 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(scratch, "")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, hash), io.LimitReader(disk.ReaderUntil(ctx, content), o.Size+1))
	if err == nil && (size != o.Size || hex.EncodeToString(hash.Sum(nil)) != o.ID) {
		err = ErrMismatch
	}
	if err := errors.Join(err, file.Chmod(0o644), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.Rename(file.Name(), path)); err != nil {
		return err
	}
	// Each folder on the way may be new. Windows cannot sync one.
	for path != filepath.Dir(string(s)) && err == nil && runtime.GOOS != "windows" {
		path = filepath.Dir(path)
		err = syncFolder(path)
	}
	return err
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// CopyTo gives another store those of some objects that s has.
func (s Store) CopyTo(ctx context.Context, to Store, objects []Object) error {
	for _, o := range objects {
		if !s.Has(o) || to.Has(o) {
			continue
		}
		file, err := os.Open(s.Path(o))
		if err != nil {
			return err
		}
		if err := errors.Join(to.Put(ctx, o, file), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Collect takes the objects that are not known from the store at name within dir, a folder that
// commands can write. It follows no link out of dir, and passes over whatever is not an object.
func (s Store) Collect(ctx context.Context, dir, name string, known func(Object) bool) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	files := unblocked{root}
	paths, err := fs.Glob(files, name+"/objects/??/??/*")
	for _, path := range paths {
		err = errors.Join(err, s.collect(ctx, files, path, known))
	}
	return err
}

func (s Store) collect(ctx context.Context, files fs.FS, path string, known func(Object) bool) error {
	file, err := files.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if o := (Object{info.Name(), info.Size()}); info.Mode().IsRegular() && o.Valid() && !known(o) {
		if err := s.Put(ctx, o, file); !errors.Is(err, ErrMismatch) {
			return err
		}
	}
	return nil
}

// unblocked opens files so that a pipe in the place of one holds nothing up.
type unblocked struct{ root *os.Root }

func (u unblocked) Open(name string) (fs.File, error) {
	return u.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}
