package board

import (
	"cmp"
	"math"
	"slices"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
)

// A reportView is the report, or the start of each of its lists.
type reportView struct {
	Project, Period string
	Periods         []string
	CostUSD         float64
	WithoutCost     int // leases
	Parts           []reportPart
}

// A reportPart is the rows under one heading.
type reportPart struct {
	Kind, Title, Empty string
	Rows               []api.ReportRow
	Total              int
}

// Cut reports whether the whole report has more rows here.
func (p reportPart) Cut() bool { return p.Total > len(p.Rows) }

// Empty reports whether there is neither a row nor a cost.
func (r reportView) Empty() bool {
	return r.CostUSD == 0 && !slices.ContainsFunc(r.Parts, func(p reportPart) bool { return p.Total > 0 })
}

func (v *visit) reportArgs() api.ReportArgs {
	return api.ReportArgs{SeveralProjectsArgs: api.SeveralProjectsArgs(v.projectArgs()), Since: cmp.Or(v.value("since"), "24h")}
}

func (v *visit) getReport(in api.ReportArgs) (api.Report, error) {
	return call[api.Report](v, "get_report", in)
}

// viewReport shows at most some rows of each list.
func viewReport(in api.ReportArgs, r api.Report, most int) reportView {
	part := func(kind, title, empty string, rows []api.ReportRow, total int) reportPart {
		return reportPart{kind, title, empty, rows[:min(len(rows), most)], total}
	}
	view := reportView{Project: in.Project, Period: in.Since, Periods: []string{"8h", "24h", "7d", "30d"}, CostUSD: r.CostUSD, WithoutCost: r.WithoutCost, Parts: []reportPart{
		part("needs-you", "Needs you", "Nothing is stuck.", r.NeedsYou, r.Totals.NeedsYou),
		part("awaiting-review", "Awaiting review", "Nothing waits for a review.", r.AwaitingReview, r.Totals.AwaitingReview),
		part("landed", "Landed", "Nothing has landed.", r.Landed, r.Totals.Landed),
	}}
	if len(r.Landing) > 0 {
		view.Parts = slices.Insert(view.Parts, 2, part("landing", "Landing", "", r.Landing, r.Totals.Landing))
	}
	return view
}

// reportStart returns the first rows of each list, or nil for a visitor who is no manager.
func (v *visit) reportStart() (*reportView, error) {
	if !v.caller.Role.Includes(coordinator.Manager) {
		return nil, nil
	}
	in := v.reportArgs()
	first, err := v.getReport(in)
	if err != nil {
		return nil, err
	}
	return new(viewReport(in, first, shownRows)), nil
}

// report is not live, since it reads every page.
func (v *visit) report() error {
	in := v.reportArgs()
	whole, err := api.WholeReport(in, v.getReport)
	if err != nil {
		return err
	}
	return v.show(page[reportView]{Name: "report", Title: "Report", Content: viewReport(in, whole, math.MaxInt)})
}
