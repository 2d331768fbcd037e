package hub

import "os"

// ballast is never read or written, so it takes address space and no memory.
var ballast []byte //nolint:unused // Its being reachable is its use.

// TuneCollector lets a small heap gather more garbage between collections, unless GOGC is
// set. The hub keeps little in memory and the MCP SDK allocates much for each call, so by
// default it would collect hundreds of times a second under load. A higher percentage
// would do that too, but would multiply the heap just when it is large.
func TuneCollector() {
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, 32<<20)
	}
}
