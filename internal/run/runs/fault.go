package runs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/internal/events"
	"github.com/leasehub/leasehub/internal/run/images"
	"github.com/leasehub/leasehub/internal/run/task"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

// A Fault is a failure of verify's environment, which says nothing of the commit and which
// only a person can mend. It wraps a *api.Error.
type Fault struct {
	Cause, Cure string
	// OfCommit says that other commits can still be verified.
	OfCommit bool

	leased bool // it is told to a lease's holder
}

func (f *Fault) Error() string { return f.Unwrap().Error() }

func (f *Fault) Unwrap() error {
	next := "It is tried again by itself"
	if f.leased && f.OfCommit {
		next = api.AskForImage
	} else if f.leased {
		next = "The work is not at fault, so leave it as it is. Try again once that is done, or call release_issue with provider_failed, which costs no attempt"
	}
	return api.NewError(api.SandboxUnavailable, "verify cannot run, because "+f.Cause+"; whoever runs the hub must "+f.Cure, next)
}

func newFault(cause, cure string) *Fault { return &Fault{Cause: cause, Cure: cure} }

// asFault words as a Fault each refusal to start verify that is one. Any other error, and nil, is returned as it is.
func asFault(err error) error {
	if _, already := errors.AsType[*Fault](err); already {
		return err
	}
	if u, ok := errors.AsType[*images.Unready](err); ok {
		return &Fault{Cause: u.Cause(), Cure: "run `" + u.Command + "`", OfCommit: u.OfCommit()}
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Code == api.SandboxUnavailable {
		return noSandbox(refusal.Message)
	}
	return err
}

func noSandbox(problem string) *Fault {
	return newFault(strings.TrimSuffix(problem, "."), "mend the sandbox, which `leasehub doctor` checks")
}

func fullDisk() *Fault { return newFault(disk.ErrFull.Error(), "free some space") }

// awaitsImage reports whether verify could not start only because its image is being built.
func awaitsImage(err error) bool {
	u, ok := errors.AsType[*images.Unready](err)
	return ok && u.Building
}

// What shells, package managers and interpreters print when something is not there. A test
// that cannot reach a host is not among it: that is the work's own failure.
var (
	missingProgram = regexp.MustCompile(`(?m)^\S+: (?:line \d+: )?(\w[\w.+-]{0,40}): command not found$|^\S+: \d+: (\w[\w.+-]{0,40}): not found$` +
		`|^(?:make(?:\[\d+\])?|(?:/usr/bin/)?env): ['‘]?(\w[\w.+-]{0,40})['’]?: (?:No such file or directory|Command not found)$` +
		`|^Command not found: (\w[\w.+-]{0,40})$|^error: Failed to spawn: ` + "`" + `(\w[\w.+-]{0,40})`)
	missingPackage = regexp.MustCompile(`No module named '?(\w{1,60})(?:'|\n|$)|Cannot find (?:module|package) '(@?\w[\w./-]{0,100})'`)
	oldGo          = regexp.MustCompile(`go: download go\d\S* for |requires go >= \S+ \(running go`)
	noDownload     = regexp.MustCompile(`Get "[^"]+/@v/[^"]+": ` +
		`|@v\d\S*: module lookup disabled by GOPROXY=off` +
		`|npm (?:error|ERR!) code (?:EAI_AGAIN|ENOTFOUND|ENETUNREACH|ENOTCACHED)` +
		`|ERR_PNPM_(?:META_FETCH_FAIL|NO_OFFLINE_)|(?:EAI_AGAIN|ENOTFOUND) +request to ` +
		`|(?m:^error (?:Error: |An unexpected error occurred: .*)getaddrinfo )|YN0001: .*getaddrinfo |YN0080: ` +
		`|Couldn't find the node_modules state file|seem to have been installed - running an install` +
		`|after connection broken by 'N(?:ewConnection|ameResolution)Error|All attempts to connect to \S+ failed` +
		`|Failed to (?:fetch: |download )` + "`" + `|failed to get ` + "`\\S+`" + ` as a dependency|Could not transfer artifact `)
)

// toolchains are the programs whose absence is never the work's fault.
var toolchains = strings.Fields(`go gofmt node npm npx pnpm yarn python python3 pip pip3 uv poetry make cmake cc gcc g++ clang cargo rustc java javac mvn gradle dotnet ruby bundle php`)

// faultOf looks at the end of what a failed verification has printed, and returns a
// *Fault if its environment is to blame.
func (s *Service) faultOf(ctx context.Context, r Run, t Task) error {
	if result := t.Result(); result.ExitCode == task.ExitNoSandbox {
		return noSandbox(result.Problem)
	} else if result.DiskFull {
		return fullDisk()
	}
	var end []string
	_ = withLog(t, func(file *os.File, size int64) (err error) { // Without its log, a failure is the work's.
		end, _, _, err = lastLines(file, size, 200, 64<<10)
		return err
	})
	for i, line := range end {
		end[i] = showLine(line)
	}
	p, err := s.Registry.ByKey(r.Key)
	if err != nil {
		return err
	}
	needs, _ := s.Images.Needs(ctx, p, r.StartCommit) // Files that no image could take point to none.
	return diagnose(strings.Join(end, "\n"), p.Verify, r.layer != "", needs)
}

// diagnose takes from the output no more than a name, as the work's own code has printed it.
func diagnose(output, command string, hasImage bool, needs images.Needs) error {
	build := "run `" + needs.Command + "`"
	imageWouldHave := func(name string) bool { return !hasImage && needs.Mentions(name) }
	for _, name := range captures(missingProgram, output) {
		switch toolchain := slices.Contains(toolchains, name); {
		case !toolchain && imageWouldHave(name):
			return newFault("the program "+name+" is not installed, as the project has no image", build)
		case toolchain || slices.Contains(strings.FieldsFunc(command, separatesWords), name):
			return newFault("the sandbox has no program "+name, "install it under /usr or in the container's image, or list its folder in sandbox.read_only")
		}
	}
	if oldGo.MatchString(output) {
		return newFault("the sandbox's Go is older than go.mod asks for", "install a newer one, and list its folder in sandbox.read_only")
	}
	if noDownload.MatchString(output) {
		const cause = "it tried to download dependencies, and the sandbox has no network"
		if !hasImage && needs.HasFiles() {
			return newFault(cause, build)
		}
		return newFault(cause, "take the installing out of the verify command, or list the registry in sandbox.read_only_domains")
	}
	for _, name := range captures(missingPackage, output) {
		if imageWouldHave(name) {
			return newFault("the package "+name+" is not installed, as the project has no image", build)
		}
	}
	return nil
}

func separatesWords(r rune) bool { return strings.ContainsRune(" \t\n;&|()'\"`", r) }

// captures returns what each match of a pattern has in its one group that took part.
func captures(pattern *regexp.Regexp, s string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(s, 20) {
		found = append(found, strings.Join(match[1:], ""))
	}
	return found
}

// repeatAfter is how long a person is not told again of the same fault.
const repeatAfter = time.Hour

// announce tells a person of an error that is a Fault, and returns the error for the lease's holder.
func (s *Service) announce(ctx context.Context, r Run, failure error) error {
	f, ok := errors.AsType[*Fault](failure)
	if !ok || r.Key == "" {
		return failure
	}
	f.leased = true
	detail := fmt.Sprintf("%s; %s", f.Cause, f.Cure)
	s.announcing.Lock()
	defer s.announcing.Unlock()
	err := s.DB.Write(ctx, func(tx *store.Tx) error {
		recent := events.Filter{Projects: map[projects.Key]string{r.Key: r.Project}, Kinds: []events.Kind{events.VerifyBlocked}, Since: tx.Now().Add(-repeatAfter)}
		told, _, err := events.Latest(tx, recent, 50)
		if err != nil || slices.ContainsFunc(told, func(e events.Event) bool { return e.Detail == detail }) {
			return err
		}
		tx.AfterCommit(func() { s.Log.Warn("verify cannot run", "project", r.Project, "cause", f.Cause, "cure", f.Cure) })
		return events.Append(tx, events.Event{Key: r.Key, Number: r.IssueNumber, Kind: events.VerifyBlocked, Actor: events.Hub, Detail: detail})
	})
	if err != nil {
		return err
	}
	return failure
}
