package board

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/serve/oauth"
	"github.com/leasehub/leasehub/internal/serve/refusal"
	"github.com/leasehub/leasehub/internal/text"
)

// signedIn serves a page as the session's caller, and sends anyone else to sign in.
func (b *server) signedIn(serve func(*visit) error) http.Handler {
	return b.open(func(v *visit) error {
		caller, err := v.Tokens.Session(v.ctx(), v.cookie("session"))
		switch {
		case err == nil && !v.Throttle.Admit(v.w, caller):
		case err == nil:
			v.caller = caller
			return serve(v)
		case !errors.Is(err, api.Unauthorized):
			return err
		case v.r.Method == http.MethodPost:
			back := v.value("back")
			if v.r.URL.Path == oauth.AuthorizePath {
				back = v.here()
			}
			return v.askToSignIn(http.StatusUnauthorized, "You were signed out, so nothing was changed.", back)
		case v.r.URL.RequestURI() == "/":
			v.redirect("signin")
		default:
			v.redirect("signin?back=" + url.QueryEscape(v.here()))
		}
		return nil
	})
}

type signInView struct {
	Problem, Back string
	ForClient     bool // the consent page comes next
}

func (v *visit) askToSignIn(status int, problem, back string) error {
	forClient := strings.HasPrefix(back, "."+oauth.AuthorizePath+"?")
	if forClient {
		v.letFormsLeave()
	}
	return v.render(status, page[signInView]{Name: "signin", Title: "Sign in", Content: signInView{problem, back, forClient}})
}

func (v *visit) showSignIn() error {
	if v.value("code") == "" || v.r.Method == http.MethodHead { // A link checker must not spend it.
		return v.askToSignIn(http.StatusOK, "", v.value("back"))
	}
	session, err := v.Tokens.RedeemLinkCode(v.ctx(), v.value("code"))
	if _, stranger := v.Tokens.Session(v.ctx(), v.cookie("session")); err != nil && stranger == nil {
		v.redirect("./") // The link was clicked a second time.
		return nil
	}
	return v.admit(session, err)
}

func (v *visit) signIn() error {
	caller, err := v.Tokens.Authenticate(v.ctx(), strings.TrimSpace(v.value("token")))
	if err != nil {
		return v.admit("", err)
	}
	if !v.Throttle.Admit(v.w, caller) {
		return nil
	}
	return v.admit(v.Tokens.StartSession(v.ctx(), caller))
}

func (v *visit) admit(session string, err error) error {
	if err != nil {
		status, problem := v.explain(err)
		return v.askToSignIn(status, problem, v.value("back"))
	}
	v.setCookie("session", session, auth.SessionLife)
	v.goBack()
	return nil
}

func (v *visit) signOut() error {
	if err := v.Tokens.EndSession(v.ctx(), v.cookie("session")); err != nil {
		return err
	}
	v.setCookie("session", "", -time.Second)
	if back := v.value("back"); back != "" {
		v.redirect("signin?back=" + url.QueryEscape(back))
	} else {
		v.redirect("signin")
	}
	return nil
}

// LinkPath is what follows the hub's address in a sign-in link.
func LinkPath(code string) string { return "/signin?code=" + code }

// serveLink gives the bearer of a token a sign-in link, for `leasehub open`. Without
// a public address it is only the path, since the client knows best where it called.
func (b *server) serveLink(w http.ResponseWriter, r *http.Request) {
	var code string
	caller, err := b.Tokens.Bearer(r)
	if err == nil {
		if !b.Throttle.Admit(w, caller) {
			return
		}
		code, err = b.Tokens.NewLinkCode(r.Context(), caller)
	}
	if err != nil {
		refusal.Send(w, refusal.Bearer, refusal.Of(b.Log, r.URL.Path, err))
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprintln(w, b.PublicURL+LinkPath(code))
}

// here is the page's own address, relative like every link.
func (v *visit) here() string { return "." + v.r.URL.RequestURI() }

var ownPage = regexp.MustCompile(`^\./[a-z]*(\?[!-~]*)?$`)

// goBack redirects to the page that the form names, if that is one of the board's.
func (v *visit) goBack() {
	if back := v.value("back"); ownPage.MatchString(back) {
		v.redirect(back)
	} else {
		v.redirect("./")
	}
}

// cookieName has the port in it, since a browser shares cookies among a host's ports. That of
// public_url comes first, as a proxy may give each replica its own address as the host.
func (v *visit) cookieName(kind string) string {
	return "leasehub_" + kind + (&url.URL{Host: cmp.Or(v.public.Host, v.r.Host)}).Port()
}

func (v *visit) cookie(kind string) string {
	cookie, err := v.r.Cookie(v.cookieName(kind))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie sets no path, so the browser takes the board's own folder.
func (v *visit) setCookie(kind, value string, life time.Duration) {
	proxied := v.r.Host == v.public.Host || v.r.Header.Get("X-Forwarded-For") != ""
	http.SetCookie(v.w, &http.Cookie{
		Name: v.cookieName(kind), Value: value, MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: v.r.TLS != nil || proxied && v.public.Scheme == "https",
	})
}

// leaveNotice keeps a line for the next page to show.
func (v *visit) leaveNotice(notice string) {
	v.setCookie("notice", base64.RawURLEncoding.EncodeToString([]byte(text.Shorten(notice, 600))), time.Minute)
}

func (v *visit) takeNotice() string {
	notice, _ := base64.RawURLEncoding.DecodeString(v.cookie("notice")) // A damaged one is not worth an error.
	if len(notice) == 0 || v.r.Header.Get("X-Refresh") != "" {
		return ""
	}
	v.setCookie("notice", "", -time.Second)
	return string(notice)
}
