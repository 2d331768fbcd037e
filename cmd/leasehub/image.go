package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/run/images"
	"github.com/leasehub/leasehub/internal/text"
)

func imageCommand(s *settings) *cobra.Command {
	return group("image", "Install a project's dependencies for verify and runs, which have no network", imageBuildCommand(s))
}

func imageBuildCommand(s *settings) *cobra.Command {
	var in api.BuildImageArgs
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "build [PROFILE]",
		Short: "Show the plan of an image, build it, and wait for the outcome",
		Long: `Show what would be installed and from which hosts, build it in the hub's sandbox, and
wait for the outcome. With an admin's token, typing this is the approval. An interrupt
leaves the build running, and the same command waits for it again.

PROFILE defaults to the project's image key, or else to "default", which verify and
runs use without any key.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				in.Profile = args[0]
			}
			return buildImage(cmd, s, in, dryRun)
		},
	}
	projectFlag(cmd, &in.Project)
	cmd.Flags().StringVar(&in.Ref, "ref", "", "the `branch` or commit whose dependency files to take (default: the default branch)")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the plan and build nothing")
	return cmd
}

func buildImage(cmd *cobra.Command, s *settings, in api.BuildImageArgs, dryRun bool) error {
	out := cmd.OutOrStdout()
	in.Mode, in.WaitSeconds = "plan", new(api.Seconds(0))
	image, err := callHub[api.Image](cmd, s, "build_image", in)
	if err != nil {
		return err
	}
	printImagePlan(out, image)
	if dryRun || images.State(image.Status) == images.Built {
		fmt.Fprintf(out, "The image is %s.\n", image.Status)
		return nil
	}

	// The commit keeps to the plan that was shown, whatever lands meanwhile.
	began := time.Now()
	in.Mode, in.Project, in.Profile, in.Ref, in.Digest = "build", image.Project, image.Profile, image.Commit, image.Digest
	if images.State(image.Status) != images.Building {
		if _, err := callHub[api.Image](cmd, s, "build_image", in); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "Building...")
	in.Mode, in.WaitSeconds = "plan", new(api.Seconds(30))
	for {
		if image, err = callHub[api.Image](cmd, s, "build_image", in); err != nil {
			return err
		}
		switch images.State(image.Status) {
		case images.Building:
		case images.Built:
			fmt.Fprintf(out, "The image is built, after %s. `%s doctor --verify` tries the verify command with it.\n", time.Since(began).Round(time.Second), s.commandLine())
			return nil
		default:
			fmt.Fprintf(out, "\n%s\n", strings.TrimSpace(text.Clean(image.Log)))
			return describeFailedBuild(image)
		}
	}
}

func printImagePlan(out io.Writer, image api.Image) {
	fmt.Fprintf(out, "%s of %s, from %s at %.10s\n", bold.paint(out, "Image "+image.Profile), image.Project, text.Line(image.Ref), image.Commit)
	section := func(title string, lines []string) {
		fmt.Fprintf(out, "\n%s:\n", title)
		for _, line := range lines {
			fmt.Fprintln(out, " ", text.Clean(line))
		}
	}
	var paths []string
	for _, f := range image.Files {
		paths = append(paths, f.Path)
	}
	section("Files", paths)
	section("May read from", image.Hosts)
	section("Steps", image.Steps)
	fmt.Fprintln(out)
	for _, remark := range []string{image.Cut, image.Warning} {
		if remark != "" {
			fmt.Fprintln(out, text.Line(remark))
		}
	}
}

func describeFailedBuild(image api.Image) error {
	if images.State(image.Status) == images.Missing {
		return exitFailed.errorf("the hub's package sources changed during the build; run this again")
	}
	cure := "mend what the log shows, and run this again"
	if strings.Contains(image.Log, ": command not found") {
		cure = "install the missing program under /usr, or list its folder in sandbox.read_only, and run this again"
	}
	return exitFailed.errorf("the build failed: %s; %s", strings.TrimSuffix(text.Line(image.Verdict), "."), cure)
}
