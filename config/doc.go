// Package config reads and checks server.yaml, and writes phases back to it.
//
// [Load] takes a file through three steps. It parses the YAML into nodes,
// decodes the nodes by tables of keys, noting the line of each, and checks the
// values against one another. A check names the key at fault and knows nothing
// of YAML, so [ProjectConfig.Normalize] applies the same checks to a value that
// never was in a file. A new key is a field, a row in a keyTable and, if it
// needs one, a check.
//
// Variables are expanded in one value at a time, after parsing, so their
// content is never read as YAML. Errors are safe to log: they repeat only short,
// plain words from the file, and never a credential or a URL.
//
// The file belongs to the person who wrote it. [WritePhase] therefore edits its
// text and never encodes a Config, which would drop the comments and spell out
// the secrets.
package config
