package coordinator

import (
	"context"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Issue is the hub's view of an issue. Its text has lost invisible characters but
// is otherwise as anyone may have written it.
type Issue struct {
	Project string
	Number  int
	Title   string
	Body    string
	URL     string
	Author  string
	Open    bool
	// Labels are as the forge will show them once the outbox has caught up.
	Labels    []string
	Assignees []string
	// Status is none, queued, claimed, needs-qc, needs-human, done, or the value of
	// someone else's status label.
	Status string
	// Readiness is ready, or why not: closed, claimed, not_queued, assigned,
	// blocked, phase, or saving while the work of its last lease is being saved. In an
	// [IssueDetail] or a [ListedIssue] it can also be locked.
	Readiness string
	Priority  string
	Attempts  int
	UpdatedAt time.Time
}

func (c *ForgeWorkCoordinator) view(is *issue) Issue {
	names := c.labels.asWanted(is.escalatedLabels(), is.want)
	for i, label := range names {
		names[i] = text.Line(label)
	}
	return Issue{
		Project:   is.project.Name,
		Number:    is.Number,
		Title:     is.Title,
		Body:      is.Body,
		URL:       is.URL,
		Author:    is.Author,
		Open:      is.Open,
		Labels:    names,
		Assignees: is.Assignees,
		Status:    statusName(is.status),
		Readiness: string(is.readiness),
		Priority:  c.priorityOf(is),
		Attempts:  is.attempts,
		UpdatedAt: is.UpdatedAt,
	}
}

// showLocked corrects the readiness by what blockedBy has found: only a lock holds a ready issue back.
func (is *Issue) showLocked(blockers []string) {
	if is.Readiness == string(ready) && len(blockers) > 0 {
		is.Readiness = string(heldLocked)
	}
}

// IssueDetail is an issue with all that the hub knows about it.
type IssueDetail struct {
	Issue
	Family
	BlockedBy []string
	Claim     *ClaimInfo // nil unless it is claimed
	Earlier   []Attempt
	// PRNumber, Commit and Undelivered are as in a [ClaimResult].
	PRNumber    int
	Commit      string
	Undelivered string
	// Comments must not be changed. CommentsError says why they are missing, if they are.
	Comments      []forge.Comment
	CommentsError string
	// WriteProblems says why a write to the forge has not arrived.
	WriteProblems []string
	// Rounds is how often its work has come back, and Rework why, until it is handed in again.
	Rounds int
	Rework *Rework
	// CostUSD is what workers have reported for it. Like the Log of Rework, only a manager gets it.
	CostUSD float64
	// WhyParked says why it needs a person, if the hub parked it.
	WhyParked string
	// Question is what an agent has asked, while the issue waits for the answer.
	Question string
	// Overlaps are as on a heartbeat, while the issue has not landed.
	Overlaps []Overlap
	// Reviews holds the last verdicts of agents on its work, oldest first.
	Reviews []Review
	// IgnoredLabels are statuses and priorities that someone set who may not.
	IgnoredLabels []string
}

// GetIssue returns an issue from the mirror, with its comments from the forge.
func (c *ForgeWorkCoordinator) GetIssue(ctx context.Context, caller Caller, project string, number int) (*IssueDetail, error) {
	p, err := c.ProjectToRead(caller, project)
	if err != nil {
		return nil, err
	}
	is, err := c.findIssue(ctx, p, number)
	if err != nil {
		return nil, err
	}
	inReach := c.reachOf(caller)
	detail := &IssueDetail{Issue: c.viewFor(inReach, is), Rounds: is.rounds, Rework: is.openRework(), IgnoredLabels: is.trust.Ignored, Question: is.tally.question}
	err = c.db.Read(ctx, func(tx *store.Tx) (err error) {
		if caller.Role.Includes(Manager) {
			effort, err := effortOf(tx, p.Key, number)
			if detail.CostUSD = effort.CostUSD; err != nil {
				return err
			}
		} else if detail.Rework != nil {
			detail.Rework.Log = ""
		}
		if is.status == statusNeedsHuman {
			if detail.WhyParked, err = c.whyParked(tx, is); err != nil {
				return err
			}
		}
		if detail.BlockedBy, err = blockedBy(tx, inReach, is); err != nil {
			return err
		}
		detail.showLocked(detail.BlockedBy)
		if detail.Family, err = familyOf(tx, is); err != nil {
			return err
		}
		if detail.Earlier, err = earlierAttempts(tx, is); err != nil {
			return err
		}
		for i := range detail.Earlier {
			detail.Earlier[i].Failure = "" // It is from a log, which not everyone may read.
		}
		pull, err := pulls.Load(tx, p.Key, number)
		if detail.PRNumber = pull.Number; err != nil {
			return err
		}
		branch, err := pulls.Delivery(tx, p.Key, number)
		if err != nil {
			return err
		}
		detail.Commit, detail.Undelivered = branch.Head, branch.Describe()
		if branch.Head != "" && is.Open {
			if detail.Overlaps, err = overlapsOf(tx, p.Key, number); err != nil {
				return err
			}
		}
		if detail.Reviews, err = latestReviews(tx, is); err != nil {
			return err
		}
		if detail.WriteProblems, err = writeProblems(tx, is); err != nil {
			return err
		}
		claims, err := c.listClaims(tx, p, number)
		if len(claims) > 0 {
			detail.Claim = &claims[0]
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if detail.Comments, err = c.comments(ctx, is); err != nil {
		detail.CommentsError = describe(err)
	}
	return detail, nil
}

// findIssue returns an issue from the mirror, asking the forge if it is not there.
func (c *ForgeWorkCoordinator) findIssue(ctx context.Context, p *projects.Project, number int) (*issue, error) {
	load := func(tx *store.Tx) (*issue, error) { return c.loadIssue(tx, p.Key, number) }
	is, err := store.Get(ctx, c.db, load)
	if is == nil && err == nil {
		if err := c.syncIssue(ctx, p, number); err != nil {
			return nil, ForgeRefusal(err)
		}
		is, err = store.Get(ctx, c.db, load)
	}
	if err == nil && (is == nil || is.gone) {
		return nil, noSuchIssue(p.Name, number)
	}
	return is, err
}

// changeIssue runs change on a locked issue, asking the forge for it if the mirror lacks it.
func (c *ForgeWorkCoordinator) changeIssue(ctx context.Context, p *projects.Project, number int, change func(*store.Tx, *issue) error) error {
	if _, err := c.findIssue(ctx, p, number); err != nil {
		return err
	}
	return c.db.Write(ctx, func(tx *store.Tx) error {
		is, err := c.lockIssue(tx, p.Key, number)
		if err != nil {
			return err
		}
		if is == nil {
			return noSuchIssue(p.Name, number)
		}
		return change(tx, is)
	})
}
