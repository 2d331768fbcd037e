package forgetest

import (
	"bytes"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Proxy is a reverse proxy on loopback, with which a test watches and disturbs
// the traffic to a forge. It is safe for concurrent use.
type Proxy struct {
	// URL stands for the forge's address, in Link and Location headers too.
	URL string

	t       testing.TB
	addr    string
	forward http.Handler

	power    sync.Mutex   // held while starting or stopping
	server   *http.Server // nil while stopped
	listener net.Listener

	mu        sync.Mutex
	requests  []Request
	intercept Interceptor
}

// Request is a request that the proxy has answered or dropped.
type Request struct {
	Method string
	Path   string // without the query
	Status int    // 0 if it was dropped
}

// An Interceptor answers a request in the forge's place. It may pass it to forward.
type Interceptor = func(w http.ResponseWriter, r *http.Request, forward http.Handler)

// DropReply is an Interceptor that lets the forge carry out the request, then
// breaks the connection.
func DropReply(_ http.ResponseWriter, r *http.Request, forward http.Handler) {
	forward.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// NewProxy starts a proxy to target, and stops it when the test ends.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	to, err := url.Parse(target)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	holdPort(t, listener)

	p := &Proxy{t: t, addr: listener.Addr().String(), URL: "http://" + listener.Addr().String()}
	transport := &http.Transport{MaxIdleConnsPerHost: 16}
	p.forward = &httputil.ReverseProxy{
		Transport: transport,
		ErrorLog:  log.New(io.Discard, "", 0), // clients leave mid-request all the time
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(to) },
		ModifyResponse: func(resp *http.Response) error {
			for _, name := range []string{"Link", "Location"} {
				for i, value := range resp.Header[name] {
					resp.Header[name][i] = strings.ReplaceAll(value, target, p.URL)
				}
			}
			return nil
		},
	}
	p.serveOn(listener)
	t.Cleanup(func() {
		p.Stop()
		transport.CloseIdleConnections()
	})
	return p
}

// holdPort keeps one connection to the listener open until the test ends, so
// that the system gives the port to nobody else while the proxy is stopped.
func holdPort(t testing.TB, listener net.Listener) {
	t.Helper()
	near, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	t.Cleanup(func() { near.Close() })
	far, err := listener.Accept()
	must(t, err)
	t.Cleanup(func() { far.Close() })
}

// Requests returns the requests since the last Reset, in the order of their
// replies. A request is listed before its client has the reply.
func (p *Proxy) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Reset forgets the requests so far.
func (p *Proxy) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = nil
}

// Intercept sends every later request to intercept, or, if that is nil, to the
// forge again. To stall a request, wait on its context.
func (p *Proxy) Intercept(intercept Interceptor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.intercept = intercept
}

// Stop breaks the open connections and refuses new ones.
func (p *Proxy) Stop() {
	p.power.Lock()
	defer p.power.Unlock()
	if p.server != nil {
		p.server.Close()
		p.listener.Close() // in case the server had yet to take it over
		p.server = nil
		p.awaitRefusal()
	}
}

// awaitRefusal waits for the listener to be gone. A child process that was just forked holds
// a copy of it until it has started its program.
func (p *Proxy) awaitRefusal() {
	for {
		conn, err := net.Dial("tcp", p.addr)
		if err != nil {
			return
		}
		conn.Close()
		time.Sleep(time.Millisecond)
	}
}

// Start serves again, on the same port.
func (p *Proxy) Start() {
	p.power.Lock()
	defer p.power.Unlock()
	if p.server != nil {
		return
	}
	listener, err := net.Listen("tcp", p.addr)
	if err != nil {
		p.t.Errorf("restart the proxy: %v", err)
		return
	}
	p.serveOn(listener)
}

func (p *Proxy) serveOn(listener net.Listener) {
	server := &http.Server{Handler: http.HandlerFunc(p.handle)}
	// On a connection kept from before Stop, a write would be lost, not refused.
	server.SetKeepAlivesEnabled(false)
	p.server, p.listener = server, listener
	go func() { _ = server.Serve(listener) }() // it ends with Stop
}

func (p *Proxy) handle(w http.ResponseWriter, r *http.Request) {
	// net/http notices that a client has left only once the body is read.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.URL.Path, r.URL.RawPath = strings.TrimPrefix(r.URL.Path, pacedPath), strings.TrimPrefix(r.URL.RawPath, pacedPath)

	recorded := &recorder{ResponseWriter: w, proxy: p, request: Request{Method: r.Method, Path: r.URL.Path}}
	defer recorded.record(0)

	p.mu.Lock()
	intercept := p.intercept
	p.mu.Unlock()
	if intercept == nil {
		p.forward.ServeHTTP(recorded, r)
	} else {
		intercept(recorded, r, p.forward)
	}
}

// recorder lists its request with the first status that it learns.
type recorder struct {
	http.ResponseWriter
	proxy   *Proxy
	request Request
	once    sync.Once
}

func (r *recorder) record(status int) {
	r.once.Do(func() {
		r.request.Status = status
		r.proxy.mu.Lock()
		defer r.proxy.mu.Unlock()
		r.proxy.requests = append(r.proxy.requests, r.request)
	})
}

func (r *recorder) WriteHeader(status int) {
	r.record(status)
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Write(data []byte) (int, error) {
	r.record(http.StatusOK)
	return r.ResponseWriter.Write(data)
}

// Unwrap lets an [http.ResponseController] flush or hijack.
func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// IsRead reports whether a request changes nothing. Git posts in order to fetch, which a hub does by itself when it starts.
func IsRead(method, path string) bool {
	return method == http.MethodGet || strings.HasSuffix(path, "/git-upload-pack")
}
