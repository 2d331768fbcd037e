package coordinator

import (
	"cmp"

	"github.com/leasehub/leasehub/internal/text"
)

// Usage is what a worker says that its work cost. The hub cannot check it.
type Usage struct {
	Model        string
	InputTokens  int64
	OutputTokens int64
	CostUSD      float64
}

// grownTo returns a lease's usage after a report of its total. A total never shrinks, so a
// report that is repeated, late or empty changes nothing.
func (u Usage) grownTo(total Usage) Usage {
	return Usage{
		Model:        cmp.Or(text.Line(total.Model), u.Model),
		InputTokens:  max(u.InputTokens, total.InputTokens),
		OutputTokens: max(u.OutputTokens, total.OutputTokens),
		CostUSD:      max(u.CostUSD, total.CostUSD),
	}
}

func (u Usage) check() error {
	const most = 1e12 // Far above real use, and sums of it cannot overflow.
	for _, amount := range []float64{float64(u.InputTokens), float64(u.OutputTokens), u.CostUSD} {
		if !(amount >= 0 && amount <= most) {
			return Invalid("usage holds %g, and each amount must be from 0 to %g", amount, most)
		}
	}
	return within("usage.model", u.Model, maxNameLength)
}
