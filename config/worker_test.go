package config_test

import (
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
)

func TestAProfileWithAPresetNeedsNoCommand(t *testing.T) {
	isolate(t)
	want := config.NewWorker()
	want.Preset, want.Args, want.Price = "codex", []string{"--model", "${MODEL}"}, config.Price{Input: 1.25, CachedInput: 0.125, Output: 10}
	cfg := load(t, oneProject+`workers: {coder: {preset: Codex, args: [--model, "${MODEL}"], price: {input: 1.25, cached_input: 0.125, output: $10}}}`)
	equal(t, cfg.Workers["coder"], want)
}

func TestAMistakeInAProfileGivesOneError(t *testing.T) {
	isolate(t)
	for profile, want := range map[string]string{
		"{preset: cursor}":                                `workers.coder.preset: unknown preset "cursor"; use claude, codex or gemini`,
		"{presett: claude}":                               "did you mean preset?",
		"{args: [--model, opus]}":                         "or a preset",
		"{preset: codex, price: 10}":                      "workers.coder.price: found a single value",
		"{preset: codex, price: {input: 1}}":              "it needs both input and output",
		"{preset: codex, price: {input: -1, output: 1}}":  `price.input: invalid price "-1"`,
		"{preset: codex, price: {input: 1, output: NaN}}": `price.output: invalid price "NaN"`,
	} {
		if got := refusal(t, oneProject+"workers: {coder: "+profile+"}"); !strings.Contains(got, want) || strings.Contains(got, "\n") {
			t.Errorf("%s: got %q, want one line with %q", profile, got, want)
		}
	}
}
