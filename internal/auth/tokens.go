// Package auth makes, checks and revokes the bearer tokens of a hub.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/store"
)

// errNameTaken means that a token which has not been revoked has the name.
var errNameTaken = errors.New("the name is taken")

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN._@ -]*$`)

// Tokens is the table of tokens. It keeps only their hashes.
type Tokens struct {
	names       identity.Namer
	db          *store.DB
	callerCache callerCache
}

// New returns the tokens in db. A token is limited to projects by their keys, so that it
// follows a new name and does not pass to another repository; names says what they are called.
func New(db *store.DB, names identity.Namer) *Tokens { return &Tokens{db: db, names: names} }

// Token describes a token, without its secret.
type Token struct {
	coordinator.Caller
	CreatedAt time.Time
	ExpiresAt time.Time // zero for never
	RevokedAt time.Time // zero unless revoked
}

// Grant is what a new token may do.
type Grant struct {
	Name     string
	Role     coordinator.Role
	Projects []identity.Key // empty for all
	Lifetime time.Duration  // zero for no end
	// MaxComplexity is the hardest that it may claim, or empty.
	MaxComplexity coordinator.Complexity
}

const selectTokens = `SELECT id, name, role, projects, active_project, created_at, expires_at, revoked_at, max_complexity FROM tokens `

func (t *Tokens) scan(row store.Row) (token Token, err error) {
	var id int64
	var active identity.Key
	err = row.Scan(&id, &token.Name, &token.Role, &token.Projects, &active, &token.CreatedAt, &token.ExpiresAt, &token.RevokedAt, &token.MaxComplexity)
	token.ID, token.ActiveProject = strconv.FormatInt(id, 10), t.names.NameOf(active)
	for i, key := range token.Projects {
		token.Projects[i] = t.names.NameOf(identity.Key(key))
	}
	return token, err
}

// A secret has 130 random bits, so a fast hash is enough.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Create makes a token and returns its secret, which cannot be had again.
func (t *Tokens) Create(ctx context.Context, grant Grant) (string, error) {
	if !validName.MatchString(grant.Name) || utf8.RuneCountInString(grant.Name) > 64 {
		return "", api.Invalid("the token name %q must be 1 to 64 letters, digits, spaces or . _ @ -, beginning with a letter or digit", grant.Name)
	}
	secret := "lh_" + strings.ToLower(rand.Text())
	var reach []string
	for _, key := range grant.Projects {
		reach = append(reach, string(key))
	}
	created, err := store.Update(ctx, t.db, func(tx *store.Tx) (bool, error) {
		var expiresAt time.Time
		if grant.Lifetime != 0 {
			expiresAt = tx.Now().Add(grant.Lifetime)
		}
		return tx.Changed(`
			INSERT INTO tokens (name, hash, role, projects, created_at, expires_at, max_complexity) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (name) WHERE revoked_at = 0 DO NOTHING`,
			grant.Name, hash(secret), grant.Role, reach, tx.Now(), expiresAt, grant.MaxComplexity)
	})
	if err != nil {
		return "", err
	}
	if !created {
		return "", fmt.Errorf("cannot create the token %q: %w; choose another, or revoke that token first", grant.Name, errNameTaken)
	}
	return secret, nil
}

// CreateNumbered is Create, but adds a number to a name that is taken.
func (t *Tokens) CreateNumbered(ctx context.Context, grant Grant) (string, error) {
	name := grant.Name
	secret, err := t.Create(ctx, grant)
	for n := 2; errors.Is(err, errNameTaken); n++ {
		grant.Name = fmt.Sprintf("%s-%d", name, n)
		secret, err = t.Create(ctx, grant)
	}
	return secret, err
}

// Authenticate returns the caller that a secret stands for. A secret that is
// unknown, expired or revoked gives a refusal with the code unauthorized.
func (t *Tokens) Authenticate(ctx context.Context, secret string) (coordinator.Caller, error) {
	hashed := hash(secret)
	return t.callerCache.find(hashed, func() (coordinator.Caller, error) {
		return store.Get(ctx, t.db, func(tx *store.Tx) (coordinator.Caller, error) { return t.findCaller(tx, `WHERE hash = $1`, hashed) })
	})
}

// Bearer is Authenticate for the token in a request's Authorization header.
func (t *Tokens) Bearer(r *http.Request) (coordinator.Caller, error) {
	fields := strings.Fields(r.Header.Get("Authorization"))
	if len(fields) != 2 || !strings.EqualFold(fields[0], "Bearer") {
		return coordinator.Caller{}, api.NewError(
			api.Unauthorized,
			"the request has no bearer token",
			"Send the header Authorization: Bearer TOKEN, with a token from `leasehub token create`")
	}
	return t.Authenticate(r.Context(), fields[1])
}

// Current returns a caller's present rights, or refuses as Authenticate does.
func (t *Tokens) Current(ctx context.Context, callerID string) (coordinator.Caller, error) {
	return store.Get(ctx, t.db, func(tx *store.Tx) (coordinator.Caller, error) {
		return t.findCaller(tx, `WHERE id = $1`, rowID(callerID))
	})
}

// rowID is 0, which no token has, for a caller that did not come from a token.
func rowID(callerID string) int64 {
	id, _ := strconv.ParseInt(callerID, 10, 64)
	return id
}

func (t *Tokens) findCaller(tx *store.Tx, where string, args ...any) (coordinator.Caller, error) {
	token, err := t.scan(tx.QueryRow(selectTokens+where, args...))
	var why string
	switch {
	case errors.Is(err, sql.ErrNoRows):
		why = "this hub does not know the token"
	case err != nil:
		return token.Caller, err
	case !token.RevokedAt.IsZero():
		why = "the token was revoked"
	case !token.ExpiresAt.IsZero() && !token.ExpiresAt.After(tx.Now()):
		why = "the token has expired"
	default:
		return token.Caller, nil
	}
	return token.Caller, api.NewError(api.Unauthorized, why, "Get a new one with `leasehub token create`")
}

// List returns the tokens that have not been revoked, by name.
func (t *Tokens) List(ctx context.Context) ([]Token, error) {
	return store.Get(ctx, t.db, func(tx *store.Tx) ([]Token, error) {
		return store.All(tx, t.scan, selectTokens+`WHERE revoked_at = 0 ORDER BY name`)
	})
}

// Revoke ends the named token at once, and with it its leases.
func (t *Tokens) Revoke(ctx context.Context, name string) error {
	return t.db.Write(ctx, func(tx *store.Tx) error {
		id, err := store.Column[int64](tx.QueryRow(`UPDATE tokens SET revoked_at = $2 WHERE name = $1 AND revoked_at = 0 RETURNING id`, name, tx.Now()))
		if errors.Is(err, sql.ErrNoRows) {
			return errors.New("no token has that name; `leasehub token list` shows them")
		}
		if err != nil {
			return err
		}
		tx.AfterCommit(waitOutCache)
		return coordinator.ExpireLeasesOf(tx, strconv.FormatInt(id, 10))
	})
}
