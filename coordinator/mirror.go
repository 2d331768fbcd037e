package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/leader"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// mirror is how far the copy of one project has got.
type mirror struct {
	project    projects.Key
	origin     string
	cursor     string
	syncedAt   time.Time
	fullAt     time.Time
	problem    string // of the last poll
	unusable   string // why it hands out nothing, if so
	baseBranch string // the default branch, if it is known
	unread     bool   // no sync has ended, or stored an issue
}

func loadMirrors(tx *store.Tx) (map[projects.Key]mirror, error) {
	all, err := store.All(tx, scanMirror, selectMirrors)
	byProject := make(map[projects.Key]mirror, len(all))
	for _, m := range all {
		byProject[m.project] = m
	}
	return byProject, err
}

const selectMirrors = `
	SELECT project, origin, resume_at, synced_at, full_at, problem, unusable, base_branch,
		CASE WHEN synced_at = 0 THEN (SELECT 1 FROM issues WHERE project = mirrors.project LIMIT 1) IS NULL ELSE FALSE END
	FROM mirrors `

func scanMirror(row store.Row) (m mirror, err error) {
	err = row.Scan(&m.project, &m.origin, &m.cursor, &m.syncedAt, &m.fullAt, &m.problem, &m.unusable, &m.baseBranch, &m.unread)
	return m, err
}

// syncProblem says why a project's copy cannot be relied on, or is empty.
func (m mirror) syncProblem(p *projects.Project) string {
	if stopped := p.Stopped(); stopped != nil {
		return stopped.Error()
	}
	if m.unusable != "" {
		return "it hands out no work, because " + m.unusable
	}
	if m.problem == "" && m.syncedAt.IsZero() {
		return "the first sync with the forge has not finished"
	}
	return m.problem
}

// runMirror polls one project until ctx ends.
func (c *ForgeWorkCoordinator) runMirror(ctx context.Context, p *projects.Project) {
	problem := ""
	for failures := 0; ; {
		pause, began := c.cfg.PollInterval, time.Now()
		err := c.poll(ctx, p)
		p.NotePoll(err, time.Since(began))
		if forge.Permanent(err) { // That is how a rename or a transfer shows.
			err = cmp.Or(p.Recheck(ctx), err)
		}
		switch {
		case ctx.Err() != nil, errors.Is(err, leader.ErrLost):
			return
		case errors.Is(err, projects.ErrChanged):
			return // Its successor gets loops of its own.
		case err != nil:
			if failures++; err.Error() != problem {
				problem = err.Error()
				c.log.Error("cannot sync the project; retrying", "project", p.Name, "error", err)
			}
			c.reportProblem(ctx, p, err)
			pause = loop.Backoff{First: loop.Forge.First, Max: pause}.Delay(failures, err)
		case failures > 0:
			failures, problem = 0, ""
			c.log.Info("the project is in sync again", "project", p.Name)
			c.retryOutbox(ctx, p)
		}
		if !loop.Sleep(ctx, pause, nil) {
			return
		}
	}
}

func (c *ForgeWorkCoordinator) reportProblem(ctx context.Context, p *projects.Project, problem error) {
	err := c.leader.Write(ctx, func(tx *store.Tx) error {
		return tx.Exec(`INSERT INTO mirrors (project, problem) VALUES ($1, $2) ON CONFLICT (project) DO UPDATE SET problem = $2`, p.Key, describe(problem))
	})
	if err != nil && !errors.Is(err, leader.ErrLost) && !errors.Is(problem, store.ErrUnavailable) {
		c.log.Error("cannot record the project's problem", "project", p.Name, "error", err)
	}
}

// describe is an error as it is stored. It may quote a forge.
func describe(err error) string { return text.Shorten(text.Line(err.Error()), 500) }

