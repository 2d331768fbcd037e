package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

// ask posts the question of a lease that has just ended, and parks its locked issue until the answer.
func (c *ForgeWorkCoordinator) ask(tx *store.Tx, is *issue, l *lease) error {
	body := "**Question:** " + l.question + "\n\n_A reply from someone with write access queues this issue again._"
	if _, err := c.enqueueComment(tx, is, l.callerName, body, func(t *thread) { t.Asked = t.Entries[len(t.Entries)-1] }); err != nil {
		return err
	}
	is.tally.question = l.question
	return c.park(tx, is, parkedForQuestion)
}

// replyTo finds the first comment after a question that a person wrote. Listed has only those
// whom the repository trusts.
func replyTo(question threadEntry, listed []threadEntry) (reply threadEntry, found bool) {
	at := slices.IndexFunc(listed, func(e threadEntry) bool { return e.Key == question.Key })
	for i, e := range listed {
		// The clock must do in place of the order if the question was deleted, or reached
		// the person by a notification before it reached the forge.
		if question.Key != "" && !e.ViaHub && (at >= 0 && i > at || e.CreatedAt.After(question.CreatedAt)) {
			return e, true
		}
	}
	return reply, false
}

// requeueAnswered queues a locked issue that waits for an answer, and leaves any other as it is.
// Actor is empty for someone on the forge. The issue keeps what it has used up, since the work is the same.
func (c *ForgeWorkCoordinator) requeueAnswered(tx *store.Tx, is *issue, by, actor string) error {
	if is.tally.parkedFor != parkedForQuestion || !is.Open {
		return nil
	}
	status, err := statusToResume(tx, is)
	if err != nil {
		return err
	}
	kind, state := events.Queued, "Queued"
	if status == statusNeedsQC { // It was a reviewer who asked.
		kind, state = events.StatusChanged, "In review"
	}
	is.setStatus(tx, status)
	is.rework.Head = "" // The answer may be that the work can stay as it is.
	is.note.set(fmt.Sprintf("**%s** again: %s has answered.", state, text.Code(by)))
	err = is.record(tx, events.Event{Kind: kind, Actor: cmp.Or(actor, events.Forge), Detail: by + " answered its question"})
	return cmp.Or(err, c.save(tx, is))
}

// AnswerQuestion posts the answer to the question for which an issue is parked, and queues
// it again. The next claim has the answer even if the forge does not yet.
func (c *ForgeWorkCoordinator) AnswerQuestion(ctx context.Context, caller Caller, project string, number int, answer string) error {
	p, err := c.ProjectToWrite(caller, Manager, project)
	if err != nil {
		return err
	}
	if answer = strings.TrimSpace(text.Clean(answer)); answer == "" {
		return Invalid("the answer is empty")
	}
	if err := within("the answer", answer, maxMessageLength); err != nil {
		return err
	}
	return c.changeIssue(ctx, p, number, func(tx *store.Tx, is *issue) error {
		if is.tally.parkedFor != parkedForQuestion || !is.Open {
			return newError(NotReady, fmt.Sprintf("%s#%d has no open question", p.Name, number), "Comment on it, or queue it, instead")
		}
		if _, err := c.enqueueComment(tx, is, caller.Name, answer, nil); err != nil {
			return err
		}
		return c.requeueAnswered(tx, is, caller.Name, caller.Name)
	})
}
