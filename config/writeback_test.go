package config_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"github.com/leasehub/leasehub/config"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// deactivate returns text as it is after the project is made inactive.
func deactivate(t *testing.T, text, project string) string {
	t.Helper()
	path := write(t, tempDir(t), text)
	must(t, config.WritePhase(path, project, config.Inactive))
	return read(t, path)
}

// change marks an edit in a test's file as «before|after».
var change = regexp.MustCompile(`«([^|]*)\|([^»]*)»`)

func TestWritePhaseChangesOnlyThatValue(t *testing.T) {
	isolate(t)
	t.Setenv("NAME", "api")
	t.Setenv("SECRET", "s3cr3t")
	const api = "projects:\n  - repo: acme/api\n"
	for name, text := range map[string]string{
		"comments":            "# Ours.\n\n" + api + "    # phase: design\n    phase:   «design|inactive»   # design for now\n\n# End.\n",
		"second project":      "projects:\n- {repo: a/b, phase: design}\n- {repo: a/api, phase: «Design|inactive»}\n",
		"double quotes":       api + `    "phase": "«d\x65sign|inactive»"`,
		"single quotes":       api + "    phase: '«design|inactive»'\n",
		"next line":           api + "    phase: # design\n      «design|inactive»\n",
		"block scalar":        api + "    phase: >- # design\n      «design|inactive»\n",
		"tag, unused anchor":  api + "    phase: &design !!str # design it\n      «design|inactive»\n",
		"variables":           api + "    phase: «design|inactive»\n    webhook_secret: ${SECRET}\n    github_token: ${LEASEHUB_UNSET}\n",
		"name from variable":  "projects:\n  - name: ${NAME}\n    repo: a/b\n    phase: «design|inactive»\n",
		"name in other case":  "projects: [{repo: a/API, phase: «design|inactive»}]",
		"BOM and non-ASCII":   "\ufeffprojects: [{tags: [été, 日本, 🚀], repo: a/api, phase: «design|inactive»}]",
		"Unicode line breaks": "x-note: 'a\u2028 b\u0085 c'\n" + api + "    phase: «design|inactive»\n",

		"empty":            api + "    phase:«| inactive»\n    tags: a\n",
		"empty at the end": api + "    phase:« | inactive»",
		"empty, comment":   api + "    phase:«| inactive»  # later\n",
		"empty in braces":  "projects: [{phase: «|inactive», repo: a/api}]",
		"empty quotes":     api + "    phase: '«|inactive»'\n",
		"null":             api + "    phase: «~|inactive»\n",

		"no key":                 api + "«|    phase: inactive\n»\n  # Next.\n  - repo: a/b\n",
		"no key, comment":        "projects:\n-   repo: a/api # ours\n«|    phase: inactive\n»",
		"no key, no final break": "projects:\n  - repo: a/api«|\n    phase: inactive»",
		"no key, CRLF":           "projects:\r\n  - repo: a/api\r\n«|    phase: inactive\r\n»",
		"no key, nested last":    api + "«|    phase: inactive\n»    tags:\n    - a\n    policy:\n      confirm_within: 1h\n",
		"no key, long text last": api + "«|    phase: inactive\n»    tags: a,\n      b\n    webhook_secret: |\n      x\n    name:\n",
		"no key, only long text": "projects:\n  - «|phase: inactive\n    »repo: >-\n      a/api\n",
		"no key, braces":         `projects: [{tags: é, repo: "a/api"«|, phase: inactive» }] # }`,
		"no key, trailing comma": "projects:\n  - {\n    repo: a/api«|, phase: inactive», # ours\n  }\n",

		"merged":             "x-a: &a {phase: design}\nprojects:\n  - <<: *a\n    repo: a/api\n«|    phase: inactive\n»  - {<<: *a, repo: a/b}\n",
		"merged, braces":     "x-a: &a {phase: design}\nprojects: [{repo: a/api, <<: *a«|, phase: inactive»}, {<<: *a, repo: a/b}]",
		"alias":              "projects: [{repo: a/b, phase: &p design}, {repo: a/api, phase: «*p|inactive»}]",
		"project is alias":   "x-api: &api {repo: a/api, phase: «design|inactive»}\nprojects: [*api]",
		"overridden by heir": "projects:\n  - &api\n    repo: a/api\n«|    phase: inactive\n»  - {<<: *api, repo: a/b, phase: design}\n",
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, deactivate(t, change.ReplaceAllString(text, "$1"), "api"), change.ReplaceAllString(text, "$2"))
		})
	}
}

