package pulls

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/leader"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// TopicPosts is notified when a post enters or leaves its outbox, or fails.
const TopicPosts = "posts"

// A Post is something to put on a pull request: a status of Commit if it has one, else a
// review of Commit, or without that a plain comment. It is stored as JSON, by these names.
type Post struct {
	forge.NewReview
	Status forge.Status `json:",omitzero"`
}

// Enqueue stores a post for the leader to send. Issue is 0 if the pull request has none.
func (post Post) Enqueue(tx *store.Tx, project projects.Key, issue, prNumber int) (id int64, err error) {
	content, _ := json.Marshal(post) // It holds only strings and numbers.
	err = tx.QueryRow(`
		INSERT INTO pull_posts (project, number, pr_number, is_status, content, enqueued_at, due_at) VALUES ($1, $2, $3, $4, $5, $6, $6) RETURNING id`,
		project, cmp.Or(issue, prNumber), prNumber, post.Status.Name != "", string(content), tx.Now()).Scan(&id)
	return id, cmp.Or(err, tx.Notify(TopicPosts))
}

// SelectPosts is like [SelectUndelivered], for the posts that the forge does not have yet.
const SelectPosts = `SELECT project, number, enqueued_at, problem, permanent FROM pull_posts`

// SelectPostProblem is a query for the problem of the post $1, which has no row once it is posted.
const SelectPostProblem = `SELECT problem FROM pull_posts WHERE id = $1`

// pendingPost is a row of the outbox.
type pendingPost struct {
	Post
	id               int64
	project          projects.Key
	number, prNumber int
	sent, tries      int
	problem          string
}

// duePosts returns each pull request's next status and next comment. A credential that may
// not set statuses so holds up no comment. It returns nothing on a hub that does not lead.
func (s *Service) duePosts(ctx context.Context, list ...*projects.Project) ([]pendingPost, error) {
	return asLeader(ctx, s, func(tx *store.Tx) ([]pendingPost, error) {
		args := store.Args{tx.Now()}
		query := `
			SELECT id, project, number, pr_number, sent, tries, problem, content FROM pull_posts p
			WHERE due_at <= $1 AND project IN ` + store.In(&args, projects.Keys(list)) + ` AND NOT EXISTS (
				SELECT 1 FROM pull_posts e WHERE e.project = p.project AND e.pr_number = p.pr_number AND e.is_status = p.is_status AND e.id < p.id)
			ORDER BY id`
		return store.All(tx, func(row store.Row) (p pendingPost, err error) {
			var content []byte
			if err := row.Scan(&p.id, &p.project, &p.number, &p.prNumber, &p.sent, &p.tries, &p.problem, &content); err != nil {
				return p, err
			}
			err = json.Unmarshal(content, &p.Post)
			return p, err
		}, query, args...)
	})
}

func (s *Service) runPosts(ctx context.Context) {
	s.runByProject(ctx, "post on pull requests", TopicPosts, s.sendDue, func(ctx context.Context) (keys []projects.Key, err error) {
		due, err := s.duePosts(ctx, s.Registry.List()...)
		for _, post := range due {
			keys = append(keys, post.project)
		}
		return keys, err
	})
}

// sendDue sends a project's posts until none is due. A failed try stays in the outbox.
func (s *Service) sendDue(ctx context.Context, p *projects.Project) error {
	for {
		due, err := s.duePosts(ctx, p)
		if now, _ := s.Registry.ByKey(p.Key); now != p || len(due) == 0 {
			return err
		}
		for _, post := range due {
			failure := s.send(ctx, p, post)
			if errors.Is(failure, leader.ErrLost) {
				return nil
			}
			if err := s.DB.Write(ctx, func(tx *store.Tx) error { return s.settlePost(tx, post, failure) }); err != nil {
				return err
			}
		}
	}
}

// maxReviewSends is how often a review is sent before it goes as a plain comment. Gitea
// answers a comment on a line that it cannot find as it does a fault of its own.
const maxReviewSends = 3

