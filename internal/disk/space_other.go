//go:build !linux && !darwin && !windows

package disk

import "errors"

// A disk that cannot be measured has no reserve.
func space(string) (free, total int64, err error) { return 0, 0, errors.ErrUnsupported }
