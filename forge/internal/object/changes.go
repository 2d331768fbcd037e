package object

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/leasehub/leasehub/forge"
)

// maxFolders bounds the requests of one comparison.
const maxFolders = 1000

// A Change is a path that differs between two commits. Neither side is a folder,
// and one is the zero value if the path was added or deleted.
type Change struct {
	Path     string
	Old, New Node
}

// Changes compares two commits, reading only the folders that differ. A renamed
// file is one deleted and one added.
func (read Trees) Changes(ctx context.Context, from, to string) ([]Change, error) {
	byPath := map[string]Change{}
	folders := []Change{{Old: root(from), New: root(to)}}
	for i := 0; i < len(folders); i++ {
		if len(folders) > maxFolders {
			return nil, fmt.Errorf("%w: the commits differ in more than %d folders; compare them in a clone", forge.ErrRejected, maxFolders)
		}
		changes, err := read.compare(ctx, folders[i])
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			// A file may have become a folder, or a folder a file.
			var folder Change
			if change.Old.Kind() == forge.Folder {
				folder.Old, change.Old = change.Old, Node{}
			}
			if change.New.Kind() == forge.Folder {
				folder.New, change.New = change.New, Node{}
			}
			if folder.Old != folder.New {
				folders = append(folders, folder)
			}
			if change.Old != change.New {
				byPath[change.Path] = change
			}
		}
	}
	var changes []Change
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		changes = append(changes, byPath[path])
	}
	return changes, nil
}

// compare pairs up the entries of two versions of a folder. If there is only one
// version, all that lies below it has changed and is read at once.
func (read Trees) compare(ctx context.Context, folder Change) (map[string]Change, error) {
	list := func(side Node) ([]Node, error) {
		if side.ID == "" {
			return nil, nil
		}
		return read.below(ctx, side, folder.Old.ID == "" || folder.New.ID == "")
	}
	before, err := list(folder.Old)
	if err != nil {
		return nil, err
	}
	after, err := list(folder.New)
	if err != nil {
		return nil, err
	}
	pairs := map[string]Change{}
	for _, node := range before {
		pairs[node.Path] = Change{Path: node.Path, Old: node}
	}
	for _, node := range after {
		pairs[node.Path] = Change{Path: node.Path, Old: pairs[node.Path].Old, New: node}
	}
	return pairs, nil
}
