# shellcheck shell=bash
# This runs in the sandbox, in a worktree that it may write. It uses the worktree's own
# index, so that only the files that changed are read.

# has_own_work PATH says whether a submodule has edits, or commits that its origin lacks. New files do
# not count, since builds leave them.
has_own_work() {
  [ -n "$(own -C "$1" status --porcelain --untracked-files=no && own -C "$1" rev-list -1 HEAD --branches --not --remotes --tags)" ]
}

# at_first_commit PATH says whether a submodule is where it was checked out. A merge moves only its pointer.
at_first_commit() {
  [ "$(own -C "$1" rev-parse HEAD)" = "$(own -C "$1" rev-parse --verify --quiet refs/remotes/leasehub/pinned)" ]
}

# commit_all BRANCH MESSAGE commits all that git does not ignore, and prints a bundle with the ref refs/saved.
# Its first parent is what is checked out. A second is work that lies in a stash or on another branch.
# The body of its message names a submodule with work of its own, if there is one.
commit_all() {
  unset LEASEHUB_LFS
  export GIT_DIR=.git GIT_CONFIG_PARAMETERS="'core.hooksPath=/dev/null' 'core.fsmonitor=false' 'commit.gpgSign=false' 'gc.auto=0' 'maintenance.auto=false'"
  [ -d .git ] || refuse "the folder .git is gone"
  [ ! -e .git/rebase-merge ] && [ ! -e .git/rebase-apply ] || refuse "a rebase is unfinished"
  [ -z "$(git rev-list -1 --ignore-missing "refs/heads/$1" --not HEAD --)" ] ||
    refuse "what is checked out lacks commits of $1; check that branch out, or move it here with git checkout -B $1"
  rm -f .git/index.lock # Whatever held it has been killed.

  local entry path changed= aside worked_in= paths=(.)
  while IFS= read -r -d '' entry; do
    path=${entry#*$'\t'}
    [ -e "$path/.git" ] || continue
    if has_own_work "$path"; then worked_in=$path; fi
    if [ "$path" = "$worked_in" ] || at_first_commit "$path"; then paths+=(":(exclude,literal)$path"); fi
  done < <(git ls-files -z --stage | grep -az '^160000')
  while IFS= read -r -d '' entry; do
    changed=yes
    case $entry in
      '?? '*/) refuse "${entry:3} is a repository of its own, whose files cannot be committed" ;;
      UU* | AA*) ! grep -qsE '^(<{7}|>{7}) ' -- "${entry:3}" || refuse "${entry:3} still has conflict markers" ;;
    esac
  done < <(git status --porcelain -z --no-renames --untracked-files=all --ignore-submodules=dirty)

  if [ -e .git/MERGE_HEAD ]; then
    git add --all -- "${paths[@]}"
    git commit --quiet --no-edit --cleanup=strip
  elif [ -n "$changed" ]; then
    git add --all -- "${paths[@]}"
    git diff --cached --quiet || git commit --quiet --message "$2"
  fi >&2
  aside=$(git rev-list -1 --ignore-missing refs/stash --branches --not HEAD --remotes --)
  # A bundle needs a commit that the receiver lacks, so one more stands on top.
  git update-ref refs/saved "$(commit -p HEAD ${aside:+-p "$aside"} -m 'Save the head' -m "$worked_in" 'HEAD^{tree}')"
  git bundle create --quiet - refs/saved "^$BASE"
}
