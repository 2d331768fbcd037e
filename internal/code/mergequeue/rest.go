package mergequeue

import (
	"context"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/store"
)

// An entry is at rest when nothing will become of it until a person acts. The runner marks it
// so at the end of a pass, with the time of the completion that it has looked at, and any write
// takes the mark away. Workers are told that all other entries are in flight: see pulls.MovesOn.

// firstReportTime is how long a head's CI may take to report anything at all, before the
// pull request is taken to have none.
const firstReportTime = 2 * time.Minute

// markResting brings the marks up to date. Halted says that the runner needs a person itself.
func (r *runner) markResting(ctx context.Context, halted bool) error {
	marks := make(map[*entry]time.Time)
	for _, e := range r.entries {
		var mark time.Time
		if halted || !r.movesOn(e) {
			mark = r.completedAt[e.number]
		}
		if e.state != "" && !mark.Equal(e.restedFor) {
			marks[e] = mark
		}
	}
	if len(marks) == 0 {
		return nil
	}
	return r.write(ctx, func(tx *store.Tx) error {
		for e, mark := range marks {
			if err := tx.Exec(`UPDATE merge_entries SET rested_for = $4 WHERE project = $1 AND number = $2 AND version = $3`, e.project, e.number, e.version, mark); err != nil {
				return err
			}
		}
		return nil
	})
}

// movesOn reports whether an entry will land or go back by itself.
func (r *runner) movesOn(e *entry) bool {
	v := r.viewOf(e)
	switch {
	case r.awaitsVerdict(e):
		return true // The coordinator knows whether any token can give one.
	case v.unreadable(), e.state == api.MergeBlocked, e.state == api.MergeHeld, e.state == api.MergeLanded:
		return false
	case e.state.InQueue():
		return r.queue.paused == "" && r.problem != NoJudge
	case v.stale, v.State == forge.PullClosed:
		return true
	}
	return r.mayFail(v)
}

// mayFail reports whether the checks of a head that waits for people may yet send it back.
func (r *runner) mayFail(v *view) bool {
	if r.project.FailedChecksResponse() != config.Requeue || r.project.Forge == config.Local ||
		v.Draft || v.Base != r.base.Name || v.update || v.metRed || time.Since(v.headSince) > r.timeout() {
		return false
	}
	own := r.verdictOnHead(v)
	if _, pending := own.first(forge.CheckPending); pending || own.failed() { // A failure waits for the verdict on the default branch.
		return true
	}
	unreported := len(own.missing) > 0 || r.project.MergeQueue == nil && len(own.checks) == 0
	return unreported && time.Since(v.headSince) < firstReportTime
}

// verdictOnHead has the checks of a pull request's own head that count. With a queue those are
// only what the forge requires, as the candidate is the real test.
func (r *runner) verdictOnHead(v *view) verdict {
	if r.project.MergeQueue == nil {
		return verdict{checks: withoutReview(v.Checks)}
	}
	return judgeCI(v.Checks, r.rules.RequiredChecks)
}
