package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/app"
	"github.com/leasehub/leasehub/internal/run/images"
	"github.com/leasehub/leasehub/internal/run/runs"
	"github.com/leasehub/leasehub/internal/text"
	"github.com/leasehub/leasehub/projects"
)

// Trial asks for each project's verify command to be run on its default branch.
type Trial struct {
	// Program is the path of leasehub, which supervises the command.
	Program string
	// Starting is told of each project before its command starts.
	Starting func(project string)
}

// checkEnvironments looks at the images, and with a trial tries verify, one project after
// another. It passes over those in which it would only repeat an earlier failure.
func checkEnvironments(ctx context.Context, cfg *config.Config, earlier []Finding, trial *Trial) (found []Finding) {
	var names []string
	for _, p := range cfg.Projects {
		unreadable := slices.ContainsFunc(earlier, func(f Finding) bool {
			return f.Status == Failed && (f.Check == "store" || f.Project == p.Name && slices.Contains([]string{"credential", "read issues", "repository", "identity"}, f.Check))
		})
		if p.Verify == "" && trial != nil {
			found = append(found, inProject(p.Name, []Finding{advise(Warning, "verify", "it has no verify command to run", "set the project's verify key, such as `verify: make test`")})...)
		}
		if !unreadable && (p.Verify != "" || p.Image != "") {
			names = append(names, p.Name)
		}
	}
	if len(names) == 0 {
		return found
	}
	var program string
	if trial != nil {
		program = trial.Program
	}
	s, err := openScratch(ctx, cfg, program)
	if err == nil {
		for _, p := range s.Registry.List() {
			if slices.Contains(names, p.Name) {
				found = append(found, inProject(p.Name, s.checkEnvironment(ctx, p, trial))...)
			}
		}
		err = s.close()
	}
	if err != nil {
		found = append(found, failed("image", "cannot work in a scratch folder: "+err.Error(), "run as the user who owns the data folder, with room on its disk"))
	}
	return found
}

func (s *scratch) checkEnvironment(ctx context.Context, p *projects.Project, trial *Trial) []Finding {
	tried, unread := trial != nil && p.Verify != "", Warning
	fetching, cancel := context.WithTimeout(ctx, forgeTimeout)
	defer cancel()
	if tried {
		fetching, unread = ctx, Failed
	}
	if err := s.prepare(fetching, p, tried); err != nil {
		return []Finding{advise(unread, "image", "cannot read the default branch: "+err.Error(), waitForForge)}
	}
	head, err := s.Copies.Of(p.Key).Head()
	if err != nil {
		return []Finding{advise(unread, "image", "the default branch has no commit to judge by", "push a first commit")}
	}
	found := s.checkImage(ctx, p, head.Commit)
	if !tried || len(found) > 0 && found[0].Status == Failed {
		return found
	}
	trial.Starting(p.Name)
	outcome := s.tryVerify(ctx, p, head.Name)
	// The trial has settled whether an image is needed.
	return append(slices.DeleteFunc(found, func(f Finding) bool { return f.Status == Warning && outcome.Status == OK }), outcome)
}

func (s *scratch) checkImage(ctx context.Context, p *projects.Project, commit string) []Finding {
	const check = "image"
	layer, err := s.Images.Resolve(ctx, p, "", commit)
	if u, unready := errors.AsType[*images.Unready](err); unready {
		if _, noCopies := os.Stat(app.CopiesIn(s.real.DataDir).Dir); s.real.RunsURL != "" && noCopies != nil {
			return []Finding{advise(Warning, check, "the images are with the replica at "+s.real.RunsURL, "run `leasehub doctor` there")}
		}
		return []Finding{advise(Failed, check, u.Cause(), "run `"+u.Command+"`")}
	}
	if err != nil {
		return []Finding{failed(check, err.Error(), "check the project's image key, and the keys under images")}
	}
	if layer != "" {
		return []Finding{passed(check, "it is built for the default branch's dependency files")}
	}
	needs, err := s.Images.Needs(ctx, p, commit)
	if err != nil {
		return []Finding{warned(check, err.Error(), "check the keys under images")}
	}
	if asking := needs.Asking(); len(asking) > 0 {
		return []Finding{advise(Warning, check,
			"verify has no network, and no image has the dependencies of "+text.Shorten(strings.Join(asking, ", "), 100), "run `"+needs.Command+"`")}
	}
	return nil
}

func (s *scratch) tryVerify(ctx context.Context, p *projects.Project, branch string) Finding {
	const check = "verify"
	began := time.Now()
	v, err := s.Runs.VerifyDefault(ctx, p)
	var f Finding
	switch fault, faulty := errors.AsType[*runs.Fault](err); {
	case v.Passed:
		return passed(check, fmt.Sprintf("it passes on %s at %.10s, in %s", branch, v.Commit, time.Since(began).Round(100*time.Millisecond)))
	case faulty:
		f = advise(Failed, check, fault.Cause, fault.Cure)
	case err != nil:
		return failed(check, err.Error(), "check the keys under sandbox")
	default:
		f = advise(Failed, check, fmt.Sprintf("it fails on %s at %.10s", branch, v.Commit), "mend the branch or the verify command, or every issue's work will be turned down")
	}
	f.Log = text.Clean(v.Log)
	return f
}
