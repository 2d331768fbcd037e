package agent

import (
	"cmp"
	"fmt"
)

var claude = preset{
	title: "Claude Code", npmPackage: "@anthropic-ai/claude-code",
	arguments:  []string{"--print", "--dangerously-skip-permissions", "--output-format", "stream-json", "--verbose"},
	budgetFlag: "--max-budget-usd",
	// Without IS_SANDBOX it refuses to skip its prompts for root.
	env:      []string{"IS_SANDBOX=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
	settings: []string{"ANTHROPIC_MODEL", "CLAUDE_CODE_MAX_RETRIES"},
	baseURL:  "ANTHROPIC_BASE_URL",
	login: login{
		variables: []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"},
		folder:    ".claude", file: ".credentials.json", folderVariable: "CLAUDE_CONFIG_DIR",
		keyHosts: []string{"api.anthropic.com"}, fileHosts: []string{"api.anthropic.com"},
		advice: "run `claude setup-token` for such a token",
	},
	newReader: func() reader { return &claudeReader{counted: map[string]claudeTokens{}} },
}

type claudeTokens struct {
	Input        int64 `json:"input_tokens"`
	CacheWritten int64 `json:"cache_creation_input_tokens"`
	CacheRead    int64 `json:"cache_read_input_tokens"`
	Output       int64 `json:"output_tokens"`
}

func (t claudeTokens) allInput() int64 { return t.Input + t.CacheWritten + t.CacheRead }

type claudeEvent struct {
	Type, Subtype, Model string
	// Error is the kind of a failed request, on a retry and on the message that gives up.
	Error       string
	ErrorStatus int `json:"error_status"`
	Message     struct {
		ID      string
		Usage   claudeTokens
		Content []struct {
			Type, Text, Name string
			Input            toolInput
		}
	}

	Result  string
	IsError bool    `json:"is_error"`
	CostUSD float64 `json:"total_cost_usd"`
	// ModelUsage counts subagents too.
	ModelUsage map[string]struct{ InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64 }
}

// claudeReader has the tokens of each message, which come again with each of its blocks.
type claudeReader struct{ counted map[string]claudeTokens }

func (r *claudeReader) read(line []byte, p *progress) bool {
	event, ok := decode[claudeEvent](line)
	switch {
	case event.Type == "system" && event.Subtype == "init":
		p.usage.Model = short(event.Model)
	case event.Type == "system" && event.Subtype == "api_retry":
		p.failure = cmp.Or(blame(event.Error, fmt.Sprint("status ", event.ErrorStatus)), "outage: the provider does not answer")
		p.doing = "trying again after " + p.failure
	case event.Type == "assistant":
		r.readMessage(event, p)
	case event.Type == "result":
		readClaudeResult(event, p)
	}
	return ok
}

func (r *claudeReader) readMessage(event claudeEvent, p *progress) {
	before, now := r.counted[event.Message.ID], event.Message.Usage
	r.counted[event.Message.ID] = now
	p.usage.InputTokens += max(now.allInput()-before.allInput(), 0)
	p.usage.OutputTokens += max(now.Output-before.Output, 0)
	p.cached += max(now.CacheRead-before.CacheRead, 0)
	p.failure = ""
	for _, block := range event.Message.Content {
		if block.Type == "tool_use" {
			p.doing = block.Input.describe(block.Name)
		}
		if p.doing = cmp.Or(short(block.Text), p.doing); event.Error != "" {
			p.failure = blame(event.Error, block.Text)
		}
	}
}

func readClaudeResult(event claudeEvent, p *progress) {
	var input, output, cached int64
	for _, used := range event.ModelUsage {
		input += used.InputTokens + used.CacheReadInputTokens + used.CacheCreationInputTokens
		output += used.OutputTokens
		cached += used.CacheReadInputTokens
	}
	p.usage.InputTokens, p.usage.OutputTokens, p.cached = max(p.usage.InputTokens, input), max(p.usage.OutputTokens, output), max(p.cached, cached)
	p.usage.CostUSD = max(p.usage.CostUSD, event.CostUSD)
	if p.finished = true; !event.IsError {
		p.summary, p.failure = event.Result, ""
	}
}
