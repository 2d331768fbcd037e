package pulls

import (
	"slices"
	"strings"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/text"
)

// Feedback is one thing that a reviewer said. It is stored as JSON, by these names.
type Feedback struct {
	Author string
	Body   string
	Path   string // if it is about a file
	Line   int
}

const (
	// maxFeedbackBytes bounds what a claim carries. The latest remarks are kept.
	maxFeedbackBytes = 12_000
	maxRemarkLength  = 4000
)

// VerdictMarker is the kind of the marker that begins an agent's verdict on the forge. The hub
// has its words already, and does not read them back.
const VerdictMarker = "verdict"

const markerPrefix = "<!-- leasehub:"

// addRemarks takes in the new remarks, and returns who among them requests changes, if anyone does.
func (p *Pull) addRemarks(remarks []forge.Remark) (requester string) {
	for _, r := range remarks {
		if slices.Contains(p.handled, r.ID) || strings.HasPrefix(r.Body, markerPrefix+VerdictMarker) {
			continue
		}
		if r.ID != "" {
			p.handled = append(p.handled, r.ID)
		}
		if strings.HasPrefix(r.Body, markerPrefix) {
			_, r.Body, _ = strings.Cut(r.Body, "\n")
		}
		if r.RequestsChanges {
			requester = text.Line(r.Author)
		}
		if body := strings.TrimSpace(text.Clean(r.Body)); body != "" {
			p.Feedback = append(p.Feedback, Feedback{text.Line(r.Author), text.Shorten(body, maxRemarkLength), text.Line(r.Path), r.Line})
		}
	}
	room := maxFeedbackBytes
	for i, f := range slices.Backward(p.Feedback) {
		if room -= len(f.Author) + len(f.Body) + len(f.Path) + 50; room < 0 {
			p.Feedback = p.Feedback[i+1:]
			break
		}
	}
	return requester
}
