package hubtest

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"
)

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
	f.Pass = &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(f.next())
		r.Out.Host = r.In.Host
	}}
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
