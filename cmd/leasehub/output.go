package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/internal/text"
)

// printList prints items as JSON, or else as aligned rows under a header, in which
// other people's text stays within its cell. With no rows it says ifEmpty.
func printList[T any](cmd *cobra.Command, asJSON bool, ifEmpty, header string, items []T, row func(T) []string) error {
	if asJSON {
		return printJSON(cmd, append([]T{}, items...))
	}
	if len(items) == 0 {
		cmd.PrintErrln(ifEmpty)
		return nil
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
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

func printJSON[T any](cmd *cobra.Command, value T) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
