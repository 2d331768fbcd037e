package images

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"

	"github.com/leasehub/leasehub/projects"
)

// Needs is what the dependency files of a commit ask for.
type Needs struct {
	// Command is what a person runs to build the project's image for them.
	Command string
	Files   []File
}

// Needs reads the dependency files of a commit in the hub's copy.
func (s *Service) Needs(ctx context.Context, p *projects.Project, commit string) (Needs, error) {
	files, err := s.dependencyFiles(ctx, p.Key, commit)
	if err != nil {
		return Needs{}, err
	}
	return Needs{Command: s.buildCommand(ctx, p, profileOf(p), commit, files), Files: files}, nil
}

// HasFiles reports whether there is any dependency file, and so anything to build an image from.
func (n Needs) HasFiles() bool { return len(n.Files) > 0 }

// Asking returns the paths of the files that seem to ask for a package. A go.mod that requires nothing does not.
func (n Needs) Asking() (paths []string) {
	for _, f := range n.Files {
		var word string
		switch base := path.Base(f.Path); {
		case base == "go.mod":
			word = "require"
		case base == "package.json" || base == "pyproject.toml":
			word = "ependenc"
		case path.Ext(base) != ".txt":
			continue
		}
		if len(bytes.TrimSpace(f.Content)) > 0 && bytes.Contains(f.Content, []byte(word)) {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// Mentions reports whether any file has a package's or a program's name as a word.
func (n Needs) Mentions(name string) bool {
	// Python imports with an underscore what it installs with a hyphen.
	spelt := regexp.MustCompile(`[-_]`).ReplaceAllString(regexp.QuoteMeta(name), `[-_]`)
	word, err := regexp.Compile(`(?im)(^|["'\s])(py|python-)?` + spelt + `($|["'\s=<>~!\[;@])`)
	return err == nil && slices.ContainsFunc(n.Files, func(f File) bool { return word.Match(f.Content) })
}
