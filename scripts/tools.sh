# shellcheck shell=bash
# Installs the programs that the tests need, outside the checkout. Sourced by test.sh.

conda_packages=(gitea=1.25.5 postgresql=17.10 golangci-lint=2.12.2 nodejs=22.22.3 git-lfs=3.7.1)
[ "$(uname)" != Linux ] || conda_packages+=(bubblewrap=0.11.1)
# The package managers whose lock files images read. Yarn 1 cannot share a folder with its successors.
installer_packages=(nodejs=22.22.3 pnpm=10.33.0 yarn=4.13.0 uv=0.12.21 poetry=2.5.1)
yarn1_packages=(nodejs=22.22.3 yarn=1.22.22)
apidiff=golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5

# Gitea and PostgreSQL refuse root, so root runs them as nobody, who cannot
# enter root's home folder.
if [ "$(id -u)" = 0 ]; then
  tools=${LEASEHUB_TOOLS:-/var/cache/leasehub-tools}
else
  tools=${LEASEHUB_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/leasehub-tools}
fi
bin=$tools/conda/bin

# with_retry COMMAND... gives a download a second try.
with_retry() { "$@" || { sleep 5 && "$@"; }; }

# once STAMP WANTED COMMAND... runs COMMAND unless it last succeeded for WANTED.
once() {
  local stamp=$tools/$1.stamp wanted=$2
  shift 2
  [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return
  with_retry "$@" && printf '%s' "$wanted" >"$stamp"
}

# install_programs FOLDER PACKAGE...
install_programs() {
  local prefix=$tools/$1
  shift
  command -v micromamba >/dev/null || return
  echo "Installing $* in $prefix"
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

install_node_clients() {
  echo "Installing the Node clients in $tools"
  mkdir -p "$tools/node" &&
    cp scripts/node/package.json scripts/node/package-lock.json "$tools/node" &&
    (cd "$tools/node" && PATH=$bin:$PATH npm ci --silent --ignore-scripts)
}

install_apidiff() {
  echo "Installing $apidiff in $tools"
  GOBIN=$tools/go go install "$apidiff"
}

# from_debian PROGRAM PACKAGE... prints the path of a program that conda-forge lacks.
# Only root installs it; anyone else is told to.
from_debian() {
  local program=$1
  shift
  if ! command -v "$program" >/dev/null && [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    echo "Installing $* with apt-get" >&2
    with_retry apt-get -qq update >/dev/null && DEBIAN_FRONTEND=noninteractive with_retry apt-get -qq install --no-install-recommends "$@" >/dev/null
  fi
  command -v "$program"
}

install_tools() {
  mkdir -p "$tools"
  once conda "${conda_packages[*]}" install_programs conda "${conda_packages[@]}" ||
    missing "micromamba could not install ${conda_packages[*]}" "the linter and the Gitea, PostgreSQL, sandbox, LFS and Node suites"
  [ ! -x "$bin/postgres" ] || export LEASEHUB_TEST_POSTGRES_PROGRAMS=$bin
  [ ! -x "$bin/git-lfs" ] || export LEASEHUB_TEST_GIT_LFS=$bin/git-lfs
  [ ! -x "$bin/bwrap" ] || export LEASEHUB_TEST_BUBBLEWRAP=$bin/bwrap
  if once installers "${installer_packages[*]}" install_programs installers "${installer_packages[@]}" &&
    once yarn1 "${yarn1_packages[*]}" install_programs yarn1 "${yarn1_packages[@]}"; then
    export LEASEHUB_TEST_INSTALLERS=$tools/installers LEASEHUB_TEST_YARN1=$tools/yarn1
  else
    missing "micromamba could not install ${installer_packages[*]} and ${yarn1_packages[*]}" "the tests of lock files"
  fi
  # It reads what the compiler writes, so a new Go needs a new build of it.
  once apidiff "$apidiff $(go env GOVERSION)" install_apidiff || missing "go could not install $apidiff" "the comparison with the release"
  if LEASEHUB_TEST_CHROMIUM=${LEASEHUB_TEST_CHROMIUM:-$(from_debian chromium chromium fonts-dejavu-core)}; then
    export LEASEHUB_TEST_CHROMIUM
  else
    missing "chromium is not on PATH (install it, or set LEASEHUB_TEST_CHROMIUM)" "the browser suite"
  fi
  if [ "$(uname)" = Linux ] && from_debian runc runc >/dev/null && LEASEHUB_TEST_PODMAN=$(from_debian podman podman runc); then
    export LEASEHUB_TEST_PODMAN
  else
    missing "podman and runc are not on PATH (they are tested on Linux only)" "the container suite"
  fi
  if [ "$(uname)" = Linux ] && LEASEHUB_TEST_PGBOUNCER=$(PATH=$PATH:/usr/sbin from_debian pgbouncer pgbouncer); then
    export LEASEHUB_TEST_PGBOUNCER
  else
    missing "pgbouncer is not on PATH (it is tested on Linux only)" "the test of a pooler"
  fi
  from_debian pip3 python3-pip python3-venv >/dev/null || missing "pip3 is not on PATH" "the Python part of the image suite"
  if [ -x "$bin/node" ] && once node "$(cksum <scripts/node/package-lock.json)" install_node_clients; then
    export LEASEHUB_TEST_NODE=$bin/node LEASEHUB_TEST_NODE_MODULES=$tools/node/node_modules
  else
    missing "npm could not install the Node clients" "the MCP client suites and the check of the GitHub stand-in"
  fi
}
