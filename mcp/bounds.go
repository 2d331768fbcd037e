package mcp

import "fmt"

// Clients cut or refuse a result of more than about 25,000 tokens.
const (
	// maxTextBytes is the most that a result holds of one text, such as an issue's body.
	maxTextBytes = 16_000
	// maxListBytes is the most that a result holds of one list, as JSON.
	maxListBytes = 32_000
)

// fit returns the items, at least one, that fit in maxListBytes, and whether any were left out.
func fit[T any](items list[T]) (kept list[T], cut bool) {
	size := 0
	for i, item := range items {
		encoded, _ := encode(item) // An item that cannot be encoded fails the whole result later.
		if size += len(encoded); size > maxListBytes && i > 0 {
			return items[:i], true
		}
	}
	return items, false
}

// from returns the items from an offset on.
func from[S ~[]T, T any](items S, skip offset) S { return items[min(int(skip), len(items)):] }

// page shapes the items from an offset on, as many as fit, and says how to get the rest.
func page[From, To any](items []From, skip offset, shape func(From) To) (shown list[To], cut string) {
	shown, more := fit(each(from(items, skip), shape))
	if next := int(skip) + len(shown); more {
		cut = fmt.Sprintf("%d more: call again with offset %d.", len(items)-next, next)
	}
	return shown, cut
}
