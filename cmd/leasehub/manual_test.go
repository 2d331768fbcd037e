package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualListsEveryCommand(t *testing.T) {
	t.Parallel()
	manual := readFile(t, "../../docs/commands.md")
	for _, cmd := range commands(rootCommand()) {
		if name := strings.TrimPrefix(cmd.CommandPath(), "leasehub "); !regexp.MustCompile("(?m)^\\| [^|]*`" + name + "[ `]").MatchString(manual) {
			t.Errorf("docs/commands.md has no row for %s", name)
		}
	}
}

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	ourCommand = regexp.MustCompile(`(?m)^(?:leasehub|go run \./cmd/leasehub) (.*?)(?: +#.*)?$`)
)

// They need a forge and a model, so they are only parsed.
func TestTheReadmesWayToANightIsMadeOfRealCommands(t *testing.T) {
	t.Parallel()
	var names []string
	for _, line := range regexp.MustCompile(`(?m)^\$ leasehub ([^#\n]*)`).FindAllStringSubmatch(readFile(t, "../../README.md"), -1) {
		cmd, rest, err := rootCommand().Find(strings.Fields(line[1]))
		if err != nil || cmd.ParseFlags(rest) != nil || cmd.ValidateArgs(cmd.Flags().Args()) != nil {
			t.Fatalf("%q is no command", line[0])
		}
		names = append(names, cmd.Name())
	}
	if got := strings.Join(names, " "); got != "init doctor serve queue work report" {
		t.Errorf("the README goes through %s", got)
	}
}

// The commands run in a new checkout, in their order and through a shell. Those of
// other programs, which install and test, are left out.
func TestTheReadmesCommandsWork(t *testing.T) {
	t.Parallel()
	script := []string{"exec git init -q -b main"}
	for _, block := range shellBlock.FindAllStringSubmatch(readFile(t, "../../README.md"), -1) {
		for _, command := range ourCommand.FindAllStringSubmatch(block[1], -1) {
			arguments := strings.ReplaceAll(command[1], "'", "''")
			if strings.HasPrefix(arguments, "serve") {
				script = append(script, "exec sh -c 'exec leasehub "+arguments+" --listen 127.0.0.1:0' &", "await '[' leasehub issue list --json")
			} else {
				script = append(script, "exec sh -c 'leasehub "+arguments+"'")
			}
		}
	}
	// They must have left a hub with work for an agent.
	script = append(script, "exec leasehub issue claim")

	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "readme.txtar"), []byte(strings.Join(script, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	runScripts(t, dir)
}
