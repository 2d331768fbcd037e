package projects

import (
	"errors"

	"github.com/leasehub/leasehub/forge"
)

// NotePoll records how the last poll of the project's forge went.
func (p *Project) NotePoll(err error) { p.down.Store(errors.Is(err, forge.ErrUnavailable)) }

// Down reports whether this hub's last poll found the forge not answering.
func (p *Project) Down() bool { return p.down.Load() }
