package main

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/text"
)

func reportCommand(s *settings) *cobra.Command {
	var in api.ReportArgs
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Show what landed, what awaits review, what needs you, and what it cost",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := api.WholeReport(in, func(in api.ReportArgs) (api.Report, error) { return callHub[api.Report](cmd, s, "get_report", in) })
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd, report)
			}
			return printReport(cmd.OutOrStdout(), report)
		},
	}
	projectFlag(cmd, &in.Project)
	cmd.Flags().StringVar(&in.Since, "since", "24h", "how far back to look for landings and costs: a `time` ago, or a date")
	jsonFlag(cmd, &asJSON)
	return cmd
}

// printReport ends with what needs a person, which a long report would else scroll away.
func printReport(out io.Writer, r api.Report) error {
	for _, part := range []struct {
		heading, ifEmpty string
		rows             []api.ReportRow
	}{
		{"Landed", "Nothing has landed.", r.Landed},
		{"Landing", "", r.Landing},
		{"Awaiting review", "Nothing waits for a review.", r.AwaitingReview},
		{"Needs you", "Nothing is stuck.", r.NeedsYou},
	} {
		if len(part.rows) == 0 && part.ifEmpty == "" {
			continue
		}
		fmt.Fprintln(out, bold.paint(out, fmt.Sprintf("%s (%d)", part.heading, len(part.rows))))
		if len(part.rows) == 0 {
			fmt.Fprintln(out, part.ifEmpty)
		} else if err := printTable(out, reportTable(part.rows)); err != nil {
			return err
		}
		fmt.Fprintln(out)
	}
	_, err := fmt.Fprintf(out, "%s\nSpent since %s: %s\n", describeReported(r.WithoutCost), r.Since.Local().Format(time.DateTime), dollars(r.CostUSD))
	return err
}

// describeReported says what a sum of costs rests on.
func describeReported(leasesWithoutCost int) string {
	const basis = "Costs and budgets rest on what agents report."
	if leasesWithoutCost == 0 {
		return basis
	}
	return fmt.Sprintf("%s Leases that reported no cost: %d.", basis, leasesWithoutCost)
}

func reportTable(rows []api.ReportRow) [][]string {
	header := strings.Split("ISSUE\tTITLE\tROUNDS\tTIME\tCOST\tREASON\t", "\t")
	table := [][]string{header}
	for _, r := range rows {
		if r.Command != "" {
			header[len(header)-1] = "COMMAND"
		}
		rounds, cost := "-", "-"
		if r.IssueNumber != 0 {
			rounds, cost = strconv.Itoa(r.Rounds), dollars(r.CostUSD)
		}
		table = append(table, []string{subject(r), text.Shorten(r.Title, 40), rounds, cmp.Or(r.Time, "-"), cost, r.Reason, r.Command})
	}
	return table
}

// subject names a row's issue, or else its pull request, or else only its project.
func subject(r api.ReportRow) string {
	if number := cmp.Or(r.IssueNumber, r.PRNumber); number != 0 {
		return fmt.Sprintf("%s#%d", r.Project, number)
	}
	return cmp.Or(r.Project, "(hub)")
}

func dollars(usd float64) string { return fmt.Sprintf("$%.2f", usd) }
