package agent

import (
	"cmp"
	"strconv"
)

var codex = preset{
	title: "Codex", npmPackage: "@openai/codex",
	arguments:   []string{"exec", "--json", "--dangerously-bypass-approvals-and-sandbox", "--skip-git-repo-check"},
	packageFile: "codex-package.json",
	baseURL:     "OPENAI_BASE_URL",
	pointAt: func(baseURL string) []string {
		return []string{"-c", "openai_base_url=" + strconv.Quote(baseURL)}
	},
	login: login{
		variables: []string{"CODEX_API_KEY"}, aliases: map[string]string{"OPENAI_API_KEY": "CODEX_API_KEY"},
		folder: ".codex", file: "auth.json", folderVariable: "CODEX_HOME",
		keyHosts: []string{"api.openai.com"}, fileHosts: []string{"api.openai.com", "chatgpt.com"},
		advice: "run `codex login`",
	},
	// It makes its helpers, such as apply_patch, only in a home that is outside the temporary folder.
	setup:     `mkdir -p "$HOME/tmp" && export TMPDIR=$HOME/tmp` + "\n",
	newReader: func() reader { return &codexReader{} },
}

type codexEvent struct {
	Type, Message string
	Error         struct{ Message string }
	Item          struct {
		Type, Text, Command string
		Changes             []struct{ Path string }
	}
	Usage struct {
		Input  int64 `json:"input_tokens"`
		Cached int64 `json:"cached_input_tokens"`
		Output int64 `json:"output_tokens"`
	}
}

// codexReader has the latest message, which is the final one if the turn then ends well.
type codexReader struct{ said string }

func (r *codexReader) read(line []byte, p *progress) bool {
	event, ok := decode[codexEvent](line)
	switch event.Type {
	case "item.started", "item.completed":
		r.readItem(event, p)
	case "error", "turn.failed":
		message := cmp.Or(event.Error.Message, event.Message)
		p.failure, p.doing = blame("", message), readable(message)
	case "turn.completed":
		p.usage.InputTokens, p.usage.OutputTokens, p.cached = event.Usage.Input, event.Usage.Output, event.Usage.Cached
		p.summary, p.failure = r.said, ""
	}
	return ok
}

func (r *codexReader) readItem(event codexEvent, p *progress) {
	item := event.Item
	switch {
	case item.Type == "error": // a warning, which does not show that the provider answers
		return
	case item.Type == "agent_message":
		r.said = item.Text
	case len(item.Changes) > 0:
		item.Text = "edit " + item.Changes[0].Path
	}
	p.doing, p.failure = cmp.Or(short(item.Command), short(item.Text), p.doing), ""
}
