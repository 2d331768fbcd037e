// Package rest holds what the GitHub and Gitea clients share: an HTTP client,
// the rules for what a failed request means, and the clock of a scan.
package rest

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/leasehub/leasehub/forge"
)

const (
	// Timeout bounds one request, from dialling to the end of the reply.
	Timeout = 30 * time.Second

	// UserAgent names the hub in a forge's logs.
	UserAgent = "leasehub"

	// maxReply leaves room for a full page of issues with the longest bodies.
	maxReply = 64 << 20
)

// NewClient returns a client that gives up after Timeout and follows no
// redirect. Following one would turn a write into a GET that reports success.
func NewClient(transport http.RoundTripper) *http.Client {
	return &http.Client{
		Transport:     transport,
		Timeout:       Timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// NewTransport returns a transport with connections of its own, on which an
// endless reply fails before it fills the memory.
func NewTransport() http.RoundTripper { return bounded{next: newTransport()} }

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     90 * time.Second,
		TLSHandshakeTimeout: 10 * time.Second,
	}
}

type bounded struct {
	next         http.RoundTripper
	failuresOnly bool
}

func (b bounded) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := b.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if !b.failuresOnly || resp.StatusCode != http.StatusOK {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxReply)
	}
	return resp, nil
}

// ParseURL reads a server's address and drops any trailing slash. Its error
// does not repeat the address, which may hold a password.
func ParseURL(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" ||
		u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, fmt.Errorf("%w: the server's address must look like https://git.example.com, with no user name or query", forge.ErrRejected)
	}
	return u, nil
}

// CheckRepo refuses an owner or repository name that is not one segment of a
// path. Such names can come from the text of an issue.
func CheckRepo(owner, repo string) error {
	for _, name := range []string{owner, repo} {
		if name == "" || name == "." || name == ".." || url.PathEscape(name) != name {
			return fmt.Errorf("%w: %q is not the name of a repository", forge.ErrRejected, owner+"/"+repo)
		}
	}
	return nil
}

// EscapePath makes a checked ref or path the tail of an address.
func EscapePath(path string) string {
	return strings.ReplaceAll(url.PathEscape(path), "%2F", "/")
}

// CheckText refuses a title, label or comment that is blank. Left to the
// forges, some would fail and others would be silently ignored.
func CheckText(what, text string) error {
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("%w: the %s is empty", forge.ErrRejected, what)
	}
	return nil
}
