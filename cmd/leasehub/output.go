package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/leasehub/leasehub/internal/text"
)

// printTable aligns rows under a header. Other people's text stays within its cell.
func printTable[T any](out io.Writer, header string, items []T, row func(T) []string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, header)
	for _, item := range items {
		cells := row(item)
		for i, cell := range cells {
			cells[i] = text.Line(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// printJSON prints a list, which is [] when it is empty.
func printJSON[T any](out io.Writer, items []T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(append([]T{}, items...))
}
