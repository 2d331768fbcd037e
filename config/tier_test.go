package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
)

type tiers = map[string]config.Tier

var ceilings = tiers{"merge_pr": config.TierConfirm, "claim_issue": config.TierReport, "get_action": config.TierRun}

func TestAnyToolMayHaveItsCeilingOrBeDenied(t *testing.T) {
	isolate(t)
	cfg := load(t, "policy: {tiers: {merge_pr: 3, claim_issue: 2, get_action: deny}}\n"+oneProject)
	must(t, cfg.CheckTiers(ceilings))
}

func TestEmptyTierKeepsTheDefault(t *testing.T) {
	isolate(t)
	equal(t, load(t, "policy:\n  tiers:\n    merge_pr:\n    claim_issue: ''\n"+oneProject).Policy.Tiers, tiers{})
}

func TestWrongToolOrTierIsReportedWithItsLine(t *testing.T) {
	isolate(t)
	t.Chdir(t.TempDir())
	cfg, err := config.Load(write(t, ".", `projects:
  - repo: acme/api
    policy:
      tiers:
        merge-pr: 3
        claim_issue: 3
policy:
  tiers:
    launch: deny
`))
	must(t, err)
	equal(t, strings.Split(fmt.Sprint(cfg.CheckTiers(ceilings)), "\n"), []string{
		"server.yaml:5: projects[0].policy.tiers.merge-pr: unknown tool (did you mean merge_pr?)",
		"server.yaml:6: projects[0].policy.tiers.claim_issue: tier 3 is too high for this tool, which cannot wait for a confirmation; write 1, 2 or deny",
		"server.yaml:9: policy.tiers.launch: unknown tool; the tools are claim_issue, get_action, merge_pr",
	})
}

func TestHandBuiltTiersAreCheckedWithoutLines(t *testing.T) {
	cfg := config.Config{Policy: config.Policy{Tiers: tiers{"merge_pr": 0, "get_action": config.TierConfirm}}}
	equal(t, strings.Split(fmt.Sprint(cfg.CheckTiers(ceilings)), "\n"), []string{
		"policy.tiers.get_action: tier 3 is too high for this tool, which cannot wait for a confirmation; write 1 or deny",
		"policy.tiers.merge_pr: unknown tier 0; write 1, 2, 3 or deny",
	})
}
