package disk

import (
	"io/fs"
	"path/filepath"
	"time"
)

// clockLag is how far the clock that stamps files may be behind the time.
const clockLag = 10 * time.Millisecond

// WrittenSince returns the space that the files in some folders take which were made or
// changed since a moment. A file with several names counts once, and no link is followed.
func WrittenSince(since time.Time, dirs []string) (bytes int64) {
	since = since.Add(-clockLag)
	counted := make(map[uint64]bool)
	for _, dir := range dirs {
		_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, unreadable error) error {
			if unreadable == nil {
				if info, err := entry.Info(); err == nil {
					if f := describe(info); !f.changed.Before(since) && !counted[f.shared] {
						bytes += f.size
						counted[f.shared] = f.shared != 0
					}
				}
			}
			return nil
		}) // What cannot be read cannot be counted.
	}
	return bytes
}

// A footprint is what a file takes of its disk.
type footprint struct {
	size    int64
	changed time.Time
	shared  uint64 // its inode if it has several names, and otherwise 0
}
