package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/api"
)

// The files of $LEASEHUB_ARTIFACTS in which an agent may tell of its turn.
const (
	ReportFile = "report.json"
	UsageFile  = "usage.json"
)

// ExitProviderFailed is the exit code by which a command says that its provider failed, not its work.
const ExitProviderFailed = 75

// Instructions tells a profile's agent of those files. It ends in a list, to which a caller may
// add lines. A preset's program counts its own usage, so its model is not asked to guess.
func Instructions(w config.Worker) string {
	const report = `You may leave these in $LEASEHUB_ARTIFACTS:
- ` + ReportFile + `: {"status": "done, partial or blocked", "summary": "...", "checks": ["what you ran, and its result"], "risks": ["..."]}
`
	if w.Preset != "" {
		return report
	}
	return report + "- " + UsageFile + `, for this turn: {"model": "...", "input_tokens": 0, "output_tokens": 0, "cost_usd": 0}` + "\n"
}

// Report is what an agent says of its turn. Nothing has checked, masked or shortened it.
type Report struct {
	Status, Summary string
	Checks, Risks   []string // at most ten of each
	// Only a runner acts on the rest: a question for a person, that the issue is too hard, the
	// parts to split it into, and a reviewer's verdict with its comments.
	Question string
	Escalate bool
	Parts    []api.Part
	Verdict  string
	Comments []api.LineComment
}

// ParseReport reads a ReportFile.
func ParseReport(content []byte) (Report, error) {
	var written struct {
		Report
		Checks, Risks entries
	}
	if err := json.Unmarshal(withoutMark(content), &written); err != nil {
		return Report{}, err
	}
	r := written.Report
	r.Checks, r.Risks, r.Question = written.Checks, written.Risks, strings.TrimSpace(r.Question)
	r.Verdict = strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(strings.TrimSpace(r.Verdict)))
	if r.Status+r.Summary+r.Question+r.Verdict == "" && !r.Escalate && len(r.Parts) == 0 {
		return Report{}, errors.New("it has neither status nor summary")
	}
	return r, nil
}

// ParseUsage reads a UsageFile. The model's name is as it was written.
func ParseUsage(content []byte) (api.Usage, error) {
	var written struct {
		Model        string  `json:"model"`
		InputTokens  uint32  `json:"input_tokens"`
		OutputTokens uint32  `json:"output_tokens"`
		CostUSD      float64 `json:"cost_usd"`
	}
	if err := json.Unmarshal(withoutMark(content), &written); err != nil {
		return api.Usage{}, err
	}
	if written.CostUSD < 0 || written.CostUSD > 1e9 {
		return api.Usage{}, errors.New("cost_usd is out of range")
	}
	return api.Usage{Model: written.Model, InputTokens: int64(written.InputTokens), OutputTokens: int64(written.OutputTokens), CostUSD: written.CostUSD}, nil
}

// withoutMark drops a byte order mark.
func withoutMark(content []byte) []byte { return bytes.TrimPrefix(content, []byte("\ufeff")) }

// entries is a list in a report. A model is as apt to write one text, or objects, as a list of texts.
type entries []string

func (e *entries) UnmarshalJSON(content []byte) error {
	items := []json.RawMessage{content}
	_ = json.Unmarshal(content, &items) // What is no list stays the one item.
	for _, item := range items[:min(len(items), 10)] {
		said := string(item)
		_ = json.Unmarshal(item, &said) // What is no text stays JSON.
		*e = append(*e, said)
	}
	return nil
}
