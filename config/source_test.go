package config

import (
	"strings"
	"testing"
)

// The parser vouches for the settings after an edit. This checks what it cannot
// see: that the text changed in one place, and no comment or variable went with it.
func FuzzPhaseEditTouchesOnePlace(f *testing.F) {
	for _, seed := range []string{
		"projects:\n  - repo: a/api # ours\n    phase: 'design' # for now\n",
		"projects:\r\n- repo: a/api\r\n  phase:  # later\r\n  github_token: ${T}\r\n",
		"\ufeffprojects: [{tags: [é], repo: \"a/api\"}, {repo: a/b}] # both",
		"x-a: &a {phase: &p design}\nprojects:\n  - <<: *a\n    repo: a/api\n  - {repo: a/b, phase: *p}\n",
		"projects:\n  - repo: a/api\n    phase: !!str &p >- # folded\n      design\n",
	} {
		f.Add([]byte(seed))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		edited, _ := editPhase(data, dir, "api", Inactive)
		if edited == nil {
			return
		}
		enc := encodingOf(data)
		removed, added := difference(string(enc.decode(data)), string(enc.decode(edited)))
		if strings.ContainsAny(removed, "#$") || len(strings.Join(strings.Fields(added), "")) > len(",phase:inactive") {
			t.Errorf("%q became %q in %q", removed, added, data)
		}
		if again, found := editPhase(edited, dir, "api", Inactive); again != nil || found != nil {
			t.Errorf("a second edit of %q gives %q, %v; want nothing to do", edited, again, found)
		}
	})
}

// difference returns a and b without the start and the end that they share.
func difference(a, b string) (string, string) {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b
}
