package github

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"

	gh "github.com/google/go-github/v62/github"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/object"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// ListFiles implements [forge.RepoReader].
func (c *Client) ListFiles(ctx context.Context, commit, folder string, recursive bool) ([]forge.Entry, error) {
	return c.trees().List(ctx, commit, folder, recursive)
}

// OpenFile implements [forge.RepoReader]. It reads the blob, as the contents API
// follows links and leaves out a file over 1 MB. A file kept in LFS gives its pointer.
func (c *Client) OpenFile(ctx context.Context, commit, path string) (forge.Entry, io.ReadCloser, error) {
	entry, err := c.trees().File(ctx, commit, path)
	if err != nil {
		return forge.Entry{}, nil, err
	}
	content, err := c.stream(ctx, c.path("git/blobs/"+entry.Object), "raw")
	if err != nil {
		return forge.Entry{}, nil, c.explainCode(ctx, err)
	}
	return entry, content, nil
}

// Diff implements [forge.RepoReader]. One that GitHub finds too large gives ErrRejected.
func (c *Client) Diff(ctx context.Context, base, head string) (io.ReadCloser, error) {
	if err := cmp.Or(object.CheckCommit(base), object.CheckCommit(head)); err != nil {
		return nil, err
	}
	diff, err := c.stream(ctx, c.path("compare/"+base+"..."+head), "diff")
	if rest.Refused(err, http.StatusNotFound, "No common ancestor") {
		return nil, fmt.Errorf("%w: commits %.12s and %.12s have no history in common", forge.ErrRejected, base, head)
	}
	return diff, c.confirmAbsent(ctx, "commit "+base+" or no commit "+head, err)
}

func (c *Client) trees() object.Trees { return c.readTree }

func (c *Client) readTree(ctx context.Context, id string, recursive bool) ([]object.Node, error) {
	r := request{url: c.path("git/trees/" + id)}
	if recursive {
		// Megabytes of it would push all else out of the cache.
		r.url, r.header = r.url+"?recursive=1", uncached
	}
	tree, err := call[gh.Tree](ctx, c, r)
	switch {
	case rest.Status(err) == http.StatusUnprocessableEntity:
		return nil, fmt.Errorf("%w: %s/%s has no commit %s", forge.ErrGone, c.owner, c.repo, id)
	case err != nil:
		return nil, c.confirmAbsent(ctx, "commit "+id, err)
	case tree.value.GetTruncated():
		return nil, fmt.Errorf("%w: the folder holds more than GitHub will list; list one below it", forge.ErrRejected)
	}
	var nodes []object.Node
	for _, entry := range tree.value.Entries {
		nodes = append(nodes, object.Node{Path: entry.GetPath(), Mode: entry.GetMode(), ID: entry.GetSHA(), Size: int64(entry.GetSize())})
	}
	return nodes, nil
}
