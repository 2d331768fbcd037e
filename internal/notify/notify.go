// Package notify posts to a policy's notify_url when something waits for a person.
// A post is sent at least once, and can be told from a repeat by its id.
package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

const (
	postTimeout = 4 * time.Second
	maxTries    = 12 // the last about three hours after the first
)

// backoff begins with longer than a post can take, so two hubs do not both send one.
var backoff = loop.Backoff{First: 5 * time.Second, Max: 3 * time.Hour}

// Notifier sends the posts.
type Notifier struct {
	DB    *store.DB
	Names identity.Namer
	// Policy returns the policy in force for a project.
	Policy func(project string) config.Policy
	// Secret signs the posts of a policy that has no notify_secret.
	Secret config.Secret
	Log    *slog.Logger
}

// message is a post's body. Slack and its like show the text and ignore the rest.
type message struct {
	Text    string      `json:"text"`
	ID      int         `json:"id"`
	Event   events.Kind `json:"event"`
	At      time.Time   `json:"at"`
	Project string      `json:"project"`
	Number  int         `json:"number,omitempty"`
	Actor   string      `json:"actor"`
	Detail  string      `json:"detail"`
}

// Run sends until ctx ends. Any number of hubs may do so at once.
func (n Notifier) Run(ctx context.Context) {
	for ctx.Err() == nil {
		raised := n.DB.Watch(events.TopicAlerts)
		err := n.sendNext(ctx)
		if err == nil {
			continue
		}
		if !errors.Is(err, sql.ErrNoRows) && !errors.Is(err, store.ErrUnavailable) && ctx.Err() == nil {
			n.Log.Warn("cannot post to notify_url", "error", err)
		}
		loop.Sleep(ctx, 2*time.Second, raised)
	}
}

func (n Notifier) sendNext(ctx context.Context) error {
	var e events.Event
	var tries int
	err := n.DB.Write(ctx, func(tx *store.Tx) (err error) {
		e, tries, err = events.TakeAlert(tx, backoff)
		return err
	})
	if err != nil {
		return err
	}
	e.Project = n.Names.NameOf(e.Key)
	if policy := n.Policy(e.Project); policy.NotifyURL != "" {
		if err = n.post(ctx, policy, e); err != nil && tries+1 < maxTries {
			return err
		}
	}
	return errors.Join(err, n.DB.Write(ctx, func(tx *store.Tx) error { return events.DismissAlert(tx, e) }))
}

// slackEscaper keeps text from being read as a link or as <!channel>.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func headline(e events.Event) string {
	switch e.Kind {
	case events.ActionRequested:
		return fmt.Sprintf("%s: %s asks for approval. %s", e.Project, e.Actor, e.Detail)
	case events.Parked:
		return fmt.Sprintf("%s#%d needs a person: %s", e.Project, e.Number, e.Detail)
	case events.MergeBlocked:
		return fmt.Sprintf("%s: the merge queue needs a person: %s", e.Project, e.Detail)
	case events.Unusable:
		return fmt.Sprintf("%s hands out no work: %s", e.Project, e.Detail)
	case events.VerifyBlocked:
		return fmt.Sprintf("%s: verify needs a person: %s", e.Project, e.Detail)
	case events.DiskFull:
		return "The hub needs a person: " + e.Detail
	case events.BudgetSpent:
		return "No work is handed out: " + e.Detail
	default:
		return fmt.Sprintf("%s#%d: a forge write is stuck: %s", e.Project, e.Number, e.Detail)
	}
}

func (n Notifier) post(ctx context.Context, policy config.Policy, e events.Event) error {
	body, err := json.Marshal(message{slackEscaper.Replace(text.DefuseMentions(headline(e))), e.ID, e.Kind, e.At, e.Project, e.Number, e.Actor, e.Detail})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, string(policy.NotifyURL), bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	mac := hmac.New(sha256.New, []byte(cmp.Or(policy.NotifySecret, n.Secret)))
	mac.Write(body)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))

	// A redirect would turn the post into a GET and report success.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return withoutURL(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d", resp.StatusCode)
	}
	return nil
}

// withoutURL drops the address from an error, since a webhook's address is its secret.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
