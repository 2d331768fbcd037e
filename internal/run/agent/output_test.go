package agent_test

import (
	"io"
	"math"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/run/agent"
)

// The lines in this file have the form that the pinned programs print, less the fields that nothing reads.

// follow writes a byte at a time, since a log may be cut anywhere.
func follow(w config.Worker, lines ...string) *agent.Output {
	output := agent.OutputOf(w)
	for _, char := range []byte(strings.Join(lines, "\n") + "\n") {
		_, _ = output.Write([]byte{char})
	}
	return output
}

func claudeRefusal(kind, said string) string {
	return `{"type":"assistant","error":"` + kind + `","message":{"content":[{"type":"text","text":"` + said + `"}]}}`
}

const claudeRetry = `{"type":"system","subtype":"api_retry","error_status":503,"error":"overloaded"}`

func TestOnlyTheProvidersOwnFailureIsBlamedOnIt(t *testing.T) {
	for name, tt := range map[string]struct {
		preset   string
		lines    []string
		exitCode int
		want     string
	}{
		"rate limit": {"claude", []string{claudeRefusal("rate_limit", "API Error: Request rejected (429)")}, 1, "rate limit: API Error: Request rejected (429)"},
		"no credit":  {"claude", []string{claudeRefusal("billing_error", "Credit balance is too low")}, 1, "no credit: Credit balance is too low"},
		"bad key": {"gemini", []string{`{"type":"result","status":"error","error":{"message":"[API Error: {\"error\":{\"code\":401,\"message\":\"API key not valid.\"}}]"}}`},
			145, "bad key: API key not valid."},
		"outage":                 {"codex", []string{`{"type":"turn.failed","error":{"message":"unexpected status 503"}}`}, 1, "outage: unexpected status 503"},
		"stopped while retrying": {"claude", []string{claudeRetry}, 124, "outage: status 503"},
		"retrying on stderr":     {"gemini", []string{"Attempt 1 failed with status 503.", "    at retry (chunk.js:429:1)"}, 124, "outage: Attempt 1 failed with status 503."},
		"no sign-in":             {"gemini", []string{"Invalid auth method selected."}, 41, "bad key: Invalid auth method selected."},
		"exit 75":                {"", []string{"Out of credit"}, 75, "it exited with 75: Out of credit"},
		"exit 75 in silence":     {"", nil, 75, "it exited with 75"},

		"recovered":         {"claude", []string{claudeRetry, `{"type":"assistant","message":{"content":[{"type":"text","text":"Now the tests"}]}}`}, 124, ""},
		"ended well":        {"claude", []string{claudeRetry}, 0, ""},
		"prompt too long":   {"claude", []string{claudeRefusal("invalid_request", "Prompt is too long: 201,429 tokens")}, 1, ""},
		"model's words":     {"claude", []string{`{"type":"assistant","message":{"content":[{"type":"text","text":"API Error: 429 rate limit"}]}}`}, 1, ""},
		"claude's tool":     {"claude", []string{`{"type":"user","message":{"content":[{"type":"tool_result","content":"API Error: 429","is_error":true}]}}`}, 1, ""},
		"codex's tool":      {"codex", []string{`{"type":"item.completed","item":{"type":"command_execution","command":"test 429","aggregated_output":"429 Too Many Requests"}}`}, 1, ""},
		"gemini's tool":     {"gemini", []string{`{"type":"tool_result","status":"error","error":{"message":"Attempt 1 failed with status 429"}}`}, 1, ""},
		"a plain command's": {"", []string{"FAIL: 429 Too Many Requests", claudeRetry}, 1, ""},
	} {
		if got := follow(config.Worker{Preset: tt.preset}, tt.lines...).ProviderFailure(tt.exitCode); got != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

func TestClaudeCodesUsageGrowsDuringARunAndCountsNoMessageTwice(t *testing.T) {
	message := func(id string) string {
		return `{"type":"assistant","message":{"id":"` + id + `","usage":{"input_tokens":600,"cache_read_input_tokens":400,"output_tokens":1}}}`
	}
	output := follow(config.Worker{Preset: "claude"}, `{"type":"system","subtype":"init","model":"opus"}`, message("a"), message("a"), message("b"))
	if got, want := output.Usage(), (api.Usage{Model: "opus", InputTokens: 2000, OutputTokens: 2}); got != want {
		t.Errorf("during the run: got %+v, want %+v", got, want)
	}
	_, _ = io.WriteString(output, `{"type":"result","total_cost_usd":0.5,"modelUsage":{"opus":{"inputTokens":1200,"cacheReadInputTokens":800,"outputTokens":100},"haiku":{"inputTokens":7}}}`+"\n")
	if got, want := output.UsageOr(api.Usage{CostUSD: 9}), (api.Usage{Model: "opus", InputTokens: 2007, OutputTokens: 100, CostUSD: 0.5}); got != want {
		t.Errorf("at its end: got %+v, want %+v", got, want)
	}
}

func TestTokensCostOnlyWhatTheProfileSays(t *testing.T) {
	const turn = `{"type":"turn.completed","usage":{"input_tokens":3000000,"cached_input_tokens":2000000,"output_tokens":100000}}`
	for price, want := range map[config.Price]float64{{}: 0, {Input: 2, Output: 10}: 7, {Input: 2, CachedInput: 0.5, Output: 10}: 4} {
		if got := follow(config.Worker{Preset: "codex", Price: price}, turn).Usage().CostUSD; math.Abs(got-want) > 1e-9 {
			t.Errorf("at %+v: got $%v, want $%v", price, got, want)
		}
	}
	plain := follow(config.Worker{Price: config.Price{Input: 2, Output: 10}}, turn)
	if got, want := plain.UsageOr(api.Usage{InputTokens: 1e6}), (api.Usage{InputTokens: 1e6, CostUSD: 2}); got != want {
		t.Errorf("from usage.json: got %+v, want %+v", got, want)
	}
}

func TestTheLastLineIsForAPerson(t *testing.T) {
	const edit = `{"type":"tool_use","tool_name":"write_file","parameters":{"file_path":"main.go"}}`
	for name, tt := range map[string]struct {
		preset string
		lines  []string
		want   string
	}{
		"a tool":          {"gemini", []string{edit, `{"type":"tool_result"}`, "    at main (gemini.js:1:1)"}, "write_file main.go"},
		"a reply in bits": {"gemini", []string{`{"type":"message","role":"assistant","content":"All"}`, `{"type":"message","role":"assistant","content":" done"}`}, "All done"},
		"a refused host":  {"gemini", []string{edit, "leasehub: the sandbox's proxy refused CONNECT example.com"}, "leasehub: the sandbox's proxy refused CONNECT example.com"},
		"no start":        {"codex", []string{"error: unexpected argument '--modle'"}, "error: unexpected argument '--modle'"},
		"quoted JSON":     {"codex", []string{`{"type":"error","message":"{\"error\":{\"message\":\"Invalid value\"}}"}`}, "Invalid value"},
		"a progress bar":  {"", []string{"10%\r\x1b[32m90%\x1b[0m", "", `{"level":"info"}`, "[1, 2]"}, "90%"},
	} {
		if got := follow(config.Worker{Preset: tt.preset}, tt.lines...).LastLine(); got != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

func TestAnEventOfAnySizeLeavesTheNextReadable(t *testing.T) {
	output := agent.OutputOf(config.Worker{Preset: "claude"})
	_, _ = io.WriteString(output, `{"type":"user","message":"`+strings.Repeat("x", 5<<20)+`"}`+"\n"+`{"type":"result","result":"Done."}`+"\n")
	if output.Summary() != "Done." || output.LastLine() != "" {
		t.Errorf("the summary is %q, and the last line %q", output.Summary(), output.LastLine())
	}
}
