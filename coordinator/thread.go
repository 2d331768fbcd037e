package coordinator

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

// An agent is given only the comments of people whom the repository trusts, and those that
// were posted through the hub. The store keeps the latest of them, so that a heartbeat needs
// no forge. They are read again only when the mirror shows that the issue has changed, and
// only for an issue that is being claimed, is leased, or waits for an answer.

// Comment is a comment that an agent may read.
type Comment struct {
	// Author is an account of the forge, or with ViaHub the name of a token.
	Author    string
	ViaHub    bool
	Body      string
	CreatedAt time.Time
}

// What a thread keeps.
const (
	maxThreadComments = 20
	maxThreadBytes    = 16_000
	maxCommentBytes   = 8000
)

// thread is stored as JSON, by these names.
type thread struct {
	Entries []threadEntry
	// LeftOut counts the comments of strangers, and Earlier the others for which there is no room.
	LeftOut, Earlier int
	// Last is the highest Seq so far.
	Last int
	// Asked is the last question, which may no longer be among the entries.
	Asked threadEntry
}

type threadEntry struct {
	Comment
	// Key is the marker of a comment of the hub's, and the forge's id of any other.
	Key string
	// Seq counts in the order in which the hub learnt of them.
	Seq int
}

func loadThread(tx *store.Tx, is *issue) (t thread, err error) {
	if is.threadRead == "" {
		return t, nil
	}
	stored, err := store.Column[[]byte](tx.QueryRow(`SELECT thread FROM threads WHERE project = $1 AND number = $2`, is.project.Key, is.Number))
	if err != nil {
		return t, err
	}
	err = json.Unmarshal(stored, &t)
	return t, err
}

// saveThread stores the thread of a locked issue, as the forge had it at a stamp.
func saveThread(tx *store.Tx, is *issue, t thread, stamp string) error {
	stored, err := json.Marshal(t)
	if err != nil {
		return err
	}
	err = tx.Exec(`INSERT INTO threads (project, number, thread) VALUES ($1, $2, $3) ON CONFLICT (project, number) DO UPDATE SET thread = $3`,
		is.project.Key, is.Number, string(stored))
	if is.threadRead = stamp; err != nil {
		return err
	}
	return tx.Exec(`UPDATE issues SET thread_read = $3 WHERE project = $1 AND number = $2`, is.project.Key, is.Number, stamp)
}

// neverRead is the stamp of a thread that has only what was posted through the hub.
const neverRead = "never"

// threadStamp changes when a comment is added or deleted. The time alone may count whole seconds.
func (is *issue) threadStamp() string { return fmt.Sprint(is.UpdatedAt.UnixMilli(), " ", is.Comments) }

// threadIsStale reports whether the forge may have other comments than the stored thread.
func (is *issue) threadIsStale() bool {
	own := 0
	if is.note.marker != "" {
		own = 1 // the status comment
	}
	return is.threadRead != is.threadStamp() && (is.Comments < 0 || is.Comments > own || is.threadRead != "")
}

// set replaces the entries with the latest of some, which are in the order of the thread.
func (t *thread) set(entries []threadEntry) {
	first := len(entries)
	for room := maxThreadBytes; first > 0 && len(entries)-first < maxThreadComments; first-- {
		entry := &entries[first-1]
		entry.Body = text.Shorten(entry.Body, maxCommentBytes)
		if room -= len(entry.Body); room < 0 {
			break
		}
	}
	entries, t.Earlier = entries[first:], t.Earlier+first
	for i := range entries {
		if known := t.find(entries[i].Key); known >= 0 {
			entries[i].Seq = t.Entries[known].Seq
		} else {
			t.Last++
			entries[i].Seq = t.Last
		}
	}
	t.Entries = entries
}

func (t *thread) find(key string) int {
	return slices.IndexFunc(t.Entries, func(e threadEntry) bool { return e.Key == key })
}

// commentsAfter returns the comments that came after a Seq, less those that a token posted.
func (t *thread) commentsAfter(seq int, exceptBy string) (comments []Comment) {
	for _, e := range t.Entries {
		if e.Seq > seq && (!e.ViaHub || e.Author != exceptBy) {
			comments = append(comments, e.Comment)
		}
	}
	return comments
}
