package main

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/git"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// faultyForge breaks a part of the hub's requests, and keeps what its CI has passed and its merges have made.
type faultyForge struct {
	*night

	mu     sync.Mutex
	dice   *rand.Rand
	calm   bool
	passed map[string]bool // by the files of a candidate
	merges map[string]int  // that took effect, by address
	pushed []string        // the commits of people on main
}

func filesOf(c forgetest.Commit) string { return fmt.Sprint(c.Files) }

func (f *faultyForge) judge(c forgetest.Commit) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.passed[filesOf(c)] = true
	return nil
}

func (f *faultyForge) roll(sides int) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.calm {
		return -1
	}
	return f.dice.IntN(sides)
}

// push is a person's commit on main. It needs the lock, so as not to meet a merge halfway.
func (f *faultyForge) push() {
	f.pushed = append(f.pushed, f.repo.Commit(f, "main", map[string]string{fmt.Sprint("person_", len(f.pushed)): "work"}))
}

func (f *faultyForge) intercept(w http.ResponseWriter, r *http.Request, forward http.Handler) {
	if strings.HasSuffix(r.URL.Path, "/merge") {
		f.merge(w, r, forward)
		return
	}
	switch f.roll(40) {
	case 0:
		http.Error(w, "broken", http.StatusBadGateway)
	case 1:
		forgetest.DropReply(w, r, forward)
	default:
		forward.ServeHTTP(w, r)
	}
}

// merge has far more faults than other requests, as that is where they matter.
func (f *faultyForge) merge(w http.ResponseWriter, r *http.Request, forward http.Handler) {
	fault := f.roll(5)
	f.mu.Lock()
	defer f.mu.Unlock()
	switch fault {
	case 0:
		http.Error(w, "broken", http.StatusBadGateway)
		return
	case 1:
		f.push()
	case 2:
		f.hub.kill()
	}
	reply := httptest.NewRecorder()
	if forward.ServeHTTP(reply, r.WithContext(context.WithoutCancel(r.Context()))); reply.Code == http.StatusOK {
		f.merges[r.URL.Path]++
	}
	if fault == 3 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // The hub may be dead.
}

// forcePush replaces the commit of an issue's branch by another with the same files, if the branch is still there.
func (f *faultyForge) forcePush(issue int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	repo, ref := f.repo.GitHub.Git(), "refs/heads/"+branches.Name(issue)
	repo.Env = append(repo.Env, "GIT_AUTHOR_NAME=person", "GIT_AUTHOR_EMAIL=person@example.com", "GIT_COMMITTER_NAME=person", "GIT_COMMITTER_EMAIL=person@example.com")
	if old, gone := repo.Output(f.Context(), "rev-parse", "--verify", ref); gone == nil && !f.merged(issue) {
		rewritten, err := repo.Output(f.Context(), "commit-tree", "-m", "Rewritten", "-p", ref+"^", ref+"^{tree}")
		f.OK(err)
		_, _ = repo.Output(f.Context(), "update-ref", ref, strings.TrimSpace(string(rewritten)), strings.TrimSpace(string(old))) // It may just have gone.
	}
}

func (f *faultyForge) merged(issue int) bool {
	history := f.repo.History(f, "main")
	return history[len(history)-1].Files[fmt.Sprintf("own_%d.txt", issue)] != ""
}

// restart kills the hub, if a merge has not, and starts it again.
func (f *faultyForge) restart() {
	f.mu.Lock()
	f.hub.kill()
	f.mu.Unlock()
	hub := serve(f.Site)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hub, f.admin = hub, f.Connect("/mcp", f.admin.Secret)
}

