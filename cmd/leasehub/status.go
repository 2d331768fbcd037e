package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/text"
)

func statusCommand(s *settings) *cobra.Command {
	var in api.DigestArgs
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what needs you, who holds what, what finished and landed, its cost, and the queues",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			whole, err := callHub[json.RawMessage](cmd, s, "get_digest", in)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd, whole)
			}
			var d api.Digest
			if err := json.Unmarshal(whole, &d); err != nil {
				return err
			}
			printDigest(cmd.OutOrStdout(), d, in.Since)
			return nil
		},
	}
	projectFlag(cmd, &in.Project)
	cmd.Flags().StringVar(&in.Since, "since", "24h", "how far back to look for finished work: a `time` ago, or a date")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the whole digest as JSON")
	return cmd
}

func printDigest(out io.Writer, d api.Digest, since string) {
	issue := func(project string, number int, title, detail string) string {
		return fmt.Sprintf("%s#%d %s (%s)", project, number, text.Shorten(title, 60), detail)
	}
	row := func(r api.ReportRow) string {
		return strings.TrimSuffix(fmt.Sprintf("%s %s (%s): %s", subject(r), text.Shorten(r.Title, 60), r.Reason, r.Command), ": ")
	}
	printSection(out, "Waiting for `leasehub approve`", d.Pending, func(a api.ActionBrief) string { return a.ActionID + " " + a.Summary })
	printSection(out, "Needs a person", d.NeedsHuman, func(i api.ListedIssue) string { return issue(i.Project, i.IssueNumber, i.Title, i.LastReason) })
	printSection(out, "Forges in trouble", d.Unhealthy, func(f api.ForgeHealth) string { return f.Project + " " + f.Problem })
	printSection(out, "Stuck forge writes", d.StuckWrites, func(w api.StuckWrite) string { return fmt.Sprintf("%s#%d %s", w.Project, w.IssueNumber, w.Problem) })
	printSection(out, "Also needs you", unlisted(d, d.NeedsYou), row)
	printSection(out, "Awaiting review", unlisted(d, d.AwaitingReview), row)
	printSection(out, "In hand", d.Claims, func(c api.ClaimInfo) string {
		cost := "no cost reported"
		if c.CostUSD > 0 {
			cost = dollars(c.CostUSD)
		}
		return issue(c.Project, c.IssueNumber, c.Title, c.WorkerID+" for "+c.Duration+", "+cost)
	})
	printSection(out, "Finished since "+since, d.Finished, func(f api.FinishedIssue) string { return issue(f.Project, f.IssueNumber, f.Title, f.WorkerID) })
	printSection(out, "Landing", d.Landing, row)
	printSection(out, "Landed since "+since, d.Landed, row)
	if d.Cost.CostUSD > 0 || d.WithoutCost > 0 {
		fmt.Fprintf(out, "%s %s\n  %s\n", bold.paint(out, "Spent since "+since+":"), dollars(d.Cost.CostUSD), describeReported(d.WithoutCost))
	}
	printSection(out, "Queues", d.Queues, func(q api.Queue) string {
		return fmt.Sprintf("%s, in %s: %d ready, %d blocked, %d claimed", q.Project, q.Phase, q.Ready, q.Blocked, q.Claimed)
	})
}

// unlisted leaves out the rows that the digest also has as an action or as a parked issue.
func unlisted(d api.Digest, rows api.Section[api.ReportRow]) api.Section[api.ReportRow] {
	others := slices.DeleteFunc(slices.Clone(rows.Items), func(r api.ReportRow) bool {
		return slices.ContainsFunc(d.Pending.Items, func(a api.ActionBrief) bool { return a.ActionID == r.ActionID }) ||
			slices.ContainsFunc(d.NeedsHuman.Items, func(i api.ListedIssue) bool { return i.Project == r.Project && i.IssueNumber == r.IssueNumber })
	})
	return api.Section[api.ReportRow]{Total: rows.Total - len(rows.Items) + len(others), Items: others}
}

// printSection leaves an empty section out.
func printSection[T any](out io.Writer, heading string, s api.Section[T], line func(T) string) {
	if s.Total == 0 {
		return
	}
	fmt.Fprintf(out, "%s\n", bold.paint(out, heading+":"))
	for _, item := range s.Items {
		fmt.Fprintf(out, "  %s\n", text.Line(line(item)))
	}
	if more := s.Total - len(s.Items); more > 0 {
		fmt.Fprintf(out, "  and %d more\n", more)
	}
}
