package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/storetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// command runs the program, which must succeed and print some words.
func (b *rig) command(words string, args ...string) {
	b.Helper()
	if out, err := leasehub(b.Site, "", args...); err != nil || !strings.Contains(out, words) {
		b.Fatalf("leasehub %q: %v, want success and %q in:\n%s", args, err, words, out)
	}
}

// commandFails is command for one that must fail.
func (b *rig) commandFails(words string, args ...string) {
	b.Helper()
	if out, err := leasehub(b.Site, "", args...); err == nil || !strings.Contains(out, words) {
		b.Fatalf("leasehub %q: %v, want failure and %q in:\n%s", args, err, words, out)
	}
}

// newGoRig has a module with a dependency on its default branch. Its sandbox has go.
func newGoRig(s *hubtest.Site, imageKeys string, keys ...string) *rig {
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	s.OK(err)
	server := newPackageServer(s)
	s.Settings += fmt.Sprintf("images: {go_proxy: '%s/go', %s}\n", server.URL, imageKeys)
	b := newRig(s, config.Local, fmt.Sprintf("read_only: [%q],", bytes.TrimSpace(goRoot)), keys...)
	b.repo.Commit(s, "main", tree{
		"go.mod": "module example.com/app\ngo 1.21\nrequire example.com/greet v1.0.0\n",
		"go.sum": server.addModule(s),
		"app.go": "package app\nimport \"example.com/greet\"\nconst Word = greet.Word\n",
	})
	return b
}

// pushWork claims a new issue, pushes what a script changes, and returns the arguments that complete it.
func (b *rig) pushWork(script string) (*hubtest.Clone, string) {
	b.Helper()
	b.repo.Open(b, queued)
	g := b.agent.Clone(b.agent.Call("request_work", `{"wait_seconds": 45}`))
	g.Run(script + "\ngit add -A; git commit -qm Work; git push -q origin HEAD")
	return g, fmt.Sprintf(`{"lease_id": %q, "wait_seconds": 45}`, g.Lease)
}

func TestAMissingImageIsThePersonsToMendWithOneCommand(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		posts := make(chan string, 10)
		inbox := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte("verify_blocked")) {
				posts <- string(body)
			}
		}))
		s.Cleanup(inbox.Close)
		s.Settings += fmt.Sprintf("lease: {max_rounds: 1}\npolicy: {notify_url: %q}\n", inbox.URL)
		b := newGoRig(s, "", "verify: go build .")
		cure := "run `leasehub image build --project " + b.repo.Config.Name + "`"
		b.command(cure, "doctor")
		b.commandFails("it tried to download dependencies", "doctor", "--verify")

		g, work := b.pushWork("echo // more >>app.go")
		for range 3 { // More than its rounds.
			b.agent.Refused("sandbox_unavailable: "+cure+". The work is not at fault", "complete_issue", work)
		}
		if post := <-posts; !strings.Contains(post, cure) {
			s.Errorf("the person was told %s", post)
		}

		b.command("The image is missing", "image", "build", "--dry-run")
		b.command("The image is built, after", "image", "build")
		b.command("The image is built.", "image", "build")
		b.command("it passes on main", "doctor", "--verify")
		g.Run("echo broken >>app.go; git commit -qam Break; git push -q origin HEAD")
		b.agent.Refused("verify_failed: you keep the lease", "complete_issue", work)
		g.Run("git revert --no-edit HEAD; git push -q origin HEAD")
		b.agent.Call("complete_issue", work).Want("verified", "true")
		if len(posts) > 0 {
			s.Errorf("the person was told again: %s", <-posts)
		}

		b.repo.Commit(s, "main", tree{"app.go": "broken on main"})
		b.commandFails("expected 'package'", "doctor", "--verify")
		b.repo.Commit(s, "main", tree{"go.mod": "module example.com/app\nrequire example.com/none v1.0.0\n"})
		b.commandFails("is stale, since these differ from what it was built for: go.mod", "doctor")
		b.commandFails("404", "image", "build")
		if left, _ := filepath.Glob(b.data(".doctor-*")); len(left) > 0 {
			s.Errorf("the doctor has left %q", left)
		}
	})
}

func TestDoctorFailsOnANamedImageThatIsNotBuilt(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	b := newGoRig(s, "")
	b.hub.kill()
	s.ListOnly(b.repo.Config, "image: deps")
	b.commandFails("the image profile deps has not been built", "doctor")
	serve(s)
	_, worker := s.Token(coordinator.Worker)
	if out, err := leasehub(s, worker, "image", "build"); err == nil || !strings.Contains(out, "waits for an admin") {
		t.Errorf("with a worker's token: %v\n%s", err, out)
	}
	b.command("Image deps", "image", "build")
	b.command("it is built", "doctor")
}

