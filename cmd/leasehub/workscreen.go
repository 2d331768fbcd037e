package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/cli/runner"
	"github.com/leasehub/leasehub/internal/text"
)

// workScreen prints a runner's lines. On a terminal it keeps a table of the slots below them.
type workScreen struct {
	out io.Writer

	mu     sync.Mutex
	status func() runner.Status // nil while there is no table
	height int                  // of the table as it was last drawn
}

func newWorkScreen(out io.Writer) *workScreen { return &workScreen{out: out} }

func (s *workScreen) log(line string) {
	s.draw(time.Now().Format(time.TimeOnly) + " " + text.Line(line) + "\n")
}

// show keeps the table up to date until end is called, which leaves the totals in its place.
func (s *workScreen) show(status func() runner.Status) (end func()) {
	ticker, ended := time.NewTicker(time.Second), make(chan struct{})
	if _, _, live := s.size(); live {
		s.setStatus(status)
		go func() {
			for {
				select {
				case <-ticker.C:
					s.draw("")
				case <-ended:
					return
				}
			}
		}()
	}
	return func() {
		close(ended)
		s.setStatus(nil)
		s.log(describeTotals(status()))
	}
}

func (s *workScreen) setStatus(status func() runner.Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status = status
}

// size reports false for anything but a terminal that can move its cursor.
func (s *workScreen) size() (width, height int, live bool) {
	file, isFile := s.out.(*os.File)
	if !isFile || os.Getenv("TERM") == "dumb" {
		return 0, 0, false
	}
	width, height, err := term.GetSize(int(file.Fd()))
	if width == 0 { // A terminal that nobody has given a size.
		width, height = 80, 24
	}
	return width, height, err == nil
}

// draw replaces the table by some lines, and draws it again below them.
func (s *workScreen) draw(lines string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.height > 0 {
		lines = fmt.Sprintf("\r\x1b[%dA\x1b[J", s.height) + lines
	}
	if s.height = 0; s.status != nil {
		width, height, _ := s.size()
		table := slotTable(s.status(), width, height)
		lines, s.height = lines+table, strings.Count(table, "\n")
	}
	_, _ = io.WriteString(s.out, lines) // The agents' work does not hang on it.
}

// slotTable fits a screen, since a line that wrapped or scrolled away could not be erased.
func slotTable(status runner.Status, width, height int) string {
	rows := [][]string{{"SLOT", "ISSUE", "TIME", "COST", "LAST LINE"}}
	for i, slot := range status.Slots[:min(len(status.Slots), max(height-4, 0))] {
		row := []string{strconv.Itoa(i + 1), "-", "", "", status.Idle}
		if slot.Issue != "" {
			row = []string{row[0], slot.Issue + " " + cutToColumns(text.Line(slot.Title), width/4),
				time.Since(slot.Started).Round(time.Second).String(), describeCost(slot.Usage), slot.LastLine}
		}
		rows = append(rows, row)
	}
	var table, fitted strings.Builder
	_ = printTable(&table, rows) // A builder takes all.
	for line := range strings.Lines("\n" + table.String() + describeTotals(status)) {
		fitted.WriteString(cutToColumns(strings.TrimSuffix(line, "\n"), width-1) + "\n")
	}
	return fitted.String()
}

func cutToColumns(s string, width int) string {
	for i, r := range s {
		if width -= columns(string(r)); width < 0 {
			return s[:i]
		}
	}
	return s
}

func describeTotals(status runner.Status) string {
	return fmt.Sprintf("%d completed, %d released, %d lost; reported cost: %s", status.Completed, status.Released, status.Lost, describeCost(status.Usage))
}

// describeCost gives tokens for an agent that reports no dollars.
func describeCost(used api.Usage) string {
	switch tokens := used.InputTokens + used.OutputTokens; {
	case used.CostUSD > 0:
		return fmt.Sprintf("$%.2f", used.CostUSD)
	case tokens > 0:
		return fmt.Sprintf("%d tokens", tokens)
	}
	return "none"
}
