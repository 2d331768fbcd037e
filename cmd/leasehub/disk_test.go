package main

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/internal/run/task"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// smallDisk is a rig whose data folder is on a file system of 48 MB.
type smallDisk struct {
	*rig
	top    string
	alerts *process // the posts to notify_url
}

// onSmallDisk runs the calling test again where it has such a file system to itself.
func onSmallDisk(t *testing.T, test func(d smallDisk), keys ...string) {
	t.Parallel()
	const variable = "LEASEHUB_TEST_SMALL_DISK"
	top := os.Getenv(variable)
	if top == "" {
		top = t.TempDir()
		again := exec.CommandContext(t.Context(), testenv.Bubblewrap(t), "--dev-bind", "/", "/", "--size", fmt.Sprint(48<<20), "--tmpfs", top,
			"--setenv", variable, top, os.Args[0], "-test.run=^"+t.Name()+"$")
		if out, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	d := smallDisk{top: top, alerts: new(process)}
	listener := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(d.alerts, r.Body) }))
	t.Cleanup(listener.Close)
	s := hubtest.NewUnopened(t, "")
	s.ConfigPath = filepath.Join(top, "server.yaml")
	// Each poll adds to the write-ahead log, for which a full disk has little room.
	s.Settings = "poll_interval: 2s\npolicy: {tiers: {delete_run: 1}, notify_url: " + listener.URL + "}\n"
	openStore(s)
	d.rig = newRig(s, config.Local, "", keys...)
	test(d)
}

func (d smallDisk) awaitAlert(words string) {
	d.Helper()
	testenv.Eventually(d, func() error { return d.alerts.logged(words) })
}

