package auth

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/store"
)

const (
	codeLife = 5 * time.Minute
	// AccessLife is how long an access token works.
	AccessLife = 30 * time.Minute
	// grantLife is how long a grant lasts after its last tokens were issued.
	grantLife = 30 * 24 * time.Hour
)

type secretKind string

const (
	codeKind    secretKind = "code"
	accessKind  secretKind = "access token"
	refreshKind secretKind = "refresh token"
)

// A secret stands for a grant. A code or a refresh token is spent by its use, and then
// stays until it would have expired, so that a second use is known for one.
type secret struct {
	token       int64
	kind        secretKind
	redirectURI string
	challenge   string
}

func (s secret) add(tx *store.Tx, expiresAt time.Time) (string, error) {
	text := newSecret()
	return text, tx.Exec(`INSERT INTO grant_secrets (hash, token, kind, redirect_uri, challenge, expires_at) VALUES ($1, $2, $3, $4, $5, $6)`,
		hash(text), s.token, s.kind, s.redirectURI, s.challenge, expiresAt)
}

// ErrInvalidGrant means that a code or a refresh token gives no tokens.
var ErrInvalidGrant = errors.New("refused")

// Terms are what a code or a refresh token was issued for.
type Terms struct {
	ClientID string
	Role     coordinator.Role
	Resource string
	// Only a code has these.
	RedirectURI, Challenge string
}

// Issued is a grant's new pair of tokens.
type Issued struct {
	Access, Refresh string
	Role            coordinator.Role
}

// Redeem spends a code for a grant's first tokens, unless check refuses its terms. That
// refusal spends nothing. A second use that passes the check ends the grant, since one of
// the two users is not the client.
func (t *Tokens) Redeem(ctx context.Context, code string, check func(Terms) error) (Issued, error) {
	return t.spend(ctx, codeKind, code, check)
}

// Refresh is Redeem for a refresh token.
func (t *Tokens) Refresh(ctx context.Context, refreshToken string, check func(Terms) error) (Issued, error) {
	return t.spend(ctx, refreshKind, refreshToken, check)
}

func (t *Tokens) spend(ctx context.Context, kind secretKind, text string, check func(Terms) error) (issued Issued, err error) {
	invalid := func(why string) error { return fmt.Errorf("the %s is %w: %s", kind, ErrInvalidGrant, why) }
	const ended = "it is unknown or has expired, or its grant has ended"
	s, err := t.findSecret(ctx, text)
	if err != nil || s.kind != kind {
		return issued, cmp.Or(err, invalid(ended))
	}
	var reused error
	err = t.db.Write(ctx, func(tx *store.Tx) error {
		grant, err := t.findToken(tx, `WHERE id = $1`+tx.Dialect().Lock("tokens"), s.token)
		if errors.Is(err, api.Unauthorized) {
			return invalid(ended)
		} else if err != nil {
			return err
		}
		if err := check(Terms{grant.ClientID, grant.Role, grant.resource, s.redirectURI, s.challenge}); err != nil {
			return err
		}
		if first, err := tx.Changed(`UPDATE grant_secrets SET spent = TRUE WHERE hash = $1 AND NOT spent`, hash(text)); !first {
			reused = invalid("it has been used before, so " + grant.Name + " is now revoked")
			return cmp.Or(err, endGrant(tx, grant.id))
		}
		issued, err = issue(tx, grant)
		return err
	})
	return issued, cmp.Or(err, reused)
}

// findSecret returns the zero secret for one that is unknown or has expired. It only reads, so
// that a stranger's guesses hold up no claim.
func (t *Tokens) findSecret(ctx context.Context, text string) (s secret, err error) {
	err = t.db.Read(ctx, func(tx *store.Tx) error {
		return tx.QueryRow(`SELECT token, kind, redirect_uri, challenge FROM grant_secrets WHERE hash = $1 AND expires_at > $2`, hash(text), tx.Now()).
			Scan(&s.token, &s.kind, &s.redirectURI, &s.challenge)
	})
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return s, err
}

// issue gives a locked grant new tokens and a new life, within that of its person's token.
func issue(tx *store.Tx, grant Token) (issued Issued, err error) {
	end := tx.Now().Add(grantLife)
	personEnds, err := store.Column[time.Time](tx.QueryRow(`SELECT expires_at FROM tokens WHERE id = $1`, grant.grantedBy))
	if !personEnds.IsZero() && personEnds.Before(end) {
		end = personEnds
	}
	err = cmp.Or(err, tx.Exec(`UPDATE tokens SET expires_at = $2 WHERE id = $1`, grant.id, end), keepClient(tx, grant.ClientID))
	if issued.Role = grant.Role; err == nil {
		issued.Access, err = secret{token: grant.id, kind: accessKind}.add(tx, tx.Now().Add(AccessLife))
	}
	if err == nil {
		issued.Refresh, err = secret{token: grant.id, kind: refreshKind}.add(tx, end)
	}
	return issued, err
}

// findByAccessToken finds a grant whose audience is a resource, or refuses as findToken does.
func (t *Tokens) findByAccessToken(tx *store.Tx, hashed, resource string) (Token, error) {
	return t.findToken(tx, `WHERE resource = $1 AND id = (SELECT s.token FROM grant_secrets s WHERE s.hash = $2 AND s.kind = $3 AND s.expires_at > $4)`,
		resource, hashed, accessKind, tx.Now())
}

// ErrOtherClient means that a client has tried to revoke a token that is not its own.
var ErrOtherClient = errors.New("the token was issued to another client")

// RevokeSecret ends the grant that a client's access or refresh token stands for, if there is one.
func (t *Tokens) RevokeSecret(ctx context.Context, clientID, text string) error {
	s, err := t.findSecret(ctx, text)
	if s.token == 0 {
		return err
	}
	return t.db.Write(ctx, func(tx *store.Tx) error {
		grant, err := t.scan(tx.QueryRow(selectTokens+`WHERE id = $1`, s.token))
		if err != nil || grant.ClientID != clientID {
			return cmp.Or(err, ErrOtherClient)
		}
		return endGrant(tx, grant.id)
	})
}

// Prune forgets the secrets of grants that have expired.
func Prune(tx *store.Tx) error {
	return tx.Exec(`DELETE FROM grant_secrets WHERE expires_at <= $1`, tx.Now())
}
