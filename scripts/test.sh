#!/usr/bin/env bash
# Installs the test tools, starts the test servers, runs every check and stops the servers.
# With arguments, it runs that command in place of the checks:
#
#   scripts/test.sh go test ./coordinator -run Expiry
set -euo pipefail
cd "$(dirname "$0")/.."

skipped=()

# missing CAUSE SUITES notes suites that cannot run here, which CI does not allow.
missing() {
  if [ "${CI:-}" = true ]; then
    echo "error: $1, so $2 cannot run" >&2
    exit 1
  fi
  skipped+=("$2: $1")
}

source scripts/tools.sh
source scripts/agents.sh
source scripts/release.sh
source scripts/servers.sh
install_tools
install_agents
install_release
start_servers

if [ $# -gt 0 ]; then
  "$@"
else
  go vet ./...
  for system in darwin windows; do GOOS=$system go build ./...; done
  # The linter's cache holds paths, so findings from another checkout would miss their nolint comments.
  [ ! -x "$bin/golangci-lint" ] || GOLANGCI_LINT_CACHE=$tools/lint/$(pwd -P | cksum | cut -d' ' -f1) "$bin/golangci-lint" run
  compare_with_release
  # These two are C made into Go, which the race detector slows tenfold. SQLite's driver stays under it.
  flags=(-race -gcflags=modernc.org/{libc,sqlite/lib}='-race=false -d=checkptr=0' -count=1 -parallel=4 -timeout=70m)
  go list ./... | grep -v /cmd/ | xargs go test "${flags[@]}"
  # The journeys of the built program keep a small machine busy by themselves.
  go test "${flags[@]}" ./cmd/...
fi

for suites in ${skipped[@]+"${skipped[@]}"}; do echo "SKIPPED $suites"; done
