package projects

import (
	"errors"
	"time"

	"github.com/leasehub/leasehub/forge"
)

// NotePoll records how the last poll of the project's forge went, and how long that took.
func (p *Project) NotePoll(err error, took time.Duration) {
	const slow = 5 * time.Second
	p.down.Store(errors.Is(err, forge.ErrUnavailable) && took > slow)
}

// Down reports whether this hub's last poll waited for the forge in vain. A forge that
// fails at once keeps nobody waiting, and so is simply asked again.
func (p *Project) Down() bool { return p.down.Load() }
