package github

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// A request is one call to the API. The zero method is GET.
//
// Requests go through go-github's NewRequest and Do rather than its service
// methods, which cannot follow a cursor, escape a label or see dependencies.
type request struct {
	method string
	url    string // relative to the API, or as GitHub gave it
	cost   cost
	body   any // one of go-github's request types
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

// get reads one object.
func get[T any](ctx context.Context, c *Client, url string) (T, error) {
	got, err := call[T](ctx, c, request{url: url})
	return got.value, err
}

// call makes one request within the budget and types its error.
func call[T any](ctx context.Context, c *Client, r request) (reply[T], error) {
	// go-github keeps its own account of rate limits in its client. A fresh one
	// leaves that to the budget, which other clients share.
	api := gh.NewClient(c.http)
	api.BaseURL, api.UserAgent = c.api, rest.UserAgent
	req, err := c.newRequest(api, r)
	if err != nil {
		return reply[T]{}, err
	}

	done, err := c.budget.admit(ctx, r.cost)
	if err != nil {
		return reply[T]{}, err
	}
	effect := rest.Write
	if r.cost == reads {
		effect = rest.Read
	}
	traced, attempt := rest.Begin(ctx, effect)
	defer func() { done(attempt.Sent()) }()

	token, err := c.token(ctx)
	if err != nil {
		return reply[T]{}, err
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}

	var body bytes.Buffer
	resp, err := api.Do(traced, req, &body)
	if resp == nil {
		return reply[T]{}, attempt.Lost(err)
	}
	c.budget.observe(resp.Header)
	got := reply[T]{header: resp.Header}
	switch {
	case resp.StatusCode == http.StatusNotModified && req.Header.Get("If-None-Match") != "":
		got.notModified = true
		return got, nil
	case resp.StatusCode >= http.StatusMultipleChoices:
		return got, c.refusal(attempt, resp.Response, rest.Quote(messageOf(err), token))
	case err == nil && resp.StatusCode != http.StatusNoContent:
		err = json.Unmarshal(body.Bytes(), &got.value)
	}
	if err != nil {
		return reply[T]{}, attempt.Lost(fmt.Errorf("unreadable reply from %s: %w", req.URL.Path, err))
	}
	return got, nil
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
