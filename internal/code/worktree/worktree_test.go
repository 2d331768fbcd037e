package worktree_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/worktree"
	"github.com/leasehub/leasehub/internal/git"
	"github.com/leasehub/leasehub/internal/testing/apptest"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
)

// fetched is a hub's copy of a local project, with the commit of its main branch.
type fetched struct {
	*worktree.Copy
	hub  *apptest.Hub
	main string
}

func fetch(t *testing.T) fetched {
	t.Helper()
	h := apptest.New(t, config.Local)
	c := fetched{h.Copies.Of(h.Project().Key), h, h.Forge.Tip(t, "main")}
	h.OK(c.Fetch(t.Context(), h.Project()))
	return c
}

func (c fetched) commit(t *testing.T, content string) string {
	t.Helper()
	tree, err := c.TreeWith(t.Context(), c.main, "a.txt", content)
	c.hub.OK(err)
	commit, err := c.Commit(t.Context(), tree, "worker", "Write a.txt", c.main)
	c.hub.OK(err)
	return commit
}

func TestAPushMovesABranchOnlyFromWhereItWasExpected(t *testing.T) {
	t.Parallel()
	c := fetch(t)
	h, first, second := c.hub, c.commit(t, "first"), c.commit(t, "second")
	h.OK(c.Push(t.Context(), h.Project(), "work", first, ""))
	if err := c.Push(t.Context(), h.Project(), "work", second, c.main); !errors.Is(err, forge.ErrConflict) || h.Forge.Tip(t, "work") != first {
		t.Fatalf("got %v, want a conflict that leaves the branch alone", err)
	}
	if h.OK(c.Push(t.Context(), h.Project(), "work", second, first)); h.Forge.Tip(t, "work") != second {
		t.Error("the branch has not moved")
	}
}

func TestQuarantinedWorkIsOutOfTheCopyUntilItIsReleased(t *testing.T) {
	t.Parallel()
	c := fetch(t)
	quarantine := fetched{c.hub.Copies.Quarantine(c.hub.Project().Key), c.hub, c.main}
	c.hub.OK(quarantine.Keep(t.Context(), "refs/leasehub/work", c.main))
	commit := quarantine.commit(t, "not reviewed")
	c.hub.OK(quarantine.Keep(t.Context(), "refs/leasehub/work", commit))
	if err := c.Require(t.Context(), commit); !errors.Is(err, forge.ErrRejected) {
		t.Fatalf("got %v, want the copy to lack the commit", err)
	}
	c.hub.OK(quarantine.Release(t.Context(), "refs/leasehub/work"))
	c.hub.OK(c.Require(t.Context(), commit))
}

func TestAConflictNamesItsPaths(t *testing.T) {
	t.Parallel()
	c := fetch(t)
	_, err := c.MergeTrees(t.Context(), c.commit(t, "ours"), c.commit(t, "theirs"))
	if conflict, is := errors.AsType[*worktree.ConflictError](err); !is || !slices.Equal(conflict.Paths, []string{"a.txt"}) {
		t.Errorf("got %v, want a conflict in a.txt", err)
	}
}

func TestAFileTakesThePlaceOfNoFolderOrLink(t *testing.T) {
	t.Parallel()
	c := fetch(t)
	commit := c.hub.Forge.Push(t, "main", forgetest.Change{Path: "docs/link", Mode: forgetest.Symlink, Content: "../README.md"})
	c.hub.OK(c.Fetch(t.Context(), c.hub.Project()))
	for _, path := range []string{"docs", "docs/link", "README.md/below"} {
		if _, err := c.TreeWith(t.Context(), commit, path, "text"); !errors.Is(err, forge.ErrRejected) {
			t.Errorf("writing %s gave %v, want it rejected", path, err)
		}
	}
}

// countedSource counts the fetches from a source, which hang while hang is set.
type countedSource struct {
	worktree.Source
	fetches atomic.Int32
	hang    chan struct{}
}

