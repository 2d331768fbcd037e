package oauth

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	ophttp "github.com/zitadel/oidc/v3/pkg/http"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/text"
)

const (
	registrationsPerMinute = 20 // on each hub
	maxRedirectURIs        = 10
	maxNameLength          = 100
)

// clientMetadata is what the hub reads of a registration or of a client's metadata document.
type clientMetadata struct {
	ID           string   `json:"client_id"`
	Name         string   `json:"client_name"`
	RedirectURIs []string `json:"redirect_uris"`
	AuthMethod   string   `json:"token_endpoint_auth_method"`
	AuthMethods  []string `json:"token_endpoint_auth_methods_supported"`
}

// plainASCII has no space, fragment or backslash, and no letter that only looks like another on the consent page.
var plainASCII = regexp.MustCompile(`^[!"$-\[\]-~]+$`)

// client checks the redirect URIs, and makes the name fit to show.
func (m clientMetadata) client() (auth.Client, error) {
	if len(m.RedirectURIs) == 0 || len(m.RedirectURIs) > maxRedirectURIs {
		return auth.Client{}, fmt.Errorf("redirect_uris has %d entries, and needs 1 to %d", len(m.RedirectURIs), maxRedirectURIs)
	}
	for i, uri := range m.RedirectURIs {
		if address, err := url.Parse(uri); err != nil || !plainASCII.MatchString(uri+address.Host) || address.User != nil || !auth.Confidential(address) {
			return auth.Client{}, fmt.Errorf("redirect URI %d must be HTTPS, or HTTP on loopback, in ASCII and with no user or fragment", i+1)
		}
	}
	return auth.Client{ID: m.ID, Name: text.Shorten(text.Line(m.Name), maxNameLength), RedirectURIs: m.RedirectURIs}, nil
}

// register is dynamic client registration, as in RFC 7591. That lets a server replace what a
// client asks for, so one that asks for a secret is told that it needs none.
func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, code string, why error) {
		ophttp.MarshalJSONWithStatus(w, oauthex.ClientRegistrationError{ErrorCode: code, ErrorDescription: why.Error()}, status)
	}
	var asked clientMetadata
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		refuse(http.StatusBadRequest, "invalid_client_metadata", fmt.Errorf("the request must be a JSON object of at most %d KB: %w", maxBodyBytes>>10, err))
		return
	}
	client, err := asked.client()
	if err != nil {
		refuse(http.StatusBadRequest, "invalid_redirect_uri", err)
		return
	}
	if !s.registrations.Allow() {
		w.Header().Set("Retry-After", "60")
		refuse(http.StatusTooManyRequests, "temporarily_unavailable", fmt.Errorf("the hub takes %d registrations a minute", registrationsPerMinute))
		return
	}
	if client, err = s.tokens.Register(r.Context(), client); err != nil {
		op.WriteError(w, r, s.explain(registerPath, err), nil)
		return
	}
	ophttp.MarshalJSONWithStatus(w, &oauthex.ClientRegistrationResponse{
		ClientID: client.ID, ClientIDIssuedAt: time.Now(),
		ClientRegistrationMetadata: oauthex.ClientRegistrationMetadata{
			ClientName: client.Name, RedirectURIs: client.RedirectURIs,
			TokenEndpointAuthMethod: authMethods[0], GrantTypes: grantTypes, ResponseTypes: responseTypes,
		},
	}, http.StatusCreated)
}
