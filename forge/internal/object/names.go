// Package object holds what every forge knows of git's objects: which names are
// safe to pass on, and how to walk and compare trees.
package object

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/leasehub/leasehub/forge"
)

// IsID reports whether text is a full SHA-1 or SHA-256 id, as git prints it.
func IsID(text string) bool { return (len(text) == 40 || len(text) == 64) && MayBeID(text) }

// MayBeID reports whether text could be an id, in full or abbreviated.
func MayBeID(text string) bool {
	return len(text) >= 7 && len(text) <= 64 && strings.Trim(text, "0123456789abcdef") == ""
}

// IsBlob reports whether id is that of a file with the given content.
func IsBlob(id string, content []byte) bool {
	hash := sha1.New()
	if len(id) == hex.EncodedLen(sha256.Size) {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", len(content))
	hash.Write(content)
	return hex.EncodeToString(hash.Sum(nil)) == id
}

// CheckCommit refuses what is not a full id, and so could be read as a branch, an
// option, a revision expression or a fork's owner:branch.
func CheckCommit(id string) error {
	if !IsID(id) {
		return fmt.Errorf("%w: %q is not the full id of a commit", forge.ErrRejected, id)
	}
	return nil
}

// CheckRef refuses what is not the short name of a branch or a tag.
//
// Beyond git's own rules it refuses names that a forge may take for another ref:
// refs/heads/main, or main with a no-break space, which Gitea trims when it pushes.
func CheckRef(name string) error {
	badRune := func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(`~^:?*[\`, r)
	}
	badPart := func(part string) bool {
		return part == "" || strings.HasPrefix(part, ".") || strings.HasSuffix(part, ".lock")
	}
	switch {
	case name == "HEAD", name == "@", strings.HasPrefix(name, "refs/"):
		return fmt.Errorf("%w: %q is not the short name of a branch or a tag, such as main", forge.ErrRejected, name)
	case !utf8.ValidString(name), strings.ContainsFunc(name, badRune), slices.ContainsFunc(strings.Split(name, "/"), badPart),
		strings.HasPrefix(name, "-"), strings.HasSuffix(name, "."), strings.Contains(name, ".."), strings.Contains(name, "@{"):
		return fmt.Errorf("%w: git allows no branch or tag named %q", forge.ErrRejected, name)
	}
	return nil
}

// CheckNewBranch is like CheckRef, and also refuses a name that a forge would
// prefer to the commit of that id.
func CheckNewBranch(name string) error {
	if first, _, _ := strings.Cut(name, "/"); IsID(first) {
		return fmt.Errorf("%w: the branch name %q would pass for a commit", forge.ErrRejected, name)
	}
	return CheckRef(name)
}

// CheckWrite refuses a write that is wrong whatever the repository holds.
func CheckWrite(write forge.FileWrite) error {
	if strings.TrimSpace(write.Message) == "" {
		return fmt.Errorf("%w: the commit message is empty", forge.ErrRejected)
	}
	for part := range strings.SplitSeq(write.Path, "/") {
		if strings.EqualFold(part, ".git") {
			return fmt.Errorf("%w: git keeps no file at %q", forge.ErrRejected, write.Path)
		}
	}
	return cmp.Or(CheckRef(write.Branch), checkPath(write.Path))
}

func checkPath(path string) error {
	if !fs.ValidPath(path) || path == "." || strings.ContainsRune(path, 0) {
		return fmt.Errorf("%w: %q is not a clean path from the repository's root, such as docs/index.md", forge.ErrRejected, path)
	}
	return nil
}