func readiness(s *hubtest.Site) (status int, retryAfter, said string) {
	resp, err := http.Get(s.URL + "/readyz")
	s.OK(err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	s.OK(err)
	return resp.StatusCode, resp.Header.Get("Retry-After"), string(body)
}

func TestATaskThatFillsTheDiskIsStoppedAndTheHubGoesOn(t *testing.T) {
	onSmallDisk(t, func(d smallDisk) {
		clone := d.agent.Clone(d.lease())
		clone.Commit("a.txt", "waits")
		quiet := d.run
		bystander, letThrough := d.startGated("true")
		d.run = d.agent.Call("start_run", `{}`).Get("run").String()
		d.bash("cat /dev/zero >big; sleep 40").Want("death_code", "D-03").Mentions("verdict", "limits.disk_reserve")
		d.bash("rm big").Want("exit_code", "0")
		// The second of these takes what the first has made the hub give up.
		for _, file := range []string{"big", "/tmp/more"} {
			d.bash("cat /dev/zero >"+file+" 2>&-; sleep 40").Want("death_code", "D-03").Mentions("verdict", "limits.disk_reserve")
		}

		d.agent.Refused("unavailable: the hub's disk is full", "start_run", `{}`)
		clone.Refused("the hub's disk is full", "git push origin HEAD")
		clone.Run(`git fetch -q; git clone -q -c credential.helper="$(git config credential.helper)" "$(git config remote.origin.url)" .git/again`)
		if status, retryAfter, said := readiness(d.Site); status != http.StatusServiceUnavailable || retryAfter == "" || !strings.Contains(said, "disk is full") {
			d.Errorf("/readyz gave %d, Retry-After %q: %s", status, retryAfter, said)
		}
		said, _ := exec.Command(binary, "doctor", "--config", d.ConfigPath).CombinedOutput()
		wantIn(d, string(said), "the hub's disk is full")
		wantIn(d, asAdmin(d.Site, "report"), "the hub's disk is full")
		d.awaitAlert(`"event":"disk_full"`)
		letThrough()
		d.autopsy(bystander).Want("death_code", "D-01")

		d.agent.Call("cancel_run", `{"run": %q}`, d.run)
		d.agent.Call("delete_run", `{"run": %q}`, d.run).Want("saved_ref", "refs/leasehub/runs/"+d.run)
		if status, _, said := readiness(d.Site); status != http.StatusOK {
			d.Errorf("with room again, /readyz gave %d: %s", status, said)
		}
		clone.Push()
		d.run = quiet
		d.bash("head -c 2M /dev/zero >fits").Want("exit_code", "0")
		d.agent.Call("start_run", `{}`)
	})
}

func TestARunThatHasFilledTheDiskCanBeDiscarded(t *testing.T) {
	onSmallDisk(t, func(d smallDisk) {
		d.bash("cat /dev/urandom >big; sleep 40").Want("death_code", "D-03")
		d.agent.Call("cancel_run", `{"run": %q}`, d.run)
		d.agent.Refused("unavailable: call delete_run with discard", "delete_run", `{"run": %q}`, d.run)
		d.agent.Call("delete_run", `{"run": %q, "discard": true}`, d.run).Want("status", "deleted").Want("saved_ref", "")

		// Work that fits is saved all the same.
		d.run = d.agent.Call("start_run", `{}`).Get("run").String()
		d.bash("echo work >new.txt; cat /dev/zero >$LEASEHUB_ARTIFACTS/big; sleep 40").Want("death_code", "D-03")
		saved := d.agent.Call("delete_run", `{"run": %q, "discard": true}`, d.run).Get("saved_ref").String()
		if content, err := d.copy().Output(d.Context(), "show", saved+":new.txt"); string(content) != "work\n" {
			d.Errorf("%q has %q, %v", saved, content, err)
		}
		d.agent.Call("start_run", `{}`)
	})
}

func TestTheEndOfALeaseFreesWhatItsRunHasInTmp(t *testing.T) {
	onSmallDisk(t, func(d smallDisk) {
		claim := d.lease()
		d.bash("echo work >new.txt; cat /dev/zero >/tmp/big; sleep 40").Want("death_code", "D-03")
		d.RunOut(claim.Get("lease_id").String())
		testenv.Eventually(d, disk.Reserve{Dir: d.top, Bytes: 30 << 20}.Check)
		testenv.Eventually(d, func() error {
			_, err := d.copy().Output(d.Context(), "rev-parse", claim.Get("branch").String()+":new.txt")
			return err
		})
	})
}

func TestAVerifyThatFillsTheDiskByItselfHasFailed(t *testing.T) {
	onSmallDisk(t, func(d smallDisk) {
		_, work := d.pushWork("touch runaway")
		d.agent.Refused("verify_failed: and so the hub's disk is full", "complete_issue", work)
		d.agent.Call("start_run", `{}`)
	}, "verify: test ! -e runaway || cat /dev/zero >big")
}

func TestARunnersAgentIsStoppedAtTheReserveToo(t *testing.T) {
	onSmallDisk(t, func(d smallDisk) {
		d.repo.Open(d, queued)
		d.agent.Await("projects.0.counts.ready", "1", "list_projects", `{}`)
		d.OK(os.WriteFile(filepath.Join(d.top, "other"), make([]byte, 28<<20), 0o600)) // So that the agent is not plainly the cause.
		runner := startRunner(d.Site, filepath.Join(d.top, "runner"), nil, "--drain", "--", "sh", "-c", "while head -c 100K /dev/urandom >>big; do sleep 0.03; done; sleep 600")
		if err := runner.wait(); err == nil {
			d.Error("a runner with a full disk has ended well")
		}
		wantIn(d, runner.log.String(), "what was not pushed is in", "free some space")
		d.agent.Call("get_issue", `{"number": 1}`).Mentions("earlier_attempts.0.message", "the runner's disk")
	})
}

func TestNeitherAPushNorATasksOutputUsesUpTheReserve(t *testing.T) {
	onSmallDisk(t, func(d smallDisk) {
		clone := d.agent.Clone(d.lease())
		clone.Run("head -c 50M /dev/urandom >big; git -c core.compression=0 add big; git commit -qm Big")
		clone.Refused("the hub's disk is full", "git -c core.compression=0 push origin HEAD")
		testenv.Eventually(d, disk.Reserve{Dir: d.top, Bytes: 30 << 20}.Check)
		d.bash("yes").Want("death_code", "D-03").Mentions("verdict", "limits.disk_reserve")
		if free, err := disk.ReserveIn(d.top, 0).Free(); err != nil || free < 512<<10 {
			d.Errorf("the output has left %d bytes, %v", free, err)
		}
	})
}

func TestACheckoutThatDoesNotFitIsRefusedAndRemoved(t *testing.T) {
	onSmallDisk(t, func(d smallDisk) {
		lease := d.lease()
		clone := d.agent.Clone(lease)
		clone.Run("yes | head -c 60M >big; git add big; git commit -qm Big")
		clone.Push()
		d.agent.Refused("unavailable: the hub's disk is full: a checkout", "start_run", `{"lease_id": %q}`, lease.Get("lease_id").String())
		d.agent.Refused("sandbox_unavailable: the hub's disk is full", "complete_issue", `{"lease_id": %q}`, clone.Lease)
		d.OK(disk.Reserve{Dir: d.top, Bytes: 30 << 20}.Check())
		d.agent.Call("start_run", `{}`)
	}, "verify: 'true'")
}

func TestAFetchThatDoesNotFitLeavesNothing(t *testing.T) {
	onSmallDisk(t, func(d smallDisk) {
		big := make([]byte, 50<<20)
		_, _ = rand.Read(big) // It never fails.
		d.repo.Commit(d, "main", map[string]string{"big": string(big)})
		testenv.Eventually(d, func() error {
			if started, err := d.agent.Try("start_run", `{}`); !strings.Contains(fmt.Sprint(started, err), "disk is full: what is new in the repository does not fit") {
				return fmt.Errorf("start_run gave %s, %w", started, err)
			}
			return nil
		})
		testenv.Eventually(d, disk.Reserve{Dir: d.top, Bytes: 30 << 20}.Check)
	})
}

func TestAnLFSObjectThatDoesNotFitIsRefused(t *testing.T) {
	onSmallDisk(t, func(d smallDisk) {
		claim, big := d.lease(), make([]byte, 50<<20)
		address := fmt.Sprintf("%s/info/lfs/objects/%x/%d", claim.Get("clone_url"), sha256.Sum256(big), len(big))
		req, err := http.NewRequestWithContext(d.Context(), http.MethodPut, address, bytes.NewReader(big))
		d.OK(err)
		req.SetBasicAuth(claim.Get("lease_id").String(), d.agent.Secret)
		resp, err := http.DefaultClient.Do(req)
		d.OK(err)
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusServiceUnavailable || resp.Header.Get("Retry-After") == "" {
			d.Errorf("the upload got %s, with %v", resp.Status, resp.Header)
		}
	})
}

func TestATakeoverThatDoesNotFitWaitsForRoom(t *testing.T) {
	onSmallDisk(t, func(d smallDisk) {
		other := filepath.Join(d.top, "other")
		d.OK(os.WriteFile(other, make([]byte, 22<<20), 0o600))
		claim := d.lease()
		sum := d.bash("head -c 14M /dev/urandom >big; git hash-object big").Want("exit_code", "0").Get("stdout").String()
		d.agent.Refused("unavailable: its worktree stays", "delete_run", `{"run": %q}`, d.run)
		d.RunOut(claim.Get("lease_id").String())

		d.awaitAlert("is saved once there is room")
		wantIn(d, asAdmin(d.Site, "report"), "does not fit")
		for _, pattern := range []string{"tmp_*", "*/tmp_*"} {
			if left, _ := filepath.Glob(d.data("repos", "*.git", "objects", pattern)); len(left) > 0 {
				d.Errorf("temporary files are left: %v", left)
			}
		}

		d.OK(os.Remove(other))
		next := d.agent.Call("request_work", `{"wait_seconds": 45}`).Want("status", "claimed")
		testenv.Eventually(d, func() error {
			saved, err := d.copy().Output(d.Context(), "rev-parse", next.Get("branch").String()+":big")
			if err == nil && string(saved) != sum {
				err = fmt.Errorf("the branch has %s, want %s", saved, sum)
			}
			return err
		})
	})
}

func TestTheAutopsyAndTheDoctorNameTheLimits(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	s.Settings += "policy: {tiers: {delete_run: 1}}\n"
	b := newRig(s, config.Local, "memory: 64MB, max_cpu_time: 1m, max_disk: 1MB, ")
	b.bash(`printf -v held '%*s' 100000000 ''; sleep 40; :`).Want("death_code", "D-03").Mentions("verdict", "64MB of sandbox.memory")
	b.bash("head -c 2M /dev/urandom >big").Want("exit_code", "137").Mentions("verdict", "1MB of sandbox.max_disk")
	said, _ := exec.Command(binary, "doctor", "--config", b.ConfigPath).CombinedOutput()
	wantIn(t, string(said), "memory 64MB, by ", "processor time 1m0s, by ", "disk 1MB, by measuring")
	b.agent.Call("delete_run", `{"run": %q}`, b.run).Want("saved_ref", "refs/leasehub/runs/"+b.run) // No limit holds for saving the work.
}

func TestAContainerIsHeldToItsProcessorTime(t *testing.T) {
	t.Parallel()
	j := newContainerJob(t)
	j.Box.Limits.CPUTime = time.Second
	j.start("while ((SECONDS < 30)); do :; done")
	wantIn(t, j.wait(task.ExitStopped).Problem, "sandbox.max_cpu_time")
}
