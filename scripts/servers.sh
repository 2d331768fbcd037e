# shellcheck shell=bash
# Starts and stops throwaway PostgreSQL and Gitea servers on loopback. Sourced by test.sh.

server_pids=()
unprivileged=()
if [ "$(id -u)" = 0 ]; then
  unprivileged=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
fi

# as_server COMMAND... replaces the calling subshell with COMMAND, never as root.
as_server() {
  cd "$scratch" || return
  exec ${unprivileged[@]+"${unprivileged[@]}"} env -i PATH="$bin:/usr/bin:/bin" HOME="$scratch" USER=leasehub "$@"
}

# free_port prints a port below the ephemeral range on which nothing listens.
free_port() {
  local port
  while port=$((20000 + RANDOM % 10000)); (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do :; done
  echo "$port"
}

# await LOG COMMAND... waits up to a minute for COMMAND to succeed, else prints LOG.
await() {
  local log=$1
  shift
  for _ in $(seq 300); do
    "$@" >/dev/null 2>&1 && return
    sleep 0.2
  done
  cat "$log" >&2
  return 1
}

start_postgres() {
  local port log=$scratch/postgres.log
  port=$(free_port)
  (as_server initdb --pgdata=postgres --username=leasehub --auth=trust --encoding=UTF8 --no-locale --no-sync) >"$log" || return
  (as_server postgres -D postgres -h 127.0.0.1 -p "$port" -k '' -c max_connections=400) >>"$log" 2>&1 &
  server_pids+=($!)
  await "$log" "$bin/pg_isready" --host=127.0.0.1 --port="$port" || return
  export LEASEHUB_TEST_POSTGRES="postgres://leasehub@127.0.0.1:$port/postgres?sslmode=disable"
}

start_gitea() {
  local port token log=$scratch/gitea.log
  local gitea=(gitea --work-path "$scratch/gitea" --config "$scratch/gitea/app.ini")
  port=$(free_port)
  (as_server mkdir gitea) && (as_server tee gitea/app.ini) >/dev/null <<INI || return
WORK_PATH = $scratch/gitea
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $port
ROOT_URL = http://127.0.0.1:$port/
OFFLINE_MODE = true
DISABLE_SSH = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
PATH = $scratch/gitea/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[webhook]
ALLOWED_HOST_LIST = loopback
; The search index and queues on disk would take most of Gitea's time.
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
; In memory this one can take an entry for queued when it has left, and never test that pull request again.
[queue.pr_patch_checker]
TYPE = level
[actions]
ENABLED = false
[log]
LEVEL = Warn
INI
  (as_server "${gitea[@]}" migrate) >"$log" &&
    (as_server "${gitea[@]}" admin user create --admin --username hub --email hub@example.com \
      --random-password --must-change-password=false) >>"$log" &&
    token=$(as_server "${gitea[@]}" admin user generate-access-token --username hub --scopes all --raw) || return
  (as_server "${gitea[@]}" web) >>"$log" 2>&1 &
  server_pids+=($!)
  await "$log" curl --fail --noproxy '*' "http://127.0.0.1:$port/api/healthz" || return
  export LEASEHUB_TEST_GITEA_URL=http://127.0.0.1:$port LEASEHUB_TEST_GITEA_TOKEN=${token##*$'\n'}
}

stop_servers() {
  if [ ${#server_pids[@]} -gt 0 ]; then
    kill -TERM "${server_pids[@]}" 2>/dev/null || true
    wait "${server_pids[@]}" || true
  fi
  rm -rf "$scratch"
}

start_servers() {
  scratch=$(mktemp -d /tmp/leasehub-servers.XXXXXX)
  trap stop_servers EXIT
  [ "$(id -u)" != 0 ] || chown nobody "$scratch"
  { [ -x "$bin/postgres" ] && start_postgres; } || missing "PostgreSQL did not start" "the PostgreSQL suites"
  { [ -x "$bin/gitea" ] && start_gitea; } || missing "Gitea did not start" "the Gitea suites"
}
