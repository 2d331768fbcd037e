package gitea

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAWalkReadsEveryIssueThatStaysListed(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		size, list := 1+random.IntN(8), random.Perm(random.IntN(40))
		read := map[int]bool{}
		var walk pageWalk
		for page := 1; page != 0; {
			got := list[min((page-1)*size, len(list)):min(page*size, len(list))]
			for _, issue := range got {
				read[issue] = true
			}
			page = walk.after(page, len(got), len(list))
			for len(list) > 0 && random.IntN(2) == 0 {
				closed := random.IntN(len(list))
				list = slices.Delete(list, closed, closed+1)
			}
		}
		if i := slices.IndexFunc(list, func(issue int) bool { return !read[issue] }); i >= 0 {
			t.Fatalf("seed %d: the walk skipped issue %d", seed, list[i])
		}
	}
}

func TestAWalkOfAStillListReadsEachPageOnce(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name        string
		issues      int
		size, total int
		want        []int
	}{
		{"empty", 0, 50, 0, []int{1}},
		{"full last page", 100, 50, 100, []int{1, 2}},
		{"a lower cap", 45, 20, 45, []int{1, 2, 3}},
		{"no total", 60, 50, math.MaxInt, []int{1, 2, 3}},
	} {
		var walk pageWalk
		var pages []int
		for page := 1; page != 0; {
			pages = append(pages, page)
			page = walk.after(page, min(test.size, max(0, test.issues-(page-1)*test.size)), test.total)
		}
		if !slices.Equal(pages, test.want) {
			t.Errorf("%s: read the pages %v, want %v", test.name, pages, test.want)
		}
	}
}
