package main

import (
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/cli/runner"
)

func TestTheTableOfSlotsFitsItsScreen(t *testing.T) {
	t.Parallel()
	status := runner.Status{Slots: make([]runner.Slot, 50), Idle: "blocked", Completed: 3, Usage: api.Usage{CostUSD: 4.5}}
	status.Slots[0] = runner.Slot{
		Issue: "api#7", Title: unruly, Started: time.Now(), LastLine: strings.Repeat("日本語", 40) + unruly, Usage: api.Usage{OutputTokens: 900},
	}
	table := slotTable(status, 80, 10)
	wantIn(t, table, "api#7", "900 tokens", "日本語", "blocked", "3 completed, 0 released, 0 lost; reported cost: $4.50")
	if lines := strings.Count(table, "\n"); lines >= 10 || hasControls(table) {
		t.Errorf("the table has %d lines: %q", lines, table)
	}
	for line := range strings.Lines(table) {
		if columns(strings.TrimSuffix(line, "\n")) >= 80 {
			t.Errorf("this line would wrap: %s", line)
		}
	}
}
