package worktree

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/internal/run/sandbox"
	"github.com/leasehub/leasehub/internal/text"
)

// scripts defines the shell functions that run git in the sandbox.
//
//go:embed scripts.sh
var scripts string

// Worktree is a checkout that commands have had, and so cannot be trusted.
type Worktree struct {
	// Box has the checkout as its working folder, and the copy's objects at Objects.
	Box     sandbox.Box
	Objects string
	// Base is the commit of the default branch when the checkout was made.
	Base string
	// Dir is the checkout on the host, from which only LFS objects are read.
	Dir string

	collector *Copy // takes the LFS objects, after a call that has succeeded
}

// ErrGit means that git failed on the worktree. The text is git's own.
var ErrGit = errors.New("git failed in the worktree")

// call runs one of the scripts' functions with a temporary folder of its own.
func (w Worktree) call(ctx context.Context, function string, stdout io.Writer) error {
	scratch, err := os.MkdirTemp("", "leasehub-git")
	if err != nil {
		return err
	}
	defer Remove(scratch) //nolint:errcheck // It holds nothing of value.
	w.Box.Mounts = append(slices.Clip(w.Box.Mounts), sandbox.Mount{Host: scratch, Path: "/tmp", Writable: true})
	w.Box.Env = append(slices.Clip(w.Box.Env), "BASE="+w.Base, "SHARED_OBJECTS="+w.Objects, "LEASEHUB_LFS=/tmp/lfs", "LFS_CLEAN="+cleanFilter)

	stderr := &prefix{limit: 500}
	code, err := w.Box.Run(ctx, scripts+"\n"+function, stdout, stderr)
	if err == nil && code != 0 {
		err = fmt.Errorf("%w: %s", ErrGit, text.Line(stderr.String()))
	}
	if err == nil && w.collector != nil {
		err = w.collector.collectLFS(ctx, w.Dir, scratch)
	}
	return err
}

// Excerpt is the start of a text, which need not be UTF-8.
type Excerpt struct {
	Text string
	Cut  bool
}

// Info is the state of a worktree.
type Info struct {
	Branch  string
	Status  Excerpt // in git's porcelain format
	Commits []string
	// Diff has all changes since the checkout parted from Base, uncommitted and untracked ones too.
	Diff Excerpt
	// Problem says why a part is missing, if one is.
	Problem string
}

// Info looks at the worktree, and changes nothing.
func (w Worktree) Info(ctx context.Context) (Info, error) {
	var branch, commits Excerpt
	var info Info
	for _, part := range []struct {
		function string
		limit    int
		into     *Excerpt
	}{{"branch", 300, &branch}, {"status", 6000, &info.Status}, {"commits", 3000, &commits}, {"changes", 24_000, &info.Diff}} {
		enough, stop := context.WithCancel(ctx)
		out := &prefix{limit: part.limit, full: stop}
		err := w.call(enough, part.function, out)
		switch stop(); {
		case err == nil || out.cut:
		case errors.Is(err, ErrGit):
			info.Problem = err.Error()
		default:
			return info, err
		}
		shown := text.Head([]byte(out.String()), part.limit, out.cut)
		*part.into = Excerpt{shown, out.cut || len(shown) < out.Len()}
	}
	info.Branch, info.Commits = text.Line(branch.Text), strings.FieldsFunc(text.Clean(commits.Text), func(r rune) bool { return r == '\n' })
	return info, nil
}

// Save points a ref of the copy at one commit whose files are the worktree's, tracked
// or not but less those that git ignores, and whose parents are all its branches,
// its stashes and its index. It fails rather than leave anything out. Call Unseal first.
func (w Worktree) Save(ctx context.Context, to *Copy, ref string) error {
	return w.bring(ctx, "save", to, ref)
}

// SaveMost is Save for as much as git can take, and names the rest. It also names the stash
// and the branches other than branch, which are saved but are not among the commit's files.
// The worktree must not be removed on the strength of it.
func (w Worktree) SaveMost(ctx context.Context, to *Copy, branch, ref string) (left []string, err error) {
	if err := w.bring(ctx, "save_most "+text.ShellWord(branch), to, ref); err != nil {
		return nil, err
	}
	commit, err := to.repo().Output(ctx, "cat-file", "commit", ref)
	_, message, _ := strings.Cut(string(commit), "\n\n")
	for line := range strings.Lines(message) {
		if name, ok := strings.CutPrefix(line, "Left: "); ok {
			left = append(left, text.Name(strings.TrimSuffix(name, "\n")))
		}
	}
	return left, err
}

// SaveHead is like Save for one commit, which becomes the one parent: that which is checked
// out, unless it is only a detour from branch. It works while commands run.
func (w Worktree) SaveHead(ctx context.Context, to *Copy, branch, ref string) error {
	return w.bring(ctx, "save_head "+text.ShellWord(branch), to, ref)
}

// Dirty reports whether the worktree has changes that are not committed.
func (w Worktree) Dirty(ctx context.Context) (bool, error) {
	status := &prefix{limit: 1}
	err := w.call(ctx, "status", status)
	return status.Len() > 0, err
}

// CountChanges returns how many files differ from the default branch, committed or not.
func (w Worktree) CountChanges(ctx context.Context) (int, error) {
	count := &prefix{limit: 20}
	if err := w.call(ctx, `stage; git diff --cached --name-only "$(git merge-base "$BASE" "$head" || echo "$BASE")" | wc -l`, count); err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(count.String()))
}

func (w Worktree) bring(ctx context.Context, function string, to *Copy, ref string) error {
	bundle, err := os.CreateTemp("", "leasehub-bundle")
	if err != nil {
		return err
	}
	defer os.Remove(bundle.Name())
	w.collector = to
	// Through a pipe, so that the sandbox holds no file of the host. If the file cannot
	// be written, git fails on the closed pipe without knowing why.
	out := bufio.NewWriter(bundle)
	called := w.call(ctx, function, out)
	if err := cmp.Or(errors.Join(out.Flush(), bundle.Close()), called); err != nil {
		return err
	}
	err = to.take(ctx, bundle.Name(), "refs/saved", ref)
	if err == nil || errors.Is(err, disk.ErrFull) { // A full disk is no fault of the worktree's.
		return err
	}
	return fmt.Errorf("%w: %s", ErrGit, text.Shorten(text.Line(err.Error()), 500))
}

// prefix keeps the start of what is written to it, and calls full if there is more.
type prefix struct {
	strings.Builder
	limit int
	full  func()
	cut   bool
}

func (p *prefix) Write(b []byte) (int, error) {
	kept, _ := p.Builder.Write(b[:min(len(b), p.limit-p.Len())])
	if p.cut = p.cut || kept < len(b); p.cut && p.full != nil {
		p.full()
	}
	return len(b), nil
}
