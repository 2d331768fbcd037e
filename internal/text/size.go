package text

import "fmt"

// Size words a number of bytes in the units of the config, rounding down.
func Size(bytes int64) string {
	switch {
	case bytes >= 10<<30 || bytes > 0 && bytes%(1<<30) == 0:
		return fmt.Sprintf("%dGB", bytes>>30)
	case bytes >= 1<<20:
		return fmt.Sprintf("%dMB", bytes>>20)
	}
	return fmt.Sprintf("%dKB", bytes>>10)
}
