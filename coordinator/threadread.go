package coordinator

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// attributed matches what attribute puts before a comment.
var attributed = regexp.MustCompile("^From `+ ?([^`\n]+?) ?`+:\r?\n\r?\n")

// attribute says whose words these are, since everything goes out under the hub's account.
func attribute(by, body string) string { return fmt.Sprintf("From %s:\n\n%s", text.Code(by), body) }

// entryOf tells the hub's comments by their marker and not by their author, since the hub
// may run on a person's own token.
func entryOf(c forge.Comment) threadEntry {
	e := threadEntry{Comment: Comment{Author: text.Line(c.Author), Body: c.Body, CreatedAt: c.CreatedAt}, Key: strconv.FormatInt(c.ID, 10)}
	if marker, rest, _ := strings.Cut(c.Body, "\n"); strings.HasPrefix(marker, markerPrefix) {
		e.Key, e.Body, e.ViaHub = strings.TrimSpace(marker), rest, true
		if by := attributed.FindStringSubmatch(rest); by != nil {
			e.Author, e.Body = text.Line(by[1]), rest[len(by[0]):]
		}
	}
	e.Body = strings.TrimSpace(text.Clean(e.Body))
	return e
}

// readComments returns an issue's comments that agents may read, and how many others it has.
func readComments(ctx context.Context, is *issue) (entries []threadEntry, leftOut int, err error) {
	tracker, err := is.project.Tracker()
	if err != nil {
		return nil, 0, err
	}
	comments, err := tracker.ListComments(ctx, is.Number)
	if err != nil {
		return nil, 0, err
	}
	trusted := make(map[string]bool)
	for _, comment := range comments {
		e := entryOf(comment)
		if strings.HasPrefix(e.Key, markerPrefix+"status ") && (e.Key == is.note.marker || comment.ID == is.note.id) {
			continue
		}
		if _, asked := trusted[comment.Author]; !asked {
			if trusted[comment.Author], err = trusts(ctx, is.project, comment.Author); err != nil {
				return nil, 0, err
			}
		}
		if trusted[comment.Author] {
			entries = append(entries, e)
		} else {
			leftOut++
		}
	}
	return entries, leftOut, nil
}

// trusts takes someone whose access the hub may not ask for as a stranger.
func trusts(ctx context.Context, p *projects.Project, login string) (bool, error) {
	reader, none := p.Trust()
	if none != nil {
		return true, nil //nolint:nilerr // Only the hub writes a local backlog.
	}
	trusted, err := reader.Trusted(ctx, login)
	if errors.Is(err, forge.ErrForbidden) {
		return false, nil
	}
	return trusted, err
}

// refreshThread reads an issue's comments from the forge, and queues it if they answer its question.
func (c *ForgeWorkCoordinator) refreshThread(ctx context.Context, before *issue) error {
	known, err := store.Get(ctx, c.db, func(tx *store.Tx) (threadSnapshot, error) { return snapshotThread(tx, before) })
	if err != nil {
		return err
	}
	listed, leftOut, err := readComments(ctx, before)
	if errors.Is(err, forge.ErrGone) {
		return nil // The mirror will say so.
	} else if err != nil {
		return err
	}
	return c.db.Write(ctx, func(tx *store.Tx) error {
		is, err := c.lockIssue(tx, before.project.Key, before.Number)
		if is == nil || is.ID != before.ID || is.threadRead != before.threadRead && is.threadRead != neverRead {
			return err // Another read has come between, and may be the later one.
		}
		t, err := loadThread(tx, is)
		if err != nil {
			return err
		}
		// What the hub had yet to post when the read began is not missing from the forge, but late.
		late := slices.DeleteFunc(slices.Clone(t.Entries), func(e threadEntry) bool {
			return !known.isUnposted(e) || slices.ContainsFunc(listed, func(other threadEntry) bool { return other.Key == e.Key })
		})
		reply, replied := replyTo(t.Asked, listed)
		t.LeftOut, t.Earlier = leftOut, 0
		t.set(slices.Concat(listed, late))
		if err := saveThread(tx, is, t, before.threadStamp()); err != nil || !replied {
			return err
		}
		return c.requeueAnswered(tx, is, reply.Author, "")
	})
}

// threadSnapshot is how far the hub had got with posting a thread's comments at some moment.
type threadSnapshot struct {
	last    int
	pending []string // markers
}

func snapshotThread(tx *store.Tx, is *issue) (s threadSnapshot, err error) {
	t, err := loadThread(tx, is)
	if s.last = t.Last; err != nil {
		return s, err
	}
	s.pending, err = store.All(tx, store.Column[string], `SELECT marker FROM outbox_comments WHERE project = $1 AND number = $2`, is.project.Key, is.Number)
	return s, err
}

func (s threadSnapshot) isUnposted(e threadEntry) bool {
	return e.ViaHub && (e.Seq > s.last || slices.Contains(s.pending, e.Key))
}

// refreshThreads refreshes the stale threads that someone waits on, of a project or of one issue.
func (c *ForgeWorkCoordinator) refreshThreads(ctx context.Context, p *projects.Project, only int) error {
	watched, err := store.Get(ctx, c.db, func(tx *store.Tx) ([]*issue, error) {
		return store.All(tx, c.scanIssue, selectIssues+`WHERE project = $1 AND (number = $2 OR $2 = 0) AND number IN (
			SELECT number FROM leases WHERE project = $1 AND ended_at = 0
			UNION SELECT number FROM issues WHERE project = $1 AND status = $3 AND `+notQueued+` AND parked_for = $4)`,
			p.Key, only, statusNeedsHuman, parkedForQuestion)
	})
	for i := 0; i < len(watched) && err == nil; i++ {
		if watched[i].threadIsStale() {
			err = c.refreshThread(ctx, watched[i])
		}
	}
	return err
}
