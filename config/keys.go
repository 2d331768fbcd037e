package config

import (
	"errors"
	"slices"

	"gopkg.in/yaml.v3"
)

func (c *Config) keys() keyTable {
	return keyTable{
		"listen":             parsed(&c.Listen, parseListen),
		"public_url":         parsed(&c.PublicURL, parsePublicURL),
		"tls":                credential(c.TLS.keys().read),
		"data_dir":           filePath(&c.DataDir),
		"database":           parsed(&c.Database, parseDatabase),
		"runs_url":           parsed(&c.RunsURL, parsePublicURL),
		"poll_interval":      parsed(&c.PollInterval, ParseDuration),
		"full_sync_interval": parsed(&c.FullSyncInterval, ParseDuration),
		"retention":          parsed(&c.Retention, ParseDuration),
		"policy":             c.Policy.keys().read,
		"sandbox":            c.Sandbox.read,
		"images":             c.Images.keys().read,
		"worktree_retention": parsed(&c.WorktreeRetention, ParseDuration),
		"max_push":           parsed(&c.MaxPush, parseSize),
		"workers":            c.readWorkers,
		"capacity":           parsed(&c.Capacity, parsePositive),
		"lease":              c.Lease.keys().read,
		"limits":             c.Limits.keys().read,
		"budget":             c.Budget.keys().read,
		"max_open_prs":       parsed(&c.MaxOpenPRs, parseLimit),
		"labels":             c.Labels.keys().read,
		"phases":             c.Phases.keys().readAnyCase,
		"projects":           c.readProjects,
	}
}

func (l *Lease) keys() keyTable {
	return keyTable{
		"ttl":          parsed(&l.TTL, ParseDuration),
		"max_life":     parsed(&l.MaxLife, ParseDuration),
		"max_attempts": parsed(&l.MaxAttempts, parsePositive),
		"max_rounds":   parsed(&l.MaxRounds, parsePositive),
	}
}

// keys reads a project as it is written. What a hand-built value needs as well
// belongs in normalize.
func (p *ProjectConfig) keys() keyTable {
	return keyTable{
		"name":                 verbatim(&p.Name),
		"owner":                verbatim(&p.Owner),
		"repo":                 verbatim(&p.Repo),
		"forge":                verbatim(&p.Forge),
		"phase":                verbatim(&p.Phase),
		"tags":                 words(&p.Tags),
		"github_url":           verbatim(&p.GitHubURL),
		"github_token":         credential(verbatim(&p.GitHubToken)),
		"github_app":           credential(p.GitHubApp.keys().read),
		"gitea_url":            verbatim(&p.GiteaURL),
		"gitea_token":          credential(verbatim(&p.GiteaToken)),
		"path":                 filePath(&p.Path),
		"webhook_secret":       credential(verbatim(&p.WebhookSecret)),
		"workers_may_queue":    parsed(&p.WorkersMayQueue, parseBool),
		"trusted_bots":         words(&p.TrustedBots),
		"require_pr":           parsed(&p.RequirePR, parseBool),
		"status_comment":       parsed(&p.NoStatusComment, parseOff),
		"image":                parsed(&p.Image, parseProfileName),
		"verify":               script(&p.Verify),
		"on_changes_requested": parsed(&p.OnChangesRequested, parseResponse),
		"on_pr_closed":         parsed(&p.OnPRClosed, parseResponse),
		"on_conflict":          parsed(&p.OnConflict, parseResponse),
		"on_checks_failed":     parsed(&p.OnChecksFailed, parseResponse),
		"budget":               p.Budget.keys().read,
		"max_open_prs":         parsed(&p.MaxOpenPRs, parseLimit),
		"review":               p.readReview,
		"merge_queue":          p.readMergeQueue,
		"policy":               p.Policy.keys().read,
	}
}

func (p *Policy) keys() keyTable {
	return keyTable{
		"tiers":              p.readTiers,
		"confirm_within":     parsed(&p.ConfirmWithin, ParseDuration),
		"protected_branches": patterns(&p.ProtectedBranches, parseBranchPattern),
		"ci_paths":           patterns(&p.CIPaths, parsePathPattern),
		"notify_url":         credential(parsed(&p.NotifyURL, parseSecretURL)),
		"notify_secret":      credential(verbatim(&p.NotifySecret)),
	}
}

func (a *GitHubApp) keys() keyTable {
	return keyTable{
		"app_id":           parsed(&a.AppID, parsePositive),
		"installation_id":  parsed(&a.InstallationID, parsePositive),
		"private_key_file": filePath(&a.PrivateKeyFile),
	}
}

func (t PhaseTable) keys() keyTable {
	keys := keyTable{}
	for _, name := range PhaseNames() {
		keys[name] = func(v value) error { return t.readPhase(Phase(name), v) }
	}
	return keys
}

func (t PhaseTable) readPhase(phase Phase, v value) error {
	if phase == Inactive {
		return errors.New("cannot be set, because an inactive project hands out nothing; use another phase")
	}
	var types []string
	if err := words(&types)(v); err != nil || types == nil && v.node.Kind == yaml.ScalarNode {
		return err // An empty value keeps the default, and only [] admits none.
	}
	for i, name := range types {
		types[i] = agentType(name)
	}
	if slices.Contains(types, "human") {
		return errors.New("agent:human is never handed out; remove it from the list")
	}
	t[phase] = types
	return nil
}

func (c *Config) readProjects(v value) error {
	if v.node.Kind != yaml.SequenceNode {
		return v.wrongKind(`a list, with "- " before each project`)
	}
	c.Projects = make([]ProjectConfig, len(v.node.Content))
	for i := range c.Projects {
		v.item(i).visit(c.Projects[i].keys().read)
		if key := childKey(v.item(i).key, "merge_queue"); v.decoder.nodes[key] != nil && isNull(v.decoder.nodes[key]) {
			v.decoder.add(v.decoder.lines[key], key, emptyMergeQueue)
		}
	}
	return nil
}
