package git_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/internal/git"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRepo(t *testing.T) git.Repo {
	t.Helper()
	repo := git.Repo{Dir: t.TempDir()}
	_, err := repo.Output(t.Context(), "init", "--bare")
	must(t, err)
	return repo
}

func TestAFailureCarriesGitsWordsAndStatusButNoArgument(t *testing.T) {
	t.Parallel()
	repo, args := newRepo(t), []string{"rev-parse", "--verify", "secret"}
	_, outputErr := repo.Output(t.Context(), args...)
	stream, err := repo.Stream(t.Context(), args...)
	must(t, err)
	defer stream.Close()
	_, streamErr := io.ReadAll(stream)
	_, laterErr := io.ReadAll(stream)

	for _, err := range []error{outputErr, streamErr, laterErr} {
		const want = "git rev-parse: exit status 128: fatal: Needed a single revision"
		if git.ExitCode(err) != 128 || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAStreamEndsWhenClosedOrCancelled(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	id, err := repo.Feed(t.Context(), strings.NewReader(strings.Repeat("more than a pipe holds", 1<<18)), "hash-object", "-w", "--stdin")
	must(t, err)
	args := []string{"cat-file", "blob", strings.TrimSpace(string(id))}

	closed, err := repo.Stream(t.Context(), args...)
	must(t, err)
	must(t, closed.Close())
	if _, err := io.ReadAll(closed); err == nil {
		t.Error("a closed stream was read to its end")
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cancelled, err := repo.Stream(ctx, args...)
	must(t, err)
	defer cancelled.Close()
	cancel()
	if _, err := io.ReadAll(cancelled); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
}

func TestCancellingStopsWhatGitHasStartedToo(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	out, err := repo.Stream(ctx, "-c", `alias.start=!(trap 'touch stopped' TERM; sleep 100 & echo ready; wait) & wait`, "start")
	must(t, err)
	defer out.Close()
	_, err = out.Read(make([]byte, 1))
	must(t, err)
	cancel()
	testenv.Eventually(t, func() error {
		_, err := os.Stat(filepath.Join(repo.Dir, "stopped"))
		return err
	})
}

func TestTheHubsEnvironmentAndConfigurationAreNotSeen(t *testing.T) {
	home := t.TempDir()
	must(t, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[user]\nname = home\n"), 0o600))
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_PARAMETERS", "'user.name=environment'")
	if name, err := newRepo(t).Output(t.Context(), "config", "user.name"); git.ExitCode(err) != 1 {
		t.Errorf("user.name = %q, %v; want it unset", name, err)
	}
}

func TestNoHookRuns(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	must(t, os.MkdirAll(filepath.Join(repo.Dir, "hooks"), 0o700))
	must(t, os.WriteFile(filepath.Join(repo.Dir, "hooks", "reference-transaction"), []byte("#!/bin/sh\nexit 1\n"), 0o700))
	id, err := repo.Output(t.Context(), "hash-object", "-w", "--stdin")
	must(t, err)
	if _, err := repo.Output(t.Context(), "update-ref", "refs/tags/a", strings.TrimSpace(string(id))); err != nil {
		t.Errorf("the hook refused the update: %v", err)
	}
}
