package delegate

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/run/agent"
	"github.com/leasehub/leasehub/internal/run/runs"
	"github.com/leasehub/leasehub/internal/run/task"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

// shownLine masks first, since a secret that has been cut is no longer found.
func shownLine(secrets task.Secrets, said string, limit int) string {
	return text.Shorten(text.Line(secrets.Mask(said)), limit)
}

func shownLines(secrets task.Secrets, entries []string) (lines []string) {
	for _, said := range entries {
		lines = append(lines, shownLine(secrets, said, 200))
	}
	return lines
}

func readArtifact[T any](r runs.Run, name string, parse func([]byte) (T, error)) (value T, err error) {
	content, err := r.ReadArtifact(name)
	if err != nil {
		return value, err
	}
	return parse(content)
}

func invalidFile(name string, err error) string {
	return "The worker's " + name + " is invalid: " + text.Shorten(text.Line(err.Error()), 200) + "."
}

// readReport falls back on the agent's final message.
func (s *Service) readReport(r runs.Run, output *agent.Output) api.WorkerReport {
	written, err := readArtifact(r, agent.ReportFile, agent.ParseReport)
	switch missing := errors.Is(err, os.ErrNotExist); {
	case missing && output.Summary() != "":
		written.Summary = output.Summary()
	case missing:
		return api.WorkerReport{Problem: "The worker left no " + agent.ReportFile + "."}
	case err != nil:
		return api.WorkerReport{Problem: invalidFile(agent.ReportFile, err)}
	}
	secrets := s.Runs.Secrets(r)
	return api.WorkerReport{
		Status: shownLine(secrets, written.Status, 40), Summary: text.Shorten(text.Clean(secrets.Mask(written.Summary)), 1500),
		Checks: shownLines(secrets, written.Checks), Risks: shownLines(secrets, written.Risks),
	}
}

func (s *Service) addUsage(d *Delegation, output *agent.Output) {
	written, err := readArtifact(d.Run, agent.UsageFile, agent.ParseUsage)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		d.Report.Problem = text.Line(d.Report.Problem + " " + invalidFile(agent.UsageFile, err))
	}
	used := output.UsageOr(written)
	d.Usage.Model = cmp.Or(shownLine(s.Runs.Secrets(d.Run), used.Model, 90), d.Usage.Model)
	d.Usage.InputTokens += used.InputTokens
	d.Usage.OutputTokens += used.OutputTokens
	d.Usage.CostUSD += used.CostUSD
}

// chargeLease tells a run's lease what all its delegated runs have used, so that
// budgets count work that is never promoted. A lease takes a total, so a repeat is harmless.
func (s *Service) chargeLease(ctx context.Context, d *Delegation) error {
	if d.LeaseID == "" || d.Usage == (coordinator.Usage{}) {
		return nil
	}
	others, err := store.Get(ctx, s.DB, func(tx *store.Tx) ([]coordinator.Usage, error) {
		return store.All(tx, func(row store.Row) (u coordinator.Usage, err error) {
			err = row.Scan(&u.InputTokens, &u.OutputTokens, &u.CostUSD)
			return u, err
		}, `SELECT d.input_tokens, d.output_tokens, d.cost_usd FROM delegations d JOIN runs r ON r.id = d.run WHERE r.lease_id = $1 AND r.id <> $2`, d.LeaseID, d.ID)
	})
	if err != nil {
		return err
	}
	total := d.Usage
	for _, used := range others {
		total.InputTokens += used.InputTokens
		total.OutputTokens += used.OutputTokens
		total.CostUSD += used.CostUSD
	}
	_, err = s.Coordinator.KeepAlive(ctx, d.Holder(), d.LeaseID, total)
	if _, refused := errors.AsType[*api.Error](err); refused && !errors.Is(err, store.ErrUnavailable) {
		return nil // The lease has ended, perhaps over this very cost, and run_status shows that.
	}
	return err
}
