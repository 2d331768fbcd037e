package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/object"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// ListFiles implements [forge.RepoReader].
func (r *Repo) ListFiles(ctx context.Context, commit, folder string, recursive bool) ([]forge.Entry, error) {
	db, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	return object.Trees(db.readTree).List(ctx, commit, folder, recursive)
}

// OpenFile implements [forge.RepoReader].
func (r *Repo) OpenFile(ctx context.Context, commit, path string) (forge.Entry, io.ReadCloser, error) {
	db, err := r.open(ctx)
	if err != nil {
		return forge.Entry{}, nil, err
	}
	entry, err := object.Trees(db.readTree).File(ctx, commit, path)
	if err != nil {
		return forge.Entry{}, nil, err
	}
	content, err := db.stream(ctx, "cat-file", "blob", entry.Object)
	if err != nil {
		return forge.Entry{}, nil, err
	}
	return entry, content, nil
}

// Diff implements [forge.RepoReader].
func (r *Repo) Diff(ctx context.Context, base, head string) (io.ReadCloser, error) {
	if err := cmp.Or(object.CheckCommit(base), object.CheckCommit(head)); err != nil {
		return nil, err
	}
	db, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	for _, id := range []string{base, head} {
		if _, err := db.commit(ctx, id); err != nil {
			return nil, err
		}
	}
	parted, err := db.ask(ctx, "merge base", "merge-base", base, head)
	if errors.Is(err, forge.ErrGone) {
		return nil, fmt.Errorf("%w: commits %.12s and %.12s have no history in common", forge.ErrRejected, base, head)
	}
	if err != nil {
		return nil, err
	}
	return db.stream(ctx, "diff-tree", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv", parted, head, "--")
}

func (db database) readTree(ctx context.Context, id string, recursive bool) ([]object.Node, error) {
	args := []string{"ls-tree", "-z", "--long", "--full-tree"}
	if recursive {
		args = append(args, "-r")
	}
	out, err := db.git.Output(ctx, append(args, id)...)
	if err != nil {
		_, absent := db.ask(ctx, "commit "+id, "rev-parse", "--quiet", "--verify", id+"^{tree}")
		return nil, cmp.Or(absent, unavailable(err))
	}
	var nodes []object.Node
	for line := range strings.SplitSeq(string(out), "\x00") {
		about, path, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 4 {
			size, _ := strconv.ParseInt(fields[3], 10, 64) // a dash for what has none
			nodes = append(nodes, object.Node{Path: path, Mode: fields[0], ID: fields[2], Size: size})
		}
	}
	return nodes, nil
}

func (db database) stream(ctx context.Context, args ...string) (io.ReadCloser, error) {
	out, err := db.git.Stream(ctx, args...)
	if err != nil {
		return nil, unavailable(err)
	}
	return rest.Stream(out), nil
}
