package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/cli/client"
	"github.com/leasehub/leasehub/internal/cli/runner"
	"github.com/leasehub/leasehub/internal/hub"
	"github.com/leasehub/leasehub/internal/run/agent"
)

const maxSlots = 200

// workFlags are those of `leasehub work` that change its config.
type workFlags struct {
	hosts, readOnly, env []string
	timeout              string
}

func workCommand(s *settings) *cobra.Command {
	var opts runner.Options
	var flags workFlags
	cmd := &cobra.Command{
		Use:   "work [AGENT] [-- COMMAND...]",
		Short: "Run agents on the backlog, each in a sandbox with a clone of its own",
		Long: "Run agents on the backlog, each in a sandbox with a clone of its own.\n\n" +
			"AGENT is claude, codex, gemini or a profile under workers in server.yaml, and takes what follows -- as further\n" +
			"arguments. With no AGENT that is the command, which reads its task on standard input.\n\n" +
			"Ctrl-C finishes the issues in hand. A second one saves their work to their branches and releases them.",
		Example: "  leasehub work claude -n 8\n  leasehub work codex --drain --label bug\n  leasehub work --allow-host model.example.com --env MODEL_KEY -- my-agent --headless",
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := s.config(config.Locate)
			if err != nil {
				return err
			}
			ownToken := strings.TrimSpace(os.Getenv("LEASEHUB_TOKEN")) != ""
			if err := flags.configure(&opts, s, cfg, args, cmd.ArgsLenAtDash()); err != nil {
				return err
			}
			if opts.Kind == api.KindReview && !ownToken {
				lock, err := asReviewer(cmd.Context(), cfg, opts.Hub)
				if err != nil {
					return err
				}
				defer lock.Close()
			}
			return work(cmd, opts)
		},
	}
	f := cmd.Flags()
	f.IntVarP(&opts.Slots, "slots", "n", 1, "how many agents work at once")
	f.BoolVar(&opts.Drain, "drain", false, "end when nothing is ready, running, or in checks or the merge queue")
	projectFlag(cmd, &opts.Project)
	f.StringArrayVarP(&opts.Labels, "label", "l", nil, "take only issues with this `label`; may be repeated")
	f.StringVar(&opts.Kind, "kind", api.KindWork, "what the agents do: work, or review")
	completeFlag(cmd, "kind", oneOf(api.KindWork, api.KindReview))
	complexityFlag(cmd, &opts.MaxComplexity)
	f.StringVar(&opts.Name, "name", "", "the `name` that people see (default AGENT@HOST)")
	f.StringSliceVar(&flags.hosts, "allow-host", nil, "a further `host` that the agent may reach, such as a package registry; may be repeated")
	f.StringArrayVar(&flags.readOnly, "read-only", nil, "a `folder` that the agent may read, such as a toolchain; its bin goes on PATH; may be repeated")
	f.StringSliceVar(&flags.env, "env", nil, "the `name` of a variable that the agent gets, masked in its log; may be repeated")
	f.StringVar(&flags.timeout, "timeout", "", "the longest that one run of the agent may take, as a `duration` (default 1h, or the profile's)")
	f.BoolVar(&opts.NoSandbox, "no-sandbox", false, "run the agent as you, with your files, variables and network")
	f.StringVar(&opts.Dir, "dir", "", "the `folder` for clones and logs (default leasehub/work in your state folder)")
	return cmd
}

// configure completes the options from the flags, the arguments and the config, if there is one.
func (f workFlags) configure(opts *runner.Options, s *settings, cfg *config.Config, args []string, dash int) error {
	if opts.Slots < 1 || opts.Slots > maxSlots {
		return exitUsage.errorf("-n must be from 1 to %d", maxSlots)
	}
	if opts.Kind != api.KindWork && opts.Kind != api.KindReview {
		return exitUsage.errorf("--kind is %q; write work or review", opts.Kind)
	}
	name, worker, err := chooseAgent(cfg, args, dash)
	if err != nil {
		return exitError{err, exitUsage}
	}
	opts.Worker, opts.Sandbox, opts.Hidden = worker, cfg.Sandbox, []string{cfg.DataDir, cfg.Path, cfg.TLS.KeyFile}
	opts.DiskReserve = cfg.Limits.DiskReserve
	if err := f.apply(opts); err != nil {
		return exitError{err, exitUsage}
	}
	host, _ := os.Hostname() // The name does without it.
	opts.Name = cmp.Or(opts.Name, strings.TrimSuffix(name+"@"+host, "@"))
	if opts.Hub, err = s.client(coordinator.Worker); err != nil {
		return err
	}
	if opts.Dir == "" {
		if opts.Dir, err = config.RunnerDir(); err != nil {
			return err
		}
	}
	opts.Program, err = os.Executable()
	// An agent without a sandbox inherits the rest.
	return errors.Join(err, os.Unsetenv("LEASEHUB_TOKEN"), os.Unsetenv("LEASEHUB_AGENT_TOKEN"))
}

