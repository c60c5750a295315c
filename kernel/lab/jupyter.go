// Package lab finds or makes a JupyterLab, and prepares it to open sheen's notebooks.
package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/cache"
)

// Cure tells a user who has no JupyterLab how to get one.
const Cure = "install JupyterLab (`conda install -c conda-forge jupyterlab` or `pip install jupyterlab`), " +
	"or install conda, uv or Python 3 with its venv module, and `sheen lab` will make a private one"

// WidgetsCure tells a user how to give a JupyterLab the extension that shows controls.
const WidgetsCure = "install " + widgetsPackage + " in its environment, with conda or pip"

const (
	labProgram = "jupyter-lab"
	// widgetsPackage has the same name on conda-forge and PyPI.
	widgetsPackage = "jupyterlab_widgets"
	// readyName marks a private environment as whole. One cannot be made aside and renamed,
	// since its scripts hold its path.
	readyName = "sheen-ready"
)

// A Jupyter is the folder of programs, jupyter-lab among them, of a Python environment.
type Jupyter string

// Lab returns the path of jupyter-lab.
func (j Jupyter) Lab() string { return filepath.Join(string(j), labProgram) }

// privateEntry returns the place of the environment that sheen makes.
func privateEntry() (cache.Entry, error) {
	return cache.At(cache.Label{Kind: "program", Title: "JupyterLab", Name: "jupyter", Lasting: true})
}

// Hold keeps a private JupyterLab from being pruned while this process, or the program that it
// becomes, is running.
func (j Jupyter) Hold() error {
	private, err := privateEntry()
	if err != nil || filepath.Dir(string(j)) != private.Path {
		return nil // it is the user's own
	}
	return private.HoldAcrossExec()
}

// Find returns the user's JupyterLab, or else the private one that Ensure made.
func Find() (jupyter Jupyter, found bool) {
	// Some installers put only a link to jupyter on the PATH; its subcommands lie by its target.
	for _, name := range []string{labProgram, "jupyter"} {
		path, err := exec.LookPath(name)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if jupyter = Jupyter(filepath.Dir(path)); err == nil && exists(jupyter.Lab()) {
			return jupyter, true
		}
	}
	private, err := privateEntry()
	jupyter = Jupyter(filepath.Join(private.Path, "bin"))
	return jupyter, err == nil && exists(filepath.Join(private.Path, readyName)) && exists(jupyter.Lab())
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// A recipe is the commands that make an environment with one tool, which the first names.
type recipe [][]string

// recipes returns those whose tool is on the PATH, best first.
func recipes(dir string) []recipe {
	python := filepath.Join(dir, "bin", "python")
	conda := func(tool string) recipe {
		return recipe{{tool, "create", "--yes", "--prefix", dir, "--override-channels", "--channel", "conda-forge", "jupyterlab", widgetsPackage}}
	}
	return slices.DeleteFunc([]recipe{
		conda("micromamba"),
		conda("mamba"),
		conda("conda"),
		{{"uv", "venv", "--no-project", dir}, {"uv", "pip", "install", "--python", python, "jupyterlab", widgetsPackage}},
		{{"python3", "-m", "venv", dir}, {python, "-m", "pip", "install", "jupyterlab", widgetsPackage}},
	}, func(r recipe) bool {
		_, err := exec.LookPath(r[0][0])
		return err != nil
	})
}

// Maker names the tool with which Ensure would first try to make a JupyterLab, or returns "".
func Maker() string {
	if usable := recipes(""); len(usable) > 0 {
		return usable[0][0][0]
	}
	return ""
}

// Ensure returns what Find does, and failing that makes a JupyterLab in the cache with
// the first tool that succeeds. The tools write to log.
func Ensure(ctx context.Context, log io.Writer) (Jupyter, error) {
	if jupyter, found := Find(); found {
		return jupyter, nil
	}
	private, err := privateEntry()
	if err != nil {
		return "", err
	}
	if cache.Present(private.Path) && !private.Labelled() && !exists(filepath.Join(private.Path, readyName)) {
		return "", fmt.Errorf("there is no JupyterLab, and %s, where one would be made, is not sheen's; move it, or set SHEEN_CACHE to another folder", private.Path)
	}
	private.Waiting = func() { _, _ = fmt.Fprintln(log, "Waiting for another sheen to finish making JupyterLab") }
	var jupyter Jupyter
	err = private.Change(ctx, func() (err error) {
		jupyter, err = makePrivate(ctx, private.Path, log)
		return err
	})
	return jupyter, err
}

func makePrivate(ctx context.Context, private string, log io.Writer) (Jupyter, error) {
	failures := []error{errors.New("there is no JupyterLab")}
	for remaining := recipes(private); ; remaining = remaining[1:] {
		if jupyter, found := Find(); found {
			return jupyter, nil
		}
		if err := errors.Join(os.RemoveAll(private), context.Cause(ctx)); err != nil {
			return "", err
		}
		if len(remaining) == 0 {
			return "", fmt.Errorf("%w\nTo mend this, %s", errors.Join(failures...), Cure)
		}
		_, _ = fmt.Fprintf(log, "Making a private JupyterLab in %s with %s. This takes a few minutes, once.\n", private, remaining[0][0][0])
		failures = append(failures, remaining[0].follow(ctx, private, log))
	}
}

func (r recipe) follow(ctx context.Context, dir string, log io.Writer) error {
	for _, words := range r {
		command := exec.CommandContext(ctx, words[0], words[1:]...)
		command.Stdout, command.Stderr = log, log
		if err := command.Run(); err != nil {
			return fmt.Errorf("`%s` failed: %w", strings.Join(words, " "), err)
		}
	}
	return os.WriteFile(filepath.Join(dir, readyName), nil, 0o666)
}
