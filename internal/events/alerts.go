package events

import (
	"github.com/leasehub/leasehub/internal/loop"
	"github.com/leasehub/leasehub/store"
)

// TopicAlerts is notified when an event needs a person.
const TopicAlerts = "alerts"

func (k Kind) needsPerson() bool {
	return k == ActionRequested || k == Parked || k == WriteFailed || k == MergeBlocked || k == Unusable || k == BudgetSpent || k == VerifyBlocked || k == DiskFull
}

// An alert is a row of its own because ids do not commit in order, so a cursor
// over the log could pass one by.
func raiseAlert(tx *store.Tx, e Event) error {
	if err := tx.Exec(`INSERT INTO alerts (event, due_at) VALUES ($1, $2)`, e.ID, tx.Now()); err != nil {
		return err
	}
	return tx.Notify(TopicAlerts)
}

// TakeAlert returns the oldest event that is due to be announced, with the count
// of earlier tries, or sql.ErrNoRows. It is due again after the backoff unless
// DismissAlert comes first.
func TakeAlert(tx *store.Tx, backoff loop.Backoff) (e Event, tries int, err error) {
	err = tx.QueryRow(`SELECT event, tries FROM alerts WHERE due_at <= $1 ORDER BY event LIMIT 1`+tx.Dialect().LockFree("alerts"), tx.Now()).Scan(&e.ID, &tries)
	if err == nil {
		err = tx.Exec(`UPDATE alerts SET due_at = $2, tries = tries + 1 WHERE event = $1`, e.ID, tx.Now().Add(backoff.Delay(tries, nil)))
	}
	if err == nil {
		e, err = scanEvent(tx.QueryRow(selectEvents+`WHERE id = $1`, e.ID))
	}
	return e, tries, err
}

// DismissAlert ends the tries to announce an event.
func DismissAlert(tx *store.Tx, e Event) error {
	return tx.Exec(`DELETE FROM alerts WHERE event = $1`, e.ID)
}
