package images

import (
	"bytes"
	"strings"

	"github.com/leasehub/leasehub/internal/text"
)

// The files of pnpm and yarn.
const (
	pnpmLock      = "pnpm-lock.yaml"
	pnpmWorkspace = "pnpm-workspace.yaml"
	yarnLock      = "yarn.lock"
)

// ownPNPM keeps pnpm from downloading the version of itself that a package.json names.
const ownPNPM = "npm_config_manage_package_manager_versions=false"

const installWithPNPM = ownPNPM + " pnpm install --frozen-lockfile --ignore-scripts --reporter=append-only"

// isClassic tells the lock file of Yarn 1 from that of its successors, which is YAML.
func isClassic(lock File) bool { return !bytes.Contains(lock.Content, []byte("\n__metadata:")) }

func installWithYarn(lock File, from source) string {
	registry := strings.TrimSuffix(from.url.String(), "/")
	if isClassic(lock) {
		// Its lock file has whole addresses. The checksums beside them vouch for the source's copies.
		toSource := `s#^(  resolved ")https?://[^@"]*/((@[^/]+/)?[^/]+/-/)#\1` + strings.ReplaceAll(registry, "&", `\&`) + `/\2#`
		install := "yarn install --frozen-lockfile --ignore-scripts --ignore-engines --non-interactive --registry " + text.ShellWord(registry)
		if from.user != nil {
			// It looks for the credential under the registry's whole address.
			_, address, _ := strings.Cut(registry, ":")
			install = "echo " + text.ShellWord(address+"/:_auth=${NPM_AUTH}") + " >>~/.npmrc && npm_config_always_auth=true " + install
		}
		return requireYarn("==", "Yarn 1") + " && sed -i -E " + text.ShellWord(toSource) + " yarn.lock && " + install
	}
	settings := `YARN_NODE_LINKER=node-modules YARN_ENABLE_TELEMETRY=0 YARN_HTTP_PROXY="$HTTP_PROXY" YARN_HTTPS_PROXY="$HTTPS_PROXY" YARN_NPM_REGISTRY_SERVER=` + text.ShellWord(registry)
	if from.url.Scheme == "http" {
		settings += " YARN_UNSAFE_HTTP_WHITELIST=" + text.ShellWord(from.url.Hostname())
	}
	if from.user != nil {
		settings += ` YARN_NPM_ALWAYS_AUTH=true YARN_NPM_AUTH_IDENT="$NPM_AUTH"`
	}
	return requireYarn("!=", "Yarn 2 or later") + " && " + settings + " yarn install --immutable --mode=skip-build"
}

// requireYarn fails with the cause, where the wrong yarn would only say that the lock file must change.
func requireYarn(comparison, wanted string) string {
	return `v=$(cd / && yarn --version) && { [[ $v ` + comparison + ` 1.* ]] || { echo "yarn.lock needs ` + wanted + `, and the sandbox has $v"; false; }; }`
}

// offlineNPMPackages has every package manager take the worktree's node_modules as it is.
func offlineNPMPackages(files []File, _ string) []string {
	env := []string{"npm_config_offline=true", "npm_config_update_notifier=false"}
	if len(foldersWith(files, pnpmLock)) > 0 {
		env = append(env, ownPNPM, "npm_config_verify_deps_before_run=false")
	}
	if len(foldersWith(files, yarnLock)) > 0 {
		env = append(env, "YARN_NODE_LINKER=node-modules", "YARN_ENABLE_NETWORK=0", "YARN_ENABLE_TELEMETRY=0")
	}
	return env
}
