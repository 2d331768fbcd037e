package coordinator

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/internal/deps"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

// These limits keep a worker from feeding the queue.
const (
	maxParts       = 20 // of one split
	maxFamilyParts = 60 // under one root
	maxSplitDepth  = 2
)

// maxPartBodyLength leaves room for the lines that the hub adds.
const maxPartBodyLength = 50_000

// Part is an issue to be made from a larger one.
type Part struct {
	Title string
	Body  string
	// After has the indexes, from 0, of the parts that must be closed first.
	After []int
}

// checkParts returns parts cleaned. A worker's text can mention nobody.
func checkParts(caller Caller, parts []Part) ([]Part, error) {
	if len(parts) == 0 || len(parts) > maxParts {
		return nil, Invalid("parts has %d entries, and must have from 1 to %d", len(parts), maxParts)
	}
	cleaned, after := make([]Part, len(parts)), make([][]int, len(parts))
	for i, p := range parts {
		if refusal, bad := errors.AsType[*Error](cmp.Or(checkTitle(p.Title), within("body", p.Body, maxPartBodyLength))); bad {
			return nil, Invalid("in parts[%d], %s", i, refusal.Message)
		}
		for _, index := range p.After {
			if index < 0 || index >= len(parts) {
				return nil, Invalid("parts[%d].after has %d, and the indexes go from 0 to %d", i, index, len(parts)-1)
			}
		}
		after[i] = slices.Compact(slices.Sorted(slices.Values(p.After)))
		cleaned[i] = Part{Title: text.Line(p.Title), Body: strings.TrimRight(text.Clean(p.Body), " \n"), After: after[i]}
		if !caller.Role.Includes(Manager) {
			cleaned[i].Body = text.Defuse(cleaned[i].Body)
		}
	}
	if _, cycle := deps.Order(after); cycle != nil {
		return nil, Invalid("after makes a cycle: %s; the indexes count from 0", joinNumbers(cycle, "parts[%d]", " after "))
	}
	return cleaned, nil
}

func joinNumbers(numbers []int, format, separator string) string {
	words := make([]string, len(numbers))
	for i, number := range numbers {
		words[i] = fmt.Sprintf(format, number)
	}
	return strings.Join(words, separator)
}

// digestParts tells a repeat of a split from another.
func digestParts(parts []Part) string {
	encoded, _ := json.Marshal(parts) // It holds only strings and numbers.
	return fmt.Sprintf("%.16x", sha256.Sum256(encoded))
}

// partDraft is all that a split decided about a part. It is stored as JSON, by these names.
type partDraft struct {
	Title, Body string
	Labels      []string
	After       []int    // places
	Blockers    []string // what held the parent back
	Queued      bool
	By          string
	Marker      string
}

// part is a row of the parts table, with its issue's state.
type part struct {
	PartInfo
	place           int
	digest, leaseID string
	draft           partDraft
	forgeID         int64
	tried, linked   bool
	since           string
	sentAt          time.Time
}

// loadParts returns an issue's parts by place.
func loadParts(tx *store.Tx, is *issue) ([]part, error) {
	if is.kin.parts == 0 {
		return nil, nil
	}
	return store.All(tx, scanPart, `
		SELECT p.place, p.digest, p.lease_id, p.draft, p.tried, p.linked, p.since, p.sent_at, p.number,
			coalesce(i.forge_id, 0), coalesce(i.title, ''), coalesce(i.as_target, '')
		FROM parts p LEFT JOIN issues i ON i.project = p.project AND i.number = p.number
		WHERE p.project = $1 AND p.parent = $2 ORDER BY p.place`, is.project.Key, is.Number)
}

func scanPart(row store.Row) (p part, err error) {
	var draft []byte
	var state targetState
	err = row.Scan(&p.place, &p.digest, &p.leaseID, &draft, &p.tried, &p.linked, &p.since, &p.sentAt, &p.Number, &p.forgeID, &p.Title, &state)
	if err == nil {
		err = json.Unmarshal(draft, &p.draft)
	}
	switch p.Title = cmp.Or(p.Title, p.draft.Title); {
	case p.Number == 0:
		p.State = PartPending
	case state == targetClosed:
		p.State = PartCompleted
	case state == targetDropped:
		p.State = PartDropped
	default:
		p.State = PartOpen
	}
	return p, err
}

// numbersOf returns nil unless all the parts are made.
func numbersOf(parts []part) (numbers []int) {
	for _, p := range parts {
		if p.Number == 0 {
			return nil
		}
		numbers = append(numbers, p.Number)
	}
	return numbers
}
