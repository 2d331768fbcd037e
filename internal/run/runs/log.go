package runs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/run/task"
	"github.com/leasehub/leasehub/internal/text"
)

const (
	// MaxTail is the most lines of a log that one call gives, and maxLogBytes the most that it reads.
	MaxTail     = 2000
	maxLogBytes = 512 << 10
	// maxLineBytes is how much of a long line is shown, half from each end.
	maxLineBytes = 4000
	// outputBytes is the most that a part of a task's output takes up as JSON.
	outputBytes = 32_000
)

// Log is the end of a run's log, which is the output of its tasks in the order they started.
type Log struct {
	RunID string
	Lines []string
	// Truncated says that there is more before Lines, or that a line was cut.
	Truncated bool
	// NotUTF8 says that the lines are as text.Escape writes them.
	NotUTF8 bool

	read map[string]int64 // by task: how far Lines goes in its output
}

// Tail returns the last lines of a run's log, reading only what they need. If repo
// is not empty, the run must belong to it.
func (s *Service) Tail(ctx context.Context, caller coordinator.Caller, repo, id string, lines int) (*Log, error) {
	return s.tail(ctx, caller, repo, id, lines, false)
}

// tail leaves the line that a task is still printing to a caller who is following.
func (s *Service) tail(ctx context.Context, caller coordinator.Caller, repo, id string, lines int, following bool) (*Log, error) {
	if lines < 1 || lines > MaxTail {
		return nil, api.Invalid("tail must be from 1 to %d", MaxTail)
	}
	r, err := s.Open(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	if p, unknown := s.Registry.Get(repo); repo != "" && (unknown != nil || p.Key != r.Key) {
		return nil, ErrNoSuchRun
	}
	tasks, err := s.tasks(ctx, `WHERE run = $1 ORDER BY seq DESC`, r.ID)
	log := &Log{RunID: r.ID, read: make(map[string]int64)}
	budget := int64(maxLogBytes)
	for i := 0; i < len(tasks) && err == nil; i++ {
		err = withLog(tasks[i], func(file *os.File, size int64) error {
			if following && tasks[i].Autopsy == nil {
				size -= unfinishedLine(file, size)
			}
			log.read[tasks[i].ID] = size
			last, read, whole, err := lastLines(file, size, lines-len(log.Lines), budget)
			if budget -= read; !whole {
				log.Truncated, budget = true, 0
			}
			log.Lines = append(last, log.Lines...)
			return err
		})
	}
	log.NotUTF8 = spellLines(log.Lines)
	room := maxLogBytes // Escapes must not make the result larger than what was read.
	for i, line := range slices.Backward(log.Lines) {
		log.Truncated = log.Truncated || len(line) > maxLineBytes
		log.Lines[i] = showLine(line)
		for _, char := range log.Lines[i] {
			room -= text.JSONSize(char)
		}
		if room < 0 {
			log.Lines, log.Truncated = log.Lines[i+1:], true
			break
		}
	}
	return log, err
}

func spellLines(lines []string) (escaped bool) {
	parts := make([]*string, len(lines))
	for i := range lines {
		parts[i] = &lines[i]
	}
	return text.Spell(parts...)
}

func showLine(line string) string {
	// A progress bar redraws its line, and a terminal would show the last drawing.
	line = strings.TrimRight(line, "\r")
	line = line[strings.LastIndexByte(line, '\r')+1:]
	if len(line) > maxLineBytes {
		line = text.Shorten(line, maxLineBytes/2) + text.Tail(line, maxLineBytes/2)
	}
	return text.Printed(line)
}

// withLog runs fn on a task's output, unless that is not there or is no file.
func withLog(t Task, fn func(file *os.File, size int64) error) error {
	file, size, err := task.OpenFile(filepath.Split(t.files.Log()))
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, task.ErrNoFile) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	return fn(file, size)
}

// lastLines reads backwards, at most budget bytes, until it has so many lines. It
// says how much it read, and whether the lines are the whole file.
func lastLines(file io.ReaderAt, size int64, want int, budget int64) (lines []string, read int64, whole bool, err error) {
	var end []byte
	breaks := func() int { return bytes.Count(bytes.TrimSuffix(end, []byte("\n")), []byte("\n")) }
	for step := int64(8 << 10); read < min(size, budget) && breaks() < want; step *= 2 {
		block := make([]byte, min(step, min(size, budget)-read))
		read += int64(len(block))
		if _, err := file.ReadAt(block, size-read); err != nil {
			return nil, read, false, err
		}
		end = append(block, end...)
	}
	if read == 0 {
		return nil, 0, size == 0, nil
	}
	for skipped := 1; read < size && skipped < utf8.UTFMax && len(end) > 0 && !utf8.RuneStart(end[0]); skipped++ {
		end = end[1:] // The read began inside a character.
	}
	lines = strings.Split(strings.TrimSuffix(string(end), "\n"), "\n")
	if read < size && len(lines) > 1 {
		lines = lines[1:] // It is only the end of a line.
	}
	return lines[max(len(lines)-want, 0):], read, read == size && len(lines) <= want, nil
}

// Output is a part of what a task printed.
type Output struct {
	Task
	Text       string // the very bytes, which need not be UTF-8
	NextOffset int64
	Size       int64 // of all of it, so far
}

// Output reads a task's output from a byte offset, and never ends inside a character.
func (s *Service) Output(ctx context.Context, caller coordinator.Caller, id string, offset int64) (out Output, err error) {
	if _, out.Task, err = s.openTask(ctx, caller, id); err != nil {
		return out, err
	}
	err = withLog(out.Task, func(file *os.File, size int64) (err error) {
		out.Size = size
		out.Text, out.NextOffset, err = readPart(file, size, offset, out.Autopsy == nil)
		return err
	})
	return out, err
}

// readPart returns the text from an offset on that fits in a result, and the offset after it.
func readPart(file io.ReaderAt, size, offset int64, growing bool) (part string, next int64, err error) {
	offset = min(offset, size)
	data := make([]byte, min(size-offset, outputBytes))
	if _, err := file.ReadAt(data, offset); err != nil {
		return "", 0, err
	}
	part = text.Head(data, outputBytes, growing || offset+int64(len(data)) < size)
	return part, offset + int64(len(part)), nil
}
