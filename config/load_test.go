package config_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/leasehub/leasehub/config"
)

const oneProject = "projects: [{repo: acme/api}]\n"

// isolate gives the test an empty home and no forge tokens, and returns the home.
func isolate(t *testing.T) string {
	t.Helper()
	home := tempDir(t)
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("XDG_STATE_HOME", filepath.Join(home, "state"))
	for _, name := range []string{"GITHUB_TOKEN", "GH_TOKEN", "GITEA_TOKEN"} {
		t.Setenv(name, "")
	}
	return home
}

// tempDir is t.TempDir without the symlinks that it has on macOS.
func tempDir(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func write(t *testing.T, dir, text string) string {
	t.Helper()
	must(t, os.MkdirAll(dir, 0o700))
	path := filepath.Join(dir, "server.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func load(t *testing.T, text string) *config.Config {
	t.Helper()
	cfg, err := config.Load(write(t, tempDir(t), text))
	must(t, err)
	return cfg
}

// refusal returns the error for text, without the folder of the file.
func refusal(t *testing.T, text string) string {
	t.Helper()
	dir := tempDir(t)
	_, err := config.Load(write(t, dir, text))
	if err == nil {
		t.Fatal("the file was accepted")
	}
	return strings.ReplaceAll(err.Error(), dir+string(filepath.Separator), "")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(config.Config{})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func readExample(t *testing.T) string {
	t.Helper()
	return read(t, "../server.yaml.example")
}

func TestExampleShowsTheDefaults(t *testing.T) {
	isolate(t)
	example := readExample(t)
	for name, text := range map[string]string{
		"as shipped":   example,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(example, "\n", "\r\n"),
		"stray ---":    "---\n" + example + "---\n",
	} {
		t.Run(name, func(t *testing.T) {
			got := load(t, text)
			want := config.Defaults()
			want.Path, want.DataDir = got.Path, got.DataDir
			want.Projects = []config.ProjectConfig{
				{Name: "site", Owner: "acme", Repo: "site", Forge: config.GitHub, Phase: config.Development, Tags: []string{"frontend", "public"}},
				{Name: "api", Owner: "acme", Repo: "api", Forge: config.Gitea, Phase: config.Development, GiteaURL: "https://git.example.com"},
				{Name: "notes", Owner: "local", Repo: "notes", Forge: config.Local, Phase: config.Development},
			}
			equal(t, got, want)
		})
	}
}

func TestExampleLoadsWithAnyOptionUncommented(t *testing.T) {
	isolate(t)
	for _, name := range []string{"DB_PASSWORD", "SITE_TOKEN", "SITE_WEBHOOK_SECRET", "API_TOKEN", "NOTIFY_SECRET"} {
		t.Setenv(name, "value")
	}
	t.Setenv("NOTIFY_URL", "https://chat.example.com/hook")
	// Every option stands alone but notify_secret, which needs the URL.
	example := strings.Replace(readExample(t), "# notify_url: ", "notify_url: ", 1)
	options := regexp.MustCompile(`# [a-z_]+: `).FindAllString(example, -1)
	equal(t, len(options), 41)
	for _, option := range options {
		load(t, strings.Replace(example, option, option[2:], 1))
	}
}

func TestEveryKeyReachesItsField(t *testing.T) {
	home, dir := isolate(t), tempDir(t)
	path := write(t, dir, `
listen: 0.0.0.0:9000
tls: {cert_file: hub.pem, key_file: ~/hub.key}
data_dir: ~/hub
database: postgres://hub:pw@a:5432,b:5432/hub
runs_url: https://runs.example.com/
limits: {leases: 7, requests_per_second: off, disk_reserve: 1GB}
budget: {per_issue: $7.50, per_day: 300}
max_open_prs: 30
poll_interval: 10ms
full_sync_interval: 1h30m
retention: 7d
worktree_retention: 2d
max_push: 3MB
capacity: 2
workers:
  Coder: {command: [agent, "${AS_IS}", 7], env: API_KEY, hosts: ["HTTPS://Model.example.com/"], timeout: 2h, idle_timeout: 1m, may_ask: yes}
sandbox: {bubblewrap: ~/bwrap, read_only: ~/go, timeout: 1m, max_timeout: 1h, max_output: 2 GiB, max_processes: 9, max_cpu_time: 1h, max_disk: 3GB,
  backend: Container, image: tools, program: docker, global_args: --debug, run_args: [--tmpfs, "/a:ro,size=1m", ""], memory: 1GB}
policy:
  tiers: {create_pr: 1, Write_File: "2", add_comment: 3, merge_pr: DENY}
  confirm_within: 2h
  protected_branches: release/*
  ci_paths: [scripts]
  notify_url: https://chat.example.com/hook?key=1
  notify_secret: signing
lease: {ttl: 2s, max_life: 1m, max_attempts: 010}
labels: {queued: Ready, claimed: Doing, needs_qc: Review, needs_human: Stuck, done: Merged, priority: {critical: [urgent, Sev 1], low: later}}
phases: {Research: [Spike, "agent:docs", Code_Gen], deployed: [], maintenance: all, design: }
projects:
  - name: 007
    owner: acme
    repo: 1.10
    forge: GitHub
    phase: Deployed
    tags: backend
    github_url: https://ghe.example.com/api/v3/
    github_app: {app_id: 1, installation_id: 2, private_key_file: keys/app.pem}
    webhook_secret: 0x10
    workers_may_queue: Yes
    require_pr: true
    budget: {per_issue: 20, per_day: off}
    max_open_prs: 5
    image: Deps
    verify: echo ${UNSET}
    on_changes_requested: Needs_Human
    on_pr_closed: ignore
  - {repo: acme/site, github_token: gh, tags: "a, b"}
  - {repo: acme/api.git, forge: gitea, gitea_url: "http://git:3000/sub/api/v1", gitea_token: gt}
  - {name: notes, forge: local, path: ../notes}
`)
	t.Chdir(dir)
	got, err := config.Load("server.yaml")
	must(t, err)
	equal(t, got, &config.Config{
		Path:              path,
		Listen:            "0.0.0.0:9000",
		TLS:               config.TLS{CertFile: filepath.Join(dir, "hub.pem"), KeyFile: filepath.Join(home, "hub.key")},
		DataDir:           filepath.Join(home, "hub"),
		Database:          "postgres://hub:pw@a:5432,b:5432/hub",
		PollInterval:      10 * time.Millisecond,
		FullSyncInterval:  90 * time.Minute,
		Retention:         7 * 24 * time.Hour,
		WorktreeRetention: 48 * time.Hour,
		MaxPush:           3 << 20,
		Capacity:          2,
		Budget:            config.Budget{PerIssue: 7.5, PerDay: 300},
		MaxOpenPRs:        30,
		Workers: map[string]config.Worker{"coder": {
			Command: []string{"agent", "${AS_IS}", "7"}, Env: []string{"API_KEY"}, Hosts: []string{"model.example.com"}, Timeout: 2 * time.Hour, IdleTimeout: time.Minute, MayAsk: true,
		}},
		Sandbox: config.Sandbox{
			Bubblewrap: filepath.Join(home, "bwrap"), ReadOnly: []string{filepath.Join(home, "go")},
			Timeout: time.Minute, MaxTimeout: time.Hour, MaxOutput: 2 << 30, MaxProcesses: 9, Memory: 1 << 30, MaxCPUTime: time.Hour, MaxDisk: 3 << 30,
			Container: config.Container{Image: "tools", Program: "docker", GlobalArgs: []string{"--debug"}, RunArgs: []string{"--tmpfs", "/a:ro,size=1m", ""}, Memory: 1 << 30},
		},
		Policy: config.Policy{
			Tiers:             tiers{"create_pr": config.TierRun, "write_file": config.TierReport, "add_comment": config.TierConfirm, "merge_pr": config.TierDeny},
			ConfirmWithin:     2 * time.Hour,
			ProtectedBranches: []string{"release/*"},
			CIPaths:           []string{"scripts"},
			NotifyURL:         "https://chat.example.com/hook?key=1",
			NotifySecret:      "signing",
		},
		RunsURL: "https://runs.example.com",
		Limits:  config.Limits{Leases: 7, DiskReserve: 1 << 30},
		Lease:   config.Lease{TTL: 2 * time.Second, MaxLife: time.Minute, MaxAttempts: 10},
		Labels:  config.Labels{Queued: "Ready", Claimed: "Doing", NeedsQC: "Review", NeedsHuman: "Stuck", Done: "Merged", Priority: config.PriorityLabels{Critical: "urgent,Sev 1", Low: "later"}},
		Phases: config.PhaseTable{
			config.Research:    {"spike", "docs", "code-gen"},
			config.Planning:    {"research", "docs", "code-gen"},
			config.Design:      {"research", "docs", "code-gen"},
			config.Deployed:    nil,
			config.Maintenance: {"all"},
		},
		Projects: []config.ProjectConfig{
			{
				Name: "007", Owner: "acme", Repo: "1.10", Forge: config.GitHub, Phase: config.Deployed, Tags: []string{"backend"},
				GitHubURL:     "https://ghe.example.com",
				GitHubApp:     config.GitHubApp{AppID: 1, InstallationID: 2, PrivateKeyFile: filepath.Join(dir, "keys", "app.pem")},
				WebhookSecret: "0x10", WorkersMayQueue: true, Budget: config.Budget{PerIssue: 20}, MaxOpenPRs: 5,
				RequirePR: true, Image: "deps", Verify: "echo ${UNSET}", OnChangesRequested: config.AskHuman, OnPRClosed: config.Ignore,
			},
			{Name: "site", Owner: "acme", Repo: "site", Forge: config.GitHub, Phase: config.Development, Tags: []string{"a", "b"}, GitHubToken: "gh"},
			{Name: "api", Owner: "acme", Repo: "api", Forge: config.Gitea, Phase: config.Development, GiteaURL: "http://git:3000/sub", GiteaToken: "gt"},
			{Name: "notes", Owner: "local", Repo: "notes", Forge: config.Local, Phase: config.Development, Path: filepath.Join(filepath.Dir(dir), "notes")},
		},
	})
}

func TestPhasesAdmitWhatTheFileLists(t *testing.T) {
	isolate(t)
	phases := load(t, "phases: {deployed: [], research: all}\n"+oneProject).Phases
	equal(t, phases.Admits(config.Deployed, nil), true)
	equal(t, phases.Admits(config.Deployed, []string{"docs"}), false)
	equal(t, phases.Admits(config.Research, []string{"test"}), true)
	equal(t, phases.Admits(config.Research, []string{"human"}), false)
	equal(t, phases.Admits(config.Planning, []string{"docs", "test"}), false)
	equal(t, phases.Admits(config.Inactive, nil), false)
}

func TestDurationsMayBeInDays(t *testing.T) {
	isolate(t)
	for written, hours := range map[string]time.Duration{"90d": 2160, "1.5d": 36, "2d6h": 54} {
		equal(t, load(t, "retention: "+written+"\n"+oneProject).Retention, hours*time.Hour)
	}
}

func TestBarePortStaysOnLoopback(t *testing.T) {
	isolate(t)
	for written, want := range map[string]string{
		`9000`:         "127.0.0.1:9000",
		`0`:            "127.0.0.1:0",
		`:9000`:        ":9000",
		`localhost:0`:  "localhost:0",
		`"[::1]:9000"`: "[::1]:9000",
		``:             "127.0.0.1:8080",
	} {
		equal(t, load(t, "listen: "+written+"\n"+oneProject).Listen, want)
	}
}

func TestOwnKeysBeatMergedOnesAndEarlierMergesBeatLater(t *testing.T) {
	isolate(t)
	cfg := load(t, `
x-base: &base {owner: acme, phase: design, tags: &tags [a]}
x-gitea: &gitea {<<: *base, forge: gitea, gitea_url: "https://git.example.com", phase: planning}
x-unused: ${LEASEHUB_UNSET}
projects:
  - {<<: [*gitea, *base], repo: api}
  - {phase: research, <<: *base, repo: site, tags: *tags}
`)
	equal(t, cfg.Projects, []config.ProjectConfig{
		{Name: "api", Owner: "acme", Repo: "api", Forge: config.Gitea, Phase: config.Planning, Tags: []string{"a"}, GiteaURL: "https://git.example.com"},
		{Name: "site", Owner: "acme", Repo: "site", Forge: config.GitHub, Phase: config.Research, Tags: []string{"a"}},
	})
}

func TestMissingFileIsErrNotExist(t *testing.T) {
	for _, path := range []string{"server.yaml", "absent/server.yaml"} {
		if _, err := config.Load(filepath.Join(t.TempDir(), path)); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Load(%s) = %v, want fs.ErrNotExist", path, err)
		}
	}
}
