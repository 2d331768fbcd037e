package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/text"
)

func issueShowCommand(s *settings) *cobra.Command {
	var in api.GetIssueArgs
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "show NUMBER",
		Short: "Show an issue with its state, parts, attempts and comments",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if in.Number, err = parseOneNumber(args[0]); err != nil {
				return err
			}
			issue, err := readWholeIssue(cmd, s, in)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd, issue)
			}
			printIssue(cmd, issue)
			return nil
		},
	}
	projectFlag(cmd, &in.Project)
	jsonFlag(cmd, &asJSON)
	return cmd
}

// readWholeIssue joins the pages of an issue's body and of its comments.
func readWholeIssue(cmd *cobra.Command, s *settings, in api.GetIssueArgs) (api.Issue, error) {
	issue, err := callHub[api.Issue](cmd, s, "get_issue", in)
	for more := true; err == nil && more && issue.BodyCut+issue.CommentsCut != ""; {
		in.BodyOffset, in.CommentOffset = api.Offset(len(issue.Body)), api.Offset(len(issue.Comments))
		var page api.Issue
		page, err = callHub[api.Issue](cmd, s, "get_issue", in)
		issue.Body, issue.BodyCut = issue.Body+page.Body, page.BodyCut
		issue.Comments, issue.CommentsCut = append(issue.Comments, page.Comments...), page.CommentsCut
		more = len(page.Body)+len(page.Comments) > 0 // Else the comments cannot be read.
	}
	return issue, err
}

func printField(cmd *cobra.Command, name, value string) {
	if value != "" {
		fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", name, text.Line(value))
	}
}

func printIssue(cmd *cobra.Command, is api.Issue) {
	out := cmd.OutOrStdout()
	fmt.Fprintln(out, text.Line(fmt.Sprintf("%s#%d %s", is.Project, is.IssueNumber, is.Title)))
	printField(cmd, "Status", fmt.Sprintf("%s, %s (%s)", is.State, is.Status, words(is.Readiness)))
	printField(cmd, "Priority", is.Priority)
	printField(cmd, "Labels", strings.Join(is.Labels, ", "))
	printField(cmd, "Assigned to", strings.Join(is.Assignees, ", "))
	printField(cmd, "Blocked by", strings.Join(is.BlockedBy, "; "))
	if printField(cmd, "Question", is.Question); is.Question == "" {
		printField(cmd, "Needs you", is.WhyParked)
	}
	if is.Claim != nil {
		printField(cmd, "Held by", is.Claim.WorkerID+" for "+is.Claim.Duration)
		printField(cmd, "Last note", is.Claim.Note)
	}
	if is.Parent != 0 {
		printField(cmd, "Part of", fmt.Sprint("#", is.Parent))
	}
	for _, p := range is.Parts {
		printField(cmd, "Part", strings.TrimPrefix(fmt.Sprintf("#%d %s (%s)", p.IssueNumber, p.Title, p.State), "#0 "))
	}
	if is.PRNumber != 0 {
		printField(cmd, "Pull request", fmt.Sprint("#", is.PRNumber))
	}
	if is.Rework != nil {
		printField(cmd, "Rework", is.Rework.Detail)
	}
	printField(cmd, "Merge queue", is.Merge)
	for _, o := range is.Overlaps {
		printField(cmd, "Overlaps", fmt.Sprintf("#%d in %s", o.IssueNumber, strings.Join(o.Paths, ", ")))
	}
	for _, a := range is.Earlier {
		printField(cmd, "Earlier", strings.TrimSuffix(fmt.Sprintf("%s, %s: %s", a.WorkerID, a.Outcome, a.Message), ": "))
	}
	if is.CostUSD > 0 {
		printField(cmd, "Cost", fmt.Sprintf("$%.2f", is.CostUSD))
	}
	printField(cmd, "Not on the forge", strings.Join(append(is.WriteProblems, is.Undelivered), " "))
	printField(cmd, "URL", is.URL)
	if is.Body != "" {
		fmt.Fprintf(out, "\n%s\n", text.Clean(is.Body))
	}
	for _, c := range is.Comments {
		fmt.Fprintf(out, "\n%s, %s:\n  %s\n", text.Line(c.Author), c.CreatedAt.Local().Format(time.DateTime), strings.ReplaceAll(text.Clean(c.Body), "\n", "\n  "))
	}
	if remark := text.Line(is.Notice + " " + is.CommentsCut); remark != "" {
		cmd.PrintErrln("Note:", remark)
	}
}
