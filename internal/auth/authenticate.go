package auth

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"strings"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/store"
)

// Authenticate returns the caller that a secret stands for. A secret that is
// unknown, expired or revoked gives a refusal with the code unauthorized.
func (t *Tokens) Authenticate(ctx context.Context, secret string) (coordinator.Caller, error) {
	return t.authenticate(ctx, secret, "")
}

// Bearer is Authenticate for the token in a request's Authorization header.
func (t *Tokens) Bearer(r *http.Request) (coordinator.Caller, error) { return t.BearerAt(r, "") }

// BearerAt is Bearer for the resource of an issuer, which takes that issuer's access tokens too.
// Nothing else does, so that none is traded for a session on the board.
func (t *Tokens) BearerAt(r *http.Request, issuer Issuer) (coordinator.Caller, error) {
	fields := strings.Fields(r.Header.Get("Authorization"))
	if len(fields) != 2 || !strings.EqualFold(fields[0], "Bearer") {
		return coordinator.Caller{}, api.NewError(
			api.Unauthorized,
			"the request has no bearer token",
			"Send the header Authorization: Bearer TOKEN, with a token from `leasehub token create`")
	}
	return t.authenticate(r.Context(), fields[1], issuer)
}

func (t *Tokens) authenticate(ctx context.Context, secret string, issuer Issuer) (coordinator.Caller, error) {
	hashed := hash(secret)
	return t.callerCache.find(hashed+string(issuer), func() (coordinator.Caller, error) {
		return store.Get(ctx, t.db, func(tx *store.Tx) (coordinator.Caller, error) {
			token, err := t.findToken(tx, `WHERE hash = $1`, hashed)
			if token.id == 0 && issuer != "" {
				token, err = t.findByAccessToken(tx, hashed, issuer.Resource())
			}
			return token.Caller, err
		})
	})
}

// Current returns a caller's present rights, or refuses as Authenticate does.
func (t *Tokens) Current(ctx context.Context, callerID string) (coordinator.Caller, error) {
	return store.Get(ctx, t.db, func(tx *store.Tx) (coordinator.Caller, error) {
		token, err := t.findToken(tx, `WHERE id = $1`, rowID(callerID))
		return token.Caller, err
	})
}

// findToken returns the token that a clause selects, and a refusal unless that can be used now.
func (t *Tokens) findToken(tx *store.Tx, where string, args ...any) (Token, error) {
	token, err := t.scan(tx.QueryRow(selectTokens+where, args...))
	var why string
	switch {
	case errors.Is(err, sql.ErrNoRows):
		why = "this hub does not know the token"
	case err != nil:
		return token, err
	case !token.RevokedAt.IsZero():
		why = "the token was revoked"
	case !token.ExpiresAt.IsZero() && !token.ExpiresAt.After(tx.Now()):
		why = "the token has expired"
	default:
		return token, nil
	}
	if token.IsGrant() {
		return token, api.NewError(api.Unauthorized, why, "Sign in again")
	}
	return token, api.NewError(api.Unauthorized, why, "Get a new one with `leasehub token create`")
}
