package images

import (
	"context"
	"encoding/base64"
	"path"
	"slices"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/text"
)

var npmPackages = ecosystem{
	patterns:   []string{"package.json", "package-lock.json", "npm-shrinkwrap.json", pnpmLock, pnpmWorkspace, yarnLock},
	key:        "npm_registry",
	configured: func(c config.Images) config.Secret { return c.NPMRegistry },
	discover: func(ctx context.Context, m machine) (string, []string, error) {
		registry, err := m.ask(ctx, "npm config get registry --no-update-notifier")
		return registry, nil, err
	},
	install: installNPMPackages,
	secrets: func(from source) []string {
		password, _ := from.user.Password()
		return []string{"NPM_AUTH=" + base64.StdEncoding.EncodeToString([]byte(from.user.Username()+":"+password))}
	},
	offline:  offlineNPMPackages,
	programs: func(_ []File, worktree string) []string { return []string{path.Join(worktree, "node_modules", ".bin")} },
}

// installNPMPackages runs no scripts, because npm cannot run those of the packages
// without the project's own, which would find none of its code.
func installNPMPackages(files []File, from source) []string {
	steps := []string{"export npm_config_ignore_scripts=true npm_config_audit=false npm_config_fund=false npm_config_update_notifier=false" +
		" npm_config_registry=" + text.ShellWord(from.url.String())}
	if from.user != nil {
		steps = append(steps, "echo "+text.ShellWord("//"+from.url.Host+"/:_auth=${NPM_AUTH}")+" >~/.npmrc")
	}
	packages := foldersWith(files, "package.json")
	locked := slices.Concat(foldersWith(files, "package-lock.json"), foldersWith(files, "npm-shrinkwrap.json"))
	for _, dir := range packages {
		yarn := slices.IndexFunc(files, func(f File) bool { return f.Path == path.Join(dir, yarnLock) })
		switch {
		case slices.Contains(locked, dir):
			steps = append(steps, within(dir, "npm ci"))
		case slices.Contains(foldersWith(files, pnpmLock), dir):
			steps = append(steps, within(dir, installWithPNPM))
		case yarn >= 0:
			steps = append(steps, within(dir, installWithYarn(files[yarn], from)))
		case !slices.ContainsFunc(packages, func(other string) bool { return isAbove(other, dir) }): // Else it is taken for a workspace of that one.
			steps = append(steps, within(dir, "npm install"))
		}
	}
	return steps
}
