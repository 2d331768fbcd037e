package board

import (
	"strings"
	"testing"
)

func TestMarkdownIsRenderedButCannotAct(t *testing.T) {
	t.Parallel()
	const link = `<a rel="noreferrer nofollow" href="https://example.com/a?b=1&amp;c=%22">`
	for source, want := range map[string]string{
		"**Bold** and `<b>`":                   "<p><strong>Bold</strong> and <code>&lt;b&gt;</code></p>",
		"One\nTwo":                             "<p>One<br>\nTwo</p>",
		"Use Vec<T> <img src=x onerror=go()>":  "<p>Use Vec&lt;T&gt; &lt;img src=x onerror=go()&gt;</p>",
		"<script>\ngo()\n</script>":            "<p class=\"text\">&lt;script&gt;\ngo()\n&lt;/script&gt;</p>",
		`[a](https://example.com/a?b=1&c=")`:   "<p>" + link + "a</a></p>",
		`![a](https://example.com/a?b=1&c=")`:  "<p>" + link + "Image: a</a></p>",
		"[a](JavaScript:go()) [b](./signout)":  "<p>a b</p>",
		"[a](java&#115;cript://host/%0Ago())":  "<p>a</p>",
		"<javascript:go()> ![b](data:text/x,)": "<p>javascript:go() Image: b</p>",
		"```\"><script>\ngo()\n```":            "<pre><code class=\"language-&quot;&gt;&lt;script&gt;\">go()\n</code></pre>",
	} {
		if got := strings.TrimSpace(string(markdown(source))); got != want {
			t.Errorf("%q is rendered as\n%s\nwant\n%s", source, got, want)
		}
	}
	if got := markdown(strings.Repeat("<b>", maxMarkdownBytes)); !strings.HasPrefix(string(got), `<div class="text">&lt;b&gt;`) {
		t.Errorf("a long text begins %.40s", got)
	}
}
