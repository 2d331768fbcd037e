package coordinator

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// Anyone can open an issue, and a template can label it for them. So the issue of a stranger,
// an author whom the repository does not trust, is looked into before its labels count. Nobody
// but its author can have changed it without the right to, so the question is always whether
// the author did, or a bot that the config does not name.
//
// A stranger's queueing, and their edit of a queued issue, park it for a person. Their other
// statuses and priorities are left out of the hub's copy.

// trustState is what the hub has found out about an issue. It is stored as JSON, by these names.
type trustState struct {
	// Checked says that the labels in the hub's copy have been looked into.
	Checked bool
	Ignored []string `json:",omitempty"`
	// Parked says why the issue was parked for this, until a person sets its status.
	Parked string `json:",omitempty"`
	// OwnEdit is the digest of the text that a manager has given it through the hub.
	OwnEdit string `json:",omitempty"`
}

func (t trustState) encode() string {
	if !t.Checked {
		return ""
	}
	stored, _ := json.Marshal(t) // It holds only strings and a flag.
	return string(stored)
}

func digestOf(title, body string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text.Line(title)+"\n"+strings.TrimSpace(text.Clean(body)))))
}

// underWay reports whether agents may yet read the issue as their task.
func (is *issue) underWay() bool {
	return is.leased || is.status == statusQueued || is.status == statusNeedsQC ||
		is.tally.parkedFor == parkedForBudget || is.tally.parkedFor == parkedForQuestion
}

// A vetting compares an observation with the stored issue, which is blank for a new one.
type vetting struct {
	c     *ForgeWorkCoordinator
	known *issue
	*observation
}

// vet settles which of an observation's labels count, and whether the issue must be parked.
// It asks the forge only about what is new, and only about the author unless that is a stranger.
func (c *ForgeWorkCoordinator) vet(ctx context.Context, p *projects.Project, known *issue, o *observation) error {
	reader, none := p.Trust()
	if none != nil || o.gone {
		return nil //nolint:nilerr // Only the hub writes a local backlog.
	}
	if known == nil || known.ID != o.ID {
		known = &issue{}
	}
	v := vetting{c, known, o}
	o.checked, o.ignored = known.trust.Checked, intersect(known.trust.Ignored, o.Labels)
	if o.Open && v.hasNews() {
		if err := v.look(ctx, reader); err != nil {
			return err
		}
	}
	o.Labels = minus(o.Labels, o.ignored)
	return nil
}

// newLabels returns the statuses and priorities that are yet to be looked into.
func (v vetting) newLabels() []string {
	return slices.DeleteFunc(slices.Clone(v.Labels), func(label string) bool {
		known, status := v.known, v.c.labels.statusOf(label)
		switch {
		case known.touched && slices.Contains(known.want, status):
			return true
		case slices.Contains(v.ignored, label):
			return v.UpdatedAt.Equal(known.UpdatedAt) // Else someone may have set it afresh.
		case slices.Contains(ownStatuses, status):
			return v.checked && slices.Contains(slices.Concat(known.seen, known.unconfirmed), status)
		}
		return !v.c.isPriority(label) || v.checked && slices.Contains(known.Labels, label)
	})
}

func (v vetting) edited() bool {
	return v.known.ID != 0 && (v.Title != v.known.Title || v.Body != v.known.Body) && digestOf(v.Title, v.Body) != v.known.trust.OwnEdit
}

func (v vetting) reopened() bool { return v.known.ID != 0 && !v.known.Open }

func (v vetting) hasNews() bool {
	if !v.checked { // A priority matters only once the issue has a status.
		return len(intersect(union(v.c.labels.statuses(v.Labels), v.known.want), ownStatuses)) > 0
	}
	return len(v.newLabels()) > 0 || v.known.underWay() && (v.edited() || v.reopened()) ||
		slices.ContainsFunc(v.ignored, func(label string) bool { return slices.Contains(v.known.want, v.c.labels.statusOf(label)) })
}

