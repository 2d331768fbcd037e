package oauth

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/internal/testing/storetest"
)

const chatCallback = "https://chat.example.com/callback"

// publisher serves client metadata documents over HTTPS, on loopback.
type publisher struct {
	*httptest.Server
	requests atomic.Int64
}

func newPublisher(t *testing.T) *publisher {
	p := new(publisher)
	p.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.requests.Add(1)
		id, more := p.URL+r.URL.Path, ""
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/client", http.StatusFound)
			return
		case "/slow":
			<-r.Context().Done()
			panic(http.ErrAbortHandler)
		case "/stolen":
			id = p.URL + "/client"
		case "/large":
			more = `, "logo_uri": "` + strings.Repeat("x", maxBodyBytes) + `"`
		case "/confidential":
			more = `, "token_endpoint_auth_method": "private_key_jwt"`
		case "/either":
			more = `, "token_endpoint_auth_method": "private_key_jwt", "token_endpoint_auth_methods_supported": ["none", "private_key_jwt"]`
		case "/cleartext":
			more = `, "redirect_uris": ["http://chat.example.com/callback"]`
		}
		fmt.Fprintf(w, `{"client_id": %q, "client_name": "Chat", "redirect_uris": [%q]%s}`, id, chatCallback, more)
	}))
	t.Cleanup(p.Close)
	return p
}

// server returns one that trusts the publisher's certificate, and dials the addresses that admit allows.
func (p *publisher) server(tokens *auth.Tokens, admit func(netip.Addr) error) *Server {
	s := New("https://hub.example.com", tokens, slog.New(slog.DiscardHandler))
	if admit != nil {
		s.documents = newDocumentClient(admit)
	}
	s.documents.Transport.(*http.Transport).TLSClientConfig = p.Client().Transport.(*http.Transport).TLSClientConfig
	return s
}

func anyAddress(netip.Addr) error { return nil }

func TestAClientWithADocumentGetsAGrantWithoutRegistering(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	p, tokens := newPublisher(t), auth.New(storetest.SQLite(t), identity.Names{})
	s := p.server(tokens, anyAddress)
	secret, err := tokens.Create(t.Context(), auth.Spec{Name: "pm", Role: coordinator.Manager})
	must(err)
	person, err := tokens.Authenticate(t.Context(), secret)
	must(err)
	verifier := strings.Repeat("v", 43)
	form := url.Values{
		"client_id": {p.URL + "/client"}, "redirect_uri": {chatCallback}, "response_type": {"code"},
		"code_challenge": {oidc.NewSHACodeChallenge(verifier)}, "code_challenge_method": {"S256"},
	}
	request, err := s.Read(t.Context(), person, form)
	if must(err); request.Client.Name != "Chat" || request.Publisher != p.Listener.Addr().String() {
		t.Errorf("the request is %+v", request)
	}
	location, err := request.Allow(t.Context(), coordinator.Manager, nil)
	must(err)
	answer, err := url.Parse(location)
	must(err)

	form["grant_type"], form["code"], form["code_verifier"] = []string{"authorization_code"}, answer.Query()["code"], []string{verifier}
	routes, reply := http.NewServeMux(), httptest.NewRecorder()
	s.AddRoutes(routes)
	exchange := httptest.NewRequest(http.MethodPost, tokenPath, strings.NewReader(form.Encode()))
	exchange.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if routes.ServeHTTP(reply, exchange); !strings.Contains(reply.Body.String(), `"access_token":"lh_`) || p.requests.Load() != 1 {
		t.Errorf("after %d fetches the answer is %s", p.requests.Load(), reply.Body)
	}
}

func TestADocumentIsRefusedWithItsFault(t *testing.T) {
	t.Parallel()
	p := newPublisher(t)
	s := p.server(nil, anyAddress)
	for id, want := range map[string]string{
		p.URL + "/moved":        "answered 302",
		p.URL + "/stolen":       "not its own address",
		p.URL + "/large":        "at most 16 KB",
		p.URL + "/confidential": "auth_method none",
		p.URL + "/cleartext":    "must be HTTPS, or HTTP on loopback",
		p.URL + "/":             "a plain path",
		p.URL + "/a/../client":  "a plain path",
		p.URL + "/client#x":     "no user or fragment",
		strings.Replace(p.URL, "https", "http", 1) + "/client": "must be HTTPS",
	} {
		if _, err := s.fetchDocument(t.Context(), id); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", id, err, want)
		}
	}
	if _, err := s.fetchDocument(t.Context(), p.URL+"/either"); err != nil {
		t.Errorf("a client that can do without a key: %v", err)
	}
	s.documents.Timeout = min(s.documents.Timeout, 100*time.Millisecond)
	if _, err := s.fetchDocument(t.Context(), p.URL+"/slow"); err == nil || !strings.Contains(err.Error(), "Timeout") {
		t.Errorf("a server that never answers: %v", err)
	}
}

func TestADocumentIsFetchedOnlyFromAPublicAddress(t *testing.T) {
	t.Parallel()
	p := newPublisher(t)
	for _, host := range []string{"127.0.0.1", "localhost"} {
		id := strings.Replace(p.URL, "127.0.0.1", host, 1) + "/client"
		if _, err := p.server(nil, nil).fetchDocument(t.Context(), id); err == nil || err.Error() != errNotPublic.Error() || p.requests.Load() > 0 {
			t.Errorf("%s: got %v, after %d requests", id, err, p.requests.Load())
		}
	}
	// These are only judged, and never dialled.
	for address, public := range map[string]bool{
		"11.0.0.1": true, "100.128.0.1": true, "2600::1": true, "::ffff:11.0.0.1": true,
		"0.1.2.3": false, "10.0.0.1": false, "100.64.0.1": false, "169.254.0.1": false, "172.16.0.1": false, "192.168.0.1": false, "224.0.0.1": false, "255.255.255.255": false,
		"::": false, "::1": false, "::ffff:10.0.0.1": false, "64:ff9b::a00:1": false, "2002:a00:1::": false, "fd00::1": false, "fe80::1%eth0": false, "fec0::1": false,
	} {
		if err := publicOnly(netip.MustParseAddr(address)); (err == nil) != public {
			t.Errorf("%s: %v", address, err)
		}
	}
}
