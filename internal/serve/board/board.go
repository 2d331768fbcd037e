// Package board serves the board: pages rendered on the server, which one small script
// keeps up to date.
//
// The board decides nothing about access. Its controls are calls of the hub's tools,
// made as the token that signed in, so they pass the same gate as an agent's. Every
// page lies one level deep and every link is relative, so a reverse proxy may serve it
// under any prefix.
package board

import (
	"context"
	"embed"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/serve/oauth"
)

//go:embed static templates
var files embed.FS

const (
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"
	formsStay     = "; form-action 'self'"
	maxFormBytes  = 1 << 20
)

// Tools calls a tool for a caller.
type Tools interface {
	Call(ctx context.Context, caller coordinator.Caller, tool string, arguments json.RawMessage) (json.RawMessage, error)
}

// Options is what a board shows.
type Options struct {
	Coordinator *coordinator.ForgeWorkCoordinator
	Tools       Tools
	Tokens      *auth.Tokens
	Throttle    *auth.Throttle
	// OAuth is nil unless the hub signs clients in.
	OAuth *oauth.Server
	// PublicURL is the address of a reverse proxy, if there is one.
	PublicURL string
	Log       *slog.Logger
}

type server struct {
	Options
	public    url.URL   // zero without a proxy
	templates templates // by page
	pulls     pullCache
}

// New returns the handler for every path that the hub has no other use for.
func New(opts Options) http.Handler {
	b := &server{Options: opts, templates: newTemplates(), pulls: pullCache{readings: make(map[pullKey]pullReading)}}
	protection := http.NewCrossOriginProtection()
	if public, err := url.Parse(opts.PublicURL); err == nil && protection.AddTrustedOrigin(public.Scheme+"://"+public.Host) == nil {
		b.public = *public
	}
	protection.SetDenyHandler(b.open(func(*visit) error {
		return refuse(api.Forbidden, "the form was sent from another site, so nothing was changed (access_denied)", "Use the board's own page")
	}))
	routes := http.MaxBytesHandler(protection.Handler(b.routes()), maxFormBytes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy+formsStay)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		routes.ServeHTTP(w, r)
	})
}

func (b *server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.Handle("GET /signin", b.open((*visit).showSignIn))
	mux.Handle("POST /signin", b.open((*visit).signIn))
	mux.Handle("POST /signout", b.open((*visit).signOut))
	mux.HandleFunc("POST /api/signin", b.serveLink)

	mux.Handle("GET /{$}", b.signedIn((*visit).overview))
	mux.Handle("GET /report", b.signedIn((*visit).report))
	mux.Handle("GET /queue", b.signedIn((*visit).queue))
	mux.Handle("GET /issues", b.signedIn((*visit).issues))
	mux.Handle("GET /issue", b.signedIn((*visit).issue))
	mux.Handle("GET /new", b.signedIn((*visit).showNewIssue))
	mux.Handle("GET /inbox", b.signedIn((*visit).inbox))
	mux.Handle("GET /action", b.signedIn((*visit).action))
	mux.Handle("GET /workers", b.signedIn((*visit).workers))
	mux.Handle("GET /runs", b.signedIn((*visit).runs))
	mux.Handle("GET /run", b.signedIn((*visit).run))
	mux.Handle("GET /tokens", b.signedIn((*visit).tokens))
	if b.OAuth != nil {
		mux.Handle("GET "+oauth.AuthorizePath, b.signedIn((*visit).consent))
		mux.Handle("POST "+oauth.AuthorizePath, b.signedIn((*visit).consent))
	}

	mux.Handle("POST /new", b.signedIn((*visit).addIssue))
	for name, c := range controls() {
		mux.Handle("POST /"+name, b.signedIn(c.serve))
	}
	// It sends nobody to sign in, since MCP clients probe for addresses that the hub lacks.
	mux.Handle("/", b.open(func(*visit) error {
		return refuse(api.NotFound, "the hub has no page at this address", "Agents connect to /mcp")
	}))
	return mux
}

// A visit is one request. The pages and the controls are its methods.
type visit struct {
	*server
	w       http.ResponseWriter
	r       *http.Request
	caller  coordinator.Caller // zero unless signed in
	waiting *int               // the actions in the inbox, once they are counted
}

// open serves a page that needs no session, and shows its error as a page too.
func (b *server) open(serve func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{server: b, w: w, r: r}
		w.Header().Set("Cache-Control", "no-store")
		if err := r.ParseForm(); err != nil {
			v.showError(refuse(api.InvalidArgument, "the form cannot be read: "+err.Error(), "Go back and send less"))
		} else if err := serve(v); err != nil {
			v.showError(err)
		}
	})
}

func (v *visit) ctx() context.Context { return v.r.Context() }

func (v *visit) value(name string) string { return v.r.Form.Get(name) }

// number is 0, which no issue has, for a value that is no number.
func (v *visit) number(name string) int {
	n, _ := strconv.Atoi(v.value(name))
	return n
}

// redirect does not use http.Redirect, which would make the address absolute and so
// lose a proxy's prefix.
func (v *visit) redirect(page string) {
	v.w.Header().Set("Location", page)
	v.w.WriteHeader(http.StatusSeeOther)
}