func (v vetting) look(ctx context.Context, reader forge.TrustReader) error {
	fresh := v.newLabels()
	v.checked, v.ignored = true, slices.DeleteFunc(v.ignored, func(label string) bool {
		return slices.Contains(fresh, label) || slices.Contains(v.known.want, v.c.labels.statusOf(label))
	})
	trusted, err := reader.Trusted(ctx, v.Author)
	stranger := text.Code(v.Author) + ", who may not write to the repository"
	switch {
	case trusted:
		v.ignored = nil
		return nil
	case errors.Is(err, forge.ErrForbidden):
		stranger = fmt.Sprintf("%s, whose access is not known (%s)", text.Code(v.Author), describe(err))
	case err != nil:
		return err
	}
	history, err := reader.IssueHistory(ctx, v.Number)
	if errors.Is(err, forge.ErrGone) {
		history, err = forge.IssueHistory{}, nil // The next read will say so.
	}
	var queuedAt time.Time
	for i := 0; i < len(fresh) && err == nil; i++ {
		var culprit string
		set := history.Labelled[fresh[i]]
		culprit, err = v.whyNotCounted(ctx, reader, set, stranger)
		switch queues := v.c.labels.statusOf(fresh[i]) == statusQueued; {
		case queues && culprit != "":
			v.park = fmt.Sprintf("the label %s was set by %s", text.Code(fresh[i]), culprit)
		case queues:
			queuedAt = set.At
		case culprit != "":
			v.ignored = union(v.ignored, fresh[i:i+1])
		}
	}
	switch {
	case v.park != "" || queuedAt.IsZero() && !v.known.underWay():
	case v.authorEdited(history, queuedAt):
		v.park = "its text has changed since it was queued, and that may be the work of " + stranger
	case v.reopened() && strings.EqualFold(history.Reopened.By, v.Author) && !history.Reopened.At.Before(queuedAt):
		v.park = "it was reopened by " + stranger
	}
	return err
}

// whyNotCounted describes who set a label, unless they may.
func (v vetting) whyNotCounted(ctx context.Context, reader forge.TrustReader, set forge.Change, stranger string) (string, error) {
	// A template labels an issue as it is opened. Later, only someone with the right can.
	const opening = time.Minute
	if set.By == "" || strings.EqualFold(set.By, v.Author) && (set.Bot || set.At.Sub(v.CreatedAt) < opening) {
		return stranger, nil
	}
	if !set.Bot {
		return "", nil
	}
	if named, err := reader.Trusted(ctx, set.By); named || err != nil && !errors.Is(err, forge.ErrForbidden) {
		return "", err
	}
	return text.Code(set.By) + ", which trusted_bots does not name", nil
}

// authorEdited reports whether the author may have changed the text since a time, which is
// zero for an issue that was under way when it was last read.
func (v vetting) authorEdited(history forge.IssueHistory, since time.Time) bool {
	byAuthor := func(c forge.Change) bool {
		return (c.By == "" || strings.EqualFold(c.By, v.Author)) && !c.At.Before(since)
	}
	if v.known.ID != 0 {
		return v.edited() && (v.Title != v.known.Title && byAuthor(history.Retitled) || v.Body != v.known.Body && (!history.EditsKnown || byAuthor(history.Edited)))
	}
	// There is no earlier text to compare with. An edit that the forge does not tell of still moves the issue's time.
	return byAuthor(history.Retitled) || byAuthor(history.Edited) || !history.EditsKnown && v.UpdatedAt.After(history.LastEvent.Add(2*time.Second))
}

// parkUntrusted takes a locked issue out of the agents' hands. It posts no first comment,
// so that strangers cannot spend the forge's limit on those.
func (c *ForgeWorkCoordinator) parkUntrusted(tx *store.Tx, is *issue, why string) error {
	is.setStatus(tx, statusNeedsHuman)
	is.trust.Parked, is.personQueued, is.tally.parkedFor = why, false, ""
	if is.leased {
		if err := c.overrule(tx, is, why); err != nil {
			return err
		}
	}
	if is.everLeased() {
		is.note.set(fmt.Sprintf("**Needs a person**: %s. Read it, and add %s to go on.", why, text.Code(c.cfg.Labels.Queued)))
	}
	return is.record(tx, events.Event{Kind: events.Parked, Actor: events.Hub, Detail: why})
}

// expectEdit notes the text that a manager is about to give an issue, so that it is not taken for its author's.
func (c *ForgeWorkCoordinator) expectEdit(ctx context.Context, p *projects.Project, number int, edit forge.IssueEdit) error {
	if edit.Title == nil && edit.Body == nil {
		return nil
	}
	return c.changeIssue(ctx, p, number, func(tx *store.Tx, is *issue) error {
		is.trust.OwnEdit = digestOf(*cmp.Or(edit.Title, &is.Title), *cmp.Or(edit.Body, &is.Body))
		return c.save(tx, is)
	})
}
