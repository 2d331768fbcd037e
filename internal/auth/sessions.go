package auth

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/store"
)

// A session stands for a token in a browser, so that no cookie holds the token
// itself. It has the token's present rights, and ends with it.
const (
	// SessionLife is how long a browser stays signed in.
	SessionLife = 30 * 24 * time.Hour
	// LinkLife is how long the code of a sign-in link can be used.
	LinkLife = 15 * time.Minute
)

// StartSession returns the secret of a new session for a caller.
func (t *Tokens) StartSession(ctx context.Context, caller coordinator.Caller) (string, error) {
	return store.Update(ctx, t.db, func(tx *store.Tx) (string, error) { return addSession(tx, rowID(caller.ID), false, SessionLife) })
}

// NewLinkCode returns a code that can be exchanged, once, for a session of the caller.
func (t *Tokens) NewLinkCode(ctx context.Context, caller coordinator.Caller) (string, error) {
	return store.Update(ctx, t.db, func(tx *store.Tx) (string, error) { return addSession(tx, rowID(caller.ID), true, LinkLife) })
}

// RedeemLinkCode spends a code, and returns the secret of a new session.
func (t *Tokens) RedeemLinkCode(ctx context.Context, code string) (string, error) {
	return store.Update(ctx, t.db, func(tx *store.Tx) (string, error) {
		token, err := store.Column[int64](tx.QueryRow(`DELETE FROM sessions WHERE hash = $1 AND is_link AND expires_at > $2 RETURNING token`, hash(code), tx.Now()))
		if errors.Is(err, sql.ErrNoRows) {
			err = api.NewError(api.Unauthorized, "the link has been used, or has expired", "Get a new one with `leasehub open`")
		}
		if err != nil {
			return "", err
		}
		return addSession(tx, token, false, SessionLife)
	})
}

func addSession(tx *store.Tx, token int64, isLink bool, life time.Duration) (string, error) {
	if err := tx.Exec(`DELETE FROM sessions WHERE expires_at <= $1`, tx.Now()); err != nil {
		return "", err
	}
	secret := strings.ToLower(rand.Text())
	return secret, tx.Exec(`INSERT INTO sessions (hash, token, is_link, expires_at) VALUES ($1, $2, $3, $4)`, hash(secret), token, isLink, tx.Now().Add(life))
}

// Session returns the caller that a session stands for, or refuses as Authenticate does.
func (t *Tokens) Session(ctx context.Context, secret string) (coordinator.Caller, error) {
	return store.Get(ctx, t.db, func(tx *store.Tx) (coordinator.Caller, error) {
		token, err := t.findToken(tx, `WHERE id = (SELECT s.token FROM sessions s WHERE s.hash = $1 AND NOT s.is_link AND s.expires_at > $2)`, hash(secret), tx.Now())
		return token.Caller, err
	})
}

// EndSession signs a browser out.
func (t *Tokens) EndSession(ctx context.Context, secret string) error {
	return t.db.Write(ctx, func(tx *store.Tx) error { return tx.Exec(`DELETE FROM sessions WHERE hash = $1`, hash(secret)) })
}
