package gitea

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/object"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// briefly keeps Gitea from working out a diff for each commit that it shows.
const briefly = "stat=false&files=false&verification=false"

// DefaultBranch implements [forge.RepoReader].
func (c *Client) DefaultBranch(ctx context.Context) (string, error) {
	repo, err := get[sdk.Repository](ctx, c, "")
	return repo.value.DefaultBranch, err
}

// ListBranches implements [forge.RepoReader].
func (c *Client) ListBranches(ctx context.Context) ([]forge.Branch, error) {
	// Unlike the list of branches, this has no pages for a push to reorder.
	refs, err := c.refs(ctx, "heads")
	if err != nil {
		return nil, err
	}
	var branches []forge.Branch
	for ref, commit := range refs {
		if name, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
			branches = append(branches, forge.Branch{Name: name, Commit: commit})
		}
	}
	slices.SortFunc(branches, func(a, b forge.Branch) int { return strings.Compare(a.Name, b.Name) })
	return branches, nil
}

// refs returns, by full name, the ids of the refs that start with refs/prefix.
func (c *Client) refs(ctx context.Context, prefix string) (map[string]string, error) {
	list, err := get[[]struct {
		Ref    string        `json:"ref"`
		Object sdk.GitObject `json:"object"`
	}](ctx, c, "/git/refs/"+rest.EscapePath(prefix))
	if err = c.confirmAbsent(ctx, anyBranch, prefix, err); err != nil && !errors.Is(err, forge.ErrGone) {
		return nil, err
	}
	ids := map[string]string{}
	for _, ref := range list.value {
		ids[ref.Ref] = ref.Object.SHA
	}
	return ids, nil
}

// GetBranch implements [forge.RepoReader].
func (c *Client) GetBranch(ctx context.Context, name string) (forge.Branch, error) {
	if err := object.CheckRef(name); err != nil {
		return forge.Branch{}, err
	}
	branch, err := get[struct {
		Commit sdk.PayloadCommit `json:"commit"`
	}](ctx, c, "/branches/"+rest.EscapePath(name))
	if err != nil {
		return forge.Branch{}, c.confirmAbsent(ctx, anyBranch, "branch "+name, err)
	}
	return forge.Branch{Name: name, Commit: branch.value.Commit.ID}, nil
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
	tags, err := c.refs(ctx, "tags/"+ref)
	switch id, tagged := tags["refs/tags/"+ref]; {
	case err != nil:
		return "", err
	case tagged:
		return c.commit(ctx, id)
	case object.MayBeID(ref):
		return c.commit(ctx, ref)
	}
	return "", fmt.Errorf("%w: %s/%s has no branch or tag %s", forge.ErrGone, c.owner, c.repo, ref)
}

// commit returns the full id of a commit, given its own or that of a tag on it.
func (c *Client) commit(ctx context.Context, id string) (string, error) {
	commit, err := get[sdk.CommitMeta](ctx, c, "/git/commits/"+id+"?"+briefly)
	return commit.value.SHA, c.confirmAbsent(ctx, anyBranch, "commit "+id, err)
}

// CreateBranch implements [forge.RepoWriter].
func (c *Client) CreateBranch(ctx context.Context, name, commit string) error {
	if err := cmp.Or(object.CheckNewBranch(name), object.CheckCommit(commit)); err != nil {
		return err
	}
	// Gitea answers 500 for a commit that it lacks, which would leave the outcome unknown.
	if _, err := c.commit(ctx, commit); err != nil {
		return err
	}
	_, err := post[sdk.Branch](ctx, c, "/branches", struct {
		Name   string `json:"new_branch_name"`
		Commit string `json:"old_ref_name"`
	}{name, commit})
	if rest.Status(err) == http.StatusConflict {
		return fmt.Errorf("%w: %s is taken by a branch or a tag, or clashes with a branch above or below it", forge.ErrConflict, name)
	}
	return err
}
