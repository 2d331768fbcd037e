package coordinator

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

const (
	maxCommentLength = 20_000
	// commentTimeout is how long AddComment waits to be able to say "posted".
	commentTimeout = 5 * time.Second
	// topicComments is notified when a comment leaves the outbox.
	topicComments = "comments"
)

// AddComment stores a comment on an issue or a pull request, to be posted once, and reports
// whether the forge has it already. The text can mention nobody and close nothing.
func (c *ForgeWorkCoordinator) AddComment(ctx context.Context, caller Caller, project string, number int, body string) (posted bool, err error) {
	p, err := c.ProjectToWrite(caller, Worker, project)
	if err != nil {
		return false, err
	}
	if err := within("body", body, maxCommentLength); err != nil {
		return false, err
	}
	summary := text.Shorten(text.Line(body), 200)
	if summary == "" {
		return false, Invalid("body is empty")
	}
	if onPull, err := c.isPull(ctx, p, number); err != nil {
		return false, err
	} else if onPull {
		return c.commentOnPull(ctx, caller, p, number, body, summary)
	}
	var id int64
	err = c.changeIssue(ctx, p, number, func(tx *store.Tx, is *issue) (err error) {
		if id, err = c.enqueueComment(tx, is, caller.Name, body, nil); err != nil {
			return err
		}
		return is.record(tx, events.Event{Kind: events.Commented, Actor: caller.Name, Detail: summary})
	})
	if err != nil {
		return false, err
	}
	return c.awaitComment(ctx, id), nil
}

// enqueueComment puts a token's comment on a locked issue in the outbox, and at once in the
// thread, which amend, unless it is nil, may change further.
func (c *ForgeWorkCoordinator) enqueueComment(tx *store.Tx, is *issue, by, body string, amend func(*thread)) (id int64, err error) {
	marker, body := newMarker("comment"), strings.TrimRight(text.Defuse(body), " \n")
	err = tx.QueryRow(`INSERT INTO outbox_comments (project, number, enqueued_at, marker, body) VALUES ($1, $2, $3, $4, $5) RETURNING id`,
		is.project.Key, is.Number, tx.Now(), marker, attribute(by, body)).Scan(&id)
	if err != nil {
		return 0, err
	}
	t, err := loadThread(tx, is)
	if err != nil {
		return 0, err
	}
	comment := Comment{Author: by, ViaHub: true, Body: strings.TrimSpace(text.Clean(body)), CreatedAt: tx.Now()}
	if t.set(append(slices.Clone(t.Entries), threadEntry{Comment: comment, Key: marker})); amend != nil {
		amend(&t)
	}
	return id, cmp.Or(saveThread(tx, is, t, cmp.Or(is.threadRead, neverRead)), c.enqueueAt(tx, is, forWords))
}

// awaitComment reports whether a comment is posted within commentTimeout. It is
// stored either way, so a failure to find out is no error.
func (c *ForgeWorkCoordinator) awaitComment(ctx context.Context, id int64) bool {
	return c.awaitPosted(ctx, topicComments, `
		SELECT c.problem || coalesce(m.problem, '') FROM outbox_comments c LEFT JOIN mirrors m ON m.project = c.project WHERE c.id = $1`, id)
}

// awaitPosted is awaitComment for any outbox, given the query for the problem of a row that is still in it.
func (c *ForgeWorkCoordinator) awaitPosted(ctx context.Context, topic, selectProblem string, id int64) bool {
	ctx, cancel := context.WithTimeout(ctx, commentTimeout)
	defer cancel()
	for {
		settled := c.db.Watch(topic)
		problems, err := store.Get(ctx, c.db, func(tx *store.Tx) ([]string, error) {
			return store.All(tx, store.Column[string], selectProblem, id)
		})
		if err == nil && len(problems) == 0 {
			return true
		}
		if err != nil || problems[0] != "" || !loop.Sleep(ctx, commentTimeout, settled) {
			return false
		}
	}
}

// pendingComment is a comment in the outbox.
type pendingComment struct {
	id     int64
	marker string
	body   string
	tried  bool // so the forge may have it
}

func pendingComments(tx *store.Tx, is *issue) ([]pendingComment, error) {
	return store.All(tx, func(row store.Row) (c pendingComment, err error) {
		err = row.Scan(&c.id, &c.marker, &c.body, &c.tried)
		return c, err
	}, `SELECT id, marker, body, tried FROM outbox_comments WHERE project = $1 AND number = $2 AND problem = '' ORDER BY id LIMIT 10`,
		is.project.Key, is.Number)
}

// takeComments returns the next comments to post, and marks them as tried.
func takeComments(tx *store.Tx, is *issue) ([]pendingComment, error) {
	comments, err := pendingComments(tx, is)
	if len(comments) == 0 {
		return nil, err
	}
	return comments, tx.Exec(`UPDATE outbox_comments SET tried = TRUE WHERE project = $1 AND number = $2 AND id <= $3`,
		is.project.Key, is.Number, comments[len(comments)-1].id)
}

// settleComment drops a comment that was posted, and keeps one with a problem in view.
func settleComment(tx *store.Tx, id int64, problem string) error {
	if err := tx.Notify(topicComments); err != nil {
		return err
	}
	if problem != "" {
		return tx.Exec(`UPDATE outbox_comments SET problem = $2 WHERE id = $1`, id, problem)
	}
	return tx.Exec(`DELETE FROM outbox_comments WHERE id = $1`, id)
}

const cannotPost = "a comment cannot be posted: "

// abandonComments marks an issue's pending comments as failed for good.
func abandonComments(tx *store.Tx, is *issue, why string) error {
	problem := cannotPost + why
	abandoned, err := tx.Changed(`UPDATE outbox_comments SET problem = $3 WHERE project = $1 AND number = $2 AND problem = ''`, is.project.Key, is.Number, problem)
	if !abandoned {
		return err
	}
	if err := tx.Notify(topicComments); err != nil {
		return err
	}
	return is.record(tx, events.Event{Kind: events.WriteFailed, Actor: events.Hub, Detail: problem})
}
