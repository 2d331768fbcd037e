package forgetest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/git"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// Mode is what a Change leaves at its path.
type Mode string

// The modes.
const (
	Plain      Mode = "100644"
	Executable Mode = "100755"
	Symlink    Mode = "120000" // the content is where it points
	Submodule  Mode = "160000" // the content is a commit's id
	Deleted    Mode = "deleted"
)

// Change is one path of a commit.
type Change struct {
	Path    string
	Mode    Mode
	Content string
}

// Commit pushes one commit that adds or replaces plain files, by path, and returns
// its id. A branch that does not exist starts from main.
func (r *Repo) Commit(t testing.TB, branch string, files map[string]string) (commit string) {
	t.Helper()
	return r.Push(t, branch, plainChanges(files)...)
}

func plainChanges(files map[string]string) []Change {
	var changes []Change
	for _, path := range slices.Sorted(maps.Keys(files)) {
		changes = append(changes, Change{path, Plain, files[path]})
	}
	return changes
}

// Push is like Commit for changes of any kind.
func (r *Repo) Push(t testing.TB, branch string, changes ...Change) (commit string) {
	t.Helper()
	return r.commit(t, branch, "", changes)
}

// MergeInto pushes a merge of the given commit to a branch. Its files are the
// branch's, with the changes.
func (r *Repo) MergeInto(t testing.TB, branch, other string, changes ...Change) (commit string) {
	t.Helper()
	return r.commit(t, branch, other, changes)
}

// Tag pushes an annotated tag.
func (r *Repo) Tag(t testing.TB, name, commit string) {
	t.Helper()
	clone, push := r.clone(t)
	run(t, clone, fmt.Appendf(nil, "tag %s\nfrom %s\ntagger %s\ndata 0\n", name, commit, signature()), "fast-import", "--quiet")
	push("refs/tags/" + name)
}

// Tip returns the commit of a branch, or "" if there is none of that name.
func (r *Repo) Tip(t testing.TB, branch string) string {
	t.Helper()
	found, err := r.Reader.GetBranch(t.Context(), branch)
	if !errors.Is(err, forge.ErrGone) {
		must(t, err)
	}
	return found.Commit
}

func (r *Repo) commit(t testing.TB, branch, merged string, changes []Change) string {
	t.Helper()
	clone, push := r.clone(t)
	ref := "refs/heads/" + branch
	commit := writeCommit(t, clone, ref, merged, changes)
	push(ref)
	return commit
}

// writeCommit adds a commit to a ref, which starts from main if it does not exist.
func writeCommit(t testing.TB, clone git.Repo, ref, merged string, changes []Change) string {
	t.Helper()
	parent := run(t, clone, nil, "for-each-ref", "--format=%(objectname)", ref)
	if parent == "" {
		parent = run(t, clone, nil, "for-each-ref", "--format=%(objectname)", "refs/heads/main")
	}

	// The branch in the message keeps like commits on two branches apart.
	message := "Change files on " + strings.TrimPrefix(ref, "refs/heads/")
	script := bytes.NewBuffer(fmt.Appendf(nil, "commit %s\nmark :1\ncommitter %s\ndata %d\n%s\n", ref, signature(), len(message), message))
	if parent != "" {
		fmt.Fprintf(script, "from %s\n", parent)
	}
	if merged != "" {
		fmt.Fprintf(script, "merge %s\n", merged)
	}
	for _, change := range changes {
		switch path := `"` + escapePath(change.Path) + `"`; change.Mode {
		case Deleted:
			fmt.Fprintf(script, "D %s\n", path)
		case Submodule:
			fmt.Fprintf(script, "M %s %s %s\n", change.Mode, change.Content, path)
		default:
			fmt.Fprintf(script, "M %s inline %s\ndata %d\n%s\n", change.Mode, path, len(change.Content), change.Content)
		}
	}
	script.WriteString("\nget-mark :1\n")
	return run(t, clone, script.Bytes(), "fast-import", "--quiet")
}

var escapePath = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace

func signature() string {
	return fmt.Sprintf("person <person@example.com> %d +0000", time.Now().Unix())
}

// clone returns a repository to commit in, and the way to publish one of its refs.
// Except on Gitea it is the forge's own.
func (r *Repo) clone(t testing.TB) (clone git.Repo, push func(ref string)) {
	t.Helper()
	switch r.Config.Forge {
	case config.GitHub:
		return r.GitHub.Git(), r.GitHub.Pushed
	case config.Local:
		if r.Config.Path == "" {
			t.Fatal("the repository has no files: make it with NewWithFiles")
		}
		return git.Repo{Dir: r.Config.Path}, func(string) {}
	}
	clone = initBare(t)
	clone.Env = []string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: token " + r.Gitea.Token}
	remote := r.giteaRemote(r.Config.Owner)
	run(t, clone, nil, "fetch", "--quiet", "--no-auto-gc", remote, "refs/heads/*:refs/heads/*")
	return clone, func(ref string) { run(t, clone, nil, "push", "--quiet", remote, ref+":"+ref) }
}

// giteaRemote is where git finds the repository, or a user's fork of it.
func (r *Repo) giteaRemote(owner string) string {
	return r.Gitea.URL + "/" + owner + "/" + r.Config.Repo + ".git"
}

func initBare(t testing.TB) git.Repo {
	t.Helper()
	repo := git.Repo{Dir: testenv.TempDir(t)}
	run(t, repo, nil, "init", "--quiet", "--bare", "--template=", "--initial-branch=main")
	return repo
}

func run(t testing.TB, repo git.Repo, stdin []byte, args ...string) string {
	t.Helper()
	out, err := repo.Feed(t.Context(), bytes.NewReader(stdin), args...)
	must(t, err)
	return strings.TrimSpace(string(out))
}