func TestOnlyAChangedLockFileIsRebuiltUnaskedAndOnlyByChoice(t *testing.T) {
	t.Parallel()
	for _, optIn := range []bool{false, true} {
		t.Run(fmt.Sprint(optIn), func(t *testing.T) {
			b := newGoRig(hubtest.New(t, ""), fmt.Sprint("rebuild_on_lock_change: ", optIn), "verify: go build .")
			b.command("The image is built", "image", "build")
			g, work := b.pushWork("echo >>go.sum")
			if optIn {
				b.agent.Await("verified", "true", "complete_issue", work)
				g, work = b.pushWork("echo >>go.sum; echo >>go.mod")
			}
			commit := g.Run("git rev-parse HEAD")[:12]
			b.agent.Refused("sandbox_unavailable: --ref "+commit+"`", "complete_issue", work)
			b.command("The image is built", "image", "build", "--ref", commit)
			b.agent.Call("complete_issue", work).Want("verified", "true")
		})
	}
}

func TestOnlyTheDefaultBranchFillsTheBuildCache(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	b := newRig(s, config.Local, "", "verify: bash -e check.sh", unattended, "merge_queue: true")
	const fill = "mkdir -p ~/.cache/go-build; echo main >~/.cache/note; echo main >~/.cache/go-build/1-d"
	b.repo.Commit(s, "main", tree{"go.mod": "module app\n", "check.sh": "if [ -e work.sh ]; then . ./work.sh; else " + fill + "; fi"})
	_, first := b.pushWork("echo false >work.sh")
	b.agent.Refused("verify_failed: exit code 1", "complete_issue", first)

	// Each of these fails unless it finds the default branch's cache, and then spoils all of it that it can.
	const spoil = `test "$(cat ~/.cache/note ~/.cache/go-build/1-d | xargs)" = "main main"; test ! -e ~/.cache/new
		for f in ~/.cache/note ~/.cache/new ~/.cache/go-build/1-d /leasehub/seed/note; do echo issue >$f || true; done`
	for i := range 2 {
		_, work := b.pushWork(fmt.Sprintf("echo '%s' >work.sh; touch %d.txt", spoil, i))
		b.agent.Call("complete_issue", work).Want("verified", "true")
	}
	b.agent.Await("status", "done", "get_issue", `{"number": 2}`) // The queue verifies them too.
	b.agent.Await("status", "done", "get_issue", `{"number": 3}`)
}

func TestTheMergeQueueWaitsForAnImageAndBlamesNobody(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	b := newGoRig(s, "", "verify: go build .", unattended, "merge_queue: true")
	b.command("The image is built", "image", "build")
	_, work := b.pushWork("echo // more >>app.go")
	b.repo.Commit(s, "main", tree{"tools/go.mod": "module tools\n"})
	b.agent.Call("complete_issue", work).Want("verified", "true")
	b.awaitQueueProblem("must run `leasehub image build")
	b.command("The image is built", "image", "build")
	b.agent.Await("status", "done", "get_issue", `{"number": 1}`)
	b.agent.Call("get_issue", `{"number": 1}`).Want("earlier_attempts.#", "1")
}

func TestWorkThatNeedsAnImageOfItsOwnAsksForItAndHoldsNoOtherUp(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	b := newGoRig(s, "", "verify: go build .", unattended, "merge_queue: true")
	b.command("The image is built", "image", "build")
	b.repo.Open(s, queued)
	b.agent.Await("projects.0.counts.ready", "1", "list_projects", `{}`)
	b.OK(startRunner(s, testenv.TempDir(t), nil, "--drain", "--", "sh", "-c", "echo >>go.mod").wait())
	b.agent.Call("get_issue", `{"number": 1}`).Mentions("question", "--ref").Want("earlier_attempts.#", "1")

	// Each of these has its image, but the two together have none.
	asAdmin(s, "merge", "pause")
	for _, script := range []string{"echo >>go.mod", "echo >>go.sum", "echo // more >>app.go"} {
		g, work := b.pushWork(script)
		b.command("The image is built", "image", "build", "--ref", g.Run("git rev-parse HEAD"))
		b.agent.Await("verified", "true", "complete_issue", work)
	}
	b.As(coordinator.Manager).Await("queues.0.entries.#", "3", "list_merges", `{}`)
	asAdmin(s, "merge", "resume")
	b.agent.Await("status", "done", "get_issue", `{"number": 4}`)
	b.awaitQueueProblem("and add it to the queue again")
}

