package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/text"
)

func issueCommand(s *settings) *cobra.Command {
	return group("issue", "Add, read, edit, queue and lease the issues of a running hub",
		issueAddCommand(s), issueListCommand(s), issueShowCommand(s), issueEditCommand(s), issueCloseCommand(s), issueAnswerCommand(s), issueQueueCommand(s),
		issueClaimCommand(s), issueHeartbeatCommand(s), issueCompleteCommand(s), issueReleaseCommand(s))
}

func issueAddCommand(s *settings) *cobra.Command {
	var in api.CreateIssueArgs
	var file string
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "add {TITLE | --file FILE}",
		Short:   "Open an issue, or those of a plan, and queue them",
		Example: `  leasehub issue add "Retry failed uploads" --body "Depends on #12" --label priority:high` + "\n  leasehub issue add --file plan.md",
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case (file == "") == (len(args) == 0):
				return exitUsage.errorf("give either a title or --file")
			case file != "" && in.Body != "", file == "" && dryRun:
				return exitUsage.errorf("--body goes with a title, and --dry-run with --file")
			case file != "":
				return addPlan(planAdder{cmd, s, in}, file, dryRun)
			}
			in.Title = strings.Join(args, " ")
			issue, err := callHub[api.CreatedIssue](cmd, s, "create_issue", in)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), text.Line(fmt.Sprintf("Added %s#%d (%s) %s", issue.Project, issue.IssueNumber, words(issue.Readiness), issue.URL)))
			}
			return err
		},
	}
	projectFlag(cmd, &in.Project)
	cmd.Flags().StringVarP(&in.Body, "body", "b", "", "the issue's `text`, in Markdown")
	cmd.Flags().StringSliceVarP(&in.Labels, "label", "l", nil, "add a `label`; repeat for more")
	cmd.Flags().BoolVar(&in.Queue, "queue", true, "queue it; --queue=false only opens it")
	cmd.Flags().StringVarP(&file, "file", "f", "", "open the issues of a plan in Markdown, YAML or JSON that do not exist yet; - reads the `file` from standard input")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show how the plan is read")
	return cmd
}

func words(readiness string) string { return strings.ReplaceAll(readiness, "_", " ") }

func issueRow(is api.ListedIssue) []string {
	var detail string
	switch {
	case is.WorkerID != "":
		detail = "held by " + is.WorkerID
	case is.LastReason != "":
		detail = text.Shorten(is.LastReason, 80)
	case is.Readiness == "blocked":
		detail = "blocked by " + strings.Join(is.BlockedBy, "; ")
	case is.Readiness == "phase":
		detail = "held back by the phase or its agent label"
	case is.Readiness != "not_queued" && is.Readiness != is.Status:
		detail = is.Readiness
	}
	return []string{"#" + strconv.Itoa(is.IssueNumber), is.Status, is.Priority, text.Shorten(is.Title, 60), detail}
}

func issueListCommand(s *settings) *cobra.Command {
	var in api.ListIssuesArgs
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List open issues with their status",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var issues []api.ListedIssue
			for more := true; more; more = in.Cursor != "" {
				got, err := callHub[api.Issues](cmd, s, "list_issues", in)
				if err != nil {
					return err
				}
				if remark := text.Line(got.Notice + " " + got.Problem); remark != "" && in.Cursor == "" {
					cmd.PrintErrln("Note:", remark)
				}
				issues, in.Cursor = append(issues, got.Issues...), got.NextCursor
			}
			return printList(cmd, asJSON, "No issue fits. `leasehub issue add TITLE` opens one.", "ISSUE\tSTATUS\tPRIORITY\tTITLE\tDETAIL", issues, issueRow)
		},
	}
	projectFlag(cmd, &in.Project)
	cmd.Flags().StringVarP(&in.Status, "status", "s", "", "only this `status`: ready, blocked, queued, claimed, needs-qc, needs-human, done, none, open or closed")
	completeFlag(cmd, "status", oneOf("ready", "blocked", "queued", "claimed", "needs-qc", "needs-human", "done", "none", "open", "closed"))
	cmd.Flags().StringSliceVarP(&in.Labels, "label", "l", nil, "only issues with this `label`; repeat for more")
	cmd.Flags().StringVarP(&in.Query, "search", "S", "", "only issues with this `text` in the title or body, closed ones too")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func issueQueueCommand(s *settings) *cobra.Command {
	var in api.QueueIssuesArgs
	cmd := &cobra.Command{
		Use:     "queue {NUMBER... | --label LABEL}",
		Short:   "Queue issues that already exist",
		Example: "  leasehub issue queue 12 15 16\n  leasehub issue queue --label \"good first issue\"",
		RunE: func(cmd *cobra.Command, args []string) error {
			numbers, err := parseNumbers(args)
			if err != nil {
				return err
			}
			if (len(numbers) == 0) == (in.Label == "") {
				return exitUsage.errorf("give either issue numbers or --label")
			}
			var queued, skipped int
			for more := true; more; {
				in.Numbers = numbers[:min(len(numbers), 100)]
				got, err := callHub[api.Queued](cmd, s, "queue_issues", in)
				if err != nil {
					return fmt.Errorf("after queueing %d: %w", queued, err)
				}
				for _, reason := range got.Skipped {
					cmd.PrintErrln("Skipped:", text.Line(reason))
				}
				queued, skipped = queued+len(got.Queued), skipped+len(got.Skipped)
				numbers = numbers[min(len(numbers), len(got.Queued)+len(got.Skipped)):]
				more = len(numbers) > 0 || got.More && len(got.Queued) > 0
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Queued %d.\n", queued)
			if queued+skipped == 0 {
				cmd.PrintErrf("No open issue has the label %q and no status.\n", in.Label)
			}
			if skipped > 0 {
				return fmt.Errorf("%d could not be queued", skipped)
			}
			return nil
		},
	}
	projectFlag(cmd, &in.Project)
	cmd.Flags().StringVarP(&in.Label, "label", "l", "", "queue every open issue that has this `label` and no status")
	return cmd
}

// parseNumbers reads issue numbers as people write them: 12, #12 or 12,13. It drops repeats.
func parseNumbers(args []string) ([]api.Number, error) {
	var numbers []api.Number
	for _, word := range strings.FieldsFunc(strings.Join(args, ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		number, err := strconv.Atoi(strings.TrimPrefix(word, "#"))
		if err != nil || number < 1 {
			return nil, exitUsage.errorf("%q is not an issue number", word)
		}
		if !slices.Contains(numbers, api.Number(number)) {
			numbers = append(numbers, api.Number(number))
		}
	}
	return numbers, nil
}
