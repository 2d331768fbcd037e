package local_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/local"
	"github.com/leasehub/leasehub/internal/git"
)

// A checkout is a repository with a working folder, as its owner uses it.
type checkout struct {
	*local.Repo
	t   *testing.T
	dir string
}

// newCheckout makes the test parallel and gives it a checkout with one commit.
func newCheckout(t *testing.T, branch string) checkout {
	t.Parallel()
	dir := t.TempDir()
	c := checkout{local.NewRepo(dir), t, dir}
	must(t, os.Mkdir(filepath.Join(dir, ".git"), 0o700))
	c.git("init", "--initial-branch="+branch)
	c.git("config", "user.name", "person")
	c.git("config", "user.email", "person@example.com")
	c.commit("notes.txt", "first\n")
	return c
}

func (c checkout) git(args ...string) string {
	c.t.Helper()
	out, err := git.Repo{Dir: c.dir}.Output(c.t.Context(), args...)
	must(c.t, err)
	return strings.TrimSpace(string(out))
}

func (c checkout) write(name, content string) {
	c.t.Helper()
	must(c.t, os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o600))
}

func (c checkout) commit(name, content string) string {
	c.t.Helper()
	c.write(name, content)
	c.git("add", name)
	c.git("commit", "--message=Change "+name)
	return c.git("rev-parse", "HEAD")
}

func (c checkout) read(stream io.ReadCloser, err error) string {
	c.t.Helper()
	must(c.t, err)
	defer stream.Close()
	text, err := io.ReadAll(stream)
	must(c.t, err)
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheDefaultBranchIsMainThenMasterThenHEADs(t *testing.T) {
	c := newCheckout(t, "trunk")
	for _, want := range []string{"trunk", "master", "main"} {
		if want != "trunk" {
			c.git("branch", want)
		}
		if got, err := c.DefaultBranch(t.Context()); got != want || err != nil {
			t.Errorf("DefaultBranch = %q, %v; want %s", got, err, want)
		}
	}
}

func TestWhatIsNotCommittedIsNotSeen(t *testing.T) {
	c := newCheckout(t, "main")
	base, head := c.git("rev-parse", "HEAD"), c.commit("notes.txt", "second\n")
	c.write("notes.txt", "stashed\n")
	c.git("stash")
	c.git("update-ref", "refs/remotes/origin/main", head)
	c.write("notes.txt", "unsaved\n")
	c.write(".gitattributes", "* -diff\n")
	c.git("add", ".gitattributes")

	for _, ref := range []string{"stash", "origin/main", "ORIG_HEAD"} {
		if commit, err := c.Resolve(t.Context(), ref); !errors.Is(err, forge.ErrGone) {
			t.Errorf("Resolve(%s) = %q, %v", ref, commit, err)
		}
	}
	if entries, err := c.ListFiles(t.Context(), head, "", true); err != nil || len(entries) != 1 {
		t.Errorf("ListFiles = %v, %v; want one file", entries, err)
	}
	_, content, err := c.OpenFile(t.Context(), head, "notes.txt")
	if got := c.read(content, err); got != "second\n" {
		t.Errorf("read %q", got)
	}
	if diff := c.read(c.Diff(t.Context(), base, head)); !strings.HasSuffix(diff, "-first\n+second\n") {
		t.Errorf("got the diff:\n%s", diff)
	}
}

func TestNoProgramThatTheRepositoryNamesIsRun(t *testing.T) {
	c := newCheckout(t, "main")
	base, head := c.git("rev-parse", "HEAD"), c.commit("notes.txt", "second\n")
	trace := filepath.Join(t.TempDir(), "ran")
	c.write(".git/info/attributes", "* diff=own filter=own\n")
	for _, key := range []string{"diff.external", "diff.own.command", "diff.own.textconv", "filter.own.smudge", "core.pager", "core.fsmonitor"} {
		c.git("config", key, "touch '"+trace+"'; true")
	}

	_, content, err := c.OpenFile(t.Context(), head, "notes.txt")
	c.read(content, err)
	if diff := c.read(c.Diff(t.Context(), base, head)); !strings.HasSuffix(diff, "-first\n+second\n") {
		t.Errorf("got the diff:\n%s", diff)
	}
	if _, err := os.Stat(trace); err == nil {
		t.Error("the repository's program ran")
	}
}

func TestAPathThatIsNotItselfARepositoryIsForbidden(t *testing.T) {
	c := newCheckout(t, "main")
	below := filepath.Join(c.dir, "docs")
	must(t, os.Mkdir(below, 0o700))
	for _, path := range []string{"", below, t.TempDir(), filepath.Join(c.dir, "absent"), filepath.Join(c.dir, "notes.txt")} {
		if _, err := local.NewRepo(path).ListBranches(t.Context()); !errors.Is(err, forge.ErrForbidden) || !strings.Contains(err.Error(), "; set ") {
			t.Errorf("at %q: got %v, want it forbidden with the remedy", path, err)
		}
	}
}

func TestALinkedWorktreeIsARepository(t *testing.T) {
	c := newCheckout(t, "main")
	linked := filepath.Join(t.TempDir(), "topic")
	c.git("worktree", "add", linked)
	if branches, err := local.NewRepo(linked).ListBranches(t.Context()); err != nil || len(branches) != 2 {
		t.Errorf("ListBranches = %v, %v; want main and topic", branches, err)
	}
}

func TestUnrelatedCommitsHaveNoDiff(t *testing.T) {
	c := newCheckout(t, "main")
	orphan := c.git("commit-tree", "-m", "Start anew", "HEAD^{tree}")
	if _, err := c.Diff(t.Context(), c.git("rev-parse", "HEAD"), orphan); !errors.Is(err, forge.ErrRejected) {
		t.Errorf("got %v, want it rejected", err)
	}
}

func TestGitCanFetchFromTheOrigin(t *testing.T) {
	c := newCheckout(t, "trunk")
	origin, err := c.Origin(t.Context())
	must(t, err)
	refs, err := git.Repo{Dir: t.TempDir()}.Output(t.Context(), "ls-remote", origin.URL, origin.DefaultBranch)
	if err != nil || !strings.HasPrefix(string(refs), c.git("rev-parse", "trunk")) {
		t.Errorf("%+v lists %q, %v", origin, refs, err)
	}
}
