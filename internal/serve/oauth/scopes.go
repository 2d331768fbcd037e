package oauth

import (
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/auth"
)

// rolesUpTo returns those that a grant can have and a role includes, from least to most.
func rolesUpTo(widest coordinator.Role) []coordinator.Role {
	return slices.DeleteFunc(slices.Clone(auth.GrantRoles), func(role coordinator.Role) bool { return !widest.Includes(role) })
}

// scopesOf returns the scopes of a role: its own name, and those of the roles that it includes.
func scopesOf(widest coordinator.Role) (scopes []string) {
	for _, role := range rolesUpTo(widest) {
		scopes = append(scopes, string(role))
	}
	return scopes
}

// askedRole returns the widest role that some scopes name, or limit if they name none. Clients
// add scopes of their own, such as offline_access, and those mean nothing here.
func askedRole(scopes []string, limit coordinator.Role) (widest coordinator.Role, err error) {
	for _, scope := range scopes {
		if role, other := coordinator.ParseRole(scope); other == nil && !widest.Includes(role) {
			widest = role
		}
	}
	switch {
	case widest == "":
		return limit, nil
	case !limit.Includes(widest):
		return "", oidc.ErrInvalidScope().WithDescription("%s is not granted; the scopes are %s", widest, strings.Join(scopesOf(limit), ", "))
	}
	return widest, nil
}

// checkAudience refuses a request that names any resource but one. A client may name it as its
// user typed it, with capitals in the host or with a query that chooses toolsets.
func checkAudience(form url.Values, resource string) error {
	for _, named := range form["resource"] {
		if address, err := url.Parse(named); err == nil {
			address.Host, address.RawQuery = strings.ToLower(address.Host), ""
			named = address.String()
		}
		if named != "" && !oauthex.MatchesResource([]string{named}, resource) {
			return oidc.ErrInvalidTarget().WithDescription("the only resource is %s", resource)
		}
	}
	return nil
}
