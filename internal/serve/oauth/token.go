package oauth

import (
	"cmp"
	"context"
	"net/url"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/leasehub/leasehub/internal/auth"
)

// tokenEndpoint is what the library calls for a request to the token or the revocation endpoint.
type tokenEndpoint struct {
	op.UnimplementedServer
	*Server
}

// publicClient is a client as those endpoints know it. The methods that it lacks serve
// redirects and ID tokens, and the library calls none of them there.
type publicClient struct {
	op.Client
	id string
}

func (c publicClient) GetID() string             { return c.id }
func (publicClient) AuthMethod() oidc.AuthMethod { return oidc.AuthMethodNone }
func (publicClient) GrantTypes() []oidc.GrantType {
	return []oidc.GrantType{oidc.GrantTypeCode, oidc.GrantTypeRefreshToken}
}

// VerifyClient fetches no document: a grant knows its client, and a stranger must not make the hub call out.
func (e tokenEndpoint) VerifyClient(ctx context.Context, r *op.Request[op.ClientCredentials]) (op.Client, error) {
	if !isDocument(r.Data.ClientID) {
		if _, err := e.tokens.Client(ctx, r.Data.ClientID); err != nil {
			return nil, e.explain(r.URL.Path, err)
		}
	}
	return publicClient{id: r.Data.ClientID}, nil
}

func (e tokenEndpoint) CodeExchange(ctx context.Context, r *op.ClientRequest[oidc.AccessTokenRequest]) (*op.Response, error) {
	return e.respond(e.tokens.Redeem(ctx, r.Data.Code, func(terms auth.Terms) error {
		if r.Data.RedirectURI != terms.RedirectURI {
			return oidc.ErrInvalidGrant().WithDescription("the code was issued for another redirect_uri")
		}
		challenge := &oidc.CodeChallenge{Challenge: terms.Challenge, Method: oidc.CodeChallengeMethodS256}
		return cmp.Or(e.checkTerms(terms, r.Client, r.Form), op.AuthorizeCodeChallenge(r.Data.CodeVerifier, challenge))
	}))
}

// RefreshToken gives the grant's whole scope also to a client that asks for less, and says so.
func (e tokenEndpoint) RefreshToken(ctx context.Context, r *op.ClientRequest[oidc.RefreshTokenRequest]) (*op.Response, error) {
	return e.respond(e.tokens.Refresh(ctx, r.Data.RefreshToken, func(terms auth.Terms) error {
		_, tooWide := askedRole(r.Data.Scopes, terms.Role)
		return cmp.Or(e.checkTerms(terms, r.Client, r.Form), tooWide)
	}))
}

func (s *Server) checkTerms(terms auth.Terms, client op.Client, form url.Values) error {
	switch {
	case client.GetID() != terms.ClientID:
		return auth.ErrOtherClient
	case terms.Resource != s.issuer.Resource():
		return oidc.ErrInvalidGrant().WithDescription("the grant was given under another public_url")
	}
	return checkAudience(form, terms.Resource)
}

func (e tokenEndpoint) respond(issued auth.Issued, err error) (*op.Response, error) {
	if err != nil {
		return nil, e.explain(tokenPath, err)
	}
	return op.NewResponse(oidc.AccessTokenResponse{
		TokenType: oidc.BearerToken, AccessToken: issued.Access, RefreshToken: issued.Refresh,
		ExpiresIn: uint64(auth.AccessLife.Seconds()), Scope: scopesOf(issued.Role),
	}), nil
}

// Revocation ends the whole grant, whichever of its tokens is given.
func (e tokenEndpoint) Revocation(ctx context.Context, r *op.ClientRequest[oidc.RevocationRequest]) (*op.Response, error) {
	return op.NewResponse(nil), e.explain(revokePath, e.tokens.RevokeSecret(ctx, r.Client.GetID(), r.Data.Token))
}
