package manage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Report is what has become of the work, with one row an issue at most.
type Report struct {
	Until                                     time.Time
	Landed, Landing, AwaitingReview, NeedsYou coordinator.Sample[api.ReportRow]
	Cost                                      coordinator.Cost
	// WithoutCost counts the leases of the period that have reported no cost.
	WithoutCost int
}

// maxConcerns bounds the waiting actions and the stuck writes that a report takes in.
const maxConcerns = 1000

// Report covers what has landed and what was spent since a moment, and how the rest stands
// now. Each list has up to limit rows, after those that are skipped. It makes no forge call.
func (s Service) Report(ctx context.Context, caller coordinator.Caller, project string, since time.Time, skip, limit int) (r Report, err error) {
	rows, err := s.reportRows(ctx, caller, project, since, skip+limit)
	if err != nil {
		return r, err
	}
	costs, err := s.Coordinator.Costs(ctx, caller, project, since)
	if err != nil {
		return r, err
	}
	r.Cost, r.WithoutCost = costs.Total, costs.WithoutCost
	lists := map[heading]*coordinator.Sample[api.ReportRow]{landed: &r.Landed, landing: &r.Landing, awaitingReview: &r.AwaitingReview, needsYou: &r.NeedsYou}
	err = s.DB.Read(ctx, func(tx *store.Tx) error {
		r.Until = tx.Now()
		for _, row := range rows.all {
			list := lists[row.heading]
			if list.Total++; list.Total <= skip || len(list.Items) == limit {
				continue
			}
			if err := s.addEffort(tx, row); err != nil {
				return err
			}
			row.Title, row.Reason = text.Shorten(row.Title, 120), text.Shorten(row.Reason, 400)
			list.Items = append(list.Items, row.ReportRow)
		}
		for heading, more := range rows.unread {
			lists[heading].Total += more
		}
		return nil
	})
	return r, err
}

// reportRows gathers enough rows to fill each list up to wanted.
func (s Service) reportRows(ctx context.Context, caller coordinator.Caller, project string, since time.Time, wanted int) (*reportRows, error) {
	queues, err := s.Merges.List(ctx, caller, project)
	if err != nil {
		return nil, err
	}
	pending, err := s.Actions(ctx, caller, project, []actions.Status{actions.Pending}, 0, maxConcerns)
	if err != nil {
		return nil, err
	}
	stuck, err := s.Coordinator.StuckWrites(ctx, caller, project, maxConcerns)
	if err != nil {
		return nil, err
	}
	stranded, err := s.Coordinator.StrandedReviews(ctx, caller, project)
	if err != nil {
		return nil, err
	}
	filter := coordinator.OutcomeFilter{Project: project, Since: since, Numbers: concerned(queues, pending.Items, stuck.Items, stranded)}
	filter.Limit = wanted + len(filter.Numbers) // Each of those may move to another list.
	outcomes, totals, err := s.Coordinator.Outcomes(ctx, caller, filter)
	if err != nil {
		return nil, err
	}
	rows := &reportRows{byNumber: make(map[subject]*reportRow), unread: map[heading]int{
		landed: totals["done"], awaitingReview: totals["needs-qc"], needsYou: totals["needs-human"] + totals["queued"] + totals[coordinator.NothingHandedIn],
	}}
	list, err := s.survey(caller, project)
	if err != nil {
		return nil, err
	}
	brakes, err := s.Coordinator.Brakes(ctx, caller, project)
	if err != nil {
		return nil, err
	}
	for _, b := range brakes {
		rows.addBrake(b)
	}
	neverRead, err := s.Coordinator.NeverRead(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range list {
		rows.addUnusable(p.Name, cmp.Or(s.Coordinator.WhyUnusable(p), neverRead[p.Key]))
	}
	faults, err := store.Get(ctx, s.DB, func(tx *store.Tx) ([]events.Event, error) { return verifyFaults(tx, list, since) })
	if err != nil {
		return nil, err
	}
	for _, fault := range faults {
		rows.addVerifyFault(fault)
	}
	for _, q := range queues {
		rows.addQueueProblem(q)
	}
	for _, o := range outcomes {
		rows.addOutcome(o)
	}
	for _, q := range queues {
		for _, e := range q.Entries {
			rows.addEntry(e)
		}
	}
	rows.addFullDisk(s.Runs.Disk.Check(), s.Runs.Shortages(), projects.Names(list))
	for _, review := range stranded {
		rows.addStrandedReview(review)
	}
	for _, w := range stuck.Items {
		rows.addStuckWrite(w)
	}
	for _, a := range slices.Backward(pending.Items) {
		rows.addAction(a)
	}
	return rows, nil
}

// verifyFaults returns each project's last fault of the verify command's environment, unless
// the command has passed since. It looks back as far as the report does, and a day at least.
func verifyFaults(tx *store.Tx, list []*projects.Project, since time.Time) (faults []events.Event, err error) {
	if dayAgo := tx.Now().Add(-24 * time.Hour); dayAgo.Before(since) {
		since = dayAgo
	}
	for _, p := range list {
		if p.Verify == "" {
			continue
		}
		filter := events.Filter{Projects: map[projects.Key]string{p.Key: p.Name}, Kinds: []events.Kind{events.VerifyBlocked, events.Verified}, Since: since}
		last, _, err := events.Latest(tx, filter, 1)
		if err != nil {
			return nil, err
		}
		if len(last) > 0 && last[0].Kind == events.VerifyBlocked {
			faults = append(faults, last[0])
		}
	}
	return faults, nil
}

// concerned returns the issues and pull requests of which there is more to say than their status.
func concerned(queues []api.MergeQueue, pending []actions.Action, stuck []coordinator.StuckWrite, stranded []coordinator.StrandedReview) (numbers []int) {
	for _, review := range stranded {
		numbers = append(numbers, review.Issue)
	}
	for _, q := range queues {
		for _, e := range q.Entries {
			numbers = append(numbers, cmp.Or(e.IssueNumber, e.PRNumber))
		}
	}
	for _, a := range pending {
		numbers = append(numbers, a.Number)
	}
	for _, w := range stuck {
		numbers = append(numbers, w.IssueNumber)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// addEffort looks up what only the rows that are shown need.
func (s Service) addEffort(tx *store.Tx, row *reportRow) error {
	if row.outcome.Project == nil {
		return nil
	}
	effort, err := s.Coordinator.EffortOf(tx, row.outcome)
	if row.CostUSD = effort.CostUSD; !effort.FirstClaim.IsZero() {
		row.Time = max(cmp.Or(row.outcome.LandedAt, tx.Now()).Sub(effort.FirstClaim), 0).Round(time.Second).String()
	}
	switch {
	case row.ActionID != "":
	case effort.Question != "":
		row.Command = fmt.Sprintf("leasehub issue answer %d --project %s 'YOUR ANSWER'", row.IssueNumber, row.Project)
	case effort.NeedsEdit:
		row.Command = fmt.Sprintf("leasehub issue show %d --project %s", row.IssueNumber, row.Project)
	case effort.ReviewLabel != "":
		row.Command = fmt.Sprintf("leasehub issue edit %d --project %s --add-label %s", row.IssueNumber, row.Project, text.ShellWord(effort.ReviewLabel))
	}
	row.Reason = cmp.Or(row.Reason, effort.WhyParked, "it is labelled as needing a person")
	return err
}
