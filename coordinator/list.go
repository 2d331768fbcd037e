package coordinator

import (
	"context"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/labels"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// IssueFilter chooses among a project's issues. The zero value is every open one.
type IssueFilter struct {
	// Status is matched against both an issue's Status and its Readiness, or is open.
	// Only done and closed find closed issues.
	Status string
	// Labels must all be on the issue, in any spelling.
	Labels []string
	// Query must occur in the title or the body, in any letter case. Without a Status it finds closed issues too.
	Query string
	// After skips the issues up to and including this number.
	After int
}

// ListedIssue is an issue in a list.
type ListedIssue struct {
	Issue
	BlockedBy  []string
	WorkerID   string // who holds it, if anyone
	LastReason string // why its last attempt failed, if it needs a person
	Question   string // that waits for an answer
}

// ListIssues returns up to limit issues from the mirror, by number.
func (c *ForgeWorkCoordinator) ListIssues(ctx context.Context, caller Caller, project string, filter IssueFilter, limit int) ([]ListedIssue, error) {
	p, err := c.ProjectToRead(caller, project)
	if err != nil {
		return nil, err
	}
	inReach := c.reachOf(caller)
	listed, err := store.Get(ctx, c.db, func(tx *store.Tx) ([]ListedIssue, error) {
		found, err := c.filterIssues(tx, inReach, p, filter, limit)
		if err != nil {
			return nil, err
		}
		return c.listed(tx, inReach, found)
	})
	if err == nil && len(listed) == 0 {
		err = c.checkFilterStatus(ctx, p, filter.Status)
	}
	return listed, err
}

func (c *ForgeWorkCoordinator) listed(tx *store.Tx, r reach, issues []*issue) ([]ListedIssue, error) {
	listed := make([]ListedIssue, len(issues))
	for i, is := range issues {
		blockers, err := blockedBy(tx, r, is)
		if err != nil {
			return nil, err
		}
		listed[i] = ListedIssue{Issue: c.viewFor(r, is), BlockedBy: blockers, Question: is.tally.question}
		listed[i].showLocked(blockers)
		if is.status == statusNeedsHuman {
			if listed[i].LastReason, err = c.whyParked(tx, is); err != nil {
				return nil, err
			}
		}
		if is.leased {
			l, err := liveLease(tx, is)
			if err != nil {
				return nil, err
			}
			listed[i].WorkerID = l.worker
		}
	}
	return listed, nil
}

// whyParked says how the last lease of an issue that needs a person ended, or why its work then came back.
func (c *ForgeWorkCoordinator) whyParked(tx *store.Tx, is *issue) (string, error) {
	switch {
	case is.trust.Parked != "":
		return is.trust.Parked, nil
	case is.tally.parkedFor == parkedForBudget, is.tally.parkedFor == parkedForQuestion, is.tally.parkedFor == parkedAsPart:
		return c.describeParked(is), nil
	}
	if why, err := c.whyReviewParked(tx, is); why != "" || err != nil {
		return why, err
	}
	attempts, err := earlierAttempts(tx, is)
	if len(attempts) == 0 {
		return "", err
	}
	last := attempts[len(attempts)-1]
	switch {
	case is.tally.parkedFor == parkedForProvider, is.tally.parkedFor == parkedAsTooHard:
		last.Message = c.describeParked(is) + ": " + last.Message
	case c.outOfRounds(is):
		last.Message = c.describeOutOfRounds(is)
	case is.rework.Open && last.Outcome == string(events.Completed):
		last.Message = is.rework.Detail
	}
	return text.Shorten(text.Line(last.Message), 300), nil
}

func (c *ForgeWorkCoordinator) filterIssues(tx *store.Tx, r reach, p *projects.Project, filter IssueFilter, limit int) ([]*issue, error) {
	const most = 200
	status, query := c.filterStatus(filter.Status), strings.ToLower(filter.Query)
	fits := func(is *issue) bool {
		if status != "" && status != statusOpen && status != statusName(is.status) && status != labels.Hyphenate(string(c.readinessWithin(r, is))) {
			return false
		}
		names := append(c.labels.asWanted(is.Labels, is.want), labels.Priority+c.priorityOf(is))
		return !slices.ContainsFunc(filter.Labels, func(label string) bool { return !labels.Contains(names, label) }) &&
			(query == "" || strings.Contains(strings.ToLower(is.Title+"\n"+is.Body), query))
	}

	var found []*issue
	// Without a filter, the first batch is the answer.
	for after, batch := filter.After, min(limit, most); len(found) < limit; batch = most {
		args := store.Args{p.Key, after, batch}
		issues, err := store.All(tx, c.scanIssue, selectIssues+`
			WHERE project = $1 AND number > $2 AND `+opennessSQL(status, query)+` AND NOT gone ORDER BY number LIMIT $3`, args...)
		if err != nil || len(issues) == 0 {
			return found, err
		}
		after = issues[len(issues)-1].Number
		found = append(found, slices.DeleteFunc(issues, func(is *issue) bool { return !fits(is) })...)
	}
	return found[:limit], nil
}
