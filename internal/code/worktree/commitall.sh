# shellcheck shell=bash
# This runs in the sandbox, in a worktree that it may write. It uses the worktree's own
# index, so that only the files that changed are read.

# commit_all BRANCH MESSAGE commits all that git does not ignore, and prints a bundle with the ref refs/saved.
# Its first parent is what is checked out. A second is work that lies in a stash or on another branch.
commit_all() {
  unset LEASEHUB_LFS
  export GIT_DIR=.git GIT_CONFIG_PARAMETERS="'core.hooksPath=/dev/null' 'core.fsmonitor=false' 'commit.gpgSign=false' 'gc.auto=0' 'maintenance.auto=false'"
  [ -d .git ] || refuse "the folder .git is gone"
  [ ! -e .git/rebase-merge ] && [ ! -e .git/rebase-apply ] || refuse "a rebase is unfinished"
  [ -z "$(git rev-list -1 --ignore-missing "refs/heads/$1" --not HEAD --)" ] ||
    refuse "what is checked out lacks commits of $1; check that branch out, or move it here with git checkout -B $1"
  rm -f .git/index.lock # Whatever held it has been killed.

  local entry path changed= aside
  while IFS= read -r -d '' entry; do
    path=${entry#*$'\t'}
    [ -z "$(ls -A -- "$path" 2>/dev/null)" ] || untouched "$path" ||
      refuse "$path is a submodule or a repository of its own, whose changes cannot be pushed; undo them"
  done < <(git ls-files -z --stage | grep -az '^160000')
  while IFS= read -r -d '' entry; do
    changed=yes
    case $entry in
      '?? '*/) refuse "${entry:3} is a repository of its own, whose files cannot be committed" ;;
      UU* | AA*) ! grep -qsE '^(<{7}|>{7}) ' -- "${entry:3}" || refuse "${entry:3} still has conflict markers" ;;
    esac
  done < <(git status --porcelain -z --no-renames --untracked-files=all --ignore-submodules=dirty)

  if [ -e .git/MERGE_HEAD ]; then
    git add --all
    git commit --quiet --no-edit --cleanup=strip
  elif [ -n "$changed" ]; then
    git add --all
    git diff --cached --quiet || git commit --quiet --message "$2"
  fi >&2
  aside=$(git rev-list -1 --ignore-missing refs/stash --branches --not HEAD --remotes --)
  # A bundle needs a commit that the receiver lacks, so one more stands on top.
  git update-ref refs/saved "$(commit -p HEAD ${aside:+-p "$aside"} -m 'Save the head' 'HEAD^{tree}')"
  git bundle create --quiet - refs/saved "^$BASE"
}
