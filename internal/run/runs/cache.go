package runs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/run/sandbox"
	"github.com/leasehub/leasehub/projects"
)

// A seed is the ~/.cache that the verify command has left on a project's default branch.
// Each verification starts with a copy of the newest, and that copy ends with its run. So
// only code that has landed can put anything before another issue's verification.

// insideSeed is where a verification has, read-only, the seed that its cache links to.
const insideSeed = inside + "/seed"

func (r Run) cacheDir() string { return filepath.Join(r.tmpDir(), ".cache") }

// seedNote is a file that names the seed which a run has mounted.
func (r Run) seedNote() string { return filepath.Join(r.dir, "seed") }

// SeedsDir returns the folder of a project's seeds.
func SeedsDir(dataDir string, project projects.Key) string {
	return filepath.Join(dataDir, "caches", string(project))
}

// seeds returns the paths of a project's, the oldest first.
func (s *Service) seeds(project projects.Key) (paths []string) {
	dir := SeedsDir(s.Config.DataDir, project)
	entries, _ := os.ReadDir(dir) // A project starts with none.
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

// warm gives a verification its cache. Where that fails, it is only slower.
func (s *Service) warm(r Run, box *sandbox.Box) {
	s.seedsInUse.RLock()
	defer s.seedsInUse.RUnlock()
	seeds := s.seeds(r.Key)
	if len(seeds) == 0 {
		return
	}
	newest, linked := seeds[len(seeds)-1], r.ownerID != seeder // What is to be a seed must stand alone.
	if err := errors.Join(os.WriteFile(r.seedNote(), []byte(newest), 0o600), copySeed(newest, r.cacheDir(), linked)); err != nil {
		s.Log.Warn("cannot copy the build cache, so verify starts without", "run", r.ID, "error", errors.Join(err, worktree.Remove(r.cacheDir())))
		return
	}
	box.Mounts = append(box.Mounts, sandbox.Mount{Host: newest, Path: insideSeed})
}

// isGoOutput reports whether a file of a cache is one that Go names by its hash, and so
// never rewrites. Those are nearly all the bytes of its cache.
func isGoOutput(name string) bool {
	return strings.HasPrefix(name, "go-build/") && strings.HasSuffix(name, "-d")
}

// copySeed copies folders and regular files, and nothing that they lead to. With linked, it makes links for Go's outputs.
func copySeed(seed, to string, linked bool) error {
	from, err := os.OpenRoot(seed)
	if err != nil {
		return err
	}
	defer from.Close()
	var copies errgroup.Group
	copies.SetLimit(4)
	err = fs.WalkDir(from.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch target := filepath.Join(to, name); {
		case err != nil:
			return err
		case entry.IsDir():
			return os.Mkdir(target, 0o700)
		case entry.Type().IsRegular() && linked && isGoOutput(name):
			copies.Go(func() error { return os.Symlink(path.Join(insideSeed, name), target) })
		case entry.Type().IsRegular():
			copies.Go(func() error { return copyFile(from, name, target) })
		}
		return nil
	})
	return errors.Join(err, copies.Wait())
}

// copyFile keeps the file's time, by which programs trim their caches.
func copyFile(from *os.Root, name, target string) error {
	source, err := from.Open(name)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Close(), os.Chtimes(target, time.Time{}, info.ModTime()))
}

// dropCache removes an ended run's cache in the background, as that takes longer than
// making it did. What a crash leaves goes with the rest of the run.
func (s *Service) dropCache(r Run) {
	spent := filepath.Join(r.dir, "spent-cache")
	if info, _ := os.Lstat(r.cacheDir()); info == nil || !info.IsDir() || r.ownerID == seeder || os.Rename(r.cacheDir(), spent) != nil {
		return // It is removed with the run's other files.
	}
	go func() {
		if err := worktree.Remove(spent); err != nil {
			s.Log.Warn("cannot remove a build cache", "run", r.ID, "error", err)
		}
	}()
}

// keepAsSeed makes the cache of an ended run the newest seed, if it has one.
func (s *Service) keepAsSeed(r Run) error {
	if info, _ := os.Lstat(r.cacheDir()); info == nil || !info.IsDir() {
		return nil
	}
	dir := SeedsDir(s.Config.DataDir, r.Key)
	if err := errors.Join(worktree.RestorePermissions(r.cacheDir()), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	return os.Rename(r.cacheDir(), filepath.Join(dir, fmt.Sprintf("%019d", time.Now().UnixNano())))
}

// pruneSeeds removes all of a project's but the newest, and those that runs have mounted.
func (s *Service) pruneSeeds(ctx context.Context, project projects.Key) error {
	if len(s.seeds(project)) < 2 {
		return nil
	}
	s.seedsInUse.Lock()
	unused := s.seeds(project)
	live, err := s.runs(ctx, `WHERE project = $1 AND kind = $2 AND state <> $3`, project, verifying, deleted)
	unused = unused[:max(len(unused)-1, 0)]
	for _, r := range live {
		mounted, _ := os.ReadFile(r.seedNote()) // A run that started cold has none.
		unused = slices.DeleteFunc(unused, func(seed string) bool { return seed == string(mounted) })
	}
	s.seedsInUse.Unlock()
	for i := 0; i < len(unused) && err == nil; i++ {
		err = worktree.Remove(unused[i])
	}
	return err
}
