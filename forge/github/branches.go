package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/object"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// DefaultBranch implements [forge.RepoReader].
func (c *Client) DefaultBranch(ctx context.Context) (string, error) {
	repo, err := c.readRepo(ctx, c.owner, c.repo)
	return repo.DefaultBranch, err
}

// ListBranches implements [forge.RepoReader].
func (c *Client) ListBranches(ctx context.Context) ([]forge.Branch, error) {
	list, err := getAll[*gh.Branch](ctx, c, c.path("branches"))
	if err != nil {
		return nil, c.explainCode(ctx, err)
	}
	var branches []forge.Branch
	for _, branch := range list {
		branches = append(branches, forge.Branch{Name: branch.GetName(), Commit: branch.GetCommit().GetSHA()})
	}
	slices.SortFunc(branches, func(a, b forge.Branch) int { return strings.Compare(a.Name, b.Name) })
	return branches, nil
}

// GetBranch implements [forge.RepoReader]. It reads the ref, since the address of
// a branch follows a rename, and for x/protection is that of something else.
func (c *Client) GetBranch(ctx context.Context, name string) (forge.Branch, error) {
	if err := object.CheckRef(name); err != nil {
		return forge.Branch{}, err
	}
	ref, err := get[*gh.Reference](ctx, c, c.path("git/ref/heads/"+rest.EscapePath(name)))
	if err != nil {
		return forge.Branch{}, c.confirmAbsent(ctx, "branch "+name, err)
	}
	return forge.Branch{Name: name, Commit: ref.GetObject().GetSHA()}, nil
}

// Resolve implements [forge.RepoReader]. A full id comes before a branch, a
// branch before a tag, and a tag before an abbreviated id.
func (c *Client) Resolve(ctx context.Context, ref string) (string, error) {
	if object.IsID(ref) {
		return c.commit(ctx, ref)
	}
	if branch, err := c.GetBranch(ctx, ref); !errors.Is(err, forge.ErrGone) {
		return branch.Commit, err
	}
	commit, err := c.tagged(ctx, ref)
	if errors.Is(err, forge.ErrGone) && object.MayBeID(ref) {
		return c.commit(ctx, ref)
	}
	return commit, err
}

// tagged returns the commit that a tag names, through any annotations.
func (c *Client) tagged(ctx context.Context, name string) (string, error) {
	const maxDepth = 8
	url := c.path("git/ref/tags/" + rest.EscapePath(name))
	for range maxDepth {
		tag, err := get[*gh.Tag](ctx, c, url) // a ref has its object in the same place
		if err != nil {
			return "", c.confirmAbsent(ctx, "branch or tag "+name, err)
		}
		target := tag.GetObject()
		if target.GetType() == "commit" {
			return target.GetSHA(), nil
		}
		if target.GetType() != "tag" {
			break
		}
		url = c.path("git/tags/" + target.GetSHA())
	}
	return "", fmt.Errorf("%w: the tag %s is on no commit", forge.ErrGone, name)
}

// commit returns the full id of a commit. As JSON the reply would hold its diff.
func (c *Client) commit(ctx context.Context, id string) (string, error) {
	body, err := c.stream(ctx, c.path("commits/"+id), "sha")
	if err != nil {
		return "", c.confirmAbsent(ctx, "commit "+id, err)
	}
	defer body.Close()
	text, err := io.ReadAll(io.LimitReader(body, 100))
	if err != nil {
		return "", err
	}
	full := strings.TrimSpace(string(text))
	if !object.IsID(full) {
		return "", fmt.Errorf("%w: unreadable reply about commit %s", forge.ErrUnavailable, id)
	}
	return full, nil
}

// CreateBranch implements [forge.RepoWriter].
func (c *Client) CreateBranch(ctx context.Context, name, commit string) error {
	if err := cmp.Or(object.CheckNewBranch(name), object.CheckCommit(commit)); err != nil {
		return err
	}
	_, err := call[ignored](ctx, c, request{method: http.MethodPost, url: c.path("git/refs"), cost: writes, body: struct {
		Ref    string `json:"ref"`
		Commit string `json:"sha"`
	}{"refs/heads/" + name, commit}})
	switch {
	case rest.Refused(err, http.StatusUnprocessableEntity, "already exists"):
		return fmt.Errorf("%w: the branch %s exists", forge.ErrConflict, name)
	case rest.Refused(err, http.StatusUnprocessableEntity, "does not exist"):
		return fmt.Errorf("%w: %s/%s has no commit %s", forge.ErrGone, c.owner, c.repo, commit)
	}
	return c.explainCode(ctx, err)
}
