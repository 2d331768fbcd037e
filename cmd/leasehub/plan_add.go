package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/deps"
	"github.com/leasehub/leasehub/internal/text"
)

// planAdder opens those issues of a plan that a project lacks. It knows an issue by its title.
type planAdder struct {
	cmd    *cobra.Command
	s      *settings
	common api.CreateIssueArgs // the project, and what the flags add to each issue
}

func addPlan(a planAdder, file string, dryRun bool) error {
	p, err := loadPlan(a.cmd, file)
	if err != nil {
		return err
	}
	if dryRun {
		printPlan(a.cmd, p)
		return nil
	}
	return a.add(p)
}

func loadPlan(cmd *cobra.Command, file string) (plan, error) {
	var data []byte
	var err error
	if file == "-" {
		data, err = io.ReadAll(cmd.InOrStdin())
	} else {
		data, err = os.ReadFile(file)
	}
	if err != nil {
		return nil, exitUsage.errorf("cannot read the plan: %v", err)
	}
	p, err := readPlan(file, data)
	if err != nil {
		return nil, exitUsage.errorf("nothing was added from %s: %v", file, err)
	}
	return p, nil
}

// printPlan shows how a plan was read.
func printPlan(cmd *cobra.Command, p plan) {
	for _, e := range p {
		var after []string
		for _, earlier := range e.earlier {
			after = append(after, earlier.title)
		}
		fmt.Fprintln(cmd.OutOrStdout(), e.title)
		printField(cmd, "  Labels", strings.Join(e.labels, ", "))
		printField(cmd, "  After", strings.Join(append(after, e.existing...), "; "))
		if e.body != "" {
			fmt.Fprintln(cmd.OutOrStdout(), "  | "+strings.ReplaceAll(text.Clean(e.body), "\n", "\n  | "))
		}
	}
}

func (a planAdder) add(p plan) error {
	var added int
	for i, e := range p {
		// An earlier run may have opened an issue and lost the reply, so the first search asks the forge.
		found, err := a.find(e.title, i == 0)
		if e.number = found; err == nil && found != 0 {
			err = a.keep(e)
		} else if err == nil {
			err = a.open(e)
		}
		if err != nil {
			return fmt.Errorf("stopped at %q after adding %d, and the same command goes on from there: %w", e.title, added, err)
		}
		if found == 0 {
			added++
		}
	}
	fmt.Fprintf(a.cmd.OutOrStdout(), "Added %d; %d existed already.\n", added, len(p)-added)
	return nil
}

// find returns the last issue with a title, open or closed, or 0.
func (a planAdder) find(title string, fresh bool) (number int, err error) {
	in := api.ListIssuesArgs{ProjectArgs: a.common.ProjectArgs, Query: title, Fresh: fresh}
	for more := true; more; more = in.Cursor != "" {
		page, err := callHub[api.Issues](a.cmd, a.s, "list_issues", in)
		if err != nil {
			return 0, err
		}
		for _, is := range page.Issues {
			if nameKey(is.Title) == nameKey(title) {
				number = is.IssueNumber
			}
		}
		in.Cursor, in.Fresh = page.NextCursor, false
	}
	return number, nil
}

// blockers needs the numbers of the entries that come earlier.
func (e *plannedIssue) blockers() []string {
	refs := slices.Clone(e.existing)
	for _, earlier := range e.earlier {
		refs = append(refs, fmt.Sprint("#", earlier.number))
	}
	return refs
}

func (a planAdder) open(e *plannedIssue) error {
	in := a.common
	in.Title, in.Body, in.Labels = e.title, deps.Declare(e.body, e.blockers()), slices.Concat(e.labels, in.Labels)
	issue, err := callHub[api.CreatedIssue](a.cmd, a.s, "create_issue", in)
	if e.number = issue.IssueNumber; err == nil {
		a.report("Added", issue.Project, e, e.blockers())
	}
	return err
}

// keep leaves an issue as it is, but for the dependencies that the plan has gained.
func (a planAdder) keep(e *plannedIssue) error {
	named := api.IssueArgs{ProjectArgs: a.common.ProjectArgs, Number: api.Number(e.number)}
	issue, err := readWholeIssue(a.cmd, a.s, api.GetIssueArgs{IssueArgs: named})
	if err != nil {
		return err
	}
	have, _ := deps.Parse(issue.Body)
	missing := slices.DeleteFunc(e.blockers(), func(name string) bool {
		ref, _ := deps.ParseRef(name) // The plan has been checked.
		return slices.Contains(have, ref)
	})
	if !strings.Contains(nameKey(issue.Body), nameKey(e.body)) {
		fmt.Fprintf(a.cmd.ErrOrStderr(), "Warning: #%d has the title %q, but not the plan's text. If it is other work, give the entry another title.\n", e.number, e.title)
	}
	if len(missing) == 0 || issue.State == "closed" {
		a.report("Exists", issue.Project, e, nil)
		return nil
	}
	update := api.UpdateIssueArgs{ProjectArgs: named.ProjectArgs, Number: named.Number, Body: new(deps.Declare(issue.Body, missing))}
	if _, err = callHub[api.UpdatedIssue](a.cmd, a.s, "update_issue", update); err == nil {
		a.report("Updated", issue.Project, e, missing)
	}
	return err
}

func (a planAdder) report(what, project string, e *plannedIssue, after []string) {
	line := fmt.Sprintf("%s %s#%d %s", what, project, e.number, e.title)
	if len(after) > 0 {
		line += " (after " + strings.Join(after, ", ") + ")"
	}
	fmt.Fprintln(a.cmd.OutOrStdout(), text.Line(line))
}