func (s *countedSource) Origin(ctx context.Context) (forge.Origin, error) {
	if s.fetches.Add(1); s.hang != nil {
		<-s.hang
	}
	return s.Source.Origin(ctx)
}

func TestCallersWhoCanDoWithARecentCopyShareOneFetch(t *testing.T) {
	t.Parallel()
	h := apptest.New(t, config.Local)
	source, repo := &countedSource{Source: h.Project()}, &worktree.Copy{Dir: filepath.Join(t.TempDir(), "copy.git")}
	var callers errgroup.Group
	for range 32 {
		callers.Go(func() error { return repo.Refresh(t.Context(), source, time.Hour, time.Hour) })
	}
	if err := callers.Wait(); err != nil || source.fetches.Load() != 1 {
		t.Errorf("%d fetches, %v; want 1", source.fetches.Load(), err)
	}
	newer := h.Forge.Commit(t, "main", map[string]string{"b.txt": "new\n"})
	h.OK(repo.FetchWithin(t.Context(), source, time.Hour))
	if head, err := repo.Head(); head.Commit != newer {
		t.Errorf("after a fetch the head is %v, %v", head, err)
	}
}

func TestNobodyWaitsLongForAForgeThatHasKeptSomeoneWaiting(t *testing.T) {
	t.Parallel()
	c := fetch(t)
	source := &countedSource{Source: c.hub.Project(), hang: make(chan struct{})}
	for _, timeout := range []time.Duration{time.Millisecond, 1000 * time.Hour} {
		if err := c.FetchWithin(t.Context(), source, timeout); !errors.Is(err, forge.ErrUnavailable) || !c.Down(source) {
			t.Fatalf("got %v, and down is %v", err, c.Down(source))
		}
	}
	close(source.hang)
	if err := c.Fetch(t.Context(), source); err != nil || c.Down(source) {
		t.Errorf("once it answers: %v, and down is %v", err, c.Down(source))
	}
}

func TestRepackingKeepsWhatAWorktreeBorrowsThoughNoRefLeadsToIt(t *testing.T) {
	t.Parallel()
	c := fetch(t)
	commit, dir := c.commit(t, "on no branch\n"), filepath.Join(t.TempDir(), "work")
	c.hub.OK(c.Checkout(t.Context(), dir, "topic", commit, "worker"))
	packs := func() int {
		found, _ := filepath.Glob(filepath.Join(c.Dir, "objects", "pack", "*.pack"))
		return len(found)
	}
	for i := range 20 {
		_, err := git.Repo{Dir: c.Dir}.Feed(t.Context(), strings.NewReader(c.commit(t, fmt.Sprint(i))+"\n"), "pack-objects", "--quiet", "objects/pack/pack")
		c.hub.OK(err)
	}
	c.hub.OK(c.Repack(t.Context()))
	loose, _ := filepath.Glob(filepath.Join(c.Dir, "objects", "??", "*"))
	if packs() > 2 || len(loose) > 0 {
		t.Errorf("%d packs and %d loose objects are left", packs(), len(loose))
	}
	if out, err := (git.Repo{Dir: dir}).Output(t.Context(), "show", "HEAD:a.txt"); string(out) != "on no branch\n" {
		t.Errorf("the worktree reads %q, %v", out, err)
	}
}

func TestLeftoversAreSparedWhileAPushMayOwnThem(t *testing.T) {
	t.Parallel()
	c := fetch(t)
	temporary := filepath.Join(c.Dir, "objects", "tmp_objdir-incoming-1")
	isLeft := func() bool {
		c.hub.OK(c.RemoveLeftovers(t.Context()))
		_, gone := os.Stat(temporary)
		return gone == nil
	}
	view, err := c.View(nil)
	c.hub.OK(err)
	defer view.Close()
	_, err = view.Receive(t.Context(), "topic", c.main, func(context.Context) error {
		if c.hub.OK(os.Mkdir(temporary, 0o700)); !isLeft() {
			t.Error("the files of a push under way are gone")
		}
		return nil
	})
	if c.hub.OK(err); isLeft() {
		t.Error("the files are still there after the push")
	}
}
