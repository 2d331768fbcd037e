package coordinator

// Usage is what a worker says that its work cost. The hub cannot check it.
type Usage struct {
	Model        string
	InputTokens  int64
	OutputTokens int64
	CostUSD      float64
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
