package images

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/projects"
)

// keptLayers is how many built layers a profile names for good: those last used.
const keptLayers = 2

// Watch clears away the layers that no profile names any more, until ctx ends.
func (s *Service) Watch(ctx context.Context) {
	loop.Periodic{What: "clear away old images", Period: min(s.Config.WorktreeRetention, time.Hour), Do: s.cleanUp}.Run(ctx, s.Log)
}

func (s *Service) cleanUp(context.Context) error {
	folders, err := os.ReadDir(Dir(s.Config.DataDir, ""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// Each task's start is a use. By then the last has ended, and its worktree has been removed.
	unusedSince := time.Now().Add(-s.Config.Sandbox.MaxTimeout - s.Config.WorktreeRetention)
	for _, folder := range folders {
		err = errors.Join(err, s.clearProject(projects.Key(folder.Name()), unusedSince))
	}
	return err
}

func (s *Service) clearProject(project projects.Key, unusedSince time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	layers, err := s.layers(project)
	named := make(map[string]int) // by profile
	for _, l := range layers {
		switch {
		case l.task().Supervised():
		case l.state() == Built && named[l.plan.Profile] < keptLayers:
			named[l.plan.Profile]++
			fallthrough
		case l.usedAt.After(unusedSince):
			err = errors.Join(err, worktree.Remove(l.tmp()))
		default:
			err = errors.Join(err, l.remove())
		}
	}
	return err
}