func TestTheQueueLosesNothingAndLandsNothingUncheckedUnnoticedUnderFaults(t *testing.T) {
	t.Parallel()
	const issues, seed, steps = 8, 14, 24
	s := hubtest.New(t, "")
	f := &faultyForge{dice: rand.New(rand.NewPCG(seed, 0)), passed: map[string]bool{}, merges: map[string]int{}}
	f.night = startNight(s, newNightRepo(s, config.GitHub), unattended, "merge_queue: {checks: [ci], parallel: 3}")
	f.repo.StartCI(t, forgetest.CIOptions{Judge: f.judge, Branches: branches.InQueue})
	f.admin.Call("pause_merges", `{}`)
	var scripts []string
	for i := range issues {
		scripts = append(scripts, fmt.Sprintf("echo work >own_%d.txt", i+1))
	}
	_, clones := f.begin(scripts...)
	for _, clone := range clones {
		f.complete(clone)
	}

	f.repo.Proxy.Intercept(f.intercept)
	acts := rand.New(rand.NewPCG(seed, 1))
	for step := 0; ; step++ {
		// A person who is told of a pause looks at main, and lets the queue go on.
		report, dead := f.admin.Try("get_report", `{}`)
		if dead == nil && report.Get("needs_you.#").Int() > 0 {
			_, dead = f.admin.Try("resume_merges", `{}`)
		}
		if report.Get("landed.#").Int() == issues {
			break
		}
		if step > 600 {
			t.Fatalf("the queue has stalled: %s", report)
		}
		switch act := acts.IntN(8); {
		case dead != nil, step < steps && act == 0:
			f.restart()
		case step < steps && act == 1:
			f.mu.Lock()
			f.push()
			f.mu.Unlock()
		case step < steps && act == 2:
			f.forcePush(1 + acts.IntN(issues))
		}
		time.Sleep(500 * time.Millisecond)
	}
	f.mu.Lock()
	f.calm = true
	f.mu.Unlock()
	if _, dead := f.admin.Try("get_report", `{}`); dead != nil {
		f.restart()
	}

	f.wantOnlyMain() // A poll can count the last landing before the queue has looked at it and tidied up.
	var alerts strings.Builder
	for cursor, more := "", true; more; more = cursor != "" {
		told := f.admin.Call("get_session_log", `{"cursor": %q}`, cursor)
		alerts.WriteString(told.Get(`events.#(kind=="merge_blocked")#.detail`).Raw)
		cursor = told.Get("next_cursor").String()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	var landings, unchecked int
	for _, commit := range f.repo.History(t, "main")[2:] {
		if slices.Contains(f.pushed, commit.ID) {
			continue
		}
		checked, noticed := f.passed[filesOf(commit)], strings.Contains(alerts.String(), commit.ID[:10])
		if landings++; !checked {
			unchecked++
		}
		if !checked && !noticed {
			t.Errorf("%s has landed unchecked, and nobody was told: %s", commit.ID, &alerts)
		}
	}
	t.Logf("%d landings, of which %d met a push and were reported; %d pushes by people", landings, unchecked, len(f.pushed))
	if landings != issues || len(f.merges) != issues {
		t.Errorf("%d landings by the merges %v, want %d", landings, f.merges, issues)
	}
}

func TestALocalQueueLeavesUncommittedWorkAlone(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	s.Settings += "sandbox: {bubblewrap: " + testenv.Bubblewrap(s) + "}\n"
	repo, folder := newNightRepo(s, config.Local), filepath.Join(t.TempDir(), "checkout")
	_, err := git.Repo{Dir: repo.Config.Path}.Output(t.Context(), "clone", "--quiet", ".", folder)
	s.OK(err)
	repo.Config.Path = folder
	edited := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(folder, name))
		return string(content)
	}
	s.OK(os.WriteFile(filepath.Join(folder, "list.txt"), []byte("not yet committed\n"), 0o600))
	n := startNight(s, repo, unattended, nightVerify, "merge_queue: true")
	_, clones := n.begin("echo line >>list.txt", "echo work >other.txt")
	for _, clone := range clones {
		n.complete(clone)
	}

	n.admin.Await("landed.#", "1", "get_report", `{}`)
	n.admin.Call("get_report", `{}`).Mentions("needs_you.0.reason", "uncommitted edits to list.txt")
	if edited("list.txt") != "not yet committed\n" || edited("other.txt") != "work\n" {
		t.Fatalf("the folder has list.txt = %q and other.txt = %q", edited("list.txt"), edited("other.txt"))
	}
	_, err = git.Repo{Dir: folder}.Output(t.Context(), "checkout", "list.txt")
	s.OK(err)
	if n.admin.Await("landed.#", "2", "get_report", `{}`); edited("list.txt") != "first\nline\n" {
		t.Errorf("list.txt = %q", edited("list.txt"))
	}
}
