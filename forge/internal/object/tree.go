package object

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/forge"
)

// A Node is an entry of a tree. The zero value stands for none.
type Node struct {
	Path string
	Mode string // six octal digits
	ID   string
	Size int64
}

// Kind says what the node's mode means. It is empty for the zero value.
func (n Node) Kind() forge.EntryKind {
	switch n.Mode {
	case "":
		return ""
	case "040000":
		return forge.Folder
	case "120000":
		return forge.Symlink
	case "160000":
		return forge.Submodule
	}
	return forge.File
}

func (n Node) entry() forge.Entry {
	entry := forge.Entry{Path: n.Path, Kind: n.Kind(), Object: n.ID}
	if entry.Kind == forge.File || entry.Kind == forge.Symlink {
		entry.Size = n.Size
	}
	return entry
}

func root(commit string) Node { return Node{Mode: "040000", ID: commit} }

// Trees reads the whole of the tree, or the commit's tree, that has the given id.
// The paths it returns start from that tree.
//
// Its methods reach a path from tree to tree, so they follow no symbolic link and
// give the forge nothing but ids.
type Trees func(ctx context.Context, id string, recursive bool) ([]Node, error)

// List implements ListFiles of [forge.RepoReader].
func (read Trees) List(ctx context.Context, commit, folder string, recursive bool) ([]forge.Entry, error) {
	node, err := read.find(ctx, commit, folder)
	if err != nil {
		return nil, err
	}
	if node.Kind() != forge.Folder {
		return nil, fmt.Errorf("%w: %q is a %s, not a folder", forge.ErrRejected, folder, node.Kind())
	}
	nodes, err := read.below(ctx, node, recursive)
	if err != nil {
		return nil, err
	}
	entries := make([]forge.Entry, len(nodes))
	for i, node := range nodes {
		entries[i] = node.entry()
	}
	slices.SortFunc(entries, func(a, b forge.Entry) int { return strings.Compare(a.Path, b.Path) })
	return entries, nil
}

// File returns the entry that OpenFile of [forge.RepoReader] is to stream.
func (read Trees) File(ctx context.Context, commit, path string) (forge.Entry, error) {
	node, err := read.find(ctx, commit, path)
	if err != nil {
		return forge.Entry{}, err
	}
	if kind := node.Kind(); kind == forge.Folder || kind == forge.Submodule {
		return forge.Entry{}, fmt.Errorf("%w: %q is a %s, not a file", forge.ErrRejected, path, kind)
	}
	return node.entry(), nil
}

// Replaced returns the file that a write on top of commit would replace, if any,
// or the error that WriteFile of [forge.RepoWriter] is to give.
func (read Trees) Replaced(ctx context.Context, commit string, write forge.FileWrite) (Node, error) {
	node, err := read.walk(ctx, commit, write.Path)
	switch {
	case err != nil:
		return Node{}, err
	case node.ID == "" && write.Replaces == "":
		return Node{}, nil
	case node.ID == "":
		return Node{}, fmt.Errorf("%w: %s has no file %q to replace", forge.ErrConflict, write.Branch, write.Path)
	case node.Path != write.Path || node.Kind() != forge.File:
		return Node{}, fmt.Errorf("%w: %q cannot be written, as %q is a %s", forge.ErrRejected, write.Path, node.Path, node.Kind())
	case node.ID != write.Replaces:
		return Node{}, fmt.Errorf("%w: %q on %s is now %s", forge.ErrConflict, write.Path, write.Branch, node.ID)
	}
	return node, nil
}

func (read Trees) find(ctx context.Context, commit, path string) (Node, error) {
	if err := CheckCommit(commit); err != nil {
		return Node{}, err
	}
	if path == "" {
		return root(commit), nil
	}
	if err := checkPath(path); err != nil {
		return Node{}, err
	}
	node, err := read.walk(ctx, commit, path)
	if err == nil && node.Path != path {
		return Node{}, fmt.Errorf("%w: commit %.12s has nothing at %q", forge.ErrGone, commit, path)
	}
	return node, err
}

// walk returns the node at a path, or what stands in the way and is no folder,
// or else the zero value.
func (read Trees) walk(ctx context.Context, commit, to string) (Node, error) {
	node := root(commit)
	for node.Kind() == forge.Folder && node.Path != to {
		nodes, err := read.below(ctx, node, false)
		if err != nil {
			return Node{}, err
		}
		i := slices.IndexFunc(nodes, func(n Node) bool { return strings.HasPrefix(to+"/", n.Path+"/") })
		if i < 0 {
			return Node{}, nil
		}
		node = nodes[i]
	}
	return node, nil
}

// below reads a folder, with paths from the root. If recursive, it leaves out
// the folders.
func (read Trees) below(ctx context.Context, folder Node, recursive bool) ([]Node, error) {
	nodes, err := read(ctx, folder.ID, recursive)
	if err != nil {
		return nil, err
	}
	if folder.Path != "" {
		for i := range nodes {
			nodes[i].Path = folder.Path + "/" + nodes[i].Path
		}
	}
	return slices.DeleteFunc(nodes, func(n Node) bool { return recursive && n.Kind() == forge.Folder }), nil
}
