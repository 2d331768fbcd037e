package coordinator

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/forge"
)

func (d *delivery) writeNote(ctx context.Context) (err error) {
	note := d.issue.note
	if !d.withNote {
		return nil
	}
	body := note.marker + "\n" + note.text
	if note.id == 0 && !d.firstNote {
		if note.id, err = d.find(ctx, note.marker); err != nil {
			return err
		}
	}
	if note.id != 0 {
		err = d.tracker.EditComment(ctx, note.id, body)
		if errors.Is(err, forge.ErrGone) {
			// A person deleted it. An earlier try may already have posted its successor.
			if note.id, err = d.find(ctx, note.marker); note.id != 0 {
				err = d.tracker.EditComment(ctx, note.id, body)
			}
		}
	}
	if note.id == 0 && err == nil {
		var comment forge.Comment
		comment, err = d.post(ctx, body)
		note.id = comment.ID
	}
	if err == nil {
		d.noteID = note.id
	}
	return err
}

func (d *delivery) writeComments(ctx context.Context) error {
	for _, comment := range d.comments {
		var id int64
		var err error
		if comment.tried {
			id, err = d.find(ctx, comment.marker)
		}
		if id == 0 && err == nil {
			_, err = d.post(ctx, comment.marker+"\n"+comment.body)
		}
		switch {
		case err == nil:
			d.posted[comment.id] = ""
		case errors.Is(err, forge.ErrRejected):
			d.posted[comment.id] = describe(err)
		default:
			return fmt.Errorf("posting a comment: %w", err)
		}
	}
	return nil
}

func (d *delivery) post(ctx context.Context, body string) (forge.Comment, error) {
	d.sent = append(d.sent, body)
	return d.tracker.AddComment(ctx, d.issue.Number, body)
}

// newMarker returns an invisible first line by which a comment can be found again.
// Nobody can guess it, so the first comment that has it is the hub's.
func newMarker(kind string) string {
	return fmt.Sprintf("%s%s %s -->", markerPrefix, kind, strings.ToLower(rand.Text()))
}

const markerPrefix = "<!-- leasehub:"

// find returns the id of the comment that begins with marker, or 0.
func (d *delivery) find(ctx context.Context, marker string) (int64, error) {
	comments, err := d.tracker.ListComments(ctx, d.issue.Number)
	if i := slices.IndexFunc(comments, func(c forge.Comment) bool { return strings.HasPrefix(c.Body, marker) }); i >= 0 {
		return comments[i].ID, nil
	}
	return 0, err
}
