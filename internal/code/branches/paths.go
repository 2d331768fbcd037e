package branches

import (
	"strings"

	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/store"
)

// maxPaths is how many of a branch's paths are compared with other branches'.
const maxPaths = 2000

// SetPaths records which paths an issue's branch changes.
func SetPaths(tx *store.Tx, project identity.Key, number int, paths []string) error {
	err := tx.Exec(`DELETE FROM branch_paths WHERE project = $1 AND number = $2`, project, number)
	if err != nil || len(paths) == 0 {
		return err
	}
	args := store.Args{project, number}
	var rows []string
	for _, path := range paths[:min(len(paths), maxPaths)] {
		rows = append(rows, "($1, $2, "+args.Add(text.Shorten(text.Name(path), 500))+")")
	}
	return tx.Exec(`INSERT INTO branch_paths (project, number, path) VALUES `+strings.Join(rows, ", ")+` ON CONFLICT DO NOTHING`, args...)
}

// SelectShared is a query for the number and path of each change of another branch to a
// path that the branch of the issue $2 of the project $1 changes too.
const SelectShared = `
	SELECT other.number, other.path FROM branch_paths own
	JOIN branch_paths other ON other.project = own.project AND other.path = own.path AND other.number <> own.number
	WHERE own.project = $1 AND own.number = $2`
