package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/text"
)

func describeHeld(project string, number int, until time.Time, warning string) string {
	return text.Line(fmt.Sprintf("%s#%d is yours until %s. %s", project, number, until.Local().Format(time.DateTime), warning))
}

func describeEnd(c api.Completion) string {
	said := fmt.Sprintf("%s#%d is %s, and its status is now %s.", c.Project, c.IssueNumber, c.Status, c.IssueStatus)
	if c.PRNumber != 0 {
		said += fmt.Sprintf(" Its pull request is #%d.", c.PRNumber)
	}
	return text.Line(said + " " + c.Warning)
}

// gitScript cleans the commands around the lease's id, which text.Clean would hide.
func gitScript(commands []string, leaseID string) string {
	parts := strings.Split(strings.Join(commands, "\n  "), leaseID)
	for i, part := range parts {
		parts[i] = text.Clean(part)
	}
	return strings.Join(parts, leaseID)
}

// describeRework returns whole lines.
func describeRework(r api.Rework, leaseID string) string {
	said := text.Line(fmt.Sprintf("It came back for round %d (%s): %s", r.Round, words(r.Reason), r.Detail)) + "\n"
	if len(r.Paths) > 0 {
		said += text.Line("Paths: "+strings.Join(r.Paths, ", ")) + "\n"
	}
	if r.Check != "" {
		said += text.Line("Check: "+r.Check+" "+r.URL) + "\n"
	}
	if log := strings.TrimSpace(text.Printed(r.Log)); log != "" {
		said += "  | " + strings.ReplaceAll(log, "\n", "\n  | ") + "\n"
	}
	if len(r.Commands) > 0 {
		said += "These commands bring the branch up to date:\n  " + gitScript(r.Commands, leaseID) + "\n"
	}
	return said
}

func issueClaimCommand(s *settings) *cobra.Command {
	var in api.ClaimIssueArgs
	cmd := &cobra.Command{
		Use:     "claim [NUMBER]",
		Short:   "Lease an issue, or the next ready one, and print the lease's id",
		Example: "  lease=$(leasehub issue claim 12)\n  leasehub issue complete $lease --pr 34",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var lease api.Claim
			numbers, err := parseNumbers(args)
			switch {
			case err != nil:
				return err
			case len(args) == 0:
				next := api.RequestWorkArgs{SeveralProjectsArgs: api.SeveralProjectsArgs(in.ProjectArgs), WorkerID: in.WorkerID, WaitSeconds: new(api.Seconds(0))}
				lease, err = callHub[api.Claim](cmd, s, "request_work", next)
			case len(numbers) != 1:
				return exitUsage.errorf("%q is not one issue number", args[0])
			default:
				in.Number = numbers[0]
				lease, err = callHub[api.Claim](cmd, s, "claim_issue", in)
			}
			if err != nil {
				return err
			}
			if slices.Contains([]string{api.ReasonPaused, api.ReasonBudget, api.ReasonOpenPRs}, lease.Reason) {
				return exitConflict.errorf("no issue is handed out: %s", text.Line(strings.Join(lease.Details, "; ")))
			}
			if lease.Status != api.Claimed || lease.Issue == nil {
				return exitConflict.errorf("no issue is ready; `%s issue list` says why", s.commandLine())
			}
			cmd.PrintErrf("%s\n%s\nWork on the branch %s.\n", text.Line(lease.Issue.Title), describeHeld(lease.Project, lease.IssueNumber, lease.ExpiresAt, ""), lease.Branch)
			if lease.Rework != nil {
				cmd.PrintErr(describeRework(*lease.Rework, lease.LeaseID))
			}
			if len(lease.Commands) > 0 {
				cmd.PrintErrf("With the same token in LEASEHUB_TOKEN, you can push through the hub:\n  %s\n", gitScript(lease.Commands, lease.LeaseID))
			}
			cmd.PrintErrln("Give this id to `issue heartbeat`, `complete` or `release`:")
			fmt.Fprintln(cmd.OutOrStdout(), lease.LeaseID)
			return nil
		},
	}
	projectFlag(cmd, &in.Project)
	cmd.Flags().StringVar(&in.WorkerID, "as", "", "the `name` that others see (default the token's)")
	return cmd
}

// leaseCommand makes a command that calls the hub about the lease that it is given, and prints what call says.
func leaseCommand(verb, summary string, in *api.LeaseArgs, call func(*cobra.Command) (string, error)) *cobra.Command {
	return &cobra.Command{
		Use:   verb + " LEASE",
		Short: summary,
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.LeaseID = args[0]
			said, err := call(cmd)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), said)
			}
			return err
		},
	}
}

func costFlag(cmd *cobra.Command, usage *api.Usage) {
	cmd.Flags().Float64Var(&usage.CostUSD, "cost", 0, "what the lease has cost in all so far, in US `dollars`")
}

func issueHeartbeatCommand(s *settings) *cobra.Command {
	var in api.HeartbeatArgs
	cmd := leaseCommand("heartbeat", "Renew a lease", &in.LeaseArgs, func(cmd *cobra.Command) (string, error) {
		beat, err := callHub[api.Heartbeat](cmd, s, "heartbeat_issue", in)
		return describeHeld(beat.Project, beat.IssueNumber, beat.ExpiresAt, beat.Warning), err
	})
	cmd.Flags().StringVar(&in.Note, "note", "", "your progress, for whoever might take over")
	costFlag(cmd, &in.Usage)
	return cmd
}

func issueCompleteCommand(s *settings) *cobra.Command {
	var in api.CompleteArgs
	cmd := leaseCommand("complete", "End a lease and send the issue to review", &in.LeaseArgs, func(cmd *cobra.Command) (string, error) {
		for {
			done, err := callHub[api.Completion](cmd, s, "complete_issue", in)
			if err != nil || done.Status != api.Verifying {
				return describeEnd(done), err
			}
			cmd.PrintErrln("The verify command is running…")
		}
	})
	cmd.Flags().IntVar((*int)(&in.PRNumber), "pr", 0, "the `number` of the pull request with the work")
	cmd.Flags().StringVar(&in.Summary, "summary", "", "what you did")
	costFlag(cmd, &in.Usage)
	return cmd
}

func issueReleaseCommand(s *settings) *cobra.Command {
	var in api.ReleaseArgs
	cmd := leaseCommand("release", "Give a lease up unfinished", &in.LeaseArgs, func(cmd *cobra.Command) (string, error) {
		end, err := callHub[api.LeaseEnd](cmd, s, "release_issue", in)
		return describeEnd(api.Completion{LeaseEnd: end}), err
	})
	cmd.Flags().StringVarP(&in.Reason, "reason", "r", "given up from the terminal", "why, for the next holder")
	cmd.Flags().BoolVar(&in.ProviderFailed, "provider-failed", false, "the model's provider failed, not the work, so it costs no attempt")
	costFlag(cmd, &in.Usage)
	return cmd
}
