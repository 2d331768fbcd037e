// Package auth makes, checks and revokes the bearer tokens of a hub, and what stands for one:
// a browser's session, and the grant of an OAuth client.
package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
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
	// ClientID is the OAuth client that it was granted to, if any.
	ClientID string

	id, grantedBy int64
	keys          []identity.Key // of its Projects
	resource      string         // a grant's audience
}

// IsGrant reports whether a person has given the token to an OAuth client.
func (t Token) IsGrant() bool { return t.grantedBy != 0 }

// Spec is what a new token may do.
type Spec struct {
	Name     string
	Role     coordinator.Role
	Projects []identity.Key // empty for all
	Lifetime time.Duration  // zero for no end
	// MaxComplexity is the hardest that it may claim, or empty.
	MaxComplexity coordinator.Complexity
}

const selectTokens = `SELECT id, name, role, projects, active_project, created_at, expires_at, revoked_at, max_complexity, granted_by, client_id, resource FROM tokens `

func (t *Tokens) scan(row store.Row) (token Token, err error) {
	var active identity.Key
	err = row.Scan(&token.id, &token.Name, &token.Role, &token.Projects, &active, &token.CreatedAt, &token.ExpiresAt, &token.RevokedAt,
		&token.MaxComplexity, &token.grantedBy, &token.ClientID, &token.resource)
	token.ID, token.ActiveProject = callerID(token.id, token.grantedBy), t.names.NameOf(active)
	for i, key := range token.Projects {
		token.keys = append(token.keys, identity.Key(key))
		token.Projects[i] = t.names.NameOf(identity.Key(key))
	}
	return token, err
}

func callerID(id, grantedBy int64) string {
	if grantedBy == 0 {
		return strconv.FormatInt(id, 10)
	}
	return identity.GrantID(strconv.FormatInt(grantedBy, 10), strconv.FormatInt(id, 10))
}

// rowID is 0, which no token has, for a caller that did not come from a token.
func rowID(callerID string) int64 {
	_, own := identity.SplitCallerID(callerID)
	id, _ := strconv.ParseInt(own, 10, 64)
	return id
}

func newSecret() string { return "lh_" + strings.ToLower(rand.Text()) }

// A secret has 130 random bits, so a fast hash is enough.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Create makes a token and returns its secret, which cannot be had again.
func (t *Tokens) Create(ctx context.Context, spec Spec) (string, error) {
	return t.create(ctx, spec, insert)
}

// CreateNumbered is Create, but adds a number to a name that is taken.
func (t *Tokens) CreateNumbered(ctx context.Context, spec Spec) (string, error) {
	return t.create(ctx, spec, insertNumbered)
}

func (t *Tokens) create(ctx context.Context, spec Spec, insert func(*store.Tx, Spec, string) (int64, error)) (string, error) {
	if !validName.MatchString(spec.Name) || utf8.RuneCountInString(spec.Name) > 64 {
		return "", api.Invalid("the token name %q must be 1 to 64 letters, digits, spaces or . _ @ -, beginning with a letter or digit", spec.Name)
	}
	return store.Update(ctx, t.db, func(tx *store.Tx) (string, error) {
		secret := newSecret()
		_, err := insert(tx, spec, secret)
		return secret, err
	})
}

func insert(tx *store.Tx, spec Spec, secret string) (id int64, err error) {
	var reach []string
	for _, key := range spec.Projects {
		reach = append(reach, string(key))
	}
	var expiresAt time.Time
	if spec.Lifetime != 0 {
		expiresAt = tx.Now().Add(spec.Lifetime)
	}
	id, err = store.Column[int64](tx.QueryRow(`
		INSERT INTO tokens (name, hash, role, projects, created_at, expires_at, max_complexity) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (name) WHERE revoked_at = 0 DO NOTHING RETURNING id`,
		spec.Name, hash(secret), spec.Role, reach, tx.Now(), expiresAt, spec.MaxComplexity))
	if errors.Is(err, sql.ErrNoRows) {
		err = fmt.Errorf("cannot create the token %q: %w; choose another, or revoke that token first", spec.Name, errNameTaken)
	}
	return id, err
}

func insertNumbered(tx *store.Tx, spec Spec, secret string) (id int64, err error) {
	name := spec.Name
	id, err = insert(tx, spec, secret)
	for n := 2; errors.Is(err, errNameTaken); n++ {
		spec.Name = fmt.Sprintf("%s-%d", name, n)
		id, err = insert(tx, spec, secret)
	}
	return id, err
}

// List returns the tokens that have not been revoked, by name. It leaves out the grants that have run out.
func (t *Tokens) List(ctx context.Context) ([]Token, error) {
	return store.Get(ctx, t.db, func(tx *store.Tx) ([]Token, error) {
		return store.All(tx, t.scan, selectTokens+`WHERE revoked_at = 0 AND (granted_by = 0 OR expires_at > $1) ORDER BY name`, tx.Now())
	})
}

// Revoke ends the named token at once, and with it its leases and its grants.
func (t *Tokens) Revoke(ctx context.Context, name string) error {
	return t.db.Write(ctx, func(tx *store.Tx) error {
		ids, err := revoke(tx, `name = $2`, name)
		if len(ids) == 0 {
			return cmp.Or(err, errors.New("no token has that name; `leasehub token list` shows them"))
		}
		_, err = revoke(tx, `granted_by = $2`, ids[0])
		return err
	})
}

// revoke ends the tokens that meet a condition, in which $1 is the time and $2 the value, and returns their ids.
func revoke[T string | int64](tx *store.Tx, condition string, value T) (ids []int64, err error) {
	callers, err := store.All(tx, func(row store.Row) (string, error) {
		var id, grantedBy int64
		err := row.Scan(&id, &grantedBy)
		ids = append(ids, id)
		return callerID(id, grantedBy), err
	}, `UPDATE tokens SET revoked_at = $1 WHERE revoked_at = 0 AND `+condition+` RETURNING id, granted_by`, tx.Now(), value)
	if len(callers) > 0 {
		tx.AfterCommit(waitOutCache)
	}
	for _, caller := range callers {
		err = cmp.Or(err, coordinator.ExpireLeasesOf(tx, caller))
	}
	return ids, err
}
