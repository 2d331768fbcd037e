package config_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestEachMistakeGivesOneErrorWithItsLine(t *testing.T) {
	isolate(t)
	const (
		project = "projects:\n  - repo: acme/api\n"
		gitea   = project + "    forge: gitea\n"
	)
	for name, tt := range map[string]struct{ text, want string }{
		"empty file":          {"# nothing\n", "1: projects: at least one project is needed"},
		"no keys":             {"hello\n", "1: found a single value; expected key: value pairs"},
		"misspelt key":        {project + "lease:\n  tll: 1m\n", `4: lease: unknown key "tll" (did you mean ttl?); the keys here are max_attempts, max_life, max_rounds, ttl`},
		"budget of nothing":   {project + "budget: {per_day: 0}\n", `3: budget.per_day: invalid amount "0"; write US dollars above 0`},
		"budget of no number": {project + "    budget: {per_issue: NaN}\n", `3: projects[0].budget.per_issue: invalid amount "NaN"`},
		"misspelt required":   {gitea + "    gitea-url: https://x\n", `4: projects[0]: unknown key "gitea-url" (did you mean gitea_url?)`},
		"misspelt forge":      {project + "    froge: gitea\n    gitea_url: https://x\n", `3: projects[0]: unknown key "froge" (did you mean forge?)`},
		"nested x- key":       {project + "    x-note: hi\n", `3: projects[0]: unknown key "x-note"`},
		"repeated key":        {project + "    repo: acme/b\n", "3: projects[0].repo: already set on line 2"},
		"repeated phase":      {project + "phases:\n  design: a\n  Design: b\n", "5: phases.design: already set on line 4"},
		"repeated merge":      {"x-a: &a {}\n" + project + "    <<: *a\n    <<: *a\n", "5: projects[0]: << is repeated"},
		"merged scalar":       {project + "    <<: base\n", "3: projects[0]: << merges only keys"},
		"mistake in anchor":   {"x-a: &a\n  phase: live\n" + project + "    <<: *a\n", `2: projects[0].phase: unknown phase "live"; the phases are research, planning,`},
		"second document":     {project + "---\nlisten: 1\n", "3: a second YAML document"},
		"missing dash":        {"projects:\n  repo: acme/api\n", "1: projects: found keys; expected a list"},
		"empty item":          {project + "  -\n", "3: projects[1].repo: missing"},
		"list for a value":    {project + "    name: [a]\n", "3: projects[0].name: found a list; expected a single value"},

		"tab":               {project + "lease:\n\tttl: 1m\n", "4: invalid YAML: found character that cannot start any token; indent with spaces"},
		"variable in flow":  {project + "  - {repo: a/b, github_token: ${T}}\n", `3: invalid YAML: did not find expected ',' or '}'; close the bracket, and inside { } or [ ] write "${VAR}" in quotes`},
		"Markdown fence":    {"```yaml\n" + project + "```\n", "1: invalid YAML: a Markdown code fence"},
		"no-break space":    {"listen:\u00a080\n# note\n" + project, "1: invalid YAML: a no-break space"},
		"not UTF-8":         {"# caf\xe9 \n" + project, " invalid trailing UTF-8 octet; save the file as plain UTF-8 text"},
		"unknown anchor":    {project + "    <<: *base\n", "3: an alias has no anchor"},
		"recursive anchor":  {"projects:\n  - &a\n    <<: *a\n", "3: this alias is inside its own anchor"},
		"unset variable":    {gitea + "    gitea_url: ${LEASEHUB_UNSET}\n", "4: projects[0].gitea_url: the environment variable LEASEHUB_UNSET is not set"},
		"shell default":     {project + "listen: ${PORT:-80}\n", "3: listen: malformed variable"},
		"variable no brace": {project + "data_dir: $HOME/hub\n", "3: data_dir: a variable needs braces"},

		"bare duration":        {project + "poll_interval: 30\n", `3: poll_interval: the duration "30" has no unit; add s for seconds`},
		"weeks":                {project + "poll_interval: 1w\n", `3: poll_interval: invalid duration "1w"; write a number and ms, s, m, h or d`},
		"too many days":        {project + "retention: 999999d\n", `3: retention: invalid duration "999999d"`},
		"short duration":       {project + "poll_interval: 9ms\n", `3: poll_interval: the duration "9ms" is too short; the least is 10ms`},
		"no attempts":          {project + "lease: {max_attempts: 0}\n", `3: lease.max_attempts: invalid number "0"`},
		"no image":             {project + "sandbox: {backend: container}\n", "3: sandbox: backend: container needs an image"},
		"stray image":          {project + "sandbox: {image: tools}\n", "3: sandbox: only a container has an image"},
		"engine named":         {project + "sandbox: {backend: docker, image: tools}\n", `3: sandbox.backend: invalid back end "docker"`},
		"port too high":        {project + "listen: 65536\n", "3: listen: not an address"},
		"listen URL":           {project + "listen: http://localhost:80\n", "3: listen: not an address"},
		"TLS with no key":      {project + "tls: {cert_file: a.pem}\n", "3: tls.key_file: missing"},
		"empty TLS file":       {project + "tls: {cert_file: '', key_file: a.pem}\n", "3: tls.cert_file: missing"},
		"SQLite path":          {project + "database: hub.db\n", "3: database: not a PostgreSQL URL"},
		"other's home":         {project + "data_dir: ~hub/data\n", "3: data_dir: ~USER is not expanded"},
		"bad boolean":          {project + "    workers_may_queue: maybe\n", `3: projects[0].workers_may_queue: invalid value "maybe"; write true or false`},
		"comma in label":       {project + "labels:\n  queued: a,b\n", "4: labels.queued: not a label"},
		"same label":           {project + "labels:\n  queued: Status/Claimed\n", "4: labels.queued: the same label as labels.claimed"},
		"priority twice":       {project + "labels:\n  priority:\n    high: [Sev/1]\n    low: later, sev:1\n", "6: labels.priority.low: has a label that labels.priority.high has too"},
		"priority is a status": {project + "labels:\n  priority:\n    high: status/queued\n", "5: labels.priority.high: has a label that labels.queued has too"},
		"label respelt":        {project + "labels:\n  done: status:needs_qc\n", "4: labels.done: the same label as labels.needs_qc"},
		"empty command":        {project + "workers:\n  coder: {command: ''}\n", "4: workers.coder: it needs a command"},
		"inactive phase":       {project + "phases:\n  inactive: all\n", "4: phases.inactive: cannot be set"},
		"human agents":         {project + "phases:\n  design: [Human]\n", "4: phases.design: agent:human is never handed out"},
		"unknown forge":        {project + "    forge: gitlab\n", `3: projects[0].forge: unknown forge "gitlab"; the forges are github, gitea, local`},
		"other forge":          {project + "    gitea_url: https://x\n", "3: projects[0].gitea_url: belongs to a gitea project, and this is a github project; set forge: gitea or remove gitea_url"},
		"no gitea_url":         {gitea, "2: projects[0].gitea_url: missing"},
		"same name":            {project + "  - repo: other/x\n    name: API\n", `4: projects[1].name: duplicate name "API", also on line 2`},
		"same local name":      {"projects:\n  - {name: a, forge: local}\n  - {name: A, forge: local}\n", `3: projects[1].name: duplicate name "A"`},
		"same repository":      {project + "  - name: b\n    repo: Acme/API.git\n", "4: projects[1].repo: duplicate repository Acme/API, also on line 2"},

		"unknown tier":       {project + "policy:\n  tiers:\n    merge_pr: 4\n", `5: policy.tiers.merge_pr: unknown tier "4"; write 1, 2, 3 or deny`},
		"list of tiers":      {project + "policy:\n  tiers: [merge_pr]\n", "4: policy.tiers: found a list; expected tool: tier pairs"},
		"tier with no space": {project + "policy:\n  tiers: {merge_pr:3}\n", "4: policy.tiers: an entry has no value; put a space after each colon"},
		"pattern for a tool": {project + "policy:\n  tiers: {merge_*: 3}\n", `4: policy.tiers: unknown tool "..."; name one tool in full`},
		"repeated tool":      {project + "policy:\n  tiers:\n    merge_pr: 3\n    Merge_PR: 1\n", "6: policy.tiers.merge_pr: already set on line 5"},
		"tiers at the top":   {project + "tiers: {merge_pr: 3}\n", "3: tiers belongs directly under policy, at the top of the file or in a project"},
		"paths in a project": {project + "    ci_paths: ci\n", "3: projects[0]: ci_paths belongs directly under policy"},
		"indented too far":   {project + "policy:\n  tiers:\n    confirm_within: 1h\n", "5: policy.tiers: confirm_within belongs directly under policy"},
		"unclosed glob":      {project + "policy:\n  ci_paths:\n    - a\n    - b[\n", "6: policy.ci_paths[1]: invalid pattern; close each [ and {"},
		"** inside a name":   {project + "policy:\n  protected_branches: release**\n", "4: policy.protected_branches: invalid pattern; ** stands alone"},
		"negated glob":       {project + "policy:\n  ci_paths: '!docs'\n", "4: policy.ci_paths: invalid pattern; ! cannot exclude"},
		"unquoted glob":      {project + "policy:\n  ci_paths: **/*.sh\n", "4: invalid YAML: did not find expected alphabetic or numeric character; quote a value that starts with *"},
		"URL with no scheme": {project + "policy:\n  notify_url: chat.example.com/hook\n  notify_secret: x\n", "4: policy.notify_url: not a web address"},
		"secret with no URL": {project + "    policy: {notify_secret: x}\n", "3: projects[0].policy.notify_url: missing; notify_secret signs only"},
	} {
		t.Run(name, func(t *testing.T) {
			got, want := refusal(t, tt.text), "server.yaml:"+tt.want
			if !strings.HasPrefix(got, want) || strings.Contains(got, "\n") {
				t.Errorf("got:\n%s\nwant one line that starts:\n%s", got, want)
			}
		})
	}
}

