package mcp

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
)

func (r *request) completeIssue(ctx context.Context, in api.CompleteArgs) (api.Completion, error) {
	ctx, cancel := r.waitContext(ctx)
	defer cancel()
	ctx, cancel = context.WithTimeout(ctx, maxWait)
	defer cancel()
	if in.Verdict != "" || len(in.Comments) > 0 {
		return r.completeReview(ctx, in)
	}
	work := coordinator.Completion{PRNumber: int(in.PRNumber), Summary: in.Summary, Usage: coordinator.Usage(in.Usage)}
	c, err := r.app.HandIn.Complete(ctx, r.caller, in.LeaseID, work, time.Now().Add(waitTime(in.WaitSeconds)))
	if err != nil {
		return api.Completion{}, err
	}
	reply := api.Completion{Run: c.Verification.RunID, Warning: c.Undelivered}
	if len(c.LeftOut) > 0 {
		reply.Warning = strings.TrimSpace(fmt.Sprintf("%s Left out: %s.", reply.Warning, strings.Join(c.LeftOut, "; ")))
	}
	if c.EndResult == nil {
		reply.LeaseEnd = api.LeaseEnd{
			Status: api.Verifying, Project: c.Lease.Project, IssueNumber: c.Lease.IssueNumber, WorkerID: c.Lease.WorkerID,
			ClaimDuration: duration(time.Since(c.Lease.ClaimedAt)), IssueStatus: "claimed",
		}
		reply.Commit, reply.Next = c.Verification.Commit, "The lease is kept alive meanwhile. Call complete_issue again for the outcome; a new push starts it afresh."
		return reply, nil
	}
	reply.PRNumber, reply.Commit, reply.Verified = c.PRNumber, c.Commit, c.Verified
	if reply.Empty = c.PRNumber == 0 && c.Commit == "" && c.IssueStatus != "done"; reply.Empty {
		reply.Warning = strings.TrimSpace("Nothing was handed in: there are no commits and no pull request, so the issue waits for a person. " + reply.Warning)
	}
	reply.LeaseEnd, err = shapeEnd(c.EndResult, nil)
	return reply, err
}
