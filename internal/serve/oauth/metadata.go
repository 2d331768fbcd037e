package oauth

import (
	"net/http"

	sdkauth "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	ophttp "github.com/zitadel/oidc/v3/pkg/http"
	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/leasehub/leasehub/coordinator"
)

// What every client gets, whatever it asks for.
var (
	authMethods   = []string{string(oidc.AuthMethodNone)}
	grantTypes    = []string{string(oidc.GrantTypeCode), string(oidc.GrantTypeRefreshToken)}
	responseTypes = []string{string(oidc.ResponseTypeCode)}
)

// openIDMetadata has the fields without which a client refuses an OpenID configuration.
// The hub issues no ID token, and has no key.
type openIDMetadata struct {
	oauthex.AuthServerMeta
	SubjectTypes      []string `json:"subject_types_supported"`
	IDTokenAlgorithms []string `json:"id_token_signing_alg_values_supported"`
}

// addMetadata serves the well-known documents. The RFCs put an issuer's path after the well-known
// name, where a proxy that forwards only that path does not lead. The one form that clients
// look for below the path is OpenID's, so the server's metadata is there as well.
func (s *Server) addMetadata(mux *http.ServeMux) {
	issuer, scopes := string(s.issuer), scopesOf(coordinator.Manager)
	resource := sdkauth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
		Resource: s.issuer.Resource(), ResourceName: "Leasehub", AuthorizationServers: []string{issuer},
		ScopesSupported: scopes, BearerMethodsSupported: []string{"header"},
	})
	server := oauthex.AuthServerMeta{
		Issuer:                issuer,
		AuthorizationEndpoint: issuer + AuthorizePath,
		TokenEndpoint:         issuer + tokenPath,
		RevocationEndpoint:    issuer + revokePath,
		RegistrationEndpoint:  issuer + registerPath,
		JWKSURI:               issuer + keysPath,

		ScopesSupported:                            scopes,
		ResponseTypesSupported:                     responseTypes,
		ResponseModesSupported:                     []string{string(oidc.ResponseModeQuery)},
		GrantTypesSupported:                        grantTypes,
		TokenEndpointAuthMethodsSupported:          authMethods,
		RevocationEndpointAuthMethodsSupported:     authMethods,
		CodeChallengeMethodsSupported:              []string{string(oidc.CodeChallengeMethodS256)},
		ClientIDMetadataDocumentSupported:          true,
		AuthorizationResponseIssParameterSupported: true,
	}
	for name, document := range map[string]http.Handler{
		"oauth-protected-resource":   resource,
		"oauth-authorization-server": serveJSON(server),
		"openid-configuration":       serveJSON(openIDMetadata{server, []string{"public"}, []string{}}),
	} {
		mux.Handle("GET /.well-known/"+name, document)
		mux.Handle("GET /.well-known/"+name+"/", document)
	}
	mux.Handle("GET "+keysPath, serveJSON(map[string][]string{"keys": {}}))
}

func serveJSON[T any](document T) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { ophttp.MarshalJSON(w, document) })
}
