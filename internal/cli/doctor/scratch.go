package doctor

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/app"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/hub"
	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/internal/run/images"
	"github.com/leasehub/leasehub/internal/run/runs"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// A scratch hub has the real one's services, with a store and copies of its own and no
// background work. So the doctor tries just what the hub would do, and disturbs none.
type scratch struct {
	*app.App
	real *config.Config
	// keys has, by name, those under which the real hub keeps its projects' files.
	keys map[string]projects.Key
}

func openScratch(ctx context.Context, cfg *config.Config, program string) (_ *scratch, err error) {
	s := &scratch{real: cfg}
	if s.keys, err = recordedKeys(ctx, cfg); err != nil {
		return nil, err
	}
	own := *cfg
	own.Database, own.RunsURL, own.Images.RebuildOnLockChange = "", "", false
	// In the data folder if there is one, from where a build cache can be moved into place.
	if own.DataDir, err = os.MkdirTemp(cfg.DataDir, ".doctor-"); err != nil {
		if own.DataDir, err = os.MkdirTemp("", "leasehub-doctor-"); err != nil {
			return nil, err
		}
		s.keys = nil
	}
	db, err := hub.OpenStore(ctx, &own)
	if err != nil {
		return nil, errors.Join(err, worktree.Remove(own.DataDir))
	}
	whole, err := app.Open(ctx, app.Options{DB: db, Config: &own, Log: slog.New(slog.DiscardHandler), Program: program}, "", "")
	if err != nil {
		return nil, errors.Join(err, db.Close(), worktree.Remove(own.DataDir))
	}
	s.App = whole.App
	s.Runs.Hidden = []string{cfg.DataDir}
	return s, nil
}

func (s *scratch) close() error { return errors.Join(s.DB.Close(), worktree.Remove(s.Config.DataDir)) }

func recordedKeys(ctx context.Context, cfg *config.Config) (map[string]projects.Key, error) {
	if cfg.Database == "" && !hub.HasRun(cfg) {
		return nil, nil
	}
	db, err := hub.OpenStore(ctx, cfg)
	if err != nil {
		return nil, err
	}
	table, err := store.Get(ctx, db, identity.Load)
	if err := errors.Join(err, db.Close()); err != nil {
		return nil, err
	}
	keys := make(map[string]projects.Key)
	for _, b := range table.Bind(identity.Listing{Entries: cfg.Projects}) {
		if b.Stopped == nil {
			keys[b.Entry.Name] = b.Key
		}
	}
	return keys, nil
}

// prepare fetches a project, and gives it the real hub's images. One that is to have a
// run also gets its build caches, and the others borrow from its copy.
func (s *scratch) prepare(ctx context.Context, p *projects.Project, forRun bool) error {
	repo := s.Copies.Of(p.Key)
	if key, known := s.keys[p.Name]; known {
		err := link(images.Dir(s.real.DataDir, key), images.Dir(s.Config.DataDir, p.Key))
		if seeds := runs.SeedsDir(s.real.DataDir, key); forRun {
			err = errors.Join(err, os.MkdirAll(seeds, 0o700), link(seeds, runs.SeedsDir(s.Config.DataDir, p.Key)))
		} else {
			err = errors.Join(err, repo.Borrow(ctx, app.CopiesIn(s.real.DataDir).Of(key)))
		}
		if err != nil {
			return err
		}
	}
	return repo.Fetch(ctx, p)
}

func link(target, name string) error {
	target, err := filepath.Abs(target)
	return errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o700), os.Symlink(target, name))
}
