package runs

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/run/agent"
	"github.com/leasehub/leasehub/internal/run/task"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Document is a part of a file that a task left in the artifact folder.
type Document struct {
	Found      bool
	Text       string
	NotUTF8    bool
	NextOffset int64 // 0 if this is the end
	// Steps is a roster's, if it is the JSON that a roster should be.
	Steps []api.Step
	// Names lists the reports, when the one asked for is not found.
	Names []string
}

const reportsDir = "reports"

// Plan reads plan.md.
func (s *Service) Plan(ctx context.Context, caller coordinator.Caller, id string, offset int64) (Document, error) {
	r, err := s.Open(ctx, caller, id)
	if err != nil {
		return Document{}, err
	}
	return s.document(r, offset, "plan.md")
}

// Roster reads roster.json, a list of steps that may lie under the key "steps".
func (s *Service) Roster(ctx context.Context, caller coordinator.Caller, id string, offset int64) (Document, error) {
	r, err := s.Open(ctx, caller, id)
	if err != nil {
		return Document{}, err
	}
	doc, err := s.document(r, offset, "roster.json")
	var roster struct{ Steps []api.Step }
	if json.Unmarshal([]byte(doc.Text), &roster) == nil || json.Unmarshal([]byte(doc.Text), &roster.Steps) == nil {
		secrets := s.Secrets(r) // Again, for those that JSON had escaped.
		for _, step := range roster.Steps {
			doc.Steps = append(doc.Steps, api.Step{Name: secrets.Mask(step.Name), State: secrets.Mask(step.State)})
		}
	}
	return doc, err
}

// Report reads reports/NAME, or else reports/NAME.md.
func (s *Service) Report(ctx context.Context, caller coordinator.Caller, id, name string, offset int64) (doc Document, err error) {
	r, err := s.Open(ctx, caller, id)
	if err != nil {
		return doc, err
	}
	if name != "" {
		if !filepath.IsLocal(name) || !fs.ValidPath(name) {
			return doc, api.Invalid("%q is not the name of a report", text.Shorten(name, 200))
		}
		doc, err = s.document(r, offset, path.Join(reportsDir, name), path.Join(reportsDir, name+".md"))
	}
	if err == nil && !doc.Found {
		doc.Names = r.reportNames()
	}
	return doc, err
}

// document reads the first of the names that exists.
func (s *Service) document(r Run, offset int64, names ...string) (doc Document, refusal error) {
	for _, name := range names {
		file, size, err := task.OpenFile(r.artifactsDir(), name)
		if err != nil {
			if !errors.Is(err, os.ErrNotExist) {
				refusal = api.Invalid("%s is not a plain file within the run's artifact folder", text.Shorten(text.Line(name), 200))
			}
			continue
		}
		secrets := s.Secrets(r)
		part, next, err := readPart(file, size, secrets.Past(file, min(offset, size)), false)
		if next == size {
			next = 0
		} else if held := secrets.Unfinished(part); held < len(part) { // Neither half of a secret would be masked.
			part, next = part[:len(part)-held], next-int64(held)
		}
		part = secrets.Mask(part)
		return Document{Found: true, Text: text.Clean(part), NotUTF8: !utf8.ValidString(part), NextOffset: next}, errors.Join(err, file.Close())
	}
	return doc, refusal
}

// Secrets returns the values of the variables that the run's worker is given.
func (s *Service) Secrets(r Run) task.Secrets {
	return task.SecretsOf(agent.Secrets(s.Config.Workers[r.Worker]))
}

// reportNames returns the first hundred.
func (r Run) reportNames() []string {
	root, err := os.OpenRoot(r.artifactsDir())
	if err != nil {
		return nil
	}
	defer root.Close()
	dir, err := root.OpenFile(reportsDir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(100) // What is no folder has no reports.
	for i, name := range names {
		names[i] = text.Name(name)
	}
	slices.Sort(names)
	return names
}

// Ledger is what a run has used.
type Ledger struct {
	Tasks    int
	TaskTime time.Duration // of those that have ended
	// Reported is what the holder gave when its lease ended.
	Reported coordinator.Usage
}

// Ledger adds up a run's usage, from the store.
func (s *Service) Ledger(ctx context.Context, caller coordinator.Caller, id string) (l Ledger, err error) {
	r, err := s.Open(ctx, caller, id)
	if err != nil {
		return l, err
	}
	tasks, err := s.tasks(ctx, `WHERE run = $1`, r.ID)
	if err != nil {
		return l, err
	}
	for _, t := range tasks {
		if l.Tasks++; t.Autopsy != nil {
			l.TaskTime += t.Autopsy.At.Sub(t.StartedAt)
		}
	}
	lease, err := s.lease(ctx, r)
	if lease != nil {
		l.Reported = lease.Usage
	}
	return l, err
}

// History returns up to limit events of a run after the one with an id, oldest first.
func (s *Service) History(ctx context.Context, caller coordinator.Caller, id string, afterID, limit int) ([]events.Event, error) {
	r, err := s.Open(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, s.DB, func(tx *store.Tx) ([]events.Event, error) {
		return events.First(tx, events.Filter{Projects: map[projects.Key]string{r.Key: r.Project}, Run: r.ID, AfterID: afterID}, limit)
	})
}
