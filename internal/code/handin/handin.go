// Package handin takes a lease's work from "done" to review. [Service.Complete] is the
// whole way, in order:
//
//  1. Check the lease.
//  2. Publish the commits of its runs, and find the commit that is to be reviewed. Rework must have changed it.
//  3. Verify that commit, if the project has a command for that.
//  4. End the lease and submit its pull request, in one transaction.
//  5. Wait a little for that pull request to be open.
//
// Step 4 is one transaction so that no lost lease opens a pull request and no completed
// one goes without, whether or not the forge is up.
package handin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/publish"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/run/runs"
	"github.com/leasehub/leasehub/projects"
)

// Service completes leases.
type Service struct {
	Registry    *projects.Registry
	Coordinator *coordinator.ForgeWorkCoordinator
	Runs        *runs.Service
	Publish     *publish.Service
	Pulls       *pulls.Service
}

// Result is what came of a holder's saying that its work is done.
type Result struct {
	// EndResult is nil while the lease lives on because Verification is running.
	*coordinator.EndResult
	Lease        coordinator.LeaseInfo
	Verification runs.Verification
	// Undelivered says what the forge does not have yet, and LeftOut what of the lease's
	// runs is not in the work.
	Undelivered string
	LeftOut     []string
}

// Complete ends a lease as done, once its work meets the project's demands. It waits
// for a verify command until the deadline, or until ctx ends. Repeating it is harmless.
func (s *Service) Complete(ctx context.Context, caller coordinator.Caller, leaseID string, work coordinator.Completion, deadline time.Time) (r Result, err error) {
	// With nothing to publish or to verify, checking the lease and ending it are one step.
	if r.EndResult, err = s.Coordinator.CompleteIfBare(ctx, caller, leaseID, work); r.EndResult != nil || err != nil {
		return r, err
	}
	waiting, ctx := ctx, context.WithoutCancel(ctx)
	lease, err := s.Coordinator.GetLease(ctx, caller, leaseID)
	if err != nil {
		return r, err
	}
	r.Lease = *lease

	// Of an ended lease, the coordinator repeats the answer or says why it was lost.
	var found delivery
	if p, gone := s.Registry.ByKey(lease.ProjectKey); gone == nil && lease.State == "live" {
		h := publish.Holder{LeaseInfo: *lease, Caller: caller, LeaseID: strings.TrimSpace(leaseID), Project: p}
		if found, err = s.collect(ctx, h, work.PRNumber); err != nil {
			return r, err
		}
		if err := s.checkReworked(ctx, h, found.commit, work.PRNumber); err != nil {
			return r, err
		}
		if work.Commit, r.LeftOut = found.commit, found.leftOut; p.Verify != "" && work.Commit != "" {
			r.Verification, err = s.verify(waiting, h, work, deadline)
			if work.Verified = r.Verification.Passed; err != nil || !work.Verified {
				return r, err
			}
		}
	}

	if r.EndResult, err = s.Coordinator.CompleteAt(ctx, caller, leaseID, work, found.head); err != nil || r.Commit == "" {
		return r, err
	}
	waiting, cancel := s.Publish.Patience(waiting, lease.ProjectKey)
	defer cancel()
	branch, opened, err := s.Pulls.Await(waiting, lease.ProjectKey, lease.IssueNumber)
	r.Undelivered, r.PRNumber = branch.Describe(), cmp.Or(r.PRNumber, opened)
	return r, err
}

// verify runs the project's command on the work's commit. A failure is a refusal, and counts as a round.
func (s *Service) verify(ctx context.Context, h publish.Holder, work coordinator.Completion, deadline time.Time) (runs.Verification, error) {
	v, err := s.Runs.Verify(ctx, h.Caller, h.LeaseID, work.Commit, time.Until(deadline))
	if err != nil || v.Failure == "" {
		return v, err
	}
	failure := fmt.Sprintf("on %s the command %s", work.Commit, v.Failure)
	switch left, err := s.Coordinator.FailVerify(context.WithoutCancel(ctx), h.Caller, h.LeaseID, failure, work.Usage); {
	case err != nil:
		return v, err
	case left < 0:
		return v, api.NewError(api.VerifyFailed, "the lease has ended and the issue waits for a person, because its rounds are spent and "+failure, "Call request_work for another issue")
	default:
		return v, api.NewError(api.VerifyFailed, "you keep the lease, but "+failure,
			fmt.Sprintf("Mend it and push or commit, then call complete_issue again; after %d more failures the issue goes to a person", left+1))
	}
}

// CompleteMerged completes a lease whose work, made on start, is in a local project's
// folder already. It refuses if the lease has other work.
func (s *Service) CompleteMerged(ctx context.Context, h publish.Holder, start string, work coordinator.Completion) (r Result, err error) {
	fromRuns, err := s.commitsOfRuns(ctx, h)
	if err != nil {
		return r, err
	}
	b, err := s.Publish.Read(ctx, h.ProjectKey, h.IssueNumber)
	if err != nil {
		return r, err
	}
	if cmp.Or(b.Commit(), start) != start || slices.ContainsFunc(fromRuns, hasNewCommits) {
		return r, api.NewError(api.NotReady, "it has other commits, which were not merged", "Call complete_issue to send those to review")
	}
	work.Merged = true
	r.EndResult, err = s.Coordinator.CompleteAt(ctx, h.Caller, h.LeaseID, work, b.Head)
	return r, err
}
