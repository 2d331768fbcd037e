package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/run/agent"
	"github.com/leasehub/leasehub/internal/run/runs"
	"github.com/leasehub/leasehub/internal/run/sandbox"
	"github.com/leasehub/leasehub/internal/run/task"
	"github.com/leasehub/leasehub/internal/testing/fakemodel"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

// It is not parallel, since a preset is prepared from this process's environment.
func TestGeminiCLIHasTheHubsToolsWithWhatConnectPrints(t *testing.T) {
	model := fakemodel.New(t, fakemodel.Script{Command: "true", Reply: "Done."})
	s := hubtest.New(t, "")
	s.AddProject(config.Local)
	serve(s)
	printed, err := exec.Command(binary, "connect", "gemini", "--config", s.ConfigPath).Output()
	s.OK(err)
	parts := regexp.MustCompile(`(?s)export (\S+)\n\n2\. Put this in (\S+):\n\n(.*)\n\n3\. `).FindStringSubmatch(string(printed))
	if parts == nil {
		t.Fatalf("it printed:\n%s", printed)
	}
	token, project := parts[1], t.TempDir()
	placeFile(t, filepath.Join(project, parts[2]), parts[3])

	for _, variable := range append(agentEnv(t, model, t.TempDir()), "GEMINI_API_KEY="+modelKey) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	launch, err := agent.Prepare(config.Worker{Preset: "gemini", Hosts: []string{strings.TrimPrefix(s.URL, "http://")}})
	s.OK(err)
	box := runs.BareBox(config.Sandbox{Bubblewrap: testenv.Bubblewrap(t), ReadOnly: launch.Toolchains, MaxProcesses: 4096})
	box.Dir, box.Env = "/project", append(box.Env, launch.Env...)
	box.Mounts = []sandbox.Mount{{Host: project, Path: box.Dir}, {Host: t.TempDir(), Path: "/tmp", Writable: true}, {Host: binary, Path: "/leasehub/bin/leasehub"}}
	files := task.Task{Evidence: t.TempDir(), Control: t.TempDir()}
	ended, err := task.Start(binary, task.Spec{
		Task: files, Box: box, Command: launch.Setup + launch.Command, Stdin: "Work", Secrets: append(launch.Secrets, token),
		Network: task.Network{Full: launch.Hosts}, Timeout: 4 * time.Minute, MaxOutput: 1 << 20, Mute: true,
	})
	s.OK(err)
	<-ended

	if !slices.ContainsFunc(model.Requests(), func(r fakemodel.Request) bool { return strings.Contains(r.Body, `leasehub_request_work"`) }) {
		log, _ := os.ReadFile(files.Log())
		t.Errorf("the model was not offered request_work:\n%s", log)
	}
}
