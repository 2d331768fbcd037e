// Package gitea implements the forge contracts for a repository on a Gitea server
// of version 1.22 or later.
//
// The token needs the scope write:issue, write:repository for files and pull
// requests, read:organization to find the labels of an organisation, and read:user
// to name its account.
package gitea

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// pageSize is the most that Gitea gives by default. A server may allow fewer,
// and does not say so.
const pageSize = 50

// Options says which repository a Client serves, and with what credential.
type Options struct {
	URL   string // the server's address, without /api/v1
	Token string
	Owner string
	Repo  string
}

// Client serves one repository. It is safe for concurrent use.
type Client struct {
	url, token  string
	owner, repo string
	http        *http.Client
	streams     *http.Client
	labels      labelCache
	attached    recentLabels
	locks       rest.BranchLocks
	timeouts    rest.Timeouts
	trust       rest.Trust
}

var (
	_ forge.IssueTracker       = (*Client)(nil)
	_ forge.RepoReader         = (*Client)(nil)
	_ forge.RepoWriter         = (*Client)(nil)
	_ forge.PullRequestManager = (*Client)(nil)
	_ forge.AccessChecker      = (*Client)(nil)
	_ forge.TrustReader        = (*Client)(nil)
	_ forge.Identifier         = (*Client)(nil)
	_ forge.RuleReader         = (*Client)(nil)
	_ forge.ReviewReader       = (*Client)(nil)
	_ forge.VersionChecker     = (*Client)(nil)
	_ forge.CheckLogReader     = (*Client)(nil)
)

// New checks the options and returns a client. It makes no request.
func New(opts Options) (*Client, error) {
	base, err := rest.ParseURL(opts.URL)
	if err != nil {
		return nil, err
	}
	if err := rest.CheckRepo(opts.Owner, opts.Repo); err != nil {
		return nil, err
	}
	return &Client{
		url:      base.String(),
		token:    strings.TrimSpace(opts.Token),
		owner:    opts.Owner,
		repo:     opts.Repo,
		http:     rest.NewClient(rest.NewTransport()),
		streams:  rest.NewStreamClient(),
		timeouts: rest.DefaultTimeouts,
		labels:   labelCache{creating: make(chan struct{}, 1)},
	}, nil
}

// call makes one request through the SDK and types its error.
func call[T any](ctx context.Context, c *Client, effect rest.Effect, request func(*sdk.Client) (T, *sdk.Response, error)) (T, error) {
	var none T
	ctx, attempt := rest.Begin(ctx, effect)
	// The SDK keeps the context in its client, so each request gets its own. The
	// empty version stops it from asking the server for one.
	api, err := sdk.NewClient(c.url, sdk.SetGiteaVersion(""), sdk.SetContext(ctx),
		sdk.SetHTTPClient(c.http), sdk.SetToken(c.token), sdk.SetUserAgent(rest.UserAgent))
	if err != nil {
		return none, fmt.Errorf("%w: %w", forge.ErrUnavailable, err)
	}
	result, resp, err := request(api)
	switch {
	case err == nil:
		return result, nil
	case resp == nil:
		return none, attempt.Lost(err)
	case resp.StatusCode < http.StatusMultipleChoices:
		return none, attempt.Unreadable(resp.Response, err)
	default:
		return none, refusal(attempt, resp.Response, rest.Quote(messageOf(err, resp.Status), c.token))
	}
}

// ref names an issue of the client's own repository.
func (c *Client) ref(number int) forge.IssueRef {
	return forge.IssueRef{Owner: c.owner, Repo: c.repo, Number: number}
}
