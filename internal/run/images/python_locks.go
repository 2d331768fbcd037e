package images

import (
	"fmt"
	"path"
	"slices"
)

// The lock files of uv and Poetry.
const (
	uvLock     = "uv.lock"
	poetryLock = "poetry.lock"
)

// lockedProjects returns the folders that have either.
func lockedProjects(files []File) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(foldersWith(files, uvLock), foldersWith(files, poetryLock)))))
}

// lockedTarget is where the packages of one of those lie. Each has its own folder, because
// pip cannot add to one, nor install what has a checksum together with what has none.
func lockedTarget(i int) string { return fmt.Sprintf("%s/locked/%d", inside, i) }

// testFlags prints uv's flags for those of the extras and groups for testing that a pyproject.toml has.
const testFlags = `python3 -c 'import tomllib; t = tomllib.load(open("pyproject.toml", "rb")); ` +
	`[print(flag, g) for flag, s in (("--extra", t.get("project", {}).get("optional-dependencies", {})), ("--group", t.get("dependency-groups", {}))) ` +
	`for g in ("dev", "test", "tests") if g in s]'`

// installWithUV exports the lock file first, since that has addresses and only the source may be asked.
func installWithUV(target string) string {
	return `export UV_PYTHON_DOWNLOADS=never UV_PYTHON=python3 UV_LINK_MODE=copy && ` +
		`uv export --frozen --all-packages --no-emit-local $(` + testFlags + `) >/tmp/locked.txt && ` +
		`UV_DEFAULT_INDEX="$PIP_INDEX_URL" uv pip install --no-config --no-deps --target ` + target + ` -r /tmp/locked.txt`
}

// listPoetryLock prints a poetry.lock as requirements with checksums. Poetry itself cannot be
// told to use another index, and only since version 2 does its lock file say where a package applies.
const listPoetryLock = `python3 -c 'import re, sys, tomllib; t = tomllib.load(open("poetry.lock", "rb")); ` +
	`t["metadata"]["lock-version"] >= "2.1" or sys.exit("poetry.lock is from Poetry 1: run poetry lock with Poetry 2, or list the file in images.ignore"); ` +
	`origin = lambda p: p.get("source", {}).get("type"); ` +
	`[sys.exit(p["name"] + " is locked to a git repository or a file, which a build cannot read") for p in t["package"] if origin(p) in ("git", "file")]; ` +
	`each = lambda p, m: [m.get(g) for g in p["groups"]] if isinstance(m, dict) else [m]; ` +
	`marker = lambda ms: " ; " + re.sub(r"extra == \"(dev|tests?)\"", "os_name != \"\"", " or ".join("(" + m + ")" for m in ms)) if all(ms) else ""; ` +
	`[print(p["name"] + (" @ " + p["source"]["url"] if origin(p) == "url" else "==" + p["version"]) + marker(each(p, p.get("markers"))), ` +
	`*("--hash=" + f["hash"] for f in p["files"])) for p in t["package"] if origin(p) != "directory"]'`

func installPoetryLock(target string) string {
	return listPoetryLock + " >/tmp/locked.txt && python3 -m pip install --no-deps --target " + target + " -r /tmp/locked.txt"
}

func installLockedProjects(files []File) (steps []string) {
	for i, dir := range lockedProjects(files) {
		if slices.Contains(foldersWith(files, uvLock), dir) {
			steps = append(steps, within(dir, installWithUV(lockedTarget(i))))
		} else {
			steps = append(steps, within(dir, installPoetryLock(lockedTarget(i))))
		}
	}
	return steps
}

// isLocked reports whether a pyproject.toml is that of a locked project, or is taken for a member of one.
func isLocked(files []File, name string) bool {
	return slices.ContainsFunc(lockedProjects(files), func(dir string) bool { return dir == path.Dir(name) || isAbove(dir, path.Dir(name)) })
}

// packageFolders returns where the layer has Python packages.
func packageFolders(files []File) (dirs []string) {
	for i := range lockedProjects(files) {
		dirs = append(dirs, lockedTarget(i))
	}
	return append(dirs, insidePython)
}

// ownCode returns the folders from which the locked projects themselves are imported,
// as uv and Poetry would have installed them for editing.
func ownCode(files []File, worktree string) (dirs []string) {
	for _, dir := range foldersWith(files, "pyproject.toml") {
		if isLocked(files, path.Join(dir, "pyproject.toml")) {
			dirs = append(dirs, path.Join(worktree, dir, "src"), path.Join(worktree, dir))
		}
	}
	return dirs
}
