package config

import "time"

// Defaults returns the settings of a file that sets nothing. It has no projects
// and no DataDir.
func Defaults() *Config {
	return &Config{
		Listen:            "127.0.0.1:8080",
		PollInterval:      30 * time.Second,
		FullSyncInterval:  time.Hour,
		Retention:         90 * 24 * time.Hour,
		WorktreeRetention: 7 * 24 * time.Hour,
		Capacity:          4,
		MaxPush:           256 << 20,
		Sandbox:           Sandbox{Timeout: 30 * time.Minute, MaxTimeout: 8 * time.Hour, MaxOutput: 128 << 20, MaxProcesses: 1024, Container: Container{Memory: 4 << 30}},
		Policy:            Policy{ConfirmWithin: 24 * time.Hour},
		Lease:             Lease{TTL: 30 * time.Minute, MaxLife: 8 * time.Hour, MaxAttempts: 3},
		Limits:            Limits{Leases: 5000, RequestsPerSecond: 10_000, DiskReserve: 512 << 20},
		Labels: Labels{
			Queued:     "status:queued",
			Claimed:    "status:claimed",
			NeedsQC:    "status:needs-qc",
			NeedsHuman: "status:needs-human",
			Done:       "status:done",
		},
		Phases: defaultPhases(),
	}
}
