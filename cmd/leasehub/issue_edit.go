package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/text"
)

func issueEditCommand(s *settings) *cobra.Command {
	var in api.UpdateIssueArgs
	var title, body string
	var reopen bool
	cmd := &cobra.Command{
		Use:     "edit NUMBER...",
		Short:   "Change the title, body or labels of issues",
		Example: "  leasehub issue edit 12 --title \"Retry failed uploads\"\n  leasehub issue edit 12 15 16 --add-label priority:high",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("title") {
				in.Title = &title
			}
			if cmd.Flags().Changed("body") {
				in.Body, in.ShortenBody = &body, true // A person has typed the whole of it.
			}
			if reopen {
				in.State = "open"
			}
			if in.Title == nil && in.Body == nil && !reopen && len(in.AddLabels)+len(in.RemoveLabels) == 0 {
				return exitUsage.errorf("give --title, --body, --add-label, --remove-label or --reopen")
			}
			return updateEach(cmd, s, args, in, "Edited")
		},
	}
	projectFlag(cmd, &in.Project)
	cmd.Flags().StringVarP(&title, "title", "t", "", "the new `title`")
	cmd.Flags().StringVarP(&body, "body", "b", "", "the new `text`, in Markdown")
	cmd.Flags().StringSliceVar(&in.AddLabels, "add-label", nil, "add a `label`; repeat for more")
	cmd.Flags().StringSliceVar(&in.RemoveLabels, "remove-label", nil, "remove a `label`; repeat for more")
	cmd.Flags().BoolVar(&reopen, "reopen", false, "open a closed issue again")
	return cmd
}

func issueCloseCommand(s *settings) *cobra.Command {
	in := api.UpdateIssueArgs{State: "closed"}
	var wontFix bool
	cmd := &cobra.Command{
		Use:   "close NUMBER...",
		Short: "Close issues, which ends their leases",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !wontFix {
				return updateEach(cmd, s, args, in, "Closed")
			}
			// The label goes first, so that no dependant is free for a moment.
			label := api.UpdateIssueArgs{ProjectArgs: in.ProjectArgs, AddLabels: []string{"wontfix"}}
			return updateEach(cmd, s, args, in, "Closed", label)
		},
	}
	projectFlag(cmd, &in.Project)
	cmd.Flags().BoolVar(&wontFix, "wontfix", false, "it will not be done, so what depends on it waits for a person")
	return cmd
}

// updateEach makes an update, after any that must come first, to each issue that args name.
func updateEach(cmd *cobra.Command, s *settings, args []string, update api.UpdateIssueArgs, done string, first ...api.UpdateIssueArgs) error {
	numbers, err := parseNumbers(args)
	switch {
	case err != nil:
		return err
	case len(numbers) == 0:
		return exitUsage.errorf("give an issue number")
	case len(numbers) > 1 && (update.Title != nil || update.Body != nil):
		return exitUsage.errorf("--title and --body are for one issue at a time")
	}
	name := func(number api.Number) string { return fmt.Sprint("#", number) }
	return forEach(cmd, numbers, name, func(number api.Number) (err error) {
		var issue api.UpdatedIssue
		for _, in := range append(first, update) {
			in.Number = number
			if issue, err = callHub[api.UpdatedIssue](cmd, s, "update_issue", in); err != nil {
				return err
			}
		}
		fmt.Fprintln(cmd.OutOrStdout(), text.Line(fmt.Sprintf("%s %s#%d %s", done, issue.Project, number, issue.Title)))
		return nil
	})
}

func issueAnswerCommand(s *settings) *cobra.Command {
	var in api.AnswerIssueArgs
	cmd := &cobra.Command{
		Use:     "answer NUMBER TEXT",
		Short:   "Answer an agent's question, and queue its issue again",
		Example: `  leasehub issue answer 12 "Keep the old endpoint until March."`,
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if in.Number, err = parseOneNumber(args[0]); err != nil {
				return err
			}
			in.Answer = strings.Join(args[1:], " ")
			if _, err = callHub[api.IssueAnswered](cmd, s, "answer_issue", in); err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Answered #%d, which is queued again.\n", in.Number)
			}
			return err
		},
	}
	projectFlag(cmd, &in.Project)
	return cmd
}

func parseOneNumber(arg string) (api.Number, error) {
	numbers, err := parseNumbers([]string{arg})
	if err != nil || len(numbers) != 1 {
		return 0, exitUsage.errorf("%q is not an issue number", arg)
	}
	return numbers[0], nil
}