func TestAMissingToolchainIsNotTheWorksFault(t *testing.T) {
	t.Parallel()
	b := newRig(hubtest.New(t, ""), config.Local, "", "verify: bash -e check.sh && absent-compiler build")
	g, work := b.pushWork("echo misspelt-program >check.sh")
	b.agent.Refused("verify_failed: misspelt-program: command not found", "complete_issue", work)
	g.Run("echo true >check.sh; git commit -qam Mend; git push -q origin HEAD")
	b.agent.Refused("sandbox_unavailable: the sandbox has no program absent-compiler", "complete_issue", work)
}

func TestACandidateThatPassesALimitHasFailed(t *testing.T) {
	t.Parallel()
	b := newRig(hubtest.New(t, ""), config.Local, "max_disk: 1MB,", "verify: test ! -e landed-first || test ! -e work || head -c 2M /dev/urandom >big", unattended, "merge_queue: true")
	_, work := b.pushWork("touch work")
	b.repo.Commit(b, "main", tree{"landed-first": ""})
	b.agent.Call("complete_issue", work).Want("verified", "true")
	b.agent.Await("status", "queued", "get_issue", `{"number": 1}`)
	b.agent.Call("request_work", `{"wait_seconds": 45}`).Mentions("rework.log", "sandbox.max_disk")
}

func TestACandidateThatCannotBeVerifiedHoldsNoneUpThatIsAheadOfIt(t *testing.T) {
	t.Parallel()
	b := newRig(hubtest.New(t, ""), config.Local, "", "verify: if test -e first -a -e second; then absent-compiler; else sleep 3; fi", unattended, "merge_queue: true")
	asAdmin(b.Site, "merge", "pause")
	for _, file := range []string{"first", "second"} {
		_, work := b.pushWork("touch " + file)
		b.agent.Call("complete_issue", work).Want("verified", "true")
	}
	b.As(coordinator.Manager).Await("queues.0.entries.#", "2", "list_merges", `{}`)
	asAdmin(b.Site, "merge", "resume")
	b.agent.Await("status", "done", "get_issue", `{"number": 1}`)
	b.awaitQueueProblem("the sandbox has no program absent-compiler")
}

func TestAVerifyThatDiedWithTheMachineIsRunAgain(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	gate := s.TempDir()
	b := newRig(s, config.Local, fmt.Sprintf("read_only: [%q],", gate), "verify: test ! -e work || test -e "+gate+"/go || sleep 600")
	g, work := b.pushWork("touch work")
	var run string
	testenv.Eventually(t, func() error {
		if run = b.agent.Call("complete_issue", `{"lease_id": %q, "wait_seconds": 1}`, g.Lease).Want("status", "verifying").Get("run").String(); run == "" {
			return errors.New("it has not started")
		}
		return nil
	})
	b.hub.kill()
	locks, _ := filepath.Glob(b.data("runs", run, "control", "*", "supervisor"))
	signalSupervisor(locks[0], os.Kill)
	b.serveAgain()
	b.agent.Await("tasks.0.death_code", "D-08", "run_status", `{"run": %q}`, run)
	placeFile(t, filepath.Join(gate, "go"), "")
	b.agent.Call("complete_issue", work).Want("verified", "true")
}

func TestTheMergeQueueGoesOnOnceAMissingToolchainIsInstalled(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, storetest.PostgresURL(t))
	tools := s.TempDir()
	b := newRig(s, config.Local, fmt.Sprintf("read_only: [%q],", tools), "verify: test ! -e landed-first || absent-compiler", unattended, "merge_queue: true")
	_, work := b.pushWork("touch work")
	b.repo.Commit(s, "main", tree{"landed-first": ""})
	b.agent.Call("complete_issue", work).Want("verified", "true")
	b.awaitQueueProblem("the sandbox has no program absent-compiler")
	s.OK(os.Mkdir(filepath.Join(tools, "bin"), 0o755))
	s.OK(os.Symlink("/usr/bin/true", filepath.Join(tools, "bin", "absent-compiler")))
	b.agent.Await("status", "done", "get_issue", `{"number": 1}`)
	b.agent.Call("get_issue", `{"number": 1}`).Want("earlier_attempts.#", "1")
}

func (b *rig) awaitQueueProblem(words string) {
	b.Helper()
	testenv.Eventually(b, func() error {
		if out, _ := leasehub(b.Site, "", "merge", "list"); !strings.Contains(out, words) {
			return fmt.Errorf("the queue does not say %q:\n%s", words, out)
		}
		return nil
	})
}
