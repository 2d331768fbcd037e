package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/hub"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// openStore gives a site the SQLite database that lies beside its config now.
func openStore(s *hubtest.Site) {
	db, err := hub.OpenStore(s.Context(), &config.Config{DataDir: filepath.Join(filepath.Dir(s.ConfigPath), "data")})
	s.OK(err)
	s.DB = db
	s.Cleanup(func() { s.OK(db.Close()) })
}

// serveAgain starts the hub anew, for the same agent.
func (b *rig) serveAgain() {
	b.hub = serve(b.Site)
	b.agent = b.Connect("/mcp", b.agent.Secret)
}

func TestWithoutItsRunsALeaseCompletesWithWhatWasPushed(t *testing.T) {
	t.Parallel()
	b := newRig(hubtest.New(t, ""), config.Local, "")
	clone := b.agent.Clone(b.lease())
	pushed := clone.Commit("pushed.txt", "pushed")
	clone.Push()
	task := b.start("sleep 40")

	b.hub.kill()
	signalSupervisor(b.evidence(task, "lock"), os.Kill)
	b.OK(os.Rename(b.data("runs"), filepath.Join(t.TempDir(), "lost")))
	b.serveAgain()
	b.agent.Call("complete_issue", `{"lease_id": %q}`, clone.Lease).Want("commit", pushed)
	b.autopsy(task).Want("death_code", "D-08")
}

func TestABackupOfAllRestoresWhatTheForgeLacks(t *testing.T) {
	t.Parallel()
	testenv.GitLFS(t)
	s := hubtest.NewUnopened(t, "")
	openStore(s)
	b := newRig(s, config.Gitea, "")
	clone := b.agent.Clone(b.lease())
	b.bash("echo draft >draft.txt; ln -s /etc/hostname link; mkfifo pipe; touch .git/index.lock").Want("exit_code", "0")
	b.repo.Proxy.Stop()
	clone.Run("git lfs install --local; git lfs track '*.bin'; echo art >a.bin")
	unsent := clone.Commit("unsent.txt", "unsent")
	clone.Push()

	kept := filepath.Join(t.TempDir(), "kept")
	backUp := func(to string) string {
		said, _ := exec.Command(binary, "backup", "--all", to, "--config", b.ConfigPath).CombinedOutput()
		return string(said)
	}
	wantIn(t, backUp(kept), "Wrote "+kept)
	wantIn(t, backUp(kept), "exists already")
	wantIn(t, backUp(b.data("runs", "inside")), "hold itself")

	b.hub.kill()
	b.OK(os.Rename(b.data(), filepath.Join(t.TempDir(), "lost")))
	b.OK(os.Rename(kept, b.data()))
	b.repo.Proxy.Start()
	b.serveAgain()
	b.bash("git add draft.txt && cat draft.txt && readlink link").Want("stdout", "draft\n/etc/hostname\n")
	b.agent.Call("complete_issue", `{"lease_id": %q}`, clone.Lease).Want("commit", unsent)
	b.agent.Await("undelivered", "", "get_issue", `{"number": 1}`)
	pulls, _, err := b.repo.Pulls.ListPullRequests(t.Context(), forge.PullAny, 1)
	if err != nil || len(pulls) != 1 || pulls[0].HeadCommit != unsent {
		t.Fatalf("the forge has %+v, %v; want one pull request at %s", pulls, err, unsent)
	}
	clone.Run("rm -r a.bin .git/lfs/objects; git remote set-url origin " + b.URL + "/git/" + b.repo.Config.Name + ".git")
	if art := clone.Run("git -c credential.helper='!f() { echo username=x; echo password=$LEASEHUB_AGENT_TOKEN; }; f' checkout -q a.bin 2>&-; cat a.bin"); art != "art" {
		t.Errorf("the LFS file holds %q", art)
	}
}
