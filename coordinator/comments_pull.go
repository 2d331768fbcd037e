package coordinator

import (
	"context"
	"errors"
	"strings"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// isPull reports whether a number is a pull request's. It asks the forge only about one
// that the hub knows neither as an issue nor as an issue's pull request.
func (c *ForgeWorkCoordinator) isPull(ctx context.Context, p *projects.Project, number int) (bool, error) {
	remote, none := p.Reviews()
	if none != nil {
		return false, nil //nolint:nilerr // A local project has only issues.
	}
	owner, err := store.Get(ctx, c.db, func(tx *store.Tx) (int, error) { return pulls.IssueOf(tx, p.Key, number) })
	if owner != 0 || err != nil {
		return true, err
	}
	if _, err := c.findIssue(ctx, p, number); !errors.Is(err, NotFound) {
		return false, err
	}
	if _, err = remote.PeekPullRequest(ctx, number); errors.Is(err, forge.ErrGone) {
		return false, nil
	}
	return true, ForgeRefusal(err)
}

// commentOnPull is AddComment for a pull request.
func (c *ForgeWorkCoordinator) commentOnPull(ctx context.Context, caller Caller, p *projects.Project, number int, body, summary string) (posted bool, err error) {
	post := pulls.Post{NewReview: forge.NewReview{Marker: newMarker("comment"), Body: attribute(caller.Name, strings.TrimRight(text.Defuse(body), " \n"))}}
	id, err := store.Update(ctx, c.db, func(tx *store.Tx) (int64, error) {
		if err := events.Append(tx, events.Event{Key: p.Key, Number: number, Kind: events.Commented, Actor: caller.Name, Detail: summary}); err != nil {
			return 0, err
		}
		owner, err := pulls.IssueOf(tx, p.Key, number)
		if err != nil {
			return 0, err
		}
		return post.Enqueue(tx, p.Key, owner, number)
	})
	return err == nil && c.awaitPosted(ctx, pulls.TopicPosts, pulls.SelectPostProblem, id), err
}
