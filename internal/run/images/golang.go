package images

import (
	"context"
	"strings"

	"github.com/leasehub/leasehub/config"
)

var goModules = ecosystem{
	patterns:   []string{"go.mod", "go.sum", "go.work", "go.work.sum"},
	key:        "go_proxy",
	configured: func(c config.Images) config.Secret { return c.GoProxy },
	discover:   discoverGoProxy,
	install:    installGoModules,
	secrets:    func(from source) []string { return []string{"GOPROXY=" + from.withCredential()} },
	offline: func([]File, string) []string {
		return []string{"GOMODCACHE=" + insideGo, "GOPROXY=off", "GOSUMDB=off", "GOTOOLCHAIN=local"}
	},
	programs: func([]File, string) []string { return nil },
}

// discoverGoProxy takes the first of the list. The others are fallbacks, and "direct" is any host at all.
func discoverGoProxy(ctx context.Context, m machine) (string, []string, error) {
	list, err := m.ask(ctx, "GOTOOLCHAIN=local go env GOPROXY")
	first, _, _ := strings.Cut(strings.ReplaceAll(list, "|", ","), ",")
	return first, nil, err
}

// installGoModules does without the checksum database: go.sum is what vouches for each module.
func installGoModules(files []File, from source) []string {
	steps := []string{"export GOMODCACHE=" + insideGo + " GOSUMDB=off GOTOOLCHAIN=local GOVCS='*:off'" + from.assignment("GOPROXY")}
	for _, dir := range foldersWith(files, "go.mod") {
		steps = append(steps, within(dir, "go mod download"))
	}
	return steps
}
