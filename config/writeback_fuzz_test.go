package config

import (
	"bytes"
	"reflect"
	"slices"
	"testing"
)

func FuzzEditPhase(f *testing.F) {
	for _, file := range []string{
		"# Ours.\nprojects:\n  - repo: acme/api\n    phase:   design   # for now\n",
		"projects:\r\n  - repo: a/api\r\n    tags:\r\n    - a\r\n",
		"\ufeffprojects: [{tags: [été, 🚀], repo: a/api, phase: 'design'}, {repo: a/b}]",
		"projects:\n  - repo: a/api\n    phase: >- # design\n      design\n",
		"x-a: &a {phase: design}\nprojects:\n  - <<: *a\n    repo: a/api\n  - {<<: *a, repo: a/b}\n",
		"projects: [{repo: a/api, phase: &p design}, {repo: a/b, phase: *p}]",
		"projects: [{repo: a/api, phase}]",
		"projects:\r\n- repo: a/api\r\n  phase:  # later\r\n  github_token: ${T}\r\n",
		"projects:\n  - repo: a/api\n    phase: !!str &p >- # folded\n      design\n",
	} {
		f.Add([]byte(file))
		f.Add(encodingOf([]byte{0xFF, 0xFE}).encode(source("\ufeff" + file)))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, file []byte) {
		original := slices.Clone(file)
		edited, found := editPhase(file, dir, "api", Inactive)
		if !bytes.Equal(file, original) {
			t.Fatal("the input was changed")
		}
		want, broken := newDecoder(dir, skipCredentials).parse(file)
		if edited == nil {
			if found == nil && (broken != nil || want.Projects[want.projectIndex("api")].Phase != Inactive) {
				t.Fatal("there is neither an edit nor a reason")
			}
			return
		}

		want.Projects[want.projectIndex("api")].Phase = Inactive
		if got, broken := newDecoder(dir, skipCredentials).parse(edited); broken != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("more than the phase has changed in %q: %v", edited, broken)
		}
		if again, found := editPhase(edited, dir, "api", Inactive); again != nil || found != nil {
			t.Fatalf("a second edit of %q gives %q, %v", edited, again, found)
		}
		// The parser is blind to comments and layout, so look at the text too.
		enc := encodingOf(file)
		removed, inserted := changedSpan([]byte(enc.decode(file)), []byte(enc.decode(edited)))
		if bytes.ContainsAny(removed, "#$") || len(bytes.Join(bytes.Fields(inserted), nil)) > len(",phase:inactive") {
			t.Fatalf("%q was replaced by %q", removed, inserted)
		}
	})
}

// changedSpan returns what is left of two texts without their common beginning and end.
func changedSpan(a, b []byte) (removed, inserted []byte) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b
}
