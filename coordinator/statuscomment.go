package coordinator

import (
	"fmt"
	"strings"

	"github.com/leasehub/leasehub/internal/code/pulls"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
)

// statusComment is the one comment that the hub keeps on an issue and edits in
// place. It never tells the expiry, which would cost a write for each heartbeat.
type statusComment struct {
	text    string
	pending bool   // the forge does not show text yet
	marker  string // set before the first try to post it
	id      int64  // set once it is known to be posted
}

func (s *statusComment) set(text string) {
	s.pending = s.pending || text != s.text
	s.text = text
}

const commentTime = "2006-01-02 15:04 MST"

func describeClaim(is *issue, l *lease) string {
	try := fmt.Sprint("attempt ", l.attempt)
	if is.rework.Open {
		try = fmt.Sprintf("rework round %d, %s", is.rounds, try)
	}
	return fmt.Sprintf("**Claimed** by %s on %s (%s).", text.Code(l.worker), l.claimedAt.Format(commentTime), try)
}

func (c *ForgeWorkCoordinator) describeEnd(is *issue, l *lease) string {
	worker, when := text.Code(l.worker), l.endedAt.Format(commentTime)
	var said strings.Builder
	switch l.outcome {
	case events.Completed:
		if is.closesAsChecked(l) {
			fmt.Fprintf(&said, "**Done**: %s checked the work of its parts on %s.", worker, when)
			break
		}
		if l.prNumber == 0 && l.commit == "" {
			fmt.Fprintf(&said, "**Completed** by %s on %s, but nothing was handed in: no commits and no pull request. Close the issue, or add %s to try again.",
				worker, when, text.Code(c.cfg.Labels.Queued))
			break
		}
		fmt.Fprintf(&said, "**Completed** by %s on %s, and ready for review.", worker, when)
	case events.Released:
		if why := l.excuse(); why != "" {
			fmt.Fprintf(&said, "**Released** by %s on %s, at no cost of an attempt, because %s.", worker, when, why)
			break
		}
		fmt.Fprintf(&said, "**Released** by %s on %s (attempt %d).", worker, when, l.attempt)
	default:
		fmt.Fprintf(&said, "**The lease of %s ended** on %s (attempt %d).", worker, when, l.attempt)
	}
	if l.prNumber != 0 {
		fmt.Fprintf(&said, " Pull request: #%d.", l.prNumber)
	}
	if l.verified {
		said.WriteString(" " + pulls.DescribeVerified(l.commit))
	}
	asked := is.tally.parkedFor == parkedForQuestion // The question has a comment of its own.
	if why := c.describeParked(is); why != "" && why != l.message && !asked {
		fmt.Fprintf(&said, " It is parked because %s.", why)
	}
	if is.status == statusNeedsHuman && l.outcome != events.Overruled && !asked {
		fmt.Fprintf(&said, " It now needs a person: add %s to try again.", text.Code(c.cfg.Labels.Queued))
	}
	if l.message != "" {
		// Quoted before it is defused, so that what counts as code is what the forge will see.
		said.WriteString("\n\n" + text.Defuse("> "+strings.ReplaceAll(l.message, "\n", "\n> ")))
	}
	return said.String()
}

func describeRequeue(by Caller) string {
	return fmt.Sprintf("**Queued** again by %s.", text.Code(by.Name))
}
