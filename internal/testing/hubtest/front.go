package hubtest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"
)

// Proxy is a reverse proxy that reads a request whole before it passes it on, as nginx does.
// A bare [httputil.ReverseProxy] now and then cuts a reply off on a busy machine: the server
// closes the request's body when the reply begins, and the transport may still be looking
// for that body's end (https://go.dev/issue/40747).
func Proxy(rewrite func(*httputil.ProxyRequest)) http.Handler {
	forward := &httputil.ReverseProxy{Rewrite: rewrite}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // The client has left.
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		forward.ServeHTTP(w, r)
	})
}

// Front is a reverse proxy on loopback, whose address is known before its hubs start. It
// passes on only what lies below its path, to each hub in turn.
type Front struct {
	// URL is for public_url.
	URL string
	// Mux has the proxy's routes, and Pass hands a request to the next hub as it is.
	Mux  *http.ServeMux
	Pass http.Handler

	mu    sync.Mutex
	hubs  []*url.URL
	turns int
}

// NewFront starts a proxy for the length of the test. Its path is empty or begins with a slash.
func NewFront(t testing.TB, path string) *Front {
	f := &Front{Mux: http.NewServeMux()}
	f.Pass = Proxy(func(r *httputil.ProxyRequest) {
		r.SetURL(f.next())
		if path != "" { // Proxies differ in whether they keep it.
			r.Out.Host = r.In.Host
		}
	})
	f.Mux.Handle(path+"/", http.StripPrefix(path, f.Pass))
	server := httptest.NewServer(f.Mux)
	t.Cleanup(server.Close)
	f.URL = server.URL + path
	return f
}

// Add puts the hub that a site has started last behind the proxy.
func (f *Front) Add(s *Site) {
	hub, err := url.Parse(s.URL)
	s.OK(err)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hubs = append(f.hubs, hub)
}

func (f *Front) next() *url.URL {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.turns++
	return f.hubs[f.turns%len(f.hubs)]
}
