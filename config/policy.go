package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Policy says which calls wait for a person.
type Policy struct {
	// Tiers overrides the tiers of tools, by name.
	Tiers map[string]Tier

	// ConfirmWithin is how long an action waits before it expires. The default is 24h.
	ConfirmWithin time.Duration

	// ProtectedBranches and CIPaths are glob patterns, in which ** crosses
	// slashes. A write to either always waits for an admin. The usual places of CI
	// files are covered whatever these say, and so is the default branch, except
	// against a merge_pr that has been given a lower tier.
	ProtectedBranches []string
	CIPaths           []string

	// NotifyURL gets a JSON post when something waits for a person, signed with
	// NotifySecret or, if there is none, with a secret that the hub makes.
	NotifyURL    Secret
	NotifySecret Secret
}

// PolicyFor returns the policy in force for the project of that name, in any
// letter case, or the hub's if there is no such project. A project's tiers
// override the hub's tool by tool, and its patterns add to the hub's. Its
// NotifyURL comes with its own NotifySecret or none, never with the hub's.
//
// The result shares its map and slices with c, and they must not be changed.
func (c *Config) PolicyFor(project string) Policy {
	i := c.projectIndex(project)
	if i < 0 {
		return c.Policy
	}
	p, own := c.Policy, c.Projects[i].Policy
	if len(own.Tiers) > 0 {
		p.Tiers = make(map[string]Tier, len(c.Policy.Tiers)+len(own.Tiers))
		maps.Copy(p.Tiers, c.Policy.Tiers)
		maps.Copy(p.Tiers, own.Tiers)
	}
	p.ConfirmWithin = cmp.Or(own.ConfirmWithin, p.ConfirmWithin)
	// Clipped, or projects would append into the same spare capacity.
	p.ProtectedBranches = append(slices.Clip(p.ProtectedBranches), own.ProtectedBranches...)
	p.CIPaths = append(slices.Clip(p.CIPaths), own.CIPaths...)
	if own.NotifyURL != "" {
		p.NotifyURL, p.NotifySecret = own.NotifyURL, own.NotifySecret
	}
	return p
}

// projectIndex returns the index of the project of that name, or -1.
func (c *Config) projectIndex(name string) int {
	return slices.IndexFunc(c.Projects, func(p ProjectConfig) bool { return name != "" && strings.EqualFold(p.Name, name) })
}

// Protects reports whether branch matches one of ProtectedBranches. Letter case
// counts, as it does in git. The default branch is the caller's to add.
func (p Policy) Protects(branch string) bool {
	return slices.ContainsFunc(p.ProtectedBranches, func(pattern string) bool { return matches(pattern, branch) })
}

// usualCIPaths are where the common CI services look for what to run.
var usualCIPaths = []string{
	".github/workflows/**", ".github/actions/**", ".gitea/workflows/**", ".forgejo/workflows/**",
	".gitlab-ci.yml", ".circleci/**", ".ci/**", ".woodpecker*", ".woodpecker/**", ".drone.yml",
	".buildkite/**", ".travis.yml", "azure-pipelines.yml", "Jenkinsfile",
}

// IsCI reports whether a path in a repository, or a folder above it, is one of
// the usual places of CI files or matches one of CIPaths. Letter case does not
// count, because it does not in a checkout on macOS or Windows.
func (p Policy) IsCI(path string) bool {
	path = strings.ToLower(fromRoot(path))
	covers := func(pattern string) bool {
		pattern = strings.ToLower(pattern)
		return matches(pattern, path) || matches(pattern+"/**", path)
	}
	return slices.ContainsFunc(usualCIPaths, covers) || slices.ContainsFunc(p.CIPaths, covers)
}
