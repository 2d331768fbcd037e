package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
	"github.com/leasehub/leasehub/internal/testing/testenv"
)

func TestALayerAndADigestOfTheReleaseStillHold(t *testing.T) {
	t.Parallel()
	release, s := testenv.Release(t), hubtest.NewUnopened(t, "")
	server := newPackageServer(s)
	server.publishWheel(s, "greet", "1.0", "", "def main(): print('python')\n")
	s.Settings += fmt.Sprintf("images: {pip_index: '%[1]s/pip/', npm_registry: '%[1]s/npm/', go_proxy: '%[1]s/go'}\nsandbox: {bubblewrap: %[2]q, read_only: [%[3]q]}\n",
		server.URL, testenv.Bubblewrap(s), filepath.Dir(filepath.Dir(testenv.Node(s))))
	b := &rig{Site: s, repo: forgetest.NewWithFiles(t, config.GitHub, nil)}
	s.List(b.repo.Config, "image: deps")
	b.repo.Commit(s, "main", tree{"requirements.txt": "greet\n", "package.json": "{}", "pnpm-lock.yaml": "The release does not read this."})
	b.repo.Commit(s, "more", tree{"go.mod": "module app\n", "pyproject.toml": "", "web/package.json": "{}", "web/package-lock.json": "{}"})

	b.hub = serveWith(s, release)
	secret, err := exec.Command(release, "token", "create", "lead", "--role", "admin", "--config", s.ConfigPath).Output()
	s.OK(err)
	b.agent = s.Connect("/mcp", strings.TrimSpace(string(secret)))
	action := b.agent.Call("build_image", `{"profile": "deps", "mode": "build", "digest": %q}`, b.planImage().Get("digest")).Get("action_id")
	b.agent.Call("approve_action", `{"action_id": %q}`, action)
	b.planImage().Want("status", "built")
	b.hub.kill()

	settings := s.Settings
	digestWithoutLock := func(program string) string {
		s.Settings = strings.Replace(settings, "images: {", "images: {ignore: pnpm-lock.yaml, ", 1)
		s.Write()
		defer serveWith(s, program).kill()
		return s.Connect("/mcp", strings.TrimSpace(string(secret))).Call("build_image", `{"profile": "deps", "mode": "plan", "ref": "more"}`).Get("digest").String()
	}
	if before, after := digestWithoutLock(release), digestWithoutLock(binary); before == "" || before != after {
		t.Errorf("the digest %q has become %q", before, after)
	}

	s.Settings = settings
	s.Write()
	b.hub = serve(s)
	b.agent = s.Connect("/mcp", strings.TrimSpace(string(secret)))
	b.run = b.agent.Call("start_run", `{}`).Get("run").String()
	b.bash("greet-py").Want("stdout", "python\n")
	b.command("it is built", "doctor")
}
