# shellcheck shell=bash
# This runs in the sandbox, in a worktree that it may write. It uses the worktree's own
# index, so that only the files that changed are read.

# commit_all MESSAGE commits all that git does not ignore, and prints a bundle with the ref refs/saved.
commit_all() {
  unset LEASEHUB_LFS
  export GIT_DIR=.git GIT_CONFIG_PARAMETERS="'core.hooksPath=/dev/null' 'core.fsmonitor=false' 'commit.gpgSign=false' 'gc.auto=0' 'maintenance.auto=false'"
  [ -d .git ] || refuse "the folder .git is gone"
  [ ! -e .git/rebase-merge ] && [ ! -e .git/rebase-apply ] || refuse "a rebase is unfinished"
  rm -f .git/index.lock # Whatever held it has been killed.

  local entry changed=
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
    git diff --cached --quiet || git commit --quiet --message "$1"
  fi >&2
  # A bundle needs a commit that the receiver lacks, so one more stands on top.
  git update-ref refs/saved "$(commit -p HEAD -m 'Save the head' 'HEAD^{tree}')"
  git bundle create --quiet - refs/saved "^$BASE"
}
