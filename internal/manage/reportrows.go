package manage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/run/runs"
)

// A heading is a list of the report.
type heading int

const (
	landed heading = iota
	landing
	awaitingReview
	needsYou
)

type reportRow struct {
	api.ReportRow
	heading heading
	outcome coordinator.Outcome // zero unless it is an issue that Outcomes has listed
}

// A subject is an issue or a pull request, which share their numbers.
type subject struct {
	project string
	number  int
}

// reportRows joins all that concerns an issue or its pull request in one row. What is added later overrules.
type reportRows struct {
	all      []*reportRow
	byNumber map[subject]*reportRow
	// unread counts the issues that would follow all these rows.
	unread map[heading]int
}

// about returns the row of an issue or a pull request, which is new if neither has one.
func (r *reportRows) about(project string, issue, pull int) *reportRow {
	row := cmp.Or(r.byNumber[subject{project, issue}], r.byNumber[subject{project, pull}])
	if row == nil {
		row = r.add(project, issue, pull)
	}
	return row
}

func (r *reportRows) add(project string, issue, pull int) *reportRow {
	row := &reportRow{ReportRow: api.ReportRow{Project: project, IssueNumber: issue, PRNumber: pull}}
	r.all = append(r.all, row)
	for _, number := range []int{issue, pull} {
		if number != 0 {
			r.byNumber[subject{project, number}] = row
		}
	}
	return row
}

func (r *reportRows) addOutcome(o coordinator.Outcome) {
	row := r.add(o.Project.Name, o.Number, o.PRNumber)
	row.outcome, row.Title, row.URL, row.Rounds = o, o.Title, o.URL, o.Rounds
	switch row.heading = awaitingReview; {
	case !o.LandedAt.IsZero():
		row.heading, row.Reason = landed, "it was merged"
	case o.Status == coordinator.NothingHandedIn:
		row.Reason = "it was completed, but nothing was handed in: no commits and no pull request. Queue it again, or close it if nothing needed doing"
		fallthrough
	case o.Status == "needs-human", o.Status == "queued":
		row.heading, row.Command = needsYou, fmt.Sprintf("leasehub issue queue %d --project %s", o.Number, o.Project.Name)
	case o.Project.Review.Approvals > 0:
		row.Reason = "it waits for a reviewing agent"
	case o.PRNumber != 0:
		row.Reason = fmt.Sprintf("pull request #%d waits for a person to review and merge it", o.PRNumber)
	default:
		row.Reason = "it was completed, and has no pull request"
	}
	r.unread[row.heading]--
}

func (r *reportRows) addBrake(b coordinator.Brake) {
	row := r.add(b.Project, 0, 0)
	row.heading, row.Reason = needsYou, b.String()
	switch b.Reason {
	case coordinator.ReasonPaused:
		row.Title, row.Reason, row.Command = "Work is paused", b.Detail, strings.TrimSpace("leasehub resume "+b.Project)
	case coordinator.ReasonBudget:
		row.Title = "The day's budget is spent"
	default:
		row.Title = "Too many pull requests are open"
	}
}

func (r *reportRows) addUnusable(project, why string) {
	if why != "" {
		row := r.add(project, 0, 0)
		row.heading, row.Title, row.Reason, row.Command = needsYou, "The project hands out no work", why, "leasehub doctor"
	}
}

func (r *reportRows) addVerifyFault(e events.Event) {
	row := r.add(e.Project, 0, 0)
	row.heading, row.Title, row.Reason, row.Command = needsYou, "The verify command cannot run", e.Detail, "leasehub doctor --verify"
}

func (r *reportRows) addQueueProblem(q api.MergeQueue) {
	if q.Problem == "" {
		return
	}
	row := r.add(q.Project, 0, 0)
	row.heading, row.Title, row.Reason, row.Command = needsYou, "The merge queue is held up", q.Problem, "leasehub doctor"
	if q.Paused {
		row.Title, row.Command = "The merge queue is paused", "leasehub merge resume --project "+q.Project
	}
}

func (r *reportRows) addEntry(e api.MergeEntry) {
	row := r.about(e.Project, e.IssueNumber, e.PRNumber)
	if row.outcome.Project != nil && row.heading != awaitingReview {
		return // Its issue has just moved on.
	}
	row.Title, row.URL, row.Reason, row.heading = e.Title, cmp.Or(e.URL, row.URL), e.Describe(), awaitingReview
	switch {
	case e.State.InQueue():
		row.heading = landing
	case e.State == api.MergeBlocked:
		row.heading, row.Command = needsYou, fmt.Sprintf("leasehub merge add %d --project %s", cmp.Or(e.PRNumber, e.IssueNumber), e.Project)
	case e.ActionID != "":
		row.ActionID, row.Command = e.ActionID, "leasehub approve "+e.ActionID
	}
}

func (r *reportRows) addStrandedReview(review coordinator.StrandedReview) {
	row := r.about(review.Project, review.Issue, review.PRNumber)
	row.heading, row.Reason, row.Command = needsYou, review.Reason, "leasehub work --kind review --project "+review.Project
}

func (r *reportRows) addStuckWrite(w coordinator.StuckWrite) {
	if w.Permanent {
		row := r.about(w.Project, w.IssueNumber, 0)
		row.heading, row.Title, row.Reason, row.Command = needsYou, cmp.Or(row.Title, "A write to the forge is stuck"), w.Problem, "leasehub doctor"
	}
}

func (r *reportRows) addAction(a actions.Action) {
	issue, pull, heading := a.Number, 0, needsYou
	if a.Tool == "merge_pr" {
		issue, pull, heading = 0, a.Number, awaitingReview
	}
	row := r.about(a.Project, issue, pull)
	if row.ActionID == a.ID {
		return
	}
	row.heading, row.Title, row.URL = heading, cmp.Or(row.Title, a.Summary), cmp.Or(a.URL, row.URL)
	row.Reason, row.ActionID, row.Command = a.Requester+" asks for approval: "+a.Summary, a.ID, "leasehub approve "+a.ID
}

// addFullDisk has a row for a disk that is down to its reserve, and one for each issue of
// the named projects whose work waits for room.
func (r *reportRows) addFullDisk(full error, waiting []runs.Shortage, names []string) {
	const command = "leasehub run list"
	if full != nil {
		row := r.add("", 0, 0)
		row.heading, row.Command, row.Reason = needsYou, command, full.Error()+". New runs and pushes are refused until there is room"
	}
	for _, w := range waiting {
		if slices.Contains(names, w.Project) {
			row := r.about(w.Project, w.IssueNumber, 0)
			row.heading, row.Command, row.Reason = needsYou, command, w.Reason
		}
	}
}
