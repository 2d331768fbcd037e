package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/identity"
)

// Request is a client's request for a grant, from a person who has signed in.
type Request struct {
	Client auth.Client
	// Publisher is the host of the client's metadata document, and empty for a client that has registered.
	Publisher string
	// Redirect is where the answer goes. It is one of the client's own addresses.
	Redirect *url.URL
	// Roles are those that the client has asked for and the person can give, from least to most.
	Roles []coordinator.Role
	// Refusal is set if the request is wrong in a way that its client is to hear of. It is where
	// the browser goes then, without the person being asked.
	Refusal string

	server *Server
	person coordinator.Caller
	query  url.Values
}

// Read checks the query of an authorization request. An error is for the person to read: it
// means that no address is known to be the client's, so that none may be redirected to.
func (s *Server) Read(ctx context.Context, person coordinator.Caller, query url.Values) (*Request, error) {
	r := &Request{server: s, person: person, query: query}
	err := r.findClient(ctx, query.Get("client_id"))
	if err != nil {
		return nil, err
	}
	if r.Redirect, err = url.Parse(query.Get("redirect_uri")); err != nil || !r.redirectIsRegistered() {
		return nil, unanswerable(string(oidc.InvalidRequest), "the redirect_uri is not one that the client has given as its own")
	}
	if wrong, ok := errors.AsType[*oidc.Error](r.check()); ok {
		r.Refusal, err = r.refuse(wrong)
	}
	return r, err
}

func unanswerable(code, why string) error {
	return api.NewError(api.InvalidArgument, fmt.Sprintf("nothing was granted, because %s (%s)", why, code), "Remove the hub from the client, and add it again")
}

func (r *Request) findClient(ctx context.Context, id string) (err error) {
	if !isDocument(id) {
		if r.Client, err = r.server.tokens.Client(ctx, id); errors.Is(err, auth.ErrNoSuchClient) {
			return unanswerable(string(oidc.InvalidClient), err.Error())
		}
		return err
	}
	if r.Client, err = r.server.fetchDocument(ctx, id); err != nil {
		return unanswerable(string(oidc.InvalidClient), "the client's metadata document cannot be used: "+err.Error())
	}
	address, err := url.Parse(id)
	if err == nil {
		r.Publisher = address.Host
	}
	return err
}

// redirectIsRegistered wants the very same text. A program on the person's own machine cannot
// know which port will be free, so a loopback address that was given with none takes any.
func (r *Request) redirectIsRegistered() bool {
	asked := r.query.Get("redirect_uri")
	portless := *r.Redirect
	portless.Host = strings.TrimSuffix(portless.Host, ":"+portless.Port())
	return slices.Contains(r.Client.RedirectURIs, asked) ||
		auth.OnLoopback(r.Redirect) && r.Redirect.String() == asked && slices.Contains(r.Client.RedirectURIs, portless.String())
}

// s256Challenge is the form of a SHA-256 digest in PKCE.
var s256Challenge = regexp.MustCompile(`^[\w-]{43}$`)

func (r *Request) check() error {
	for name, values := range r.query {
		if len(values) > 1 && name != "resource" {
			return oidc.ErrInvalidRequest().WithDescription("a parameter is given twice")
		}
	}
	switch {
	case !r.query.Has("response_type"):
		return oidc.ErrInvalidRequest().WithDescription("response_type is missing")
	case !slices.Contains(responseTypes, r.query.Get("response_type")):
		return &oidc.Error{ErrorType: "unsupported_response_type", Description: "the only response_type is code"}
	case r.query.Get("code_challenge_method") != string(oidc.CodeChallengeMethodS256) || !s256Challenge.MatchString(r.query.Get("code_challenge")):
		return oidc.ErrInvalidRequest().WithDescription("a code_challenge by the method S256 is required")
	}
	asked, err := askedRole(strings.Fields(r.query.Get("scope")), coordinator.Manager)
	if err != nil {
		return err
	}
	r.Roles = slices.DeleteFunc(rolesUpTo(asked), func(role coordinator.Role) bool { return !r.person.Role.Includes(role) })
	return checkAudience(r.query, r.server.issuer.Resource())
}

// Allow makes the grant, and returns where the browser takes its code. No projects means all that the person has.
func (r *Request) Allow(ctx context.Context, role coordinator.Role, projects []identity.Key) (location string, err error) {
	code, err := "", auth.ErrTooWide
	if slices.Contains(r.Roles, role) {
		code, err = r.server.tokens.Consent(ctx, r.person, auth.Consent{
			Client: r.Client, Role: role, Projects: projects,
			Resource: r.server.issuer.Resource(), RedirectURI: r.query.Get("redirect_uri"), Challenge: r.query.Get("code_challenge"),
		})
	}
	if errors.Is(err, auth.ErrTooWide) {
		return r.refuse(oidc.ErrInvalidScope().WithDescription("%v", err))
	} else if err != nil {
		return "", err
	}
	r.server.log.Info("a client was granted access", "by", r.person.Name, "client", r.Client.Name, "client_id", r.Client.ID, "role", role)
	return r.location(answer{Code: code})
}

// Deny returns where the browser takes the person's no.
func (r *Request) Deny() (location string, err error) {
	return r.refuse(oidc.ErrAccessDenied().WithDescription("the person has declined"))
}

// answer names its issuer, as in RFC 9207, so that a client with several servers cannot be led to mix them up.
type answer struct {
	Code        string `schema:"code,omitempty"`
	Error       string `schema:"error,omitempty"`
	Description string `schema:"error_description,omitempty"`
	State       string `schema:"state,omitempty"`
	Issuer      string `schema:"iss"`
}

func (r *Request) refuse(why *oidc.Error) (string, error) {
	return r.location(answer{Error: string(why.ErrorType), Description: why.Description})
}

func (r *Request) location(a answer) (string, error) {
	a.State, a.Issuer = r.query.Get("state"), string(r.server.issuer)
	return op.AuthResponseURL(r.Redirect.String(), oidc.ResponseTypeCode, oidc.ResponseModeQuery, a, oidc.NewEncoder())
}
