package auth

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/leasehub/leasehub/store"
)

// Anyone may register a client, so the table is bounded until a person has let one in.
const (
	maxUnusedClients = 500
	unusedClientLife = 24 * time.Hour
	// usedClientLife runs from a client's last tokens. It is longer than a grant's life, so
	// that a client which has been away can sign in again.
	usedClientLife = 365 * 24 * time.Hour
)

// ErrNoSuchClient is the refusal of an id that is not registered.
var ErrNoSuchClient = errors.New("this hub has no such client, or its registration has expired")

// Client is a program that asks for grants. Nothing vouches for its name.
type Client struct {
	// ID is what its registration gave it, or the address of its metadata document.
	ID           string
	Name         string
	RedirectURIs []string
}

// Register stores a client, and returns it with its ID. The oldest unused one makes room if
// need be: with a refusal instead, a stranger could keep everyone out for a day.
func (t *Tokens) Register(ctx context.Context, client Client) (Client, error) {
	client.ID = "client_" + strings.ToLower(rand.Text())
	return client, t.db.Write(ctx, func(tx *store.Tx) error {
		err := tx.Exec(`
			DELETE FROM clients WHERE expires_at <= $1
				OR NOT used AND id NOT IN (SELECT id FROM clients WHERE NOT used ORDER BY expires_at DESC LIMIT $2)`, tx.Now(), maxUnusedClients-1)
		if err != nil {
			return err
		}
		return tx.Exec(`INSERT INTO clients (id, name, redirect_uris, expires_at) VALUES ($1, $2, $3, $4)`,
			client.ID, client.Name, client.RedirectURIs, tx.Now().Add(unusedClientLife))
	})
}

// Client returns a registered client, or ErrNoSuchClient.
func (t *Tokens) Client(ctx context.Context, id string) (Client, error) {
	return store.Get(ctx, t.db, func(tx *store.Tx) (Client, error) {
		client := Client{ID: id}
		err := tx.QueryRow(`SELECT name, redirect_uris FROM clients WHERE id = $1 AND expires_at > $2`, id, tx.Now()).Scan(&client.Name, &client.RedirectURIs)
		if errors.Is(err, sql.ErrNoRows) {
			err = ErrNoSuchClient
		}
		return client, err
	})
}

func keepClient(tx *store.Tx, id string) error {
	return tx.Exec(`UPDATE clients SET used = TRUE, expires_at = $2 WHERE id = $1`, id, tx.Now().Add(usedClientLife))
}
