package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"sync"
)

// writing keeps two calls of WritePhase from each undoing the other's edit.
var writing sync.Mutex

// WritePhase sets the phase of the named project in the file at path. It edits
// that one value, or adds the key, and every other byte stays as it was. The file
// keeps its mode and, if the process may give it away, its owner; a symlink is
// followed. Readers see the old file or the new, except on Windows. Like
// [Locate], it needs no credentials in the environment.
//
// A file that already gives the project that phase is not written. After an error
// the file is unchanged, and the error says why: the file has problems or lacks
// the project, the phase comes from a variable, an anchor would carry the change
// further, or the file or its folder is read-only.
func WritePhase(path, project string, phase Phase) error {
	phase, err := ParsePhase(string(phase))
	if err != nil {
		return err
	}
	writing.Lock()
	defer writing.Unlock()

	target, err := realPath(path)
	if err != nil {
		return fmt.Errorf("read config: %w", err)
	}
	data, err := readFile(target)
	if err != nil {
		return fmt.Errorf("read config: %w", err)
	}
	edited, found := editPhase(data, filepath.Dir(target), project, phase)
	if edited == nil {
		return found.errIn(path)
	}
	if err := checkWritable(target); err != nil {
		return fmt.Errorf("write config: %w", err)
	}
	if err := replaceFile(target, edited); err != nil {
		return fmt.Errorf("write config: %w", err)
	}
	return nil
}

// editPhase returns the content of a file in dir with the project's phase set. It
// returns nil if there are problems or there is nothing to change.
func editPhase(data []byte, dir, project string, phase Phase) ([]byte, problems) {
	d := newDecoder(dir, skipCredentials)
	want, found := d.parse(data)
	if found != nil {
		return nil, found
	}
	i := want.projectIndex(project)
	if i < 0 {
		return nil, problems{{cause: "no project is named " + quote(project)}}
	}
	if want.Projects[i].Phase == phase {
		return nil, nil
	}
	want.Projects[i].Phase = phase

	projectKey := itemKey("projects", i)
	key := childKey(projectKey, "phase")
	refuse := func(cause string) ([]byte, problems) {
		return nil, problems{{line: d.line(key), key: key, cause: cause}}
	}
	if _, ok := d.expanded[key]; ok {
		return refuse("comes from a variable, which would be lost; change the variable, or write a phase in its place")
	}

	enc := encodingOf(data)
	edited := enc.encode(enc.decode(data).set(d.nodes[projectKey], "phase", string(phase)))

	// The edit goes by the look of the text, so the parser has the last word.
	got, found := newDecoder(dir, skipCredentials).parse(edited)
	switch {
	case found != nil || len(got.Projects) != len(want.Projects) || got.Projects[i].Phase != phase:
		return refuse("is written in a way that cannot be edited safely; write it as phase: " + string(phase))
	case !reflect.DeepEqual(got, want):
		return refuse("is shared through an anchor, so other projects or settings would change too; give each its own value")
	}
	return edited, nil
}

// checkWritable honours a read-only file, which a rename would replace all the
// same. It looks at the mode as well because root may open anything.
func checkWritable(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if isReadOnly(info) {
		return fmt.Errorf("%s is read-only", path)
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return f.Close()
}

func isReadOnly(info os.FileInfo) bool {
	return info.Mode().Perm()&0o222 == 0
}