// poll takes in what changed on the forge since the last poll. Now and then it
// passes over every open issue instead, since no list shows a deletion.
func (c *ForgeWorkCoordinator) poll(ctx context.Context, p *projects.Project) error {
	if err := c.rereadIssues(ctx, p); err != nil {
		return err
	}
	tracker, err := p.Tracker()
	if err == nil {
		err = p.Confirm(ctx)
	}
	if err != nil {
		return err
	}
	s := scan{c: c, project: p, tracker: tracker}
	var m mirror
	err = c.leader.Write(ctx, func(tx *store.Tx) (err error) {
		s.began = tx.Now()
		m, err = c.openMirror(tx, p)
		s.first = m.cursor == ""
		return err
	})
	if err != nil {
		return err
	}

	if lost, err := c.labelRemoved(ctx, p); err != nil {
		return err
	} else if lost {
		// Renaming or deleting a label changes issues without any list showing it.
		m.fullAt = time.Time{}
	}
	full := m.cursor == "" || s.began.Sub(m.fullAt) >= c.cfg.FullSyncInterval
	if err := c.checkUsable(ctx, p, m, full); err != nil {
		return err
	}
	if m.cursor != "" {
		if m.cursor, err = tracker.Scan(ctx, m.cursor, func(page []forge.Issue) error { return s.takePage(ctx, page) }); err != nil {
			return err
		}
	}
	if full {
		cursor, err := s.fullPass(ctx)
		if err != nil {
			return err
		}
		if m.fullAt, c.projectState(p.Key).pullCursor = s.began, ""; m.cursor == "" {
			m.cursor = cursor
		}
	}
	// What cannot be checked must not make the next poll repeat this one.
	state := c.projectState(p.Key)
	state.pullCursor, err = c.pulls.Poll(ctx, p, state.pullCursor)
	unchecked := errors.Join(c.checkDependencies(ctx, p), c.refreshThreads(ctx, p, 0), err)
	err = c.leader.Write(ctx, func(tx *store.Tx) error {
		return tx.Exec(`
			UPDATE mirrors SET resume_at = $2, synced_at = $3, full_at = $4, problem = CASE WHEN $5 THEN '' ELSE problem END
			WHERE project = $1`, p.Key, m.cursor, s.began, m.fullAt, unchecked == nil)
	})
	return errors.Join(unchecked, err)
}

// openMirror returns a project's mirror, starting it afresh if the repository has
// moved or the config names other status labels.
func (c *ForgeWorkCoordinator) openMirror(tx *store.Tx, p *projects.Project) (mirror, error) {
	own := c.cfg.Labels
	origin := fmt.Sprintf("%v {%s %s %s %s %s}\n", p.Location(), own.Queued, own.Claimed, own.NeedsQC, own.NeedsHuman, own.Done)
	if err := tx.Exec(`INSERT INTO mirrors (project) VALUES ($1) ON CONFLICT DO NOTHING`, p.Key); err != nil {
		return mirror{}, err
	}
	m, err := scanMirror(tx.QueryRow(selectMirrors+`WHERE project = $1`, p.Key))
	if err != nil || m.origin == origin {
		return m, err
	}
	if m.origin != "" {
		// The issues that the hub has worked on keep their state.
		const untouched = ` WHERE project = $1 AND number IN (SELECT number FROM issues WHERE project = $1 AND NOT touched AND number NOT IN (
			SELECT number FROM outbox WHERE project = $1))`
		for _, table := range []string{"ready_queue", "dependencies", "locks", "threads", "issues"} {
			if err := tx.Exec(`DELETE FROM `+table+untouched, p.Key); err != nil {
				return m, err
			}
		}
		// Those stay out of the queue until they have been read again.
		if err := tx.Exec(`DELETE FROM ready_queue WHERE project = $1`, p.Key); err != nil {
			return m, err
		}
		err := tx.Exec(`UPDATE issues SET updated_at = 0, readiness = $2 WHERE project = $1 AND readiness IN ($3, $4)`, p.Key, heldNotQueued, ready, heldByPhase)
		if err != nil {
			return m, err
		}
	}
	return mirror{unusable: m.unusable, baseBranch: m.baseBranch}, tx.Exec(`UPDATE mirrors SET origin = $2, resume_at = '', synced_at = 0 WHERE project = $1`, p.Key, origin)
}
