package delegate

import (
	"bufio"
	"context"
	"io"
	"math"
	"os"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/run/agent"
	"github.com/leasehub/leasehub/internal/run/runs"
)

// recentBytes is how much of a log's end is read to learn what a worker is doing.
const recentBytes = 1 << 20

// outputOf reads what an ended turn has printed. A plain command tells nothing but its last line.
func (s *Service) outputOf(d *Delegation, t runs.Task) *agent.Output {
	profile := s.Config.Workers[d.Worker]
	output, limit := agent.OutputOf(profile), int64(math.MaxInt64)
	if profile.Preset == "" {
		limit = recentBytes
	}
	copyEnd(output, t.Log(), limit)
	_, _ = io.WriteString(output, "\n") // It never fails.
	return output
}

// excerptOf words what a preset's program is doing, since its log is JSON.
func (s *Service) excerptOf(ctx context.Context, caller coordinator.Caller, d *Delegation) (string, error) {
	if d.Stage != runs.Running {
		return "", nil
	}
	t, err := s.Runs.Wait(ctx, caller, d.task, 0)
	if err != nil {
		return "", err
	}
	output := agent.OutputOf(s.Config.Workers[d.Worker])
	copyEnd(output, t.Log(), recentBytes)
	return output.LastLine(), nil
}

// copyEnd copies the lines that begin in the last limit bytes of a log. One that
// cannot be read says nothing, like that of a task that never started.
func copyEnd(to io.Writer, path string, limit int64) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	lines := bufio.NewReader(file)
	if _, err := file.Seek(-limit, io.SeekEnd); err == nil { // It fails on a shorter log.
		_, _ = lines.ReadString('\n')
	}
	_, _ = lines.WriteTo(to)
}
