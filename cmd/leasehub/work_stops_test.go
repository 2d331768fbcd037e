package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
	"github.com/leasehub/leasehub/store"
)

// awaitProcesses waits until there is, or is no longer, a process of a name.
func awaitProcesses(t testing.TB, name string, want bool) {
	t.Helper()
	testenv.Eventually(t, func() error {
		var found bool
		commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, path := range commands {
			command, _ := os.ReadFile(path)
			found = found || strings.HasPrefix(string(command), name+"\x00")
		}
		if found != want {
			return fmt.Errorf("%s runs: %v", name, found)
		}
		return nil
	})
}

func TestNoProcessOfTheAgentOutlivesItsLeaseOrItsRunner(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--no-sandbox=false", "--no-sandbox"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			f := newWorkRig(t, config.Local, "lease: {ttl: 21s}")
			first, name := f.queue("Work", ""), "stray-"+rand.Text()
			runner := f.start(fmt.Sprintf(`echo half >new.txt; (setsid bash -c "exec -a %s-$LEASEHUB_ISSUE sleep 600" &); sleep 600`, name), flag)
			awaitProcesses(t, name+"-1", true)
			f.repo.Close(t, first)
			awaitProcesses(t, name+"-1", false)
			f.awaitLine(runner, "lost its lease")
			f.wantClones(1)
			if homes, _ := filepath.Glob(filepath.Join(f.dir, "*", "clones", "*", "home")); len(homes) > 0 {
				t.Errorf("%v is kept, and may hold a login", homes)
			}

			f.queue("More work", "")
			awaitProcesses(t, name+"-2", true)
			runner.kill()
			awaitProcesses(t, name+"-2", false)
		})
	}
}

func TestOneInterruptFinishesTheIssuesInHand(t *testing.T) {
	t.Parallel()
	f := newWorkRig(t, config.Local, "")
	first, second := f.queue("Work", ""), f.queue("More work", "")
	runner := f.start("echo started; await go; echo work >new.txt")
	f.awaitLog("started")
	f.OK(runner.cmd.Process.Signal(os.Interrupt))
	f.awaitLine(runner, "press Ctrl-C again")
	f.letGo()
	f.wantExit(runner, 0)
	f.issue(first).Want("status", "needs-qc")
	f.issue(second).Want("readiness", "ready").Want("earlier_attempts.#", "")
}

func TestASecondInterruptSavesTheWorkAndReleasesIt(t *testing.T) {
	t.Parallel()
	for name, signals := range map[string][]os.Signal{"Ctrl-C": {os.Interrupt, os.Interrupt}, "SIGTERM": {syscall.SIGTERM}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newWorkRig(t, config.Local, "lease: {max_attempts: 1}")
			number := f.queue("Work", "")
			runner := f.start("echo half >new.txt; echo started; await never")
			f.awaitLog("started")
			for i, signal := range signals {
				if i > 0 {
					f.awaitLine(runner, "press Ctrl-C again")
				}
				f.OK(runner.cmd.Process.Signal(signal))
			}
			f.wantExit(runner, 130)
			f.issue(number).Want("status", "queued").Mentions("earlier_attempts.0.message", "unfinished work is on the branch")
			if f.wantClones(0); f.branch(number).Files["new.txt"] != "half\n" {
				t.Error("the branch lacks the unfinished work")
			}

			f.drain(`grep -q 'Go on from it' <<<"$task"; echo rest >>new.txt`)
			if got := f.branch(number).Files["new.txt"]; got != "half\nrest\n" {
				t.Errorf("the next holder made %q", got)
			}
		})
	}
}

