package mcp

import (
	"context"
	"fmt"
	"slices"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
)

// shapeReviews keeps the latest verdicts that fit a reply, each with its first comments.
func shapeReviews(all []coordinator.Review) []api.Verdict {
	shaped := each(all, func(r coordinator.Review) api.Verdict {
		comments, _ := fitIn(maxSectionBytes, each(r.Comments, func(c forge.LineComment) api.LineComment { return api.LineComment(c) }))
		return api.Verdict{Reviewer: r.Reviewer, Commit: r.Commit, Verdict: string(r.Verdict), Summary: r.Summary, Comments: comments, At: r.At, Stale: r.Stale}
	})
	slices.Reverse(shaped)
	shaped, _ = fitIn(maxListBytes/2, shaped)
	slices.Reverse(shaped)
	return shaped
}

// asReview makes the reply to a claim that of a review.
func asReview(reply api.Claim, task *coordinator.ReviewTask) api.Claim {
	reply.Kind, reply.Diff, reply.Reviews = api.KindReview, task.Diff, shapeReviews(task.Earlier)
	if task.DiffCut {
		reply.DiffCut = fmt.Sprintf("The diff is cut after %d bytes. Clone the repository for the rest.", len(task.Diff))
	}
	reply.Next = "Review commit against the issue; you can fetch but not push. Call heartbeat_issue well before expires_at, " +
		"then complete_issue with a verdict, a summary and any comments on lines, or release_issue."
	return reply
}

func (r *request) completeReview(ctx context.Context, in api.CompleteArgs) (api.Completion, error) {
	end, err := r.app.Coordinator.CompleteReview(ctx, r.caller, in.LeaseID, coordinator.Findings{
		Verdict: coordinator.Verdict(in.Verdict), Summary: in.Summary, Usage: coordinator.Usage(in.Usage),
		Comments: each(in.Comments, func(c api.LineComment) forge.LineComment { return forge.LineComment(c) }),
	})
	if err != nil {
		return api.Completion{}, err
	}
	reply := api.Completion{PRNumber: end.PRNumber, Commit: end.Commit}
	reply.LeaseEnd, err = shapeEnd(end, nil)
	return reply, err
}
