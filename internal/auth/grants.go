package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/store"
)

// A grant is a token that a person has given to an OAuth client. It has no secret of its
// own, only the short-lived ones of secrets.go. It is never wider than the person's token,
// and ends with that.

// maxGrants is how many grants one token can have at a time.
const maxGrants = 20

// GrantRoles are the roles that a grant can have. Admin is not among them, so that no model
// approves its own request.
var GrantRoles = []coordinator.Role{coordinator.Viewer, coordinator.Worker, coordinator.Manager}

// ErrTooWide means that a consent gives more than its person can.
var ErrTooWide = errors.New("a grant is never admin, nor wider than the token that gives it")

// Consent is what a person lets a client do, and the request that the client must repeat to have it.
type Consent struct {
	Client   Client
	Role     coordinator.Role
	Projects []identity.Key // empty for all that the person has

	Resource    string
	RedirectURI string
	Challenge   string // of PKCE
}

// Consent makes a grant, and returns the code for which its client gets the first tokens.
func (t *Tokens) Consent(ctx context.Context, caller coordinator.Caller, consent Consent) (code string, err error) {
	return store.Update(ctx, t.db, func(tx *store.Tx) (string, error) {
		// Locked, so that a revocation of the person's token sees the new grant.
		person, err := t.findToken(tx, `WHERE id = $1`+tx.Dialect().Lock("tokens"), rowID(caller.ID))
		if err != nil {
			return "", err
		}
		grant, err := consent.within(person)
		if err != nil {
			return "", err
		}
		if err := makeRoomForGrant(tx, person); err != nil {
			return "", err
		}
		id, err := insertNumbered(tx, grant, newSecret())
		if err != nil {
			return "", err
		}
		err = tx.Exec(`UPDATE tokens SET granted_by = $2, client_id = $3, resource = $4 WHERE id = $1`, id, person.id, consent.Client.ID, consent.Resource)
		if err != nil {
			return "", err
		}
		return secret{token: id, kind: codeKind, redirectURI: consent.RedirectURI, challenge: consent.Challenge}.add(tx, tx.Now().Add(codeLife))
	})
}

// within returns the token that a consent asks of a person. It lasts as long as its code, until that is used.
func (c Consent) within(person Token) (Spec, error) {
	grant := Spec{Name: grantName(person.Name, c.Client.Name), Role: c.Role, Projects: c.Projects, Lifetime: codeLife, MaxComplexity: person.MaxComplexity}
	if len(grant.Projects) == 0 {
		grant.Projects = person.keys
	}
	beyond := func(key identity.Key) bool { return len(person.keys) > 0 && !slices.Contains(person.keys, key) }
	if person.IsGrant() || !slices.Contains(GrantRoles, c.Role) || !person.Role.Includes(c.Role) || slices.ContainsFunc(grant.Projects, beyond) {
		return grant, ErrTooWide
	}
	return grant, nil
}

var unfitForName = regexp.MustCompile(`[^\pL\pN._-]+`)

// grantName is what events, comments and the board call a grant.
func grantName(person, client string) string {
	client = fmt.Sprintf("%.28s", strings.TrimSpace(unfitForName.ReplaceAllString(client, " ")))
	return person + " via " + cmp.Or(strings.TrimSpace(client), "a client")
}

// makeRoomForGrant frees the names of a person's grants that have run out, and refuses one too many.
func makeRoomForGrant(tx *store.Tx, person Token) error {
	if _, err := revoke(tx, `granted_by = $2 AND expires_at <= $1`, person.id); err != nil {
		return err
	}
	live, err := store.Column[int](tx.QueryRow(`SELECT count(*) FROM tokens WHERE granted_by = $1 AND revoked_at = 0`, person.id))
	if live >= maxGrants {
		return api.NewError(api.Forbidden, fmt.Sprintf("the token %q has let in %d clients already", person.Name, live), "Revoke one on the board, under Tokens")
	}
	return err
}

// ListFor is List for a caller: its own token and grants, or for an admin of the whole hub all tokens.
func (t *Tokens) ListFor(ctx context.Context, caller coordinator.Caller) ([]Token, error) {
	all, err := t.List(ctx)
	oversees := caller.Role.Includes(coordinator.Admin) && len(caller.Projects) == 0
	return slices.DeleteFunc(all, func(token Token) bool {
		person, _ := identity.SplitCallerID(token.ID)
		return person != caller.ID && !oversees
	}), err
}

// RevokeGrant ends one of the grants that ListFor shows a caller, and returns its name.
func (t *Tokens) RevokeGrant(ctx context.Context, caller coordinator.Caller, id string) (name string, err error) {
	shown, err := t.ListFor(ctx, caller)
	i := slices.IndexFunc(shown, func(token Token) bool { return token.ID == id && token.IsGrant() })
	if i < 0 {
		return "", cmp.Or[error](err, api.NewError(api.NotFound, "you have no such grant, or it has ended already", "See the tokens again"))
	}
	return shown[i].Name, t.db.Write(ctx, func(tx *store.Tx) error { return endGrant(tx, shown[i].id) })
}

func endGrant(tx *store.Tx, id int64) error {
	_, err := revoke(tx, `id = $2`, id)
	return err
}
