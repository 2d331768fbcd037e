package pulls

import (
	"errors"
	"slices"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/branches"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Work is an issue that has been completed and is in review.
type Work struct {
	Issue    int
	Title    string
	Summary  string // its last holder's
	Priority int    // 0 is the most urgent
	// PersonQueued says that a person asked for the work, and no worker by itself.
	PersonQueued bool
	CompletedAt  time.Time
	// LastRework is why it last came back, if it did.
	LastRework Rework
	// PRNumber is its pull request. A local project has none, and Head is the commit to be merged.
	PRNumber int
	Head     string
}

// Completed returns a project's work that has an open pull request with all its commits, oldest first.
func (s *Service) Completed(tx *store.Tx, project projects.Key) ([]Work, error) {
	all, err := s.ListInReview(tx, project)
	if len(all) == 0 {
		return nil, err
	}
	open, err := store.All(tx, scanPull, selectPulls+`WHERE project = $1 AND state = 'open'
		AND number NOT IN (SELECT number FROM (`+SelectUndelivered+`) u WHERE project = $1)`, project)
	byIssue := make(map[int]Pull, len(open))
	for _, p := range open {
		byIssue[p.issue] = p
	}
	all = slices.DeleteFunc(all, func(w Work) bool { return byIssue[w.Issue].State != forge.PullOpen })
	for i, w := range all {
		all[i].PRNumber, all[i].Head = byIssue[w.Issue].Number, byIssue[w.Issue].head
	}
	return all, err
}

// Landed finishes an issue whose pull request the caller has seen merged. One that is
// leased again is left for a poll.
func (s *Service) Landed(tx *store.Tx, project projects.Key, issue, prNumber int) error {
	is, err := s.LockIssue(tx, project, issue)
	if is == nil || is.Leased() {
		return err
	}
	p, err := Load(tx, project, issue)
	if err != nil || p.Number != prNumber || p.State == forge.PullMerged {
		return err
	}
	p.State = forge.PullMerged
	return errors.Join(p.finish(tx, is), p.save(tx))
}

func (p Pull) finish(tx *store.Tx, is Issue) error {
	return errors.Join(branches.Merged(tx, p.project, p.issue), is.Merged(p.describe()+" was merged"))
}

// AddFeedback keeps what someone said of an issue's work for its next holder.
func (s *Service) AddFeedback(tx *store.Tx, project projects.Key, issue int, remarks ...forge.Remark) error {
	if is, err := s.LockIssue(tx, project, issue); is == nil {
		return err
	}
	p, err := Load(tx, project, issue)
	if err != nil {
		return err
	}
	p.addRemarks(remarks)
	return p.save(tx)
}
