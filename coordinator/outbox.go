package coordinator

import (
	"context"
	"sync"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// permanentBackoff is the pause after a failure that needs a person, who
// should not also have to tell the hub once it is mended.
const permanentBackoff = 5 * time.Minute

// enqueue puts a locked issue in the outbox. The row says only that something is
// pending, and the issue says what, so changes that outrun the forge coalesce.
func (c *ForgeWorkCoordinator) enqueue(tx *store.Tx, is *issue) error {
	return c.enqueueAt(tx, is, is.urgency())
}

// enqueueAt is enqueue for what the issue's own state does not show. A row never becomes less urgent by it.
func (c *ForgeWorkCoordinator) enqueueAt(tx *store.Tx, is *issue, u urgency) error {
	tx.AfterCommit(c.projectState(is.project.Key).enqueued.send)
	return tx.Exec(`
		INSERT INTO outbox (project, number, enqueued_at, due_at, urgency) VALUES ($1, $2, $3, $3, $4)
		ON CONFLICT (project, number) DO UPDATE SET
			due_at = CASE WHEN outbox.due_at > $3 THEN $3 ELSE outbox.due_at END,
			urgency = CASE WHEN outbox.urgency > $4 THEN $4 ELSE outbox.urgency END
		WHERE outbox.due_at > $3 OR outbox.urgency > $4`,
		is.project.Key, is.Number, tx.Now(), int(u))
}

// wakeOutboxes wakes the projects with work that another hub added or whose backoff has ended.
func (c *ForgeWorkCoordinator) wakeOutboxes(ctx context.Context) error {
	due, err := store.Get(ctx, c.db, func(tx *store.Tx) ([]projects.Key, error) {
		return store.All(tx, store.Column[projects.Key], `
			SELECT id FROM projects p
			WHERE (SELECT 1 FROM outbox WHERE project = p.id AND `+everyUrgency+` AND due_at <= $1 LIMIT 1) IS NOT NULL`, tx.Now())
	})
	for _, project := range due {
		c.projectState(project).enqueued.send()
	}
	return err
}

// retryOutbox makes a project's pending writes due now, since what failed may have been mended.
func (c *ForgeWorkCoordinator) retryOutbox(ctx context.Context, p *projects.Project) {
	err := c.db.Write(ctx, func(tx *store.Tx) error {
		return tx.Exec(`UPDATE outbox SET due_at = $2 WHERE project = $1 AND `+everyUrgency+` AND due_at > $2`, p.Key, tx.Now())
	})
	if err != nil && ctx.Err() == nil {
		c.log.Error("cannot hasten the outbox", "project", p.Name, "error", err)
	}
	c.projectState(p.Key).recovered.send()
	c.projectState(p.Key).enqueued.send()
}

// RetryWrites makes an issue's pending writes due now, with the comments that the
// forge refused, for when a person has mended the cause.
func (c *ForgeWorkCoordinator) RetryWrites(ctx context.Context, caller Caller, project string, number int) error {
	p, err := c.ProjectToWrite(caller, Manager, project)
	if err != nil {
		return err
	}
	return c.changeIssue(ctx, p, number, func(tx *store.Tx, is *issue) error {
		if err := tx.Exec(`UPDATE outbox_comments SET problem = '' WHERE project = $1 AND number = $2 AND problem <> $3`, p.Key, number, cannotPost+repointed); err != nil {
			return err
		}
		if err := pulls.Retry(tx, p.Key, number); err != nil {
			return err
		}
		tx.AfterCommit(c.projectState(p.Key).recovered.send)
		return c.enqueueAt(tx, is, forWords)
	})
}

// runOutbox delivers for one project until ctx ends.
func (c *ForgeWorkCoordinator) runOutbox(ctx context.Context, p *projects.Project) {
	state := c.projectState(p.Key)
	c.retryOutbox(ctx, p)
	for failures := 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-state.enqueued:
		}
		if err := c.deliverDue(ctx, p); err != nil {
			// The forge cannot even be read, so spare it the other issues for a while.
			loop.Sleep(ctx, loop.Forge.Delay(failures, err), state.recovered)
			failures++
		} else {
			failures = 0
		}
	}
}

// deliverDue delivers a batch of issues side by side, and each issue's writes in
// order. It stops early, with the error, when an issue cannot be read.
func (c *ForgeWorkCoordinator) deliverDue(ctx context.Context, p *projects.Project) error {
	due, upTo, err := c.nextBatch(ctx, p)
	if len(due) == 0 {
		return err
	}
	defer c.projectState(p.Key).enqueued.send()

	starting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var deliveries sync.WaitGroup
	deliverySlots := c.deliverySlots(p)
	for i := 0; i < len(due) && starting.Err() == nil; i++ {
		c.throttle.wait(starting)
		select {
		case <-starting.Done():
		case deliverySlots <- struct{}{}:
			deliveries.Go(func() {
				defer func() { <-deliverySlots }()
				if err := c.deliver(ctx, p, due[i].number, upTo); err != nil {
					stop(err)
				}
			})
		}
	}
	deliveries.Wait()
	return context.Cause(starting)
}

// scheduleRetry records why a locked issue's delivery failed, and when to try again.
func (c *ForgeWorkCoordinator) scheduleRetry(tx *store.Tx, is *issue, failure error) error {
	var tries int
	var problem string
	err := tx.QueryRow(`SELECT tries, problem FROM outbox WHERE project = $1 AND number = $2`, is.project.Key, is.Number).Scan(&tries, &problem)
	if err != nil {
		return err
	}
	pause := loop.Forge.Delay(tries, failure)
	if forge.Permanent(failure) {
		pause = permanentBackoff
		c.projectState(is.project.Key).usableChecked.Store(false)
	}
	if describe(failure) != problem {
		problem = describe(failure)
		tx.AfterCommit(func() {
			c.log.Warn("a forge write failed and will be retried", "project", is.project.Name, "issue", is.Number, "error", problem)
		})
		if forge.Permanent(failure) {
			if err := is.record(tx, events.Event{Kind: events.WriteFailed, Actor: events.Hub, Detail: problem}); err != nil {
				return err
			}
		}
	}
	return tx.Exec(`UPDATE outbox SET tries = tries + 1, due_at = $3, problem = $4, permanent = $5 WHERE project = $1 AND number = $2`,
		is.project.Key, is.Number, tx.Now().Add(pause), problem, forge.Permanent(failure))
}
