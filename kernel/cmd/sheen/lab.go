package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sheen-lab/sheen/kernel/lab"
	"github.com/sheen-lab/sheen/kernel/setup"
	"github.com/sheen-lab/sheen/notebooks"
	"github.com/sheen-lab/sheen/stdlib/download"
)

func labCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "lab [DIR] [-- JUPYTER_OPTION...]",
		Short: "Open JupyterLab on sheen's notebooks",
		Long: "Copy sheen's notebooks to DIR (by default ~/sheen-notebooks), overwriting none, and open\n" +
			"JupyterLab on the tour. If there is no JupyterLab, make a private one in the cache with\n" +
			"micromamba, mamba, conda, uv or Python.",
		Example: "  sheen lab\n  sheen lab ~/gloss -- --no-browser --port 8890",
		RunE:    interruptible(openLab),
	}
}

// openLab becomes JupyterLab, so that signals and the terminal are Jupyter's own.
func openLab(ctx context.Context, command *cobra.Command, args []string) error {
	var extra []string
	if dash := command.ArgsLenAtDash(); dash >= 0 {
		args, extra = args[:dash], args[dash:]
	}
	dir, err := notebookFolder(args)
	if err != nil {
		return err
	}
	// Found later, in a cell, this mistake would mean starting Jupyter again.
	if _, err := download.LocalDir(); err != nil {
		return err
	}
	jupyterData, err := registeredIn()
	if err != nil {
		return err
	}
	copied, err := lab.CopyNotebooks(notebooks.Files, dir)
	if err != nil {
		return fmt.Errorf("copying the notebooks to %s: %w", dir, err)
	}
	command.PrintErrf("The notebooks are in %s (%d new).\n", dir, len(copied))
	jupyter, err := lab.Ensure(ctx, command.ErrOrStderr())
	if err != nil {
		return err
	}
	if err := jupyter.Hold(); err != nil {
		command.PrintErrf("`sheen cache prune --all` will not see that JupyterLab is running: %v\n", err)
	}
	if err := jupyter.Trust(ctx, copied); err != nil {
		command.PrintErrf("Some saved figures may stay hidden until their cells are run: %v\n", err)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	err = syscall.Exec(jupyter.Lab(), jupyter.Arguments(dir, extra), lab.Environment(jupyterData))
	return fmt.Errorf("starting %s: %w", jupyter.Lab(), err)
}

func notebookFolder(args []string) (string, error) {
	switch len(args) {
	case 0:
		home, err := os.UserHomeDir()
		return filepath.Join(home, "sheen-notebooks"), err
	case 1:
		return filepath.Abs(args[0])
	}
	return "", errors.New("give one folder at most; options for Jupyter go after --")
}

// registeredIn returns the Jupyter data folders in which this installation is a kernel.
func registeredIn() ([]string, error) {
	build, err := setup.Running()
	if err != nil {
		return nil, err
	}
	folders, err := build.Prefix().JupyterData()
	if err == nil && len(folders) == 0 {
		err = fmt.Errorf("no kernelspec starts %s", build.Prefix().Program())
	}
	if err != nil {
		return nil, fmt.Errorf("%w; to mend this, %s", err, setup.Reinstall)
	}
	return folders, nil
}
