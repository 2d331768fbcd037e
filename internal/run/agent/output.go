package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/text"
)

const (
	maxEventBytes = 4 << 20 // of a longer line only the start is kept
	maxShownBytes = 200
)

// progress is what a program has told of itself so far.
type progress struct {
	usage   api.Usage
	cached  int64 // how many of the input tokens came from the provider's cache
	doing   string
	summary string
	// finished is whether it has told its total, which it does only as it ends.
	finished bool
	// failure is the provider's, if the program has not recovered from it.
	failure string
}

// A reader notes what a line of a program's output says, and reports whether it was one of the
// program's events. What the agent's tools print is quoted within events, so it is never taken for one.
type reader interface {
	read(line []byte, p *progress) bool
}

// Output follows an agent's merged stdout and stderr. It is safe for concurrent use.
type Output struct {
	price       config.Price
	noLoginCode int
	// printsEvents is false for a profile's own command, which may lack the flags for that.
	printsEvents bool

	mu      sync.Mutex
	reader  reader // nil for a plain command
	partial []byte
	begun   bool // whether there has been an event
	progress
}

// OutputOf follows one run of a profile's program, and puts the profile's price on tokens that come with no cost.
func OutputOf(w config.Worker) *Output {
	o := &Output{price: w.Price}
	if p, known := presets[w.Preset]; known {
		o.reader, o.noLoginCode, o.printsEvents = p.newReader(), p.noLoginCode, len(w.Command) == 0
	}
	return o
}

// Write never fails.
func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for piece := range bytes.Lines(p) {
		o.partial = append(o.partial, piece[:min(len(piece), maxEventBytes-len(o.partial))]...)
		if piece[len(piece)-1] == '\n' {
			o.take(bytes.TrimSpace(o.partial))
			o.partial = o.partial[:0]
		}
	}
	return len(p), nil
}

func (o *Output) take(line []byte) {
	switch {
	case o.reader != nil && o.reader.read(line, &o.progress):
		o.begun = true
	case !o.begun || bytes.HasPrefix(line, []byte("leasehub: ")): // Among events, the rest is warnings and stack traces.
		o.doing = cmp.Or(plainLine(line), o.doing)
	}
}

// plainLine returns a line as a terminal would leave it, and nothing for JSON.
func plainLine(line []byte) string {
	line = line[bytes.LastIndexByte(line, '\r')+1:]
	if bytes.HasPrefix(line, []byte("{")) || bytes.HasPrefix(line, []byte("[")) && json.Valid(line) {
		return ""
	}
	return short(string(line))
}

func short(said string) string {
	said, _ = text.Cut(strings.TrimSpace(said), 10*maxShownBytes)
	return text.Shorten(text.Line(text.Printed(said)), maxShownBytes)
}

// Usage is the total so far. Its input tokens include those read from a cache.
func (o *Output) Usage() api.Usage { return o.UsageOr(api.Usage{}) }

// UsageOr is Usage, or else, if the output has told of none, what the agent wrote in its UsageFile.
func (o *Output) UsageOr(written api.Usage) api.Usage {
	o.mu.Lock()
	defer o.mu.Unlock()
	used := o.usage
	if used == (api.Usage{Model: used.Model}) {
		used = written
	}
	if used.CostUSD == 0 {
		cached := min(o.cached, used.InputTokens)
		used.CostUSD = (float64(used.InputTokens-cached)*o.price.Input + float64(cached)*cmp.Or(o.price.CachedInput, o.price.Input) +
			float64(used.OutputTokens)*o.price.Output) / 1e6
	}
	return used
}

// LastLine says in a few words what the agent is doing.
func (o *Output) LastLine() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.reader == nil {
		return cmp.Or(plainLine(bytes.TrimSpace(o.partial)), o.doing)
	}
	return o.doing
}

// Summary is the agent's final message, if its program marks one.
func (o *Output) Summary() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.TrimSpace(o.summary)
}

// Finished reports whether the program has said its last, and so spends no more.
func (o *Output) Finished() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.finished
}

// Begun reports whether the program has printed an event.
func (o *Output) Begun() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.begun
}

// Unstarted reports whether an exit code means that a program which has shown no sign of work never came to its task.
func (o *Output) Unstarted(exitCode int) bool {
	return CannotRun(exitCode) || exitCode != 0 && o.printsEvents
}

// CannotRun reports whether an exit code is bash's for a program that is missing or cannot be executed.
func CannotRun(exitCode int) bool {
	const cannotExecute, notFound = 126, 127
	return exitCode == cannotExecute || exitCode == notFound
}

// ProviderFailure says why the model's provider failed a run that ended with exitCode, and is empty
// if it did not. A run that was stopped while its program waited to try the provider again counts.
func (o *Output) ProviderFailure(exitCode int) string {
	last := o.LastLine()
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case exitCode == 0:
		return ""
	case o.failure == "" && exitCode == o.noLoginCode:
		return "bad key: " + last
	case o.failure != "" || exitCode != ExitProviderFailed:
		return o.failure
	}
	return strings.TrimSuffix(fmt.Sprintf("it exited with %d: %s", exitCode, last), ": ")
}

// toolInput has the arguments by which the programs' tools say what they act on.
type toolInput struct {
	Command  string `json:"command"`
	FilePath string `json:"file_path"`
	Pattern  string `json:"pattern"`
}

func (in toolInput) describe(tool string) string {
	return short(tool + " " + cmp.Or(in.Command, in.FilePath, in.Pattern))
}

// decode reads an event. A field of another type than expected is left out, since the programs' tools and versions differ.
func decode[T any](line []byte) (event T, ok bool) {
	if !bytes.HasPrefix(line, []byte("{")) || !json.Valid(line) {
		return event, false
	}
	_ = json.Unmarshal(line, &event)
	return event, true
}
