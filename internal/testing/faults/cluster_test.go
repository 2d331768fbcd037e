//go:build unix

package faults

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
)

// ttl is short, so that leases expire and a pause costs a hub the lead.
const ttl = time.Second

// runsURL names the first hub as the one that keeps commits. Nothing calls this address.
const runsURL = "http://runs.test"

// cluster is the hubs of one database, and their one project.
type cluster struct {
	*hubtest.Site
	size
	repo *forgetest.Repo
	ci   *forgetest.CI
	hubs []*hub
	// lossy makes the network between workers and hubs lose replies.
	lossy atomic.Bool
	// contested is the issue last claimed, which other workers then ask for.
	contested atomic.Int64
}

func newCluster(t *testing.T, database string, hubs int, size size) *cluster {
	c := &cluster{Site: hubtest.New(t, database), size: size}
	c.repo = forgetest.NewWithFiles(t, config.GitHub, nil)
	for i := range c.issues {
		labels := []string{"status:queued"}
		if locked(i + 1) {
			labels = append(labels, "lock:schema")
		}
		c.repo.Open(t, labels...)
	}
	for range c.later {
		c.repo.Open(t)
	}
	c.ci = c.repo.StartCI(t, forgetest.CIOptions{Branches: branches.InQueue})
	c.contested.Store(1)
	c.Settings += fmt.Sprintf("lease: {ttl: %v, max_attempts: 1000000, max_rounds: 1000}\nruns_url: %s\n", ttl, runsURL)
	c.List(c.repo.Config, fmt.Sprintf("review: {approvals: %d}", approvals), "merge_queue: {checks: [ci]}", "policy: {tiers: {merge_pr: 2}}")
	replica, err := os.ReadFile(c.ConfigPath)
	c.OK(err)
	c.Settings += "public_url: " + runsURL + "\n"
	c.Write()

	life := context.WithoutCancel(t.Context())
	if deadline, ok := t.Deadline(); ok {
		// A test that times out runs no clean-up, and would leave its hubs behind.
		var cancel context.CancelFunc
		life, cancel = context.WithDeadline(life, deadline.Add(-time.Second))
		t.Cleanup(cancel)
	}
	for i := range hubs {
		h := &hub{site: c.Site, life: life, config: c.ConfigPath}
		if i > 0 {
			// The data folder lies beside the file, and replicas share only the database.
			h.config = filepath.Join(t.TempDir(), "server.yaml")
			c.OK(os.WriteFile(h.config, replica, 0o600))
		}
		h.log = filepath.Join(t.ArtifactDir(), fmt.Sprintf("hub-%d.log", i))
		h.start()
		t.Cleanup(h.kill)
		c.hubs = append(c.hubs, h)
	}
	c.URL = c.route(operation{})
	c.As(coordinator.Viewer).Await("projects.0.counts.ready", fmt.Sprint(c.issues), "list_projects", `{}`)
	return c
}

// task is what workers make of an issue.
type task int

const (
	endless task = iota // never completed, so that the queue cannot run dry
	plain               // completed sooner or later
	coding              // completed with a commit, which is reviewed, perhaps turned down, and lands
)

func (s size) taskOf(issue int) task {
	switch {
	case issue%8 == 2 || issue > s.issues:
		return coding
	case issue%2 == 0:
		return plain
	}
	return endless
}

// route returns the URL of any hub that is in service and can take the call, or "".
func (c *cluster) route(op operation) string {
	able := c.hubs
	if op.tool == writeFile || op.tool == complete && !op.review && c.taskOf(op.issue) == coding {
		able = able[:1]
	}
	for _, i := range rand.Perm(len(able)) {
		if url := able[i].inService.Load(); url != nil {
			return *url
		}
	}
	return ""
}

// hub is a `leasehub serve` that can be started again.
type hub struct {
	site        *hubtest.Site
	life        context.Context
	config, log string // paths
	cmd         *exec.Cmd
	inService   atomic.Pointer[string] // its URL, or nil while it is dead or paused
}

// start returns once the hub says that it is ready.
func (h *hub) start() {
	log, err := os.OpenFile(h.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	h.site.OK(err)
	defer log.Close()
	h.cmd = exec.CommandContext(h.life, binary, "serve", "--config", h.config)
	h.cmd.Stderr = log
	stdout, err := h.cmd.StdoutPipe()
	h.site.OK(err)
	h.site.OK(h.cmd.Start())

	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		said, _ := os.ReadFile(h.log) // The failure stands without it.
		h.site.Fatalf("the hub did not start: %v\n%s", h.cmd.Wait(), said)
	}
	h.inService.Store(new(strings.TrimSpace(strings.TrimPrefix(line, "Leasehub is ready at "))))
}

// kill is kill -9, and fails the test if the hub had died by itself.
func (h *hub) kill() {
	h.inService.Store(nil)
	_ = h.cmd.Process.Kill() // How it ended is checked below.
	_ = h.cmd.Wait()
	if h.cmd.ProcessState.Exited() {
		h.site.Errorf("a hub ended by itself: %v", h.cmd.ProcessState)
	}
}

// pause stops the process for d. The calls that it has taken wait, and then go on.
func (h *hub) pause(d time.Duration) {
	h.site.OK(h.cmd.Process.Signal(syscall.SIGSTOP))
	url := h.inService.Swap(nil)
	time.Sleep(d)
	h.site.OK(h.cmd.Process.Signal(syscall.SIGCONT))
	h.inService.Store(url)
}
