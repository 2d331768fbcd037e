package worktree

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/lfs"
)

// LFS returns the copy's LFS objects. They lie beside it, where no task's evidence counts them.
func (c *Copy) LFS() lfs.Store { return lfs.Store(strings.TrimSuffix(c.Dir, ".git") + ".lfs") }

// FetchLFS gets the objects that the copy lacks, as far as the forge has them. If ctx
// ends first, that goes on without its caller.
func (c *Copy) FetchLFS(ctx context.Context, source Source, objects []lfs.Object) error {
	if len(c.LFS().Lacks(objects)) == 0 {
		return nil
	}
	detached, fetched := c.detach(), make(chan error, 1)
	go func() { fetched <- c.fetchLFS(detached, source, objects) }()
	select {
	case err := <-fetched:
		return err
	case <-ctx.Done():
		return fmt.Errorf("%w: the hub is still fetching the repository's LFS files", forge.ErrUnavailable)
	}
}

func (c *Copy) fetchLFS(ctx context.Context, source Source, objects []lfs.Object) error {
	c.download.Lock()
	defer c.download.Unlock()
	if objects = c.LFS().Lacks(objects); len(objects) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, remoteTimeout)
	defer cancel()
	from, err := source.Origin(ctx)
	if err != nil {
		return err
	}
	return c.disk.Guard(ctx, func(ctx context.Context) error { return c.LFS().Fetch(ctx, from, objects) })
}

// NewLFS returns the objects that some commits point to, and the forge's branches do not.
// It does not look in a repository of which the hub has never had an object.
func (c *Copy) NewLFS(ctx context.Context, commits ...string) ([]lfs.Object, error) {
	commits = slices.DeleteFunc(slices.Clone(commits), func(commit string) bool { return commit == "" })
	if len(commits) == 0 || !c.LFS().Exists() {
		return nil, nil
	}
	ids, err := c.repo().Output(ctx, slices.Concat([]string{"rev-list", "--objects", "--no-object-names"}, commits, []string{"--not", "--branches", "--"})...)
	if err != nil {
		return nil, err
	}
	return c.pointers(ctx, ids)
}

// sendLFS gives the forge the objects of some moves. They go first, so that it never has a pointer to nothing.
func (c *Copy) sendLFS(ctx context.Context, to forge.Origin, moves ...Move) error {
	var commits []string
	for _, m := range moves {
		commits = append(commits, m.To)
	}
	objects, err := c.NewLFS(ctx, commits...)
	if len(objects) == 0 {
		return err
	}
	return c.LFS().Send(ctx, to, objects)
}

// pointers returns what the pointers among some of git's objects, one a line, stand for.
func (c *Copy) pointers(ctx context.Context, ids []byte) ([]lfs.Object, error) {
	out, err := c.repo().Feed(ctx, bytes.NewReader(ids), "cat-file", "--batch-check")
	if err != nil {
		return nil, err
	}
	var small []Blob
	for line := range strings.Lines(string(out)) {
		var blob Blob
		if _, other := fmt.Sscanf(line, "%s blob %d", &blob.Object, &blob.Size); other == nil && blob.Size < lfs.MaxPointer {
			small = append(small, blob)
		}
	}
	contents, err := c.Contents(ctx, small)
	var objects []lfs.Object
	for _, content := range contents {
		if o, is := lfs.ParsePointer(content); is {
			objects = append(objects, o)
		}
	}
	return objects, err
}