func TestTheWorkIsSavedWhenAPersonTakesOverOrTheLeaseCannotGoOn(t *testing.T) {
	t.Parallel()
	for reason, lease := range map[string]string{
		"a person has taken the issue over": "lease: {ttl: 21s}",
		"nearly reached lease.max_life":     "lease: {ttl: 30s, max_life: 50s, max_attempts: 1}",
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			f := newWorkRig(t, config.Local, lease)
			number := f.queue("Work", "")
			runner := f.start("echo half >new.txt; echo started; await never", "--drain")
			if f.awaitLog("started"); strings.Contains(reason, "person") {
				f.OK(f.repo.Tracker.AddLabel(f.Context(), number, "agent:human"))
			}
			f.wantExit(runner, 0)
			f.issue(number).Mentions("earlier_attempts.0.message", reason)
			if f.wantClones(0); f.branch(number).Files["new.txt"] != "half\n" {
				t.Error("the branch lacks the unfinished work")
			}
		})
	}
}

func TestWhatAPersonPushesMeanwhileIsKept(t *testing.T) {
	t.Parallel()
	f := newWorkRig(t, config.Gitea, "")
	number := f.queue("Work", "")
	runner := f.start("echo started; await go; echo work >new.txt", "--drain")
	f.awaitLog("started")
	f.OK(f.repo.Writer.CreateBranch(t.Context(), "leasehub/issue-1", f.repo.Tip(t, "main")))
	f.repo.Commit(t, "leasehub/issue-1", map[string]string{"person.txt": "theirs\n"})
	f.letGo()
	f.wantExit(runner, 0)
	if files := f.branch(number).Files; files["new.txt"] != "work\n" || files["person.txt"] != "theirs\n" {
		t.Errorf("the branch has %v", files)
	}
}

func TestARunnerRidesOutARestartOfTheHub(t *testing.T) {
	t.Parallel()
	f := newWorkRig(t, config.Local, "")
	number := f.queue("Work", "")
	script := fmt.Sprintf("echo started; until [ -e %q/go ]; do sleep 0.05; done; echo work >new.txt", f.gate)
	env := []string{"LEASEHUB_URL=" + f.URL, "LEASEHUB_TOKEN=" + f.agent.Secret}
	runner := startRunner(f.Site, f.dir, env, "--drain", "--read-only", f.gate, "--", "sh", "-c", script)
	f.awaitLog("started")
	f.hub.kill()
	f.letGo()
	f.awaitLog("trying again after")
	serveWith(f.Site, binary, "--listen", strings.TrimPrefix(f.URL, "http://"))
	f.wantExit(runner, 0)
	f.issue(number).Want("status", "needs-qc").Want("earlier_attempts.#", "1")
}

// nightAgent does what its issue says, or mends what came back.
const nightAgent = `
	if grep -q 'The work came back' <<<"$task"; then git merge --no-edit origin/main || true; ` + mend + `
	elif ! grep -q 'Go on from it' <<<"$task"; then await go; eval "$(sed -n 's/^> Run: //p' <<<"$task")"; fi
	echo '{"cost_usd": 1.5}' >$LEASEHUB_ARTIFACTS/usage.json`

func TestTwoRunnersLandACollidingNightThoughOneIsKilledAndTheHubRestarts(t *testing.T) {
	t.Parallel()
	f := newWorkRig(t, config.Gitea, "", unattended, "merge_queue: {checks: [ci]}")
	f.repo.StartCI(t, forgetest.CIOptions{Judge: judgeNight, Branches: branches.InQueue})
	var issues []int
	for _, script := range collidingScripts() {
		issues = append(issues, f.queue("Work", "Run: "+script))
	}
	survivor, doomed := f.start(nightAgent, "-n", "4", "--drain"), f.start(nightAgent, "-n", "4", "--name", "doomed")
	f.admin.Await("claims.#", "8", "get_claim", `{}`)
	f.letGo()

	f.awaitLine(doomed, "completed after")
	doomed.kill()
	f.hub.kill()
	f.OK(f.DB.Write(t.Context(), func(tx *store.Tx) error { // Nobody waits half an hour for these.
		return tx.Exec(`UPDATE leases SET expires_at = $1, graced = TRUE WHERE worker = 'doomed' AND ended_at = 0`, tx.Now())
	}))
	f.serve()

	f.wantExit(survivor, 0)
	f.wantAllLanded(issues, f.admin.Call("get_report", `{}`).Want("landed.#", "20"))
}
