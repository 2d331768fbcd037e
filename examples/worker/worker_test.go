package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// fleet is a hub with queued issues titled t1, t2 and so on, and the workers started on it.
type fleet struct {
	*hubtest.Site
	manager *hubtest.Client
	workers errgroup.Group
}

func newFleet(t *testing.T, lease string, issues int) *fleet {
	t.Parallel()
	s := hubtest.New(t, "")
	s.Settings += "lease: " + lease + "\n"
	s.AddProject(config.Local)
	s.Start()
	f := &fleet{Site: s, manager: s.As(coordinator.Manager)}
	for i := range issues {
		f.manager.Call("create_issue", `{"title": "t%d", "labels": ["status:queued"]}`, i+1)
	}
	return f
}

func (f *fleet) start(ctx context.Context, name string, command ...string) {
	_, token := f.Token(coordinator.Worker)
	w := worker{url: f.URL, token: token, name: name, drain: true, command: command}
	f.workers.Go(func() error { return w.run(ctx) })
}

func (f *fleet) wantIssues(status string, count int) {
	f.Helper()
	f.manager.Call("list_issues", `{"status": %q}`, status).Want("issues.#", fmt.Sprint(count))
}

func TestSeveralWorkersDoEachIssueOnce(t *testing.T) {
	f := newFleet(t, "{}", 6)
	done := filepath.Join(t.TempDir(), "done")
	for _, name := range []string{"ada", "bob", "cy"} {
		f.start(t.Context(), name, "sh", "-c", `cat >> "$0"`, done)
	}
	f.OK(f.workers.Wait())
	content, err := os.ReadFile(done)
	f.OK(err)
	if got := slices.Sorted(strings.FieldsSeq(string(content))); strings.Join(got, " ") != "t1 t2 t3 t4 t5 t6" {
		t.Errorf("the command was given %q", got)
	}
	f.wantIssues("needs-qc", 6)
}

func TestAFailedCommandReleasesTheIssue(t *testing.T) {
	f := newFleet(t, "{max_attempts: 2}", 1)
	f.start(t.Context(), "ada", "false")
	f.OK(f.workers.Wait())
	f.wantIssues("needs-human", 1)
}

func TestALostLeaseStopsTheCommand(t *testing.T) {
	f := newFleet(t, "{ttl: 9s, max_attempts: 1}", 1)
	f.start(t.Context(), "ada", "sleep", "3600")
	f.manager.Await("claims.0.worker_id", "ada", "get_claim", `{}`)
	f.manager.Call("revoke_lease", `{"number": 1, "reason": "enough"}`)
	f.OK(f.workers.Wait())
	f.wantIssues("needs-human", 1)
}

func TestAStoppedWorkerGivesItsIssueBack(t *testing.T) {
	f := newFleet(t, "{}", 1)
	ctx, stop := context.WithCancel(t.Context())
	started := filepath.Join(t.TempDir(), "started")
	f.start(ctx, "ada", "sh", "-c", `touch "$0"; exec sleep 3600`, started)
	testenv.Eventually(t, func() error {
		_, err := os.Stat(started)
		return err
	})
	stop()
	f.OK(f.workers.Wait())
	f.wantIssues("queued", 1)
}
