package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/projects"
)

// The merge queue verifies commits that belong to no lease. Their runs are the hub's own.

// retryAfter is the least time that a fault of the environment stands before a candidate is
// tried again. The queue asks ever more rarely while it gets an error.
const retryAfter = 2 * time.Second

// VerifyCandidate says how a project's verify command stands on a commit, and does not wait.
// It starts the command unless runID names a run of this hub that has it. After a *Fault
// it tries again now and then, and gives that fault until a try has another outcome.
func (s *Service) VerifyCandidate(ctx context.Context, p *projects.Project, issue int, commit, runID string) (Verification, error) {
	tries, err := s.runs(ctx, `
		WHERE id = $1 OR project = $2 AND owner_id = $3 AND start_commit = $4 AND created_at > (SELECT created_at FROM runs WHERE id = $1)
		ORDER BY created_at DESC LIMIT 2`, runID, p.Key, events.Hub, commit)
	if err != nil {
		return Verification{}, err
	}
	var fault error // of the last try that has ended
	for i, r := range slices.Backward(tries) {
		tasks, err := s.tasks(ctx, `WHERE run = $1`, r.ID)
		if err != nil {
			return Verification{}, err
		}
		if len(tasks) == 0 || !r.here() {
			continue
		}
		t, err := s.settle(ctx, r, tasks[0])
		if err != nil {
			return Verification{}, err
		}
		v, err := s.verdict(ctx, r, t)
		_, faulty := errors.AsType[*Fault](err)
		switch latest := i == 0; {
		case t.Autopsy == nil && latest:
			return v, fault
		case faulty && (!latest || time.Since(t.Autopsy.At) >= retryAfter):
			fault = err
		case latest && !t.interrupted():
			return v, err
		}
	}
	r := s.newRun(coordinator.Caller{ID: events.Hub, Name: events.Hub}, verifying, "", fmt.Sprintf("Verify the candidate %.10s", commit))
	r.Project, r.Key, r.IssueNumber = p.Name, p.Key, issue
	if r, _, err = s.startVerify(ctx, r, p, commit); awaitsImage(err) {
		return Verification{Commit: commit}, nil
	}
	return Verification{RunID: r.ID, Commit: commit}, cmp.Or(asFault(err), fault)
}

// StopCandidates ends the runs that VerifyCandidate has started in a project, but for some.
func (s *Service) StopCandidates(ctx context.Context, project projects.Key, keep []string) error {
	list, err := s.runs(ctx, `WHERE project = $1 AND owner_id = $2 AND state <> $3`, project, events.Hub, deleted)
	for _, r := range list {
		if r.here() && !slices.Contains(keep, r.ID) {
			err = errors.Join(err, s.endVerifying(ctx, r, false))
		}
	}
	return err
}
