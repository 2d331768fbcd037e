// Package oauth makes a hub the OAuth authorization server for its own /mcp, for the chat
// clients that take no pasted token.
//
// It is the protocol alone. Grants and their secrets belong to package auth, and lie in the
// store, so any replica can take any step. The consent page belongs to the board, which
// signs the person in first and then hands the request to [Server.Read].
//
// Every client is a public one: PKCE and an exact redirect URI stand in for a secret.
package oauth

import (
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/rs/cors"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"
	"golang.org/x/time/rate"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/serve/refusal"
)

// AuthorizePath is where the board has the consent page.
const AuthorizePath = "/authorize"

const (
	tokenPath    = "/oauth/token"
	revokePath   = "/oauth/revoke"
	registerPath = "/oauth/register"
	keysPath     = "/oauth/keys"

	// maxBodyBytes bounds a form, a registration and a client's metadata document.
	maxBodyBytes = 16 << 10
)

// Server is the authorization server of one hub.
type Server struct {
	issuer        auth.Issuer
	tokens        *auth.Tokens
	log           *slog.Logger
	documents     *http.Client // fetches those of clients
	registrations *rate.Limiter
}

// New returns the server for an issuer, which must not be empty.
func New(issuer auth.Issuer, tokens *auth.Tokens, log *slog.Logger) *Server {
	return &Server{
		issuer: issuer, tokens: tokens, log: log, documents: newDocumentClient(publicOnly),
		registrations: rate.NewLimiter(rate.Every(time.Minute/registrationsPerMinute), registrationsPerMinute),
	}
}

// AddRoutes adds all but the consent page. No cookie counts at any of them, so a page of any origin may call them.
func (s *Server) AddRoutes(hub *http.ServeMux) {
	endpoints := op.RegisterServer(tokenEndpoint{Server: s}, op.Endpoints{Token: op.NewEndpoint(tokenPath), Revocation: op.NewEndpoint(revokePath)}, op.WithServerCORSOptions(nil))
	mux := http.NewServeMux()
	mux.Handle("POST "+tokenPath, endpoints)
	mux.Handle("POST "+revokePath, endpoints)
	mux.HandleFunc("POST "+registerPath, s.register)
	s.addMetadata(mux)

	routes := cors.AllowAll().Handler(http.MaxBytesHandler(mux, maxBodyBytes))
	uncached := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		routes.ServeHTTP(retryAdvice{w}, r)
	})
	hub.Handle("/oauth/", uncached)
	hub.Handle("/.well-known/", uncached)
}

// retryAdvice adds Retry-After to a 503, which the library writes.
type retryAdvice struct{ http.ResponseWriter }

func (w retryAdvice) WriteHeader(status int) {
	api.AdviseRetry(w.ResponseWriter, status)
	w.ResponseWriter.WriteHeader(status)
}

// explain gives an error the name that the RFCs have for it.
func (s *Server) explain(call string, err error) error {
	if _, named := errors.AsType[*oidc.Error](err); named || err == nil {
		return err
	}
	switch {
	case errors.Is(err, auth.ErrInvalidGrant), errors.Is(err, auth.ErrOtherClient):
		return oidc.ErrInvalidGrant().WithDescription("%v", err)
	case errors.Is(err, auth.ErrNoSuchClient):
		return oidc.ErrInvalidClient().WithDescription("%v", err)
	}
	// Not an invalid_grant, at which a client would throw its tokens away.
	refused := refusal.Of(s.log, call, err)
	return op.NewStatusError(oidc.ErrServerError().WithDescription("%s", refused.Message), refusal.Status(refused.Code))
}
