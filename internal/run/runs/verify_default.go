package runs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/projects"
)

// seeder owns the runs that verify the default branch. Theirs are the only caches that are kept.
const seeder = "(default branch)"

const (
	// reseedAfter is the least time between two of them, unless the first left no seed and the image has changed.
	reseedAfter = 10 * time.Minute
	// seedWait is the longest that a verification waits for a project's first seed.
	seedWait = 30 * time.Second
)

// VerifyDefault runs a project's verify command on the default branch of the hub's copy, and
// waits for the end. If ctx ends first, the command is stopped.
func (s *Service) VerifyDefault(ctx context.Context, p *projects.Project) (Verification, error) {
	head, err := s.Copies.Of(p.Key).Head()
	if err != nil {
		return Verification{}, api.NewError(api.NotReady, p.Name+" has no commit on its default branch", "Push a first commit")
	}
	r, t, err := s.startOnDefault(ctx, p, head.Commit)
	if err != nil {
		return Verification{}, asFault(err)
	}
	if t, err = s.AwaitTask(ctx, r, t.ID); err != nil {
		return Verification{}, errors.Join(err, s.endVerifying(context.WithoutCancel(ctx), r, false))
	}
	if err := s.endSeeding(ctx, r, t); err != nil {
		return Verification{}, err
	}
	r.state = deleted
	return s.verdict(ctx, r, t)
}

func (s *Service) startOnDefault(ctx context.Context, p *projects.Project, commit string) (Run, Task, error) {
	r := s.newRun(coordinator.Caller{ID: seeder, Name: events.Hub}, verifying, "", fmt.Sprintf("Verify %.10s to fill the build cache", commit))
	r.Project, r.Key = p.Name, p.Key
	return s.startVerify(ctx, r, p, commit)
}

// endSeeding keeps the cache even of a command that has failed, since what compiled is as good.
func (s *Service) endSeeding(ctx context.Context, r Run, t Task) (err error) {
	if t.Autopsy != nil && !t.stopped() && (t.passed() || s.faultOf(ctx, r, t) == nil) {
		err = s.keepAsSeed(r)
	}
	return errors.Join(err, s.endVerifying(ctx, r, false))
}

// lastSeeding returns a project's latest run on the default branch, and its task if that is
// still running. A run whose task has ended it ends. The caller has the project's lock.
func (s *Service) lastSeeding(ctx context.Context, project projects.Key) (r Run, running *Task, err error) {
	found, err := s.runs(ctx, `WHERE project = $1 AND owner_id = $2 ORDER BY created_at DESC LIMIT 1`, project, seeder)
	if len(found) == 0 {
		return r, nil, err
	}
	if r = found[0]; r.state == deleted || !r.here() {
		return r, nil, nil
	}
	var t Task // It stays so if the hub died before starting one.
	tasks, err := s.tasks(ctx, `WHERE run = $1`, r.ID)
	if len(tasks) > 0 {
		if t, err = s.settle(ctx, r, tasks[0]); t.Autopsy == nil {
			return r, &t, err
		}
	}
	if err != nil {
		return r, nil, err
	}
	return r, nil, errors.Join(s.endSeeding(ctx, r, t), s.pruneSeeds(ctx, project))
}

func (s *Service) lockSeeding(project projects.Key) (unlock func()) {
	runLock := s.runLock(seeder + string(project))
	runLock.Lock()
	return runLock.Unlock
}

// awaitFirstSeed waits a while for a seed that is being made, if the project has none yet:
// a cold start would only do the same work again.
func (s *Service) awaitFirstSeed(ctx context.Context, project projects.Key) {
	if len(s.seeds(project)) > 0 {
		return
	}
	unlock := s.lockSeeding(project)
	r, running, _ := s.lastSeeding(context.WithoutCancel(ctx), project) // The next call of it reports a failure.
	unlock()
	if running != nil {
		_, _ = s.await(ctx, r, *running, seedWait, false)
	}
}

// tendSeed takes in a seed that is ready, and starts on the next if that is due. The
// verification that calls for it goes on whatever happens here.
func (s *Service) tendSeed(ctx context.Context, p *projects.Project) {
	defer s.lockSeeding(p.Key)()
	last, running, err := s.lastSeeding(ctx, p.Key)
	if running == nil && err == nil {
		err = s.reseed(ctx, p, last)
	}
	// A refusal, such as for an image, is one that the verification meets too or does not need.
	if _, refused := errors.AsType[*api.Error](err); err != nil && !refused {
		s.Log.Warn("cannot fill the build cache", "project", p.Name, "error", err)
	}
}

// reseed passes over a project that has no dependency files, which has nothing known to cache.
func (s *Service) reseed(ctx context.Context, p *projects.Project, last Run) error {
	recent, seeded := time.Since(last.CreatedAt) < reseedAfter, len(s.seeds(p.Key)) > 0
	if recent && seeded {
		return nil
	}
	head, err := s.Copies.Of(p.Key).Head()
	if err != nil {
		return err
	}
	layer, err := s.Images.Resolve(ctx, p, "", head.Commit)
	if err != nil {
		return err
	}
	if layer == last.layer && (recent || seeded && last.StartCommit == head.Commit) {
		return nil
	}
	needs, err := s.Images.Needs(ctx, p, head.Commit)
	if needs.HasFiles() {
		_, _, err = s.startOnDefault(ctx, p, head.Commit)
	}
	return err
}

// settleSeeds takes in the seeds that are ready, and removes those that nothing needs.
func (s *Service) settleSeeds(ctx context.Context) (err error) {
	for _, p := range s.Registry.List() {
		if p.Verify != "" {
			unlock := s.lockSeeding(p.Key)
			_, _, failure := s.lastSeeding(ctx, p.Key)
			err = errors.Join(err, failure, s.pruneSeeds(ctx, p.Key))
			unlock()
		}
	}
	return err
}
