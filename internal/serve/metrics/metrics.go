// Package metrics serves a hub's measurements to Prometheus.
//
// Counters and histograms are this process's own, and add up across the hubs of a
// database. Gauges of queues and outboxes are read from the store at each scrape, so
// all those hubs give the same.
package metrics

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/code/mergequeue"
	"github.com/leasehub/leasehub/internal/serve/refusal"
)

// callBuckets reach from a heartbeat to the longest that a call may wait.
var callBuckets = []float64{.001, .0025, .005, .01, .025, .05, .1, .25, 1, 5, 30, 60}

// Metrics is the handler for /metrics. It needs a bearer token, and names only the
// projects in that token's reach.
type Metrics struct {
	coordinator *coordinator.ForgeWorkCoordinator
	queue       *mergequeue.Service
	tokens      *auth.Tokens
	log         *slog.Logger

	hubWide  *prometheus.Registry // what names no project
	calls    *prometheus.HistogramVec
	refusals *prometheus.CounterVec
	leases   leaseCounters
	merges   mergeCounters
}

// New returns the metrics of a coordinator and the merge queues, which must not be in use yet.
func New(c *coordinator.ForgeWorkCoordinator, queue *mergequeue.Service, tokens *auth.Tokens, log *slog.Logger) *Metrics {
	m := &Metrics{
		coordinator: c,
		tokens:      tokens,
		log:         log,
		hubWide:     prometheus.NewRegistry(),
		calls: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "leasehub_tool_call_duration_seconds",
			Help:    "The time of tool calls, with any wait that they asked for.",
			Buckets: callBuckets,
		}, []string{"tool"}),
		refusals: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "leasehub_tool_call_errors_total",
			Help: "Tool calls that were refused or failed, by the error's code.",
		}, []string{"tool", "code"}),
		leases: newLeaseCounters(),
		queue:  queue,
		merges: newMergeCounters(),
	}
	m.hubWide.MustRegister(m.calls, m.refusals, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	c.OnLease(m.leases.count)
	queue.Observer = m.merges
	return m
}

// CountCall measures a tool call. The code is empty unless it was refused.
func (m *Metrics) CountCall(tool string, took time.Duration, code api.Code) {
	m.calls.WithLabelValues(tool).Observe(took.Seconds())
	if code != "" {
		m.refusals.WithLabelValues(tool, string(code)).Inc()
	}
}

// ServeHTTP implements [http.Handler].
func (m *Metrics) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	inReach, queues, err := m.projectsFor(r)
	if err != nil {
		refusal.Send(w, refusal.Bearer, refusal.Of(m.log, r.URL.Path, err))
		return
	}
	own := prometheus.NewRegistry()
	own.MustRegister(projectCollector{inReach, m.leases}, mergeCollector{queues, m.merges})
	promhttp.HandlerFor(prometheus.Gatherers{m.hubWide, own}, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

func (m *Metrics) projectsFor(r *http.Request) ([]coordinator.ProjectInfo, []api.MergeQueue, error) {
	caller, err := m.tokens.Bearer(r)
	if err != nil {
		return nil, nil, err
	}
	inReach, err := m.coordinator.ListProjects(r.Context(), caller)
	if len(inReach) == 0 {
		return nil, nil, err
	}
	queues, err := m.queue.List(r.Context(), caller, "")
	return inReach, queues, err
}