// asReviewer gives a client of the config's hub a token of its own, since the hub's worker token wrote the code.
func asReviewer(ctx context.Context, cfg *config.Config, c *client.Client) (lock io.Closer, err error) {
	if _, err := client.Send[struct{}](ctx, c, "ping", struct{}{}); err != nil {
		return nil, err
	}
	token, lock, err := hub.ReviewerToken(ctx, cfg)
	locate := c.Locate
	c.Locate = func() (string, string, error) {
		address, _, err := locate()
		return address, token, err
	}
	return lock, err
}

func (f workFlags) apply(opts *runner.Options) (err error) {
	for _, given := range f.hosts {
		host, err := config.ParseHost(strings.TrimSpace(given))
		if err != nil {
			return fmt.Errorf("--allow-host: %w", err)
		}
		opts.Worker.Hosts = append(opts.Worker.Hosts, host)
	}
	for _, given := range f.readOnly {
		dir, err := filepath.Abs(given)
		if _, missing := os.Stat(given); cmp.Or(missing, err) != nil {
			return fmt.Errorf("--read-only: %w", cmp.Or(missing, err))
		}
		opts.Sandbox.ReadOnly = append(opts.Sandbox.ReadOnly, dir)
	}
	if slices.ContainsFunc(f.env, func(name string) bool { return strings.Contains(name, "=") }) {
		return errors.New("--env takes only a variable's name; set its value in the environment")
	}
	if opts.Worker.Env = append(opts.Worker.Env, f.env...); slices.Contains(opts.Worker.Env, "LEASEHUB_TOKEN") {
		return errors.New("an agent is never given LEASEHUB_TOKEN: the runner talks to the hub for it")
	}
	if f.timeout != "" {
		if opts.Worker.Timeout, err = config.ParseDuration(f.timeout); err != nil {
			return fmt.Errorf("--timeout: %w", err)
		}
	}
	return nil
}

// chooseAgent reads the arguments, of which those from dash on followed a --.
func chooseAgent(cfg *config.Config, args []string, dash int) (name string, w config.Worker, err error) {
	named, command := args, []string(nil)
	if dash >= 0 {
		named, command = args[:dash], args[dash:]
	}
	choices := strings.Join(slices.Compact(slices.Sorted(slices.Values(
		slices.AppendSeq([]string{"claude", "codex", "gemini"}, maps.Keys(cfg.Workers))))), ", ")
	switch {
	case len(named) > 1:
		return "", w, fmt.Errorf("name one agent, not %d; a command and its arguments go after --", len(named))
	case len(named) == 1:
		name = strings.ToLower(named[0])
	case len(command) > 0:
		w = config.NewWorker()
		w.Command = command
		return filepath.Base(command[0]), w, nil
	case len(cfg.Workers) == 1:
		name = slices.Collect(maps.Keys(cfg.Workers))[0]
	default:
		return "", w, fmt.Errorf("name an agent (%s), or give a command after --", choices)
	}
	w, known := cfg.Workers[name]
	if !known {
		w, known = agent.Preset(name)
	}
	if !known {
		return "", w, fmt.Errorf("there is no agent %q; name one of %s, or give a command after --", named[0], choices)
	}
	w.Args = append(w.Args, command...)
	return name, w, nil
}

func work(cmd *cobra.Command, opts runner.Options) error {
	screen := newWorkScreen(cmd.OutOrStdout())
	opts.Log = screen.log
	claiming, working, stop := onInterrupts(cmd.Context(), screen.log)
	defer stop()
	r, err := runner.Open(claiming, opts)
	if err != nil {
		return err
	}
	defer r.Close()
	end := screen.show(r.Status)
	err = r.Run(claiming, working)
	end()
	return cmp.Or(err, context.Cause(working))
}

// onInterrupts returns a context that ends at the first Ctrl-C, and one that ends at the second.
// A SIGTERM or a hangup is both, since whoever sends one will not wait for agents. The next signal kills.
func onInterrupts(ctx context.Context, log func(string)) (claiming, working context.Context, stop func()) {
	working, stopWorking := context.WithCancelCause(context.WithoutCancel(ctx))
	claiming, stopClaiming := context.WithCancel(working)
	signals := make(chan os.Signal, 2)
	if signal.Notify(signals, os.Interrupt, syscall.SIGTERM); !signal.Ignored(syscall.SIGHUP) { // As it is under nohup.
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		for received := range signals {
			if received == os.Interrupt && claiming.Err() == nil {
				log("finishing the issues in hand; press Ctrl-C again to save their work and release them")
				stopClaiming()
				continue
			}
			signal.Stop(signals)
			log("saving the work in hand and releasing it")
			stopWorking(exitInterrupted.errorf("stopped before the issues in hand were finished"))
		}
	}()
	return claiming, working, func() {
		signal.Stop(signals)
		close(signals)
		stopClaiming()
		stopWorking(nil)
	}
}
