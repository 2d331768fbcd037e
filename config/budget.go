package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Budget bounds what workers may report as spent, in US dollars. Zero means no limit, and is
// written off. Too low parks work half done; too high lets a loop run up a bill.
type Budget struct {
	// PerIssue parks an issue whose leases have cost that much since a person last queued it.
	// A project's takes the place of the hub's.
	PerIssue float64

	// PerDay stops claims while the leases of the last 24 hours have cost that much. The
	// hub's is for all projects together, and holds beside a project's own.
	PerDay float64
}

func (b *Budget) keys() keyTable {
	return keyTable{
		"per_issue": parsed(&b.PerIssue, parseBudget),
		"per_day":   parsed(&b.PerDay, parseBudget),
	}
}

func parseBudget(text string) (float64, error) {
	if strings.EqualFold(text, "off") {
		return 0, nil
	}
	usd, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || usd == 0 || !isAmount(usd) {
		return 0, fmt.Errorf("invalid amount %s; write US dollars above 0, such as 20 or 7.50, or off", quote(text))
	}
	return usd, nil
}

func isAmount(usd float64) bool { return usd >= 0 && !math.IsInf(usd, 1) }

// checkBrakes finds what only a project that was built by hand can have wrong.
func (p *ProjectConfig) checkBrakes(found *problems) {
	if !isAmount(p.Budget.PerIssue) || !isAmount(p.Budget.PerDay) {
		found.addf("budget", "invalid amount; give US dollars, or 0 for no limit")
	}
	if p.MaxOpenPRs < 0 {
		found.addf("max_open_prs", "is negative; give 0 for no limit")
	}
}
