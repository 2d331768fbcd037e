//go:build !unix

package config

import "os"

// replaceFile overwrites the file at path. Windows promises no atomic rename, and
// a new file would lose the access list that guards the secrets in the old.
func replaceFile(path string, data []byte) error {
	return os.WriteFile(path, data, 0o600)
}
