package mcp

import (
	"bytes"
	"encoding/json"
)

// list is a slice that is never null in a result.
type list[T any] []T

func (l list[T]) MarshalJSON() ([]byte, error) { return encode(append([]T{}, l...)) }

// each makes a list of what shape makes of each item.
func each[From, To any](items []From, shape func(From) To) list[To] {
	shaped := make(list[To], len(items))
	for i, item := range items {
		shaped[i] = shape(item)
	}
	return shaped
}

// encode leaves < > & as they are, which a model reads more easily.
func encode[T any](value T) (json.RawMessage, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(encoded.Bytes()), err
}
