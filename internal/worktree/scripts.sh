# shellcheck shell=bash
# These run in the sandbox, in a worktree that they cannot write, with an empty /tmp.
set -eo pipefail

# own runs git on the worktree's own repository, which may be in any state.
own() { env -u GIT_DIR -u GIT_WORK_TREE git --no-optional-locks -c core.fsmonitor=false "$@"; }

branch() { own branch --show-current; }
status() { own status --porcelain; }
commits() { own log -10 --no-show-signature --format='%h %<(200,trunc)%s' | sed 's/ *$//'; }

# stage fills the index of a new repository with the worktree's files, and sets head.
# The worktree's configuration has no say in it, and it works with .git deleted.
stage() {
  git init --quiet --bare --template= /tmp/git
  export GIT_DIR=/tmp/git GIT_WORK_TREE=$PWD
  echo "$SHARED_OBJECTS" >/tmp/git/objects/info/alternates
  if [ -d .git/objects ]; then echo "$PWD/.git/objects" >>/tmp/git/objects/info/alternates; fi
  head=$(own rev-parse --verify --quiet 'HEAD^{commit}' 2>/dev/null) || head=$BASE
  git read-tree "$head"
  git add --all 2>/tmp/said || { cat /tmp/said >&2; return 1; }
  # What was staged although git ignores it.
  { own ls-files -z --cached --ignored --exclude-standard 2>/dev/null || true; } | git update-index --add --remove -z --stdin
}

changes() {
  stage
  git diff --cached "$(git merge-base "$BASE" "$head" || echo "$BASE")"
}

# save prints a bundle with the ref refs/saved.
save() {
  stage
  # Git records only the commit id of a repository inside another, not its files.
  git ls-files -z --stage | while IFS= read -r -d '' entry; do
    if [[ $entry == 160000* && -e ${entry#*$'\t'}/.git ]]; then
      echo "${entry#*$'\t'} is a repository of its own, whose work cannot be saved; remove its .git" >&2
      exit 1
    fi
  done
  local parents=(-p "$head") commit
  for commit in $({ own rev-list --no-walk --branches --tags --not "$BASE"; own stash list --format=%H; } 2>/dev/null | sort -u); do
    [ "$commit" = "$head" ] || parents+=(-p "$commit")
  done
  commit=$(git -c user.name=leasehub -c user.email=leasehub@localhost commit-tree "${parents[@]}" -m 'Save the worktree' "$(git write-tree)")
  git update-ref refs/saved "$commit"
  git bundle create --quiet - refs/saved "^$BASE"
}
