package coordinator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/internal/labels"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
)

// statusOpen chooses every open issue, which a filter with a query does not by itself.
const statusOpen = "open"

// filterStatuses are the statuses of a filter that need no label.
var filterStatuses = []string{
	"ready", "blocked", statusQueued, statusClaimed, statusNeedsQC, statusNeedsHuman, statusDone, "none",
	"assigned", "phase", "saving", "not-queued", statusOpen, "closed",
}

// filterStatus reads the status of a filter, which may be given as its label.
func (c *ForgeWorkCoordinator) filterStatus(given string) string {
	key := labels.Key(labels.Status + strings.TrimPrefix(labels.Key(given), labels.Status))
	status := strings.TrimPrefix(key, labels.Status)
	if status == "" || slices.Contains(filterStatuses, status) {
		return status
	}
	if own := c.labels.statusOf(given); slices.Contains(ownStatuses, own) {
		return own
	}
	return statusName(c.labels.statusOf(key))
}

// opennessSQL chooses the issues that a filter looks at. It is spelt out, for the sake of the index of open issues.
func opennessSQL(status, query string) string {
	switch {
	case status == string(heldClosed):
		return `NOT is_open`
	case status == statusDone, status == "" && query != "":
		return `TRUE`
	}
	return `is_open`
}

// checkFilterStatus refuses a status that is neither the hub's nor that of a label of the
// repository. While the forge is down, the labels last read stand.
func (c *ForgeWorkCoordinator) checkFilterStatus(ctx context.Context, p *projects.Project, given string) error {
	status := c.filterStatus(given)
	if status == "" || slices.Contains(filterStatuses, status) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, forgeTimeout)
	defer cancel()
	existing, err := c.repositoryLabels(ctx, p)
	if err != nil && existing == nil {
		return ForgeRefusal(err)
	}
	known := slices.Clone(filterStatuses)
	for _, other := range minus(c.labels.statuses(existing), ownStatuses) {
		known = append(known, statusName(other))
	}
	if slices.Contains(known, status) {
		return nil
	}
	return newError(
		InvalidArgument,
		fmt.Sprintf("%q is no status, and %s has no such status label", text.Shorten(given, 60), p.Name),
		"Use one of: "+text.Shorten(strings.Join(known, ", "), 1000))
}
