package runner

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/leasehub/leasehub/internal/api"
)

// news is what heartbeats have brought, kept in a file that the agent can read while it works.
type news struct {
	mu       sync.Mutex
	told     document
	overlaps []int // the issues that it has been told of
}

func (a *attempt) newsFile() string { return filepath.Join(a.dir, "news.md") }

// noteNews takes in a heartbeat's news, if it has any, and writes the file whole: a new clone has none.
func (a *attempt) noteNews(beat api.Heartbeat, edited api.IssueText) error {
	n := &a.news
	n.mu.Lock()
	defer n.mu.Unlock()
	before := n.told.Len()
	if beat.IssueChanged {
		n.told.say("The issue has been edited, and now reads:")
		n.told.issueText(edited.Title, edited.Body)
	}
	n.told.comments(beat.NewComments)
	for _, o := range beat.Overlaps {
		if !slices.Contains(n.overlaps, o.IssueNumber) {
			n.overlaps = append(n.overlaps, o.IssueNumber)
			n.told.say("The unlanded issue #%d changes some of the same paths:", o.IssueNumber)
			n.told.quote(list("Paths:", o.Paths))
		}
	}
	if _, missing := os.Stat(a.newsFile()); n.told.Len() == before && missing == nil {
		return nil
	}
	// In place, since the sandbox has this very file.
	if err := os.WriteFile(a.newsFile(), []byte(n.told.String()), 0o600); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil // The attempt's folder is yet to be made, or gone.
}
