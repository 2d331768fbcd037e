package runner

import (
	"cmp"
	"sync"

	"github.com/leasehub/leasehub/internal/api"
)

// progress is what an attempt is doing and has cost, for its heartbeats and the display.
type progress struct {
	mu            sync.Mutex
	line          string
	earlier, turn api.Usage
}

func (p *progress) say(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.line = cmp.Or(line, p.line)
}

func (p *progress) lastLine() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.line
}

// setTurn notes the total so far of the agent's current turn.
func (p *progress) setTurn(used api.Usage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.turn = used
}

func (p *progress) nextTurn() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.earlier, p.turn = sum(p.earlier, p.turn), api.Usage{}
}

func (p *progress) usage() api.Usage {
	p.mu.Lock()
	defer p.mu.Unlock()
	return sum(p.earlier, p.turn)
}

func sum(a, b api.Usage) api.Usage {
	return api.Usage{
		Model: cmp.Or(b.Model, a.Model), InputTokens: a.InputTokens + b.InputTokens,
		OutputTokens: a.OutputTokens + b.OutputTokens, CostUSD: a.CostUSD + b.CostUSD,
	}
}
