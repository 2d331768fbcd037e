package store

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// Notify closes the channels that Watch returned for topic, in every hub on this
// database, once the transaction commits. PostgreSQL commits notifying
// transactions one at a time, so keep it off the path of every claim.
func (tx *Tx) Notify(topic string) error {
	if tx.notified[topic] {
		return nil
	}
	if tx.notified == nil {
		tx.notified = make(map[string]bool)
	}
	tx.notified[topic] = true
	tx.AfterCommit(func() { tx.db.topics.wake(topic) })
	if tx.db.postgres == nil {
		return nil
	}
	return tx.Exec(`SELECT pg_notify('leasehub', $1)`, topic)
}

// Watch returns a channel that is closed at the next Notify of topic, and now
// and then without one. Call it before looking at the state that it stands for,
// so that no change falls between the two.
func (db *DB) Watch(topic string) <-chan struct{} {
	t := &db.topics
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.watched == nil {
		t.watched = make(map[string]chan struct{})
		if db.postgres != nil {
			ctx, stop := context.WithCancel(context.Background())
			t.stop = stop
			go t.listen(ctx, db.postgres)
		}
	}
	if t.watched[topic] == nil {
		t.watched[topic] = make(chan struct{})
	}
	return t.watched[topic]
}

type topics struct {
	mu      sync.Mutex
	watched map[string]chan struct{}
	stop    context.CancelFunc // nil until something listens
}

func (t *topics) wake(topic string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if watchers := t.watched[topic]; watchers != nil {
		close(watchers)
		delete(t.watched, topic)
	}
}

func (t *topics) wakeAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, watchers := range t.watched {
		close(watchers)
	}
	clear(t.watched)
}

func (t *topics) stopListening() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stop != nil {
		t.stop()
	}
}

// listen relays the notifications of other hubs, reconnecting until ctx ends.
func (t *topics) listen(ctx context.Context, config *pgx.ConnConfig) {
	for ctx.Err() == nil {
		t.relay(ctx, config)
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

// relay returns when its connection fails. Transactions report an outage, so it need not.
func (t *topics) relay(ctx context.Context, config *pgx.ConnConfig) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, "LISTEN leasehub"); err != nil {
		return
	}
	t.wakeAll() // Anything may have happened while nothing listened.
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return
		}
		t.wake(notification.Payload)
	}
}
