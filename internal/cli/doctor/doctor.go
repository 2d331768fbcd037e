// Package doctor checks that a hub can work with a config on this machine, and
// gives the remedy where it cannot.
//
// It needs no running hub and disturbs none. It changes nothing on a forge, and
// makes no data folder, which might then belong to the wrong user.
package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/mcp"
)

// Status is how a check came out.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Warning Status = "warning" // the hub works, though not at its best
	Failed  Status = "failed"
)

// Finding is the outcome of one check. Its texts are single lines, safe to print.
type Finding struct {
	Project string `json:"project,omitempty"` // empty for the hub as a whole
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Detail  string `json:"detail"`
	Remedy  string `json:"remedy,omitempty"` // empty only if the status is OK
	// Log is the end of what a failed verify command has printed, and may have many lines.
	Log string `json:"log,omitempty"`
}

// Examine runs every check on the config that load returns, leaving out those that
// an earlier failure makes pointless.
func Examine(ctx context.Context, load func() (*config.Config, error)) []Finding {
	return ExamineWith(ctx, load, nil)
}

// ExamineWith is Examine, and with a trial also runs the verify commands.
func ExamineWith(ctx context.Context, load func() (*config.Config, error), trial *Trial) []Finding {
	cfg, err := load()
	if err == nil {
		err = mcp.CheckPolicy(cfg)
	}
	if err != nil {
		return append(configProblems(err), checkGit(ctx))
	}

	byProject := make([][]Finding, len(cfg.Projects))
	var forges errgroup.Group
	forges.SetLimit(8)
	for i, p := range cfg.Projects {
		forges.Go(func() error {
			byProject[i] = checkProject(ctx, p, cfg.Labels, cfg.PolicyFor(p.Name))
			return nil
		})
	}
	own := slices.Concat([]Finding{describeConfig(cfg)}, checkStore(ctx, cfg), []Finding{checkDisk(cfg), checkHub(ctx, cfg), checkGit(ctx), checkSandbox(ctx, cfg.Sandbox), describeLimits(cfg.Sandbox)})
	if cfg.PublicURL != "" {
		own = append(own, checkSignIn(ctx, cfg))
	}
	if cfg.TLS != (config.TLS{}) {
		own = append(own, checkCertificate(cfg.TLS))
	}
	if slices.ContainsFunc(cfg.Projects, func(p config.ProjectConfig) bool { return p.MergeQueue != nil }) {
		own = append(own, checkEntries(ctx, cfg)...)
	}
	_ = forges.Wait() // A failure is a finding.
	own = append(own, checkEnvironments(ctx, cfg, slices.Concat(own, slices.Concat(byProject...)), trial)...)
	return arrange(cfg, own, byProject)
}

// arrange puts what the hub has recorded of a project after what its forge says, unless that says the same.
func arrange(cfg *config.Config, own []Finding, byProject [][]Finding) (ofHub []Finding) {
	for _, f := range own {
		switch i := slices.IndexFunc(cfg.Projects, func(p config.ProjectConfig) bool { return p.Name == f.Project }); {
		case i < 0:
			ofHub = append(ofHub, f)
		case !slices.Contains(byProject[i], f):
			byProject[i] = append(byProject[i], f)
		}
	}
	return append(ofHub, slices.Concat(byProject...)...)
}

func describeConfig(cfg *config.Config) Finding {
	return passed("config", cmp.Or(cfg.Path, "there is no server.yaml, so the hub serves one local project for this folder"))
}

// configProblems has a finding for each line of a config's error.
func configProblems(err error) []Finding {
	var found []Finding
	for problem := range strings.Lines(err.Error()) {
		found = append(found, failed("config", problem, "correct the file or --config; `leasehub init` writes a new one"))
	}
	return found
}

func passed(check, detail string) Finding {
	return Finding{Check: check, Status: OK, Detail: text.Line(detail)}
}

// advise is for a detail and a remedy that are already apart.
func advise(status Status, check, detail, remedy string) Finding {
	return Finding{Check: check, Status: status, Detail: text.Line(detail), Remedy: text.Line(remedy)}
}

// inProject files findings under a project.
func inProject(name string, found []Finding) []Finding {
	for i := range found {
		found[i].Project = name
	}
	return found
}

// failed reads a problem as the hub words its errors, "cause; remedy". The given
// remedy is for one that has only a cause.
func failed(check, problem, remedy string) Finding {
	cause, own, _ := strings.Cut(text.Line(problem), "; ")
	return Finding{Check: check, Status: Failed, Detail: cause, Remedy: cmp.Or(own, remedy)}
}

func warned(check, problem, remedy string) Finding {
	f := failed(check, problem, remedy)
	f.Status = Warning
	return f
}
