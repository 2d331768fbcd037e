package gitea

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// TrustBots names accounts to trust whatever their access, such as gitea-actions. Call it before the client is used.
func (c *Client) TrustBots(logins ...string) { c.trust.Bots = logins }

// Trusted implements [forge.TrustReader]. Only an administrator may ask for another's
// permission, but anyone may list those who can be assigned, among whom are all writers.
func (c *Client) Trusted(ctx context.Context, name string) (bool, error) {
	if strings.EqualFold(name, c.owner) {
		return true, nil
	}
	return c.trust.Has(name, func() (logins []string, err error) {
		writers, err := get[[]sdk.User](ctx, c, "/assignees")
		if rest.Status(err) == http.StatusForbidden {
			err = fmt.Errorf("%w: the token may not list who can write; give it the scope read:repository", forge.ErrForbidden)
		}
		for _, user := range writers.value {
			logins = append(logins, user.UserName)
		}
		lists := func(wanted string) bool {
			return slices.ContainsFunc(logins, func(login string) bool { return strings.EqualFold(login, wanted) })
		}
		switch {
		case err != nil:
			return nil, err
		case !lists(name):
			return c.ownAccount(ctx)
		case lists(c.owner): // It is a person's repository, and has no teams.
			return logins, nil
		}
		return c.writersAmong(ctx, logins, name)
	})
}

// ownAccount returns the token's login, if the token may read that. An administrator of the
// server writes anywhere, and is on no list.
func (c *Client) ownAccount(ctx context.Context) ([]string, error) {
	own, err := call(ctx, c, rest.Read, (*sdk.Client).GetMyUserInfo)
	if err != nil {
		return nil, unlessForbidden(err)
	}
	return []string{own.UserName}, nil
}

// event is an entry of an issue's timeline.
type event struct {
	ID      int64     `json:"id"`
	Type    string    `json:"type"`
	User    sdk.User  `json:"user"`
	Body    string    `json:"body"` // of a label's event, 1 if it was added
	Label   sdk.Label `json:"label"`
	Created time.Time `json:"created_at"`
}

// actionsUser is the id of the account as which a workflow acts.
const actionsUser = -2

// IssueHistory implements [forge.TrustReader]. Gitea does not tell who edited a body.
func (c *Client) IssueHistory(ctx context.Context, number int) (forge.IssueHistory, error) {
	history := forge.IssueHistory{Labelled: make(map[string]forge.Change)}
	// Its total counts only the page, and a page may be short for what the token cannot see.
	for page, seen := 1, make(map[int64]bool); ; page++ {
		events, err := get[[]event](ctx, c, fmt.Sprintf("/issues/%d/timeline?page=%d&limit=%d", number, page, pageSize))
		if err != nil || len(events.value) == 0 || seen[events.value[0].ID] {
			return history, c.explain(ctx, number, err)
		}
		for _, e := range events.value {
			change := forge.Change{By: e.User.UserName, Bot: e.User.ID == actionsUser, At: e.Created}
			switch seen[e.ID], history.LastEvent = true, e.Created; {
			case e.Type == "label" && e.Body == "1":
				history.Labelled[e.Label.Name] = change
			case e.Type == "change_title":
				history.Retitled = change
			case e.Type == "reopen":
				history.Reopened = change
			}
		}
	}
}
