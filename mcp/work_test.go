package mcp_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
)

const (
	viewer  = coordinator.Viewer
	worker  = coordinator.Worker
	manager = coordinator.Manager
	admin   = coordinator.Admin
)

func TestAWorkerGoesRoundTheLoop(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		repo := s.AddProject(config.Local)
		s.Start()
		lead, agent := s.As(manager), s.As(worker)
		agent.Call("request_work", `{"wait_seconds": 0, "project": null}`).Want("status", "no_work").Want("counts.ready", "0").Mentions("next", "status:queued")
		lead.Call("create_issue", `{"title": "Fix\u202e it", "body": "Now\u0000\u001b.", "labels": ["bug"], "queue": true}`).Want("issue_number", "1")

		claim := agent.Call("request_work", `{"worker_id": "night-1"}`).
			Want("status", "claimed").Want("issue_number", "1").Want("project", repo.Config.Name).Want("owner", "local").
			Want("worker_id", "night-1").Want("phase", "development").Want("attempt", "1").Want("branch", "leasehub/issue-1").
			Want("issue.title", "Fix it").Want("issue.body", "Now.").Want("issue.labels", `["bug","status:claimed"]`).Mentions("issue.untrusted", "untrusted")
		if ttl := claim.Get("expires_at").Time().Sub(claim.Get("claimed_at").Time()); ttl != 30*time.Minute {
			s.Errorf("the lease lasts %v", ttl)
		}
		lease := claim.Get("lease_id").String()
		agent.Call("heartbeat_issue", `{"lease_id": %q, "note": "testing"}`, lease).Want("status", "renewed").Mentions("claim_duration", "s")
		agent.Call("add_comment", `{"number": 1, "body": "Found the cause."}`)

		watcher := s.As(viewer)
		watcher.Await("comments.#", "1", "get_issue", `{"number": 1}`)
		for _, seen := range []hubtest.Result{
			watcher.Call("get_claim", `{}`).Want("claims.0.worker_id", "night-1").Want("claims.0.note", "testing"),
			watcher.Call("get_issue", `{"number": 1}`).Want("status", "claimed").Mentions("comments.0.body", "Found the cause."),
			watcher.Call("list_issues", `{"status": "claimed"}`).Want("issues.0.worker_id", "night-1"),
		} {
			if strings.Contains(seen.Raw, lease) {
				s.Errorf("a viewer sees the lease id in %s", seen)
			}
		}
		agent.Call("complete_issue", `{"lease_id": %q, "usage": {"cost_usd": 0.5}}`, lease).Want("status", "completed").Want("issue_status", "needs-qc")
		watcher.Call("get_claim", `{"number": 1}`).Want("claims", "[]")
	})
}

func TestTheIdempotencyKeyHeaderRepeatsALease(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		repo := s.AddProject(config.Local)
		repo.Open(s, "status:queued")
		repo.Open(s, "status:queued")
		s.Start()
		agent := s.As(worker)
		agent.Header.Set("Idempotency-Key", "job-1")
		agent.Call("request_work", `{}`).Want("status", "claimed").Want("lease_id", agent.Call("request_work", `{}`).Get("lease_id").String())
	})
}

func TestAReadWithoutAProjectSaysWhichItTook(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		first, second := s.AddProject(config.Local).Config.Name, s.AddProject(config.Local).Config.Name
		s.Start()
		agent := s.As(worker)
		agent.Call("get_claim", `{}`).Want("project", first).Mentions("notice", "No project was given")
		agent.Call("get_claim", `{"project": %q}`, strings.ToUpper("local/"+second)).Want("project", second).Want("notice", "")
		agent.Refused("invalid_argument: "+first+", "+second, "create_issue", `{"title": "Where?"}`)
		s.As(worker, second).Call("create_issue", `{"title": "Here"}`).Want("project", second)
	})
}

func TestALongIssueIsReadInBoundedParts(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		repo := s.AddProject(config.Local)
		body := strings.Repeat("ñandú ", 8000)
		_, err := repo.Tracker.CreateIssue(s.Context(), forge.NewIssue{Title: "Long", Body: body})
		s.OK(err)
		for i := range 500 {
			_, err := repo.Tracker.AddComment(s.Context(), 1, fmt.Sprint(i, strings.Repeat(" word", 100)))
			s.OK(err)
		}
		s.Start()

		reader, read, comments := s.As(viewer), "", 0
		for more := true; more; {
			part := reader.Call("get_issue", `{"number": 1, "body_offset": %d, "comment_offset": %d}`, len(read), comments)
			if len(part.Raw) > 52_000 {
				s.Fatalf("a result has %d bytes", len(part.Raw))
			}
			read, comments = read+part.Get("body").String(), comments+int(part.Get("comments.#").Int())
			more = part.Get("body_cut").Exists() || part.Get("comments_cut").Exists()
		}
		if read != body || comments != 500 {
			s.Errorf("read %d of %d bytes and %d comments", len(read), len(body), comments)
		}
	})
}

func TestAWaitEndsWhenTheHubStops(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		s.AddProject(config.Local)
		stop := s.Start()
		agent, ended := s.As(worker), make(chan error)
		go func() {
			_, err := agent.Try("request_work", `{"worker_id": "waiter", "wait_seconds": 45}`)
			ended <- err
		}()
		s.As(manager).Await("workers.0.worker_id", "waiter", "list_workers", `{}`)
		stop()
		if err := <-ended; err == nil || !strings.Contains(err.Error(), "the hub is stopping") {
			s.Errorf("the wait ended with %v", err)
		}
	})
}

func TestAClientThatLeftIsGrantedNothing(t *testing.T) {
	hubtest.Each(t, func(s *hubtest.Site) {
		s.AddProject(config.Local)
		s.Start()
		ctx, leave := context.WithTimeout(s.Context(), time.Second)
		defer leave()
		if _, err := s.As(worker).Session.CallTool(ctx, &sdk.CallToolParams{Name: "request_work"}); err == nil {
			s.Fatal("the call did not wait")
		}
		lead := s.As(manager)
		lead.Call("request_work", `{"wait_seconds": 1}`)
		lead.Call("create_issue", `{"title": "For whoever is there", "queue": true}`)
		lead.Call("request_work", `{"wait_seconds": 1, "labels": ["none-has-this"]}`).Want("counts.ready", "1")
	})
}
