// Command install builds sheen from its source, tests it, and registers it as a Jupyter kernel.
//
//	go run ./install [--lab] [--gpu] [--prefix DIR] [-- JUPYTER_OPTION...]
//	go run ./install --uninstall [--prefix DIR]
//
// With no checkout, it is github.com/sheen-lab/sheen/install@VERSION.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sheen-lab/sheen/kernel/kit"
	"github.com/sheen-lab/sheen/kernel/lab"
	"github.com/sheen-lab/sheen/kernel/setup"
)

const module = "github.com/sheen-lab/sheen"

type options struct {
	prefix              string
	lab, gpu, uninstall bool
}

func main() {
	if err := newCommand().Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "install:", err)
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var chosen options
	command := &cobra.Command{
		Use:           "install [--lab] [--gpu] [--prefix DIR] [-- JUPYTER_OPTION...]",
		Short:         "Build sheen, test it, and register it as a Jupyter kernel",
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          chosen.run,
	}
	flags := command.Flags()
	flags.StringVar(&chosen.prefix, "prefix", "", "install under `DIR` instead of ~/.local and your Jupyter data folder")
	flags.BoolVar(&chosen.lab, "lab", false, "then open JupyterLab on the tour")
	flags.BoolVar(&chosen.gpu, "gpu", false, "fetch NVIDIA's libraries (1.1 GB), for a GPU here or on a cluster's other nodes")
	flags.BoolVar(&chosen.uninstall, "uninstall", false, "remove what an install made")
	return command
}

func (o *options) run(command *cobra.Command, jupyterOptions []string) error {
	switch {
	case o.lab && o.uninstall:
		return errors.New("--lab and --uninstall exclude each other")
	case o.gpu && o.uninstall:
		return errors.New("--gpu and --uninstall exclude each other")
	case len(jupyterOptions) > 0 && (!o.lab || command.ArgsLenAtDash() != 0):
		return fmt.Errorf("unexpected argument %q: a folder goes after --prefix, and Jupyter's options after --lab --", jupyterOptions[0])
	case o.prefix == "" && command.Flags().Changed("prefix"):
		return errors.New("--prefix needs the name of a folder")
	case strings.HasPrefix(o.prefix, "~"):
		return fmt.Errorf("the shell did not expand the ~ in %s: write --prefix and the folder as two words", o.prefix)
	}
	target, err := setup.NewTarget(o.prefix)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if o.uninstall {
		return setup.Uninstall(ctx, target.Prefix, os.Stdout)
	}
	if err := install(ctx, target, o.gpu); err != nil {
		if ctx.Err() != nil {
			err = errors.New("interrupted")
		}
		return fmt.Errorf("%w\nNothing was installed, and any earlier installation is as it was", err)
	}
	o.advise(target)
	if !o.lab {
		return nil
	}
	program := target.Prefix.Program()
	return syscall.Exec(program, slices.Concat([]string{program, "lab", "--"}, jupyterOptions), os.Environ())
}

func install(ctx context.Context, target setup.Target, fetchCUDA bool) error {
	if err := kit.CheckCompiler(); err != nil {
		return err
	}
	checkout, err := findSource(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("Installing sheen in %s. The first time takes a few minutes.\n", target.Prefix)
	return setup.Install(ctx, target, os.Stdout, func(build setup.Build) error {
		steps := newProgress(os.Stdout)
		defer steps.finish()
		if err := os.Mkdir(build.Kit(), 0o700); err != nil {
			return err
		}
		if _, err := kit.Build(ctx, checkout, build.Kit(), steps.report); err != nil {
			return err
		}
		steps.report("Building the sheen command", 0, 0)
		compile := kit.Go(ctx, checkout, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", build.Program(), "./kernel/cmd/sheen")
		if _, err := kit.Output(compile); err != nil {
			return fmt.Errorf("building sheen: %w", err)
		}
		steps.finish() // downloads show their own progress
		finding, err := installGPU(ctx, checkout, build, fetchCUDA)
		if err != nil {
			return fmt.Errorf("preparing for a GPU: %w", err)
		}
		fmt.Println(finding)
		steps.report("Running test cells", 0, 0)
		if _, err := kit.Output(exec.CommandContext(ctx, build.Program(), "selftest")); err != nil {
			return fmt.Errorf("the new build failed its self-test: %w", err)
		}
		return nil
	})
}

// findSource returns the module's folder: the checkout, or Go's copy of the version that was asked for.
func findSource(ctx context.Context) (string, error) {
	query := module
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Sum != "" {
		query += "@" + info.Main.Version
	}
	dir, err := kit.Output(exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", query))
	if err != nil {
		return "", fmt.Errorf("run this in a checkout of sheen, or as `go run %s/install@VERSION`: %w", module, err)
	}
	return dir, nil
}

// advise says what was installed and what is left for the user to do.
func (o *options) advise(target setup.Target) {
	program := target.Prefix.Program()
	fmt.Printf("Installed %s\nRegistered the kernel in %s\n", program, setup.KernelspecDir(target.JupyterData))
	if found, _ := exec.LookPath("sheen"); found != program {
		fmt.Printf("To start it as `sheen`, put %s first on your PATH.\n", filepath.Dir(program))
	}
	if o.lab {
		return
	}
	if _, found := lab.Find(); found {
		fmt.Println("Next: `sheen lab` opens the tour.")
	} else if maker := lab.Maker(); maker != "" {
		fmt.Printf("Next: `sheen lab` opens the tour, after making a private JupyterLab with %s.\n", maker)
	} else {
		fmt.Printf("There is no JupyterLab. `sheen run` needs none; to work in a browser, %s.\n", lab.Cure)
	}
}
