package images

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/projects"
)

// The most that the dependency files of one commit may come to.
const (
	maxFiles = 500
	maxBytes = 64 << 20
)

// File is a committed dependency file.
type File struct {
	Path   string
	SHA256 string

	Content []byte `json:"-"` // not in a plan that was read from disk
}

// dependencyFiles returns those of a commit in the hub's copy, in git's order.
func (s *Service) dependencyFiles(ctx context.Context, project projects.Key, commit string) ([]File, error) {
	repo := s.Copies.Of(project)
	blobs, err := repo.Blobs(ctx, commit, s.isDependencyFile)
	if err != nil {
		return nil, err
	}
	var size int64
	for _, blob := range blobs {
		size += blob.Size
	}
	if len(blobs) > maxFiles || size > maxBytes {
		return nil, api.NewError(
			api.Unsupported,
			fmt.Sprintf("the project has %d dependency files of %d MB, and an image takes up to %d of %d MB", len(blobs), size>>20, maxFiles, maxBytes>>20),
			"Ask whoever runs the hub to leave some out with images.ignore")
	}
	contents, err := repo.Contents(ctx, blobs)
	var files []File
	for i, content := range contents {
		files = append(files, File{blobs[i].Path, fmt.Sprintf("%x", sha256.Sum256(content)), content})
	}
	return files, err
}

func (s *Service) isDependencyFile(name string) bool {
	if !slices.ContainsFunc(ecosystems, func(e ecosystem) bool { return e.owns(name) }) {
		return false
	}
	// A name with a line break could pass for a part of the plan that a person reads.
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return false
	}
	for dir := range strings.SplitSeq(path.Dir(name), "/") {
		if dir == "node_modules" || dir == "vendor" || dir == "testdata" || dir != "." && strings.HasPrefix(dir, ".") {
			return false
		}
	}
	return !slices.ContainsFunc(s.Config.Images.Ignore, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
	})
}

// withoutLaterFiles leaves out the files that a plan without AllLocks knows nothing of.
func withoutLaterFiles(files []File) []File {
	later := []string{pnpmLock, pnpmWorkspace, yarnLock, uvLock, poetryLock}
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool { return slices.Contains(later, path.Base(f.Path)) })
}

// differences returns the paths of the files that were added, removed or changed.
func differences(before, after []File) []string {
	hashes := make(map[string]string)
	for _, f := range before {
		hashes[f.Path] = f.SHA256
	}
	for _, f := range after {
		if hashes[f.Path] == f.SHA256 {
			delete(hashes, f.Path)
		} else {
			hashes[f.Path] = f.SHA256
		}
	}
	return slices.Sorted(maps.Keys(hashes))
}
