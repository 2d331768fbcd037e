package github

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// A request is one call to the API. The zero method is GET.
//
// Requests go through go-github's NewRequest and BareDo rather than its service
// methods, which cannot follow a cursor, escape a label or see dependencies.
type request struct {
	method string
	url    string // relative to the API, or as GitHub gave it
	cost   cost
	body   any // a struct to send as JSON
	header http.Header
}

// A reply is a success, or the 304 to a request with its own If-None-Match.
type reply[T any] struct {
	value       T
	header      http.Header
	notModified bool
}

// ignored stands for a reply of which only the success matters.
type ignored = json.RawMessage

// uncached is the header that keeps a reply out of the ETag cache.
var uncached = http.Header{"Cache-Control": {"no-store"}}

// get reads one object.
func get[T any](ctx context.Context, c *Client, url string) (T, error) {
	got, err := call[T](ctx, c, request{url: url})
	return got.value, err
}

// call makes one request and decodes its reply.
func call[T any](ctx context.Context, c *Client, r request) (reply[T], error) {
	resp, attempt, err := c.send(ctx, c.http, r)
	if err != nil {
		return reply[T]{}, err
	}
	defer resp.Body.Close()
	got := reply[T]{header: resp.Header, notModified: resp.StatusCode == http.StatusNotModified}
	if got.notModified || resp.StatusCode == http.StatusNoContent {
		return got, nil
	}
	body, err := io.ReadAll(resp.Body)
	if err == nil {
		err = json.Unmarshal(body, &got.value)
	}
	if err != nil {
		return reply[T]{}, attempt.Unreadable(resp, err)
	}
	return got, nil
}

// stream reads a reply of any size in one of GitHub's media types, such as raw or diff.
func (c *Client) stream(ctx context.Context, url, media string) (io.ReadCloser, error) {
	r := request{url: url, header: http.Header{"Accept": {"application/vnd.github." + media}}}
	resp, _, err := c.send(ctx, c.streams, r) //nolint:bodyclose // the caller closes it
	if err != nil {
		return nil, err
	}
	return rest.Stream(resp.Body), nil
}

// send makes one request within the budget and types its error. The caller closes
// a success's body.
func (c *Client) send(ctx context.Context, client *http.Client, r request) (*http.Response, *rest.Attempt, error) {
	// go-github keeps its own account of rate limits in its client. A fresh one
	// leaves that to the budget, which other clients share.
	api := gh.NewClient(client)
	api.BaseURL, api.UserAgent = c.api, rest.UserAgent
	req, err := c.newRequest(api, r)
	if err != nil {
		return nil, nil, err
	}

	done, err := c.budget.admit(ctx, r.cost)
	if err != nil {
		return nil, nil, err
	}
	effect := rest.Write
	if r.cost == reads || r.cost == prepares {
		effect = rest.Read
	}
	traced, attempt := rest.Begin(ctx, effect)
	defer func() { done(attempt.Sent()) }()

	token, err := c.token(ctx)
	if err != nil {
		return nil, nil, err
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}

	resp, err := api.BareDo(traced, req)
	if resp == nil {
		return nil, nil, attempt.Lost(err)
	}
	c.budget.observe(resp.Header)
	switch {
	case err == nil, resp.StatusCode == http.StatusNotModified && req.Header.Get("If-None-Match") != "":
		return resp.Response, attempt, nil
	case resp.StatusCode >= http.StatusMultipleChoices:
		return nil, nil, c.refusal(attempt, resp.Response, rest.Quote(messageOf(err), token))
	default:
		return nil, nil, attempt.Unreadable(resp.Response, err)
	}
}

// newRequest refuses an address off the API's server, so that no Link or
// Location header can lead the token there.
func (c *Client) newRequest(api *gh.Client, r request) (*http.Request, error) {
	req, err := api.NewRequest(r.method, r.url, r.body)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", forge.ErrUnavailable, err)
	}
	if req.URL.Scheme != c.api.Scheme || !strings.EqualFold(req.URL.Host, c.api.Host) {
		return nil, fmt.Errorf("%w: %s://%s points to %s://%s, where the token is not sent; check github_url",
			forge.ErrUnavailable, c.api.Scheme, c.api.Host, req.URL.Scheme, req.URL.Host)
	}
	maps.Copy(req.Header, r.header)
	return req, nil
}
