package agent

import (
	"cmp"
	"regexp"
	"strings"
)

var gemini = preset{
	title: "Gemini CLI", npmPackage: "@google/gemini-cli",
	arguments: []string{"--yolo", "--skip-trust", "--output-format", "stream-json"},
	// The flag lets it start, but comes too late for it to read the repository's settings.
	env:      []string{"GEMINI_CLI_TRUST_WORKSPACE=true"},
	settings: []string{"GEMINI_MODEL", "GOOGLE_CLOUD_PROJECT"},
	baseURL:  "GOOGLE_GEMINI_BASE_URL",
	login: login{
		variables: []string{"GEMINI_API_KEY"},
		folder:    ".gemini", file: "oauth_creds.json",
		keyHosts:  []string{"generativelanguage.googleapis.com"},
		fileHosts: []string{"cloudcode-pa.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com"},
		keySetup:  geminiSettings("gemini-api-key"), fileSetup: geminiSettings("oauth-personal"),
		advice: "run `gemini` and sign in",
	},
	// A base URL fails unless settings name the kind of login. If the user's do not, it gets a home for the run.
	unconfinedSetup: `if [[ $GOOGLE_GEMINI_BASE_URL ]] && ! grep -qs selectedType "${GEMINI_CLI_HOME:-$HOME}/.gemini/settings.json"; then
export GEMINI_CLI_HOME=${LEASEHUB_ARTIFACTS:?}/gemini
` + geminiSettings("gemini-api-key") + "fi\n",
	noLoginCode: 41,
	newReader:   func() reader { return &geminiReader{} },
}

// geminiSettings names the kind of login, which it would guess wrongly from a base URL,
// and lets its tools for files write the report.
func geminiSettings(kind string) string {
	settings := `{"security": {"auth": {"selectedType": "` + kind + `"}}, "privacy": {"usageStatisticsEnabled": false},
"context": {"includeDirectories": ["${LEASEHUB_ARTIFACTS:-.}"]}}`
	return `(dir=${GEMINI_CLI_HOME:-$HOME}/.gemini && mkdir -p "$dir" && echo '` + settings + `' >"$dir/settings.json") || exit` + "\n"
}

type geminiEvent struct {
	Type, Model, Role, Content, Status string
	ToolName                           string `json:"tool_name"`
	Parameters                         toolInput
	Error                              struct{ Type, Message string }
	Stats                              struct {
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
		Total  int64 `json:"total_tokens"`
		Cached int64
		Models map[string]struct {
			Total int64 `json:"total_tokens"`
		}
	}
}

// geminiRetry begins the line of stderr, which is no event, by which it tells of a failed request.
var geminiRetry = regexp.MustCompile(`^Attempt \d+ failed`)

// geminiReader has what the model has said since it last used a tool, which comes in pieces.
type geminiReader struct{ said strings.Builder }

func (r *geminiReader) read(line []byte, p *progress) bool {
	event, ok := decode[geminiEvent](line)
	switch {
	case !ok && geminiRetry.Match(line):
		p.failure = cmp.Or(blame("", string(line)), "outage: the provider does not answer")
		p.doing = "trying again after " + p.failure
		return true
	case event.Type == "init":
		p.usage.Model = short(event.Model)
	case event.Type == "message" && event.Role == "assistant":
		r.said.WriteString(event.Content)
		p.doing, p.failure = cmp.Or(short(r.said.String()), p.doing), ""
	case event.Type == "tool_use":
		r.said.Reset()
		p.doing, p.failure = event.Parameters.describe(event.ToolName), ""
	case event.Type == "result":
		r.readResult(event, p)
	}
	return ok
}

func (r *geminiReader) readResult(event geminiEvent, p *progress) {
	stats := event.Stats
	// Thinking is paid for as output, and shows only in the total.
	p.usage.InputTokens, p.usage.OutputTokens, p.cached = stats.Input, max(stats.Output, stats.Total-stats.Input), stats.Cached
	var most int64
	for model, used := range stats.Models { // It chooses among them as it goes.
		if used.Total > most {
			p.usage.Model, most = short(model), used.Total
		}
	}
	p.failure, p.doing = blame(event.Error.Type, event.Error.Message), cmp.Or(readable(event.Error.Message), p.doing)
	if event.Status == "success" {
		p.summary = r.said.String()
	}
}
