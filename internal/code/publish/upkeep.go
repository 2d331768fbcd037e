package publish

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/projects"
)

const upkeepPeriod = time.Minute

func (s *Service) runUpkeep(ctx context.Context) {
	loop.Periodic{What: "tidy the copies of repositories", Period: upkeepPeriod, Do: func(ctx context.Context) (err error) {
		for _, p := range s.Registry.List() {
			err = errors.Join(err, s.Tidy(ctx, p))
		}
		return err
	}}.Run(ctx, s.Log)
}

// Tidy keeps a project's copy as quick as a new one: it repacks that, and drops the refs
// of the attempts at issues that landed longer ago than AttemptRetention.
func (s *Service) Tidy(ctx context.Context, p *projects.Project) error {
	repo := s.Copies.Of(p.Key)
	attempts, err := repo.Attempts()
	if err != nil {
		return err
	}
	landed, err := s.Coordinator.LandedBefore(ctx, p, slices.Collect(maps.Keys(attempts)), s.AttemptRetention)
	var refs []string
	for _, number := range landed {
		refs = append(refs, attempts[number]...)
	}
	return errors.Join(err, repo.Forget(ctx, refs), repo.RemoveLeftovers(ctx), repo.Repack(ctx))
}