func (s *Service) send(ctx context.Context, p *projects.Project, post pendingPost) error {
	if err := p.Confirm(ctx); err != nil {
		return err
	}
	poster, err := p.Poster()
	if err != nil {
		return err
	}
	if post.Status.Name == "" && post.sent > 0 {
		manager, _ := p.Pulls() // It is the same client.
		remarks, err := manager.ListRemarks(ctx, post.prNumber)
		if err != nil || slices.ContainsFunc(remarks, func(r forge.Remark) bool { return strings.HasPrefix(r.Body, post.Marker) }) {
			return err
		}
	}
	err = s.Leader.Write(ctx, func(tx *store.Tx) error {
		return tx.Exec(`UPDATE pull_posts SET sent = sent + 1 WHERE id = $1`, post.id)
	})
	switch {
	case err != nil:
		return err
	case post.Status.Name != "":
		return poster.SetStatus(ctx, post.Commit, post.Status)
	case post.Commit != "" && post.sent < maxReviewSends:
		review := post.inBody(func(c forge.LineComment) bool { return c.Line == 0 })
		if err := poster.PostReview(ctx, post.prNumber, review); !errors.Is(err, forge.ErrRejected) {
			return err
		}
	}
	tracker, _ := p.Tracker() // It is the same client.
	_, err = tracker.AddComment(ctx, post.prNumber, post.Marker+"\n"+post.inBody(func(forge.LineComment) bool { return true }).Body)
	return err
}

// inBody returns the review with some of its comments moved to the end of its body.
func (post Post) inBody(moves func(forge.LineComment) bool) forge.NewReview {
	review := post.NewReview
	for _, c := range review.Comments {
		if moves(c) {
			review.Body += fmt.Sprintf("\n\n%s:\n\n%s", text.Code(strings.TrimSuffix(fmt.Sprint(c.Path, ":", c.Line), ":0")), c.Body)
		}
	}
	review.Comments = slices.DeleteFunc(slices.Clone(review.Comments), moves)
	return review
}

// permanentBackoff is the pause after a failure that needs a person.
const permanentBackoff = 5 * time.Minute

// settlePost records what came of a try. What the forge will never take is dropped, and told.
func (s *Service) settlePost(tx *store.Tx, post pendingPost, failure error) error {
	err := tx.Notify(TopicPosts)
	if err != nil || failure == nil {
		return cmp.Or(err, tx.Exec(`DELETE FROM pull_posts WHERE id = $1`, post.id))
	}
	problem := fmt.Sprintf("cannot post on pull request #%d: %s", post.prNumber, text.Shorten(text.Line(failure.Error()), 1000))
	pause, permanent := loop.Forge.Delay(post.tries, failure), forge.Permanent(failure)
	if permanent {
		if pause = permanentBackoff; problem != post.problem {
			err = events.Append(tx, events.Event{Key: post.project, Number: post.number, Kind: events.WriteFailed, Actor: events.Hub, Detail: problem})
		}
	}
	if errors.Is(failure, forge.ErrGone) || errors.Is(failure, forge.ErrRejected) {
		return cmp.Or(err, tx.Exec(`DELETE FROM pull_posts WHERE id = $1`, post.id))
	}
	return cmp.Or(err, tx.Exec(`UPDATE pull_posts SET due_at = $2, tries = tries + 1, problem = $3, permanent = $4 WHERE id = $1`,
		post.id, tx.Now().Add(pause), problem, permanent))
}

// IssueOf returns the issue that waits or waited on a pull request, or 0.
func IssueOf(tx *store.Tx, project projects.Key, prNumber int) (int, error) {
	return store.Column[int](tx.QueryRow(`SELECT coalesce(min(number), 0) FROM pulls WHERE project = $1 AND pr_number = $2 AND pr_number <> 0`, project, prNumber))
}
