package coordinator

import "testing"

func TestAWaiterIsSparedItsClaimOnlyByOneWithTheSameSearch(t *testing.T) {
	w, arrival := waiters{slots: make(chan struct{}, 1)}, make(chan struct{})
	easy, all := search{facets: []string{anyFacet}, without: []string{"complexity:high"}}, search{facets: []string{anyFacet}}
	var claims int
	for _, s := range []search{easy, easy, all, all} {
		must(w.try(s, arrival, func() (*ClaimResult, error) {
			claims++
			return nil, nil
		}))
	}
	if claims != 2 {
		t.Errorf("two searches made %d claims", claims)
	}
}
