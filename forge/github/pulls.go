package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	gh "github.com/google/go-github/v62/github"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// pull is go-github's type without the repositories, which it may fail to decode.
type pull struct {
	gh.PullRequest
	Head pullSide `json:"head"`
	Base pullSide `json:"base"`

	// lagging means that GitHub's diff and verdict are still those of an earlier head.
	lagging bool
}

type pullSide struct {
	Label  string     `json:"label"` // owner:branch
	Branch string     `json:"ref"`
	Commit string     `json:"sha"`
	Repo   repository `json:"repo"` // null once a fork is deleted
}

// CreatePullRequest implements [forge.PullRequestManager].
func (c *Client) CreatePullRequest(ctx context.Context, p forge.NewPullRequest) (forge.PullRequest, error) {
	if err := rest.CheckNewPull(p); err != nil {
		return forge.PullRequest{}, err
	}
	created, err := call[pull](ctx, c, request{
		method: http.MethodPost,
		url:    c.path("pulls"),
		cost:   createsContent,
		body:   gh.NewPullRequest{Title: &p.Title, Body: &p.Body, Head: &p.Head, Base: &p.Base, Draft: &p.Draft},
	})
	if rest.Refused(err, http.StatusUnprocessableEntity, "already exists") {
		return forge.PullRequest{}, fmt.Errorf("%w: %s already has an open pull request into %s", forge.ErrConflict, p.Head, p.Base)
	}
	if rest.Status(err) == http.StatusUnprocessableEntity { // GitHub only calls a missing branch invalid.
		for _, branch := range []string{p.Head, p.Base} {
			if _, missing := c.GetBranch(ctx, branch); missing != nil {
				return forge.PullRequest{}, missing
			}
		}
	}
	if err != nil {
		return forge.PullRequest{}, c.explainCode(ctx, err)
	}
	return created.value.inFull(), nil
}

// ListPullRequests implements [forge.PullRequestManager].
func (c *Client) ListPullRequests(ctx context.Context, state forge.PullState, page int) ([]forge.PullRequest, bool, error) {
	if err := rest.CheckPullPage(state, page); err != nil {
		return nil, false, err
	}
	// An ETag does not cover the Link header, which says whether more follow.
	list, err := call[[]pull](ctx, c, request{
		url:    c.path(fmt.Sprintf("pulls?state=%s&sort=created&direction=desc&page=%d&per_page=%d", state, page, rest.PullsPerPage)),
		header: uncached,
	})
	var pulls []forge.PullRequest
	for _, p := range list.value {
		pulls = append(pulls, p.summary())
	}
	return pulls, nextPage(list.header) != "", c.explainCode(ctx, err)
}

// GetPullRequest implements [forge.PullRequestManager]. Asking is what makes
// GitHub look for conflicts, so it waits some seconds for the answer.
//
// The head of a pull request from a fork is as GitHub shows it, and can lag a push.
func (c *Client) GetPullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	p, err := c.awaitVerdict(ctx, number)
	if err != nil {
		return forge.PullRequest{}, err
	}
	return p.inFull(), nil
}

// awaitVerdict reads a pull request once GitHub has looked for conflicts, or has had the time to.
func (c *Client) awaitVerdict(ctx context.Context, number int) (p pull, err error) {
	_, err = rest.Poll(ctx, c.timeouts.Verdict, func() (done bool, err error) {
		p, err = c.readPull(ctx, number)
		out := p.inFull()
		return out.State != forge.PullOpen || out.Mergeable != forge.Undecided, err
	})
	return p, err
}

