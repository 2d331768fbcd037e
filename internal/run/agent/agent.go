// Package agent is what delegated runs and the runner of `leasehub work` both know of a coding
// agent: how to start it in a sandbox, what it is told to leave behind, and how to read its output.
// A preset holds that for one program, in the file of its name.
package agent

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/text"
)

// preset is how one program is run with nobody watching.
type preset struct {
	title, npmPackage string
	// packageFile lies beside the bin folder of a native install that needs the folders next to it.
	packageFile string
	// arguments make it read its task on standard input, ask nothing, and print events as JSON.
	// They turn off its own sandbox, which cannot start within another.
	arguments []string
	// budgetFlag takes the US dollars at which it stops by itself. A program that has none knows no prices.
	budgetFlag string
	env        []string
	// settings are variables that are passed on, unmasked, if they are set.
	settings []string
	// baseURL is the variable that names another endpoint than the provider's.
	baseURL string
	// pointAt returns the arguments that say so too, for a program that ignores the variable.
	pointAt func(baseURL string) []string
	login   login
	// setup is lines of bash that it needs in a sandbox, and unconfinedSetup those that it needs without one.
	setup, unconfinedSetup string
	// noLoginCode is its exit code when it cannot sign in, if it then prints no event.
	noLoginCode int
	// newReader returns what turns the lines of one run into its progress.
	newReader func() reader
}

var presets = map[string]preset{"claude": claude, "codex": codex, "gemini": gemini}

// Preset returns the profile of claude, codex or gemini, and whether name is one of them.
func Preset(name string) (config.Worker, bool) {
	if _, known := presets[name]; !known {
		return config.Worker{}, false
	}
	w := config.NewWorker()
	w.Preset = name
	return w, true
}

// WithBudget returns a profile whose program stops at so many US dollars, if it can be told
// to and they are positive. The profile's own arguments have the last word.
func WithBudget(w config.Worker, usd float64) config.Worker {
	if flag := presets[w.Preset].budgetFlag; flag != "" && usd > 0 && len(w.Command) == 0 {
		w.Args = append([]string{flag, strconv.FormatFloat(usd, 'f', -1, 64)}, w.Args...)
	}
	return w
}

// NeedsPrice reports whether a profile's runs would all seem to cost nothing.
func NeedsPrice(w config.Worker) bool {
	return w.Preset != "" && presets[w.Preset].budgetFlag == "" && w.Price == config.Price{}
}

// Launch is what a sandbox needs to run an agent.
type Launch struct {
	// Setup is lines of bash for the shell that then runs Command. That of Prepare puts the login
	// into HOME, and is only for a sandbox: it would replace and remove the user's own files.
	Setup string
	// Command is for bash.
	Command string
	// Env and Secrets are variables, each as NAME=value. Only Env may be shown or stored.
	Env, Secrets []string
	// Hosts take any request.
	Hosts []string
	// Toolchains are folders and files to show read-only, at their own paths.
	Toolchains []string
}

// Prepare finds a profile's program and login in this process's environment and home.
// Call it for each run, since a login file changes whenever its program renews it.
func Prepare(w config.Worker) (Launch, error) { return prepare(w, true) }

// PrepareUnconfined is Prepare for a command that has the user's own home and environment. It
// changes nothing in that home, and needs no login: the program may have one in a keychain.
func PrepareUnconfined(w config.Worker) (Launch, error) { return prepare(w, false) }

func prepare(w config.Worker, confined bool) (Launch, error) {
	for _, name := range w.Env {
		if _, set := os.LookupEnv(name); !set {
			return Launch{}, fmt.Errorf("the variable %s is not set where leasehub runs", name)
		}
	}
	launch := Launch{Secrets: Secrets(w), Hosts: slices.Clone(w.Hosts)}
	if w.Preset == "" {
		launch.Command = "exec " + text.ShellWords(slices.Concat(w.Command, w.Args))
		return launch, nil
	}
	p, known := presets[w.Preset]
	if !known {
		return Launch{}, fmt.Errorf("unknown preset %q; use claude, codex or gemini", w.Preset)
	}
	installed, err := p.find(w)
	if err != nil {
		return Launch{}, err
	}
	signIn := p.login.find()
	if confined && len(signIn.secrets) == 0 && len(w.Command) == 0 { // A profile's own command may have a login of another kind.
		return Launch{}, fmt.Errorf("%s has no login: %w", p.title, signIn.missing)
	}
	baseURL, hosts, err := p.endpoint(signIn)
	if err != nil {
		return Launch{}, err
	}
	command := installed.command
	if baseURL != "" && p.pointAt != nil && len(w.Command) == 0 {
		command = append(command, p.pointAt(baseURL)...)
	}
	launch.Setup, launch.Command = signIn.script(text.ShellWords(append(command, w.Args...)))
	launch.Setup, launch.Command = launch.Setup+p.setup, installed.setup+launch.Command
	if !confined {
		launch.Setup = p.unconfinedSetup
	}
	launch.Env = slices.Concat(p.env, variables(p.baseURL), variables(p.settings...))
	launch.Hosts = append(launch.Hosts, hosts...)
	launch.Toolchains = installed.shown
	return launch, nil
}

// Secrets returns what Prepare would give as secrets, for masking what an agent has left.
func Secrets(w config.Worker) []string {
	var secrets []string
	for _, name := range w.Env {
		secrets = append(secrets, name+"="+os.Getenv(name))
	}
	if p, known := presets[w.Preset]; known {
		secrets = append(secrets, p.login.find().secrets...)
	}
	return secrets
}

// variables returns, as NAME=value, those of this process's variables that are not blank.
func variables(names ...string) (set []string) {
	for _, name := range names {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			set = append(set, name+"="+value)
		}
	}
	return set
}
