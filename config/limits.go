package config

import (
	"fmt"
	"strings"
)

// Limits bounds what one token may ask of a hub, however many agents share it, and what
// all may take of its disk. Zero means no limit, and is written off.
type Limits struct {
	// Leases is how many live leases it may hold. The default is 5,000. Too low
	// idles a fleet; too high lets an agent in a loop take the whole backlog.
	Leases int

	// RequestsPerSecond is how many requests it may send to each hub, and also how
	// many at once. The default is 10,000.
	RequestsPerSecond int

	// DiskReserve is the bytes of the data folder's disk that are left to the database,
	// up to a tenth of that disk. The default is 512MB. Too low lets one command stop
	// every write; too high refuses runs and pushes that would fit.
	DiskReserve int64
}

func (l *Limits) keys() keyTable {
	return keyTable{
		"leases":              parsed(&l.Leases, parseLimit),
		"requests_per_second": parsed(&l.RequestsPerSecond, parseLimit),
		"disk_reserve":        parsed(&l.DiskReserve, parseReserve),
	}
}

func parseReserve(text string) (int64, error) {
	if strings.EqualFold(text, "off") {
		return 0, nil
	}
	size, err := parseSize(text)
	if err != nil {
		return 0, fmt.Errorf("%w, or off", err)
	}
	return size, nil
}

func parseLimit(text string) (int, error) {
	if strings.EqualFold(text, "off") {
		return 0, nil
	}
	limit, err := parsePositive[int](text)
	if err != nil {
		return 0, fmt.Errorf("%w, or off", err)
	}
	return limit, nil
}
