package config

import "time"

// Tier says what stands between a call of a tool and its effect.
type Tier int

// The tiers, from least to most guarded.
const (
	TierRun     Tier = 1 // it runs
	TierReport  Tier = 2 // it runs, and appears in the digest
	TierConfirm Tier = 3 // it waits for an admin
	TierDeny    Tier = 4 // it is refused; written deny
)

// Policy says which calls wait for a person.
type Policy struct {
	// Tiers overrides the tiers of tools, by name.
	Tiers map[string]Tier

	// ConfirmWithin is how long an action waits before it expires. The default is 24h.
	ConfirmWithin time.Duration

	// ProtectedBranches and CIPaths are glob patterns, in which ** crosses
	// slashes. A write to either always waits for an admin. The default branch and
	// the usual places of CI files are covered whatever these say.
	ProtectedBranches []string
	CIPaths           []string

	// NotifyURL gets a JSON post when something waits for a person, signed with
	// NotifySecret.
	NotifyURL    Secret
	NotifySecret Secret
}
