package notify

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/internal/testing/storetest"
	"github.com/leasehub/leasehub/store"
)

// receiver is a notifier with one alert raised, and the posts that its server has had.
type receiver struct {
	Notifier
	posts chan post
}

type post struct {
	signature string
	body      []byte
}

// hangUp is the status of a server that breaks the connection.
const hangUp = 0

func newReceiver(t *testing.T, status int, policy config.Policy) receiver {
	t.Helper()
	r := receiver{posts: make(chan post, 2*maxTries)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/moved" {
			return
		}
		body, _ := io.ReadAll(req.Body)
		r.posts <- post{req.Header.Get("X-Hub-Signature-256"), body}
		if status == hangUp {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Location", "/moved")
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	policy.NotifyURL = config.Secret(server.URL + "/secret-path")
	r.Notifier = Notifier{DB: storetest.SQLite(t), Names: identity.Names{}, Policy: func(string) config.Policy { return policy }, Secret: "the hub's"}
	r.write(t, func(tx *store.Tx) error {
		return events.Append(tx, events.Event{Key: "api", Number: 7, Kind: events.Parked, Detail: "ask <!channel>"})
	})
	return r
}

func (r receiver) write(t *testing.T, fn func(*store.Tx) error) {
	t.Helper()
	if err := r.DB.Write(t.Context(), fn); err != nil {
		t.Fatal(err)
	}
}

// try sends the alert, if it is still there, without waiting out its backoff.
func (r receiver) try(t *testing.T) error {
	t.Helper()
	r.write(t, func(tx *store.Tx) error { return tx.Exec(`UPDATE alerts SET due_at = $1`, tx.Now()) })
	return r.sendNext(t.Context())
}

func TestAPostIsSignedWithItsPolicysSecretOrElseTheHubs(t *testing.T) {
	t.Parallel()
	for own, want := range map[config.Secret]string{"": "the hub's", "its own": "its own"} {
		r := newReceiver(t, http.StatusOK, config.Policy{NotifySecret: own})
		if err := r.try(t); err != nil {
			t.Fatal(err)
		}
		got, mac := <-r.posts, hmac.New(sha256.New, []byte(want))
		if mac.Write(got.body); got.signature != fmt.Sprintf("sha256=%x", mac.Sum(nil)) {
			t.Errorf("the post is not signed with %s secret", want)
		}
	}
}

func TestAnAlertIsPostedOnceAndPingsNobody(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, http.StatusNoContent, config.Policy{})
	if first, second := r.try(t), r.try(t); first != nil || !errors.Is(second, sql.ErrNoRows) {
		t.Fatalf("two tries gave %v and %v, want one post and then nothing to send", first, second)
	}
	var got message
	if err := json.Unmarshal((<-r.posts).body, &got); err != nil || got.Text != "api#7 needs a person: ask &lt;!channel&gt;" {
		t.Errorf("it posted %+v, %v", got, err)
	}
}

func TestASpentDayOfTheWholeHubIsPosted(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, http.StatusNoContent, config.Policy{})
	r.write(t, func(tx *store.Tx) error {
		return errors.Join(tx.Exec(`DELETE FROM alerts`), events.Append(tx, events.Event{Kind: events.BudgetSpent, Detail: "the hub has spent its budget"}))
	})
	if err := r.try(t); err != nil {
		t.Fatal(err)
	}
	var got message
	if err := json.Unmarshal((<-r.posts).body, &got); err != nil || got.Text != "No work is handed out: the hub has spent its budget" {
		t.Errorf("it posted %+v, %v", got, err)
	}
}

func TestARedirectIsAFailureThatIsRepeatedAndAtLastGivenUp(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, http.StatusFound, config.Policy{})
	for range maxTries + 2 {
		if r.try(t) == nil {
			t.Fatal("a redirect counted as a delivery")
		}
	}
	if len(r.posts) != maxTries {
		t.Fatalf("it posted %d times, want %d", len(r.posts), maxTries)
	}
	if first, second := <-r.posts, <-r.posts; !bytes.Equal(first.body, second.body) {
		t.Errorf("%s cannot be told for a repeat of %s", second.body, first.body)
	}
}

func TestAFailureDoesNotGiveTheAddressAway(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, hangUp, config.Policy{})
	if err := r.try(t); err == nil || strings.Contains(err.Error(), "secret-path") {
		t.Errorf("got %v, want a failure without the path", err)
	}
}
