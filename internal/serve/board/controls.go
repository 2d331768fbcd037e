package board

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/leasehub/leasehub/internal/api"
)

// A control does what a form asks, and says what came of it.
type control func(*visit) (notice string, err error)

func controls() map[string]control {
	return map[string]control{
		"phase":   (*visit).switchPhase,
		"revoke":  (*visit).revoke,
		"requeue": (*visit).requeue,
		"retry":   (*visit).retry,
		"approve": (*visit).approveAction,
		"reject":  (*visit).rejectAction,
		"cancel":  (*visit).cancelRun,
		"answer":  (*visit).answer,
		"reply":   (*visit).answerIssue,

		"revokegrant": (*visit).revokeGrant,

		"addmerge":     (*visit).addMerge,
		"removemerge":  (*visit).removeMerge,
		"pausemerges":  (*visit).pauseMerges,
		"resumemerges": (*visit).resumeMerges,
	}
}

func (c control) serve(v *visit) error {
	notice, err := c(v)
	if _, held := errors.AsType[heldError](err); held {
		notice = "Nothing has changed yet: it waits in the inbox for an admin."
	} else if err != nil {
		return err
	}
	v.leaveNotice(notice)
	v.goBack()
	return nil
}

func (v *visit) switchPhase() (string, error) {
	changed, err := act[api.PhaseChange](v, "set_project_phase", api.SetPhaseArgs{ProjectArgs: v.projectArgs(), Phase: v.value("phase")})
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Code == api.Conflict {
		return "Nothing was changed: " + refusal.Message + ".", nil
	}
	return fmt.Sprintf("%s is now in %s. %s", changed.Project, changed.Phase, changed.Warning), err
}

// checkShown refuses a form that was filled in for something other than what is there now.
func (v *visit) checkShown(what, now string) error {
	if shown := v.value("shown"); shown == "" || shown == fingerprint(now) {
		return nil
	}
	return refuse(api.Conflict, "the "+what+" is no longer the one that you saw, so nothing was changed", "Go back and look again")
}

func (v *visit) revoke() (string, error) {
	claims, err := v.Coordinator.GetClaimInfo(v.ctx(), v.caller, v.value("project"), v.number("number"))
	if len(claims) > 0 {
		err = v.checkShown("lease", strconv.FormatInt(claims[0].ClaimedAt.UnixMilli(), 10))
	}
	if err != nil {
		return "", err
	}
	issue := api.IssueArgs{ProjectArgs: v.projectArgs(), Number: api.Number(v.number("number"))}
	ended, err := act[api.LeaseEnd](v, "revoke_lease", api.RevokeLeaseArgs{IssueArgs: issue, Reason: v.value("reason")})
	return fmt.Sprintf("The lease of %s on #%d is revoked.", ended.WorkerID, v.number("number")), err
}

func (v *visit) requeue() (string, error) {
	result, err := act[api.Queued](v, "queue_issues", api.QueueIssuesArgs{ProjectArgs: v.projectArgs(), Numbers: []api.Number{api.Number(v.number("number"))}})
	if len(result.Skipped) > 0 {
		err = refuse(api.NotReady, "it was not queued: "+strings.Join(result.Skipped, "; "), "Look at the issue again")
	}
	return fmt.Sprintf("#%d is queued.", v.number("number")), err
}

func (v *visit) answerIssue() (string, error) {
	issue := api.IssueArgs{ProjectArgs: v.projectArgs(), Number: api.Number(v.number("number"))}
	if now, _ := call[api.Issue](v, "get_issue", api.GetIssueArgs{IssueArgs: issue}); now.Question != "" { // The answer meets any refusal too.
		if err := v.checkShown("question", now.Question); err != nil {
			return "", err
		}
	}
	_, err := act[api.IssueAnswered](v, "answer_issue", api.AnswerIssueArgs{IssueArgs: issue, Answer: v.value("answer")})
	return fmt.Sprintf("#%d has your answer, and is queued.", issue.Number), err
}

func (v *visit) retry() (string, error) {
	err := v.Coordinator.RetryWrites(v.ctx(), v.caller, v.value("project"), v.number("number"))
	return fmt.Sprintf("The hub is writing to #%d again.", v.number("number")), err
}

func (v *visit) approveAction() (string, error) {
	if ids := v.r.Form["action"]; len(ids) != 1 {
		return v.approveAll(ids)
	}
	decided, err := v.approve(v.value("action"))
	return "Done: " + decided.Summary, err
}

func (v *visit) rejectAction() (string, error) {
	decided, err := call[api.ActionBrief](v, "reject_action", api.RejectActionArgs{ActionArgs: api.ActionArgs{ActionID: v.value("action")}, Reason: v.value("reason")})
	if err == nil {
		err = checkEnded(decided, api.ActionRejected)
	}
	return "Rejected: " + decided.Summary, err
}

func (v *visit) cancelRun() (string, error) {
	_, err := act[api.CancelledRun](v, "cancel_run", runArgs(v.value("run")))
	return "The run is cancelled. Its worktree stays.", err
}

func (v *visit) answer() (string, error) {
	if run, _ := call[api.RunStatus](v, "run_status", runArgs(v.value("run"))); run.Question != "" { // The answer meets any refusal too.
		if err := v.checkShown("question", run.Question); err != nil {
			return "", err
		}
	}
	_, err := act[api.Answered](v, "answer_prompt", api.AnswerArgs{RunArgs: runArgs(v.value("run")), Answer: strings.ReplaceAll(v.value("answer"), "\r\n", "\n")})
	return "The task has your answer.", err
}