func TestWritePhaseChangesOneLineOfTheExample(t *testing.T) {
	isolate(t)
	example := readExample(t)
	for project, line := range map[string]struct{ before, after string }{
		"site":  {"    phase: development\n", "    phase: inactive\n"},
		"api":   {"git.example.com\n", "git.example.com\n    phase: inactive\n"},
		"notes": {"forge: local\n", "forge: local\n    phase: inactive\n"},
	} {
		equal(t, strings.Count(example, line.before), 1)
		equal(t, deactivate(t, example, project), strings.Replace(example, line.before, line.after, 1))
	}
}

func TestWritePhaseKeepsUTF16(t *testing.T) {
	isolate(t)
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		file := func(phase string) string {
			data, err := binary.Append(nil, order, utf16.Encode([]rune("\ufeffprojects: [{tags: 🚀, repo: a/api, phase: "+phase+"}]\r\n")))
			must(t, err)
			return string(data)
		}
		equal(t, deactivate(t, file("design"), "api"), file("inactive"))
	}
}

func TestWritePhaseSaysWhyItLeavesTheFileAlone(t *testing.T) {
	isolate(t)
	t.Setenv("PHASE", "design")
	t.Chdir(t.TempDir())
	const shared = "1: projects[0].phase: is shared through an anchor"
	for name, tt := range map[string]struct{ text, want string }{
		"variable":           {"projects:\n  - repo: a/api\n    phase: ${PHASE}\n", "3: projects[0].phase: comes from a variable"},
		"merged variable":    {"x-a: &a {phase: '${PHASE}'}\nprojects: [{<<: *a, repo: a/api}]", "1: projects[0].phase: comes from a variable"},
		"anchor on value":    {"projects: [{repo: a/api, phase: &p design}, {repo: a/b, phase: *p}]", shared},
		"anchor on project":  {"projects: [&a {repo: a/api}, {<<: *a, repo: a/b}]", shared},
		"anchor used as tag": {"projects: [{repo: a/api, phase: &p design, tags: *p}]", shared},
		"key with no colon":  {"projects: [{repo: a/api, phase}]", "1: projects[0].phase: is written in a way that cannot be edited safely"},
		"unknown project":    {"projects: [{repo: a/b}]", ` no project is named "api"`},
		"broken file":        {oneProject + "listen: x\n", "2: listen: not an address"},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, ".", tt.text)
			err := config.WritePhase(path, "api", config.Inactive)
			if want := "server.yaml:" + tt.want; err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("got %v, want an error that starts %s", err, want)
			}
			equal(t, read(t, path), tt.text)
		})
	}
}

func TestWritePhaseRefusesAnUnknownPhase(t *testing.T) {
	err := config.WritePhase(write(t, tempDir(t), oneProject), "api", "live")
	if err == nil || !strings.HasPrefix(err.Error(), `unknown phase "live"`) {
		t.Errorf("got %v, want the phase refused", err)
	}
}

func TestWritePhaseAddsNoKeyForThePhaseInForce(t *testing.T) {
	path := write(t, tempDir(t), oneProject)
	must(t, config.WritePhase(path, "api", config.Development))
	equal(t, read(t, path), oneProject)
}

func TestWritePhaseHonoursAReadOnlyFile(t *testing.T) {
	path := write(t, tempDir(t), oneProject)
	must(t, os.Chmod(path, 0o400))
	err := config.WritePhase(path, "api", config.Inactive)
	equal(t, fmt.Sprint(err), "write config: "+path+" is read-only")
	equal(t, read(t, path), oneProject)
}

func TestConcurrentWritesOfPhasesAllLand(t *testing.T) {
	names := strings.Split("abcdefgh", "")
	file := func(phase string) string {
		return "projects:\n  - {repo: o/" + strings.Join(names, phase+"}\n  - {repo: o/") + phase + "}\n"
	}
	path := write(t, tempDir(t), file(""))
	var wg sync.WaitGroup
	for _, name := range names {
		wg.Go(func() {
			if err := config.WritePhase(path, name, config.Inactive); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	equal(t, read(t, path), file(", phase: inactive"))
}