func TestErrorsComeTogetherInLineOrder(t *testing.T) {
	isolate(t)
	got := refusal(t, "projects:\n  - repo: api\n  - {repo: a/b, forge: svn}\nlease: {max_attempts: x}\n")
	equal(t, strings.Split(got, "\n"), []string{
		`server.yaml:2: projects[0].owner: missing; set it, or write repo: OWNER/NAME`,
		`server.yaml:3: projects[1].forge: unknown forge "svn"; the forges are github, gitea, local`,
		`server.yaml:4: lease.max_attempts: invalid number "x"; write a whole number, 1 or more`,
	})
}

func TestLongListOfErrorsIsCut(t *testing.T) {
	isolate(t)
	lines := strings.Split(refusal(t, "projects:\n"+strings.Repeat("  - repo: api\n", 25)), "\n")
	equal(t, lines[20:], []string{"server.yaml: and 5 more"})
}

func TestErrorsShowNoSecret(t *testing.T) {
	isolate(t)
	const secret = "s3cr3t"
	t.Setenv("SECRET", secret)
	for _, text := range []string{
		"database: mysql://hub:s3cr3t@db/hub",
		"database: postgres://hub:s3cr3t/x@db/hub",
		"database: host=db password=s3cr3t",
		"database:postgres://hub:s3cr3t@db/hub",
		"listen: postgres://hub:s3cr3t@db/hub",
		"poll_interval: ${SECRET}",
		"notify_secret: s3cr3t",
		"policy: {notify_url: ftp://chat/s3cr3t}",
		"policy: {notify_url: https://chat:s3cr3t/}",
		"policy: {tiers: {notify_secret: s3cr3t}}",
		`policy: {tiers: {merge_pr: "${SECRET}"}}`,
		"policy: {tiers: {https://chat/s3cr3t: 9}}",
		`projects: [{repo: a/b, forge: "${SECRET}"}]`,
		`projects: [{repo: a/b, phase: "${SECRET}"}]`,
		"projects: [{repo: a/b, phase: ghp_s3cr3t012345678901234567890123456789}]",
		`projects: [{repo: "https://x:s3cr3t@github.com/a/b"}]`,
		`projects: [{repo: "x:s3cr3t@github.com/a/b"}]`,
		`projects: [{repo: a/b, github_url: "https://x:s3cr3t@ghe"}]`,
		`projects: [{repo: a/b, github_url: "https://ghe?token=s3cr3t"}]`,
		"projects: [{repo: a/b, gitea_token: s3cr3t}]",
		"projects: [{repo: a/b, github_token:s3cr3t}]",
		"projects: [{repo: a/b, github_app: s3cr3t}]",
		"projects: [{repo: a/b, webhook_secret: my,s3cr3t}]",
		"projects: [{repo: a/b, webhook_secret: *s3cr3t }]",
		"projects: [{repo: a/b, webhook_secret: &s3cr3t }]",
		"projects: [{repo: a/b, webhook_secret: !s3cr3t }]",
		`projects: [{repo: a/b, webhook_secret: "${s3cr3t"}]`,
		"projects: [{repo: a/b, github_app: {app_id: 1, installation_id: 2, private_key_file: -----BEGIN s3cr3t}}]",
	} {
		if !strings.HasPrefix(text, "projects") {
			text = oneProject + text
		}
		if got := refusal(t, text); strings.Contains(got, secret) {
			t.Errorf("the error for %s shows the secret: %s", text, got)
		}
	}
}

func TestFileOverOneMiBIsRefused(t *testing.T) {
	isolate(t)
	atLimit := oneProject + strings.Repeat("#", 1<<20-len(oneProject))
	load(t, atLimit)
	equal(t, refusal(t, atLimit+"#"), "read config: server.yaml is larger than the limit of 1 MiB")
}

func TestAliasBombIsRefused(t *testing.T) {
	isolate(t)
	var text strings.Builder
	text.WriteString("x-0: &a0 {}\n")
	for i := range 60 {
		fmt.Fprintf(&text, "x-%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	equal(t, refusal(t, text.String()+"projects: [*a60]"),
		"server.yaml:17: the file is over 4 MiB with its aliases written out; nest fewer of them")
}
