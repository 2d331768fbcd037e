package deps

import (
	"slices"
	"strings"
)

// Order returns the indexes of after, each behind those that its entry lists and otherwise as
// they stand. If there is no such order it returns a cycle, which ends where it began.
func Order(after [][]int) (order, cycle []int) {
	placed := make([]bool, len(after))
	var place func(path []int, i int) []int
	place = func(path []int, i int) []int {
		if placed[i] {
			return nil
		}
		if at := slices.Index(path, i); at >= 0 {
			return append(path[at:], i)
		}
		for _, earlier := range after[i] {
			if cycle := place(append(path, i), earlier); cycle != nil {
				return cycle
			}
		}
		placed[i], order = true, append(order, i)
		return nil
	}
	for i := range after {
		if cycle := place(nil, i); cycle != nil {
			return nil, cycle
		}
	}
	return order, nil
}

// Declare returns a body that also depends on refs, each written as #12 or owner/repo#12.
func Declare(body string, refs []string) string {
	if len(refs) == 0 {
		return body
	}
	return Prepend(body, "Depends on "+strings.Join(refs, ", ")+".")
}

// Prepend puts a paragraph at the top of a body, where no code fence or comment that was
// left open can hide it, but below any front matter.
func Prepend(body, paragraph string) string {
	matter := frontMatter.FindString(body)
	rest := strings.TrimLeft(body[len(matter):], "\n")
	if matter != "" {
		matter = strings.TrimSuffix(matter, "\n") + "\n\n"
	}
	return strings.TrimRight(matter+paragraph+"\n\n"+rest, "\n")
}
