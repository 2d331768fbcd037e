package gitea

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// Requests about code and pull requests use the SDK's types but not its calls,
// which hold a file or a diff whole, cannot start a branch at a commit, and drop
// the reason for which a merge was refused.

// A reply is a success.
type reply[T any] struct {
	value  T
	header http.Header
}

// hasNext reports whether another page follows, whatever size the server allows them.
func (r reply[T]) hasNext() bool { return strings.Contains(r.header.Get("Link"), `rel="next"`) }

// get reads the address that has the given tail after the repository's.
func get[T any](ctx context.Context, c *Client, tail string) (reply[T], error) {
	return exchange[T](ctx, c, rest.Read, tail, nil)
}

// getAll reads every page of a list. The tail ends in ? or &.
func getAll[T any](ctx context.Context, c *Client, tail string) ([]T, error) {
	var all []T
	for page := 1; ; page++ {
		got, err := get[[]T](ctx, c, fmt.Sprintf("%spage=%d&limit=%d", tail, page, pageSize))
		if err != nil {
			return nil, err
		}
		// Not every list has a Link header.
		if all = append(all, got.value...); len(got.value) == 0 || len(all) >= totalCount(got.header) {
			return all, nil
		}
	}
}

// post makes one write.
func post[T, B any](ctx context.Context, c *Client, tail string, body B) (T, error) {
	got, err := exchange[T](ctx, c, rest.Write, tail, encode(body))
	return got.value, err
}

// postForNothing makes one write whose success has an empty body. Any other is
// not Gitea's, and leaves the outcome unknown.
func postForNothing[B any](ctx context.Context, c *Client, tail string, body B) error {
	resp, attempt, err := c.send(ctx, c.http, rest.Write, tail, encode(body))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if n, err := io.Copy(io.Discard, resp.Body); n > 0 || err != nil {
		return attempt.Lost(fmt.Errorf("unexpected reply from %s", resp.Request.URL.Path))
	}
	return nil
}

func encode[B any](body B) []byte {
	encoded, _ := json.Marshal(body) // a request holds only strings, numbers and flags
	return encoded
}

func exchange[T any](ctx context.Context, c *Client, effect rest.Effect, tail string, body []byte) (reply[T], error) {
	resp, attempt, err := c.send(ctx, c.http, effect, tail, body)
	if err != nil {
		return reply[T]{}, err
	}
	defer resp.Body.Close()
	got := reply[T]{header: resp.Header}
	if err := json.NewDecoder(resp.Body).Decode(&got.value); err != nil {
		return reply[T]{}, attempt.Unreadable(resp, err)
	}
	return got, nil
}

// stream is like get for a reply of any size.
func (c *Client) stream(ctx context.Context, tail string) (io.ReadCloser, error) {
	resp, _, err := c.send(ctx, c.streams, rest.Read, tail, nil) //nolint:bodyclose // the caller closes it
	if err != nil {
		return nil, err
	}
	return rest.Stream(resp.Body), nil
}

// send makes one request and types its error. The caller closes a success's body.
func (c *Client) send(ctx context.Context, client *http.Client, effect rest.Effect, tail string, body []byte) (*http.Response, *rest.Attempt, error) {
	method := http.MethodGet
	if effect == rest.Write {
		method = http.MethodPost
	}
	ctx, attempt := rest.Begin(ctx, effect)
	req, err := http.NewRequestWithContext(ctx, method, c.url+"/api/v1/repos/"+c.owner+"/"+c.repo+tail, bytes.NewReader(body))
	if err != nil {
		return nil, nil, attempt.Lost(err)
	}
	req.Header.Set("User-Agent", rest.UserAgent)
	req.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		req.Header.Set("Authorization", "token "+c.token)
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, nil, attempt.Lost(err)
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer resp.Body.Close()
		return nil, nil, c.codeRefusal(attempt, resp)
	}
	return resp, attempt, nil
}

// codeRefusal is refusal with the remedies for code and pull requests.
func (c *Client) codeRefusal(attempt *rest.Attempt, resp *http.Response) error {
	var said struct {
		Message string `json:"message"`
	}
	_ = json.NewDecoder(resp.Body).Decode(&said) // the status is enough to go on
	message := rest.Quote(said.Message, c.token)
	switch resp.StatusCode {
	case http.StatusForbidden:
		return rest.WithStatus(resp.StatusCode, fmt.Errorf(
			"%w: the token lacks a right (%s); it needs the scope write:repository, and its user needs write access to the repository and to any protected branch",
			forge.ErrForbidden, message))
	case http.StatusNotFound:
		return rest.WithStatus(resp.StatusCode, fmt.Errorf(
			"%w: Gitea shows this token no code or no pull requests at %s/%s; check the owner, repo and gitea_url, that the token's user has access, and that both are switched on",
			forge.ErrForbidden, c.owner, c.repo))
	}
	return refusal(attempt, resp, message)
}

// The lists that can be read whenever the repository's code or its pull requests can.
const (
	anyBranch = "/branches?limit=1"
	anyPull   = "/pulls?limit=1"
)

// confirmAbsent turns a 404 into ErrGone if the list can be read, and passes any
// other error on.
func (c *Client) confirmAbsent(ctx context.Context, list, what string, err error) error {
	if rest.Status(err) != http.StatusNotFound {
		return err
	}
	if _, err := get[json.RawMessage](ctx, c, list); err != nil {
		return err
	}
	return fmt.Errorf("%w: %s/%s has no %s", forge.ErrGone, c.owner, c.repo, what)
}
