package mergequeue

import (
	"slices"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
)

func TestACheckMatchesByNameOrPatternWithoutItsEvent(t *testing.T) {
	for _, c := range []struct {
		wanted, name string
		match        bool
	}{
		{"ci", "ci", true},
		{"CI / test (pull_request)", "CI / test (push)", true},
		{"CI / test", "CI / test (push)", true},
		{"CI*", "CI / test (push)", true},
		{"test [unit]", "test [unit]", true},
		{"test", "test (linux)", false},
		{"ci", "ci-extra", false},
	} {
		if matches(c.wanted, c.name) != c.match {
			t.Errorf("matches(%q, %q) = %v", c.wanted, c.name, !c.match)
		}
	}
}

func TestACandidateDoesNotWaitForTheAgentsReview(t *testing.T) {
	rules := forge.MergeRules{RequiredChecks: []string{"leasehub/review", "ci"}}
	if got := ChecksFor(config.MergeQueue{}, rules); !slices.Equal(got, []string{"ci"}) {
		t.Errorf("ChecksFor = %v", got)
	}
}

func TestAPatternDoesNotTakeTheAgentsReviewForCI(t *testing.T) {
	for _, state := range []forge.CheckState{forge.CheckPassed, forge.CheckFailed} {
		if v := judgeCI([]forge.Check{{Name: reviewCheck, State: state}}, []string{"*"}); v.passed() || v.failed() {
			t.Errorf("a review that has %s decides: %+v", state, v)
		}
	}
}

func TestAVerdictNeedsEveryWantedCheckAndIgnoresOthers(t *testing.T) {
	reported := []forge.Check{{Name: "ci", State: forge.CheckPassed}, {Name: "lint", State: forge.CheckFailed}}
	if v := judge(reported, []string{"ci"}); !v.passed() {
		t.Errorf("an unwanted check counts: %+v", v)
	}
	if v := judge(reported, []string{"ci", "e2e"}); v.passed() || v.failed() || v.awaited() != "e2e" {
		t.Errorf("a missing check is not awaited: %+v", v)
	}
}

func TestUnreadableChecksMatterUnlessEachWantedOneHasReportedByName(t *testing.T) {
	reported := []forge.Check{{Name: "ci", State: forge.CheckPassed}, {Name: "check runs", State: forge.CheckUnreadable}}
	for wanted, passes := range map[string]bool{"ci": true, "ci*": false, "*": false, "e2e": false, "check runs": false} {
		if v := judge(reported, []string{wanted}); v.passed() != passes || v.failed() {
			t.Errorf("for %s the verdict is %+v", wanted, v)
		}
	}
}