// ChangedPaths implements [forge.PullRequestManager]. GitHub lists no more than
// 3,000 files; a longer list gives ErrRejected rather than a part of it.
func (c *Client) ChangedPaths(ctx context.Context, number int) ([]string, error) {
	const maxFiles = 3000
	p, err := c.caughtUp(ctx, number)
	if err != nil {
		return nil, err
	}
	if p.GetChangedFiles() > maxFiles {
		return nil, fmt.Errorf("%w: pull request %d changes %d files, and GitHub lists only %d", forge.ErrRejected, number, p.GetChangedFiles(), maxFiles)
	}
	var paths []string
	// Each file comes with its patch.
	err = eachPage(ctx, c, request{url: c.pullPath(number) + "/files", header: uncached}, func(files []*gh.CommitFile) {
		for _, file := range files {
			paths = append(paths, file.GetFilename())
			if file.GetStatus() == "renamed" {
				paths = append(paths, file.GetPreviousFilename())
			}
		}
	})
	if err != nil {
		return nil, c.explainCode(ctx, err)
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// PullRequestDiff implements [forge.PullRequestManager]. One that GitHub finds
// too large, as it does beyond 300 files, gives ErrRejected.
func (c *Client) PullRequestDiff(ctx context.Context, number int) (io.ReadCloser, error) {
	if _, err := c.caughtUp(ctx, number); err != nil {
		return nil, err
	}
	diff, err := c.stream(ctx, c.pullPath(number), "diff")
	return diff, c.explainCode(ctx, err)
}

// readPull reads a pull request and its branch, which it follows only a while
// after a push.
func (c *Client) readPull(ctx context.Context, number int) (pull, error) {
	p, err := get[pull](ctx, c, c.pullPath(number))
	if err != nil {
		return pull{}, c.confirmAbsent(ctx, fmt.Sprint("pull request ", number), err)
	}
	if p.GetState() != "open" || p.fromFork() {
		return p, nil
	}
	switch branch, err := c.GetBranch(ctx, p.Head.Branch); {
	case errors.Is(err, forge.ErrGone), errors.Is(err, forge.ErrRejected):
		// With no branch to read, GitHub's word stands.
	case err != nil:
		return pull{}, err
	default:
		p.lagging, p.Head.Commit = branch.Commit != p.Head.Commit, branch.Commit
	}
	return p, nil
}

// caughtUp reads a pull request once it has followed the last push.
func (c *Client) caughtUp(ctx context.Context, number int) (p pull, err error) {
	err = c.timeouts.AwaitPush(ctx, number, func() (bool, error) {
		p, err = c.readPull(ctx, number)
		return !p.lagging, err
	})
	return p, err
}

func (c *Client) pullPath(number int) string { return c.path(fmt.Sprint("pulls/", number)) }

func (p pull) fromFork() bool { return p.Head.Repo.FullName != p.Base.Repo.FullName }

func (p pull) summary() forge.PullRequest {
	out := forge.PullRequest{
		Number:     p.GetNumber(),
		Title:      p.GetTitle(),
		Body:       p.GetBody(),
		URL:        p.GetHTMLURL(),
		Author:     p.GetUser().GetLogin(),
		State:      forge.PullOpen,
		Draft:      p.GetDraft(),
		Head:       p.Head.Branch,
		HeadCommit: p.Head.Commit,
		Base:       p.Base.Branch,
		UpdatedAt:  p.GetUpdatedAt().UTC(),
	}
	switch {
	case p.MergedAt != nil:
		// Until then the field holds a trial merge.
		out.State, out.MergeCommit, out.MergedAt = forge.PullMerged, p.GetMergeCommitSHA(), p.GetMergedAt().UTC()
	case p.GetState() != "open":
		out.State = forge.PullClosed
	}
	if p.fromFork() {
		out.Head = p.Head.Label
	}
	return out
}

func (p pull) inFull() forge.PullRequest {
	out := p.summary()
	out.Additions, out.Deletions, out.Files = p.GetAdditions(), p.GetDeletions(), p.GetChangedFiles()
	switch {
	case p.Mergeable == nil || p.lagging || out.State != forge.PullOpen:
		out.Mergeable = forge.Undecided
	case *p.Mergeable:
		out.Mergeable = forge.Mergeable
	default:
		out.Mergeable = forge.Conflicting
	}
	return out
}
