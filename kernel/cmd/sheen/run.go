package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/notebook"
	"github.com/sheen-lab/sheen/kernel/notebook/page"
)

func runCommand(start starter) *cobra.Command {
	var out, folder string
	var dryRun bool
	var settings []string
	command := &cobra.Command{
		Use:   "run NOTEBOOK... [-o OUT] [-p name=value]",
		Short: "Run notebooks without Jupyter",
		Long: "Run each notebook from top to bottom, in its own folder and a fresh kernel.\n" +
			"Outputs are printed, or with -o saved. A cell that fails ends its notebook, and\n" +
			"what ran is still saved. An input is overwritten only if OUT names it.\n" +
			"A folder stands for its notebooks, and a folder as OUT also gets linked pages.",
		Example: "  sheen run tour.ipynb -o tour.html\n  sheen run storrs/*.ipynb -o results/ -p scale=test\n  sheen run notebooks -o site/",
		Args:    cobra.MinimumNArgs(1),
		RunE: interruptible(func(ctx context.Context, command *cobra.Command, inputs []string) error {
			if out == "" && command.Flags().Changed("output") {
				return errors.New("-o needs the name of a file or a folder")
			}
			jobs, err := planJobs(inputs, out, settings)
			if err != nil || dryRun {
				return err
			}
			for i := range jobs {
				jobs[i].folder = cmp.Or(folder, filepath.Dir(jobs[i].input))
			}
			return runJobs(ctx, command, jobs, start)
		}),
	}
	command.Flags().StringVarP(&out, "output", "o", "", "save the result as `OUT`: an .ipynb file, an .html file, or a folder")
	command.Flags().StringArrayVarP(&settings, "parameter", "p", nil, "set `name=value` after the cell tagged \"parameters\"")
	command.Flags().StringVar(&folder, "in", "", "run the cells in `DIR`, and not in the notebook's folder")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "check the notebooks, parameters and destinations, and run nothing")
	return command
}

// A job is one notebook to run. Its destination is "" if outputs are to be printed.
type job struct {
	input, destination string
	folder             string    // that its cells work in
	site               page.Site // set if OUT is a folder
	book               *notebook.Notebook
}

// planJobs finds every mistake that can be found before anything runs.
func planJobs(inputs []string, out string, settings []string) ([]job, error) {
	inputs, err := notebook.Inputs(inputs, out)
	if err != nil {
		return nil, err
	}
	jobs := make([]job, len(inputs))
	for i, input := range inputs {
		book, err := notebook.Read(input)
		if err != nil {
			return nil, err
		}
		jobs[i] = job{input: input, book: book}
	}
	if err := setParameters(jobs, settings); err != nil || out == "" {
		return jobs, err
	}
	destinations, err := notebook.Destinations(inputs, out)
	if err != nil {
		return nil, err
	}
	for i, destination := range destinations {
		if err := notebook.CheckWritable(destination); err != nil {
			return nil, err
		}
		jobs[i].destination = destination
		if destination != out {
			jobs[i].site = page.Site(out)
		}
	}
	return jobs, nil
}

// setParameters gives each notebook the parameters that it declares. Each must suit at least one.
func setParameters(jobs []job, settings []string) error {
	if len(settings) == 0 {
		return nil
	}
	declared := make([][]string, len(jobs))
	for i, job := range jobs {
		var err error
		if declared[i], err = job.book.ParameterNames(); err != nil {
			return fmt.Errorf("%s: %w", job.input, err)
		}
	}
	known := slices.Concat(declared...)
	slices.Sort(known)
	known = slices.Compact(known)

	var given []notebook.Parameter
	for _, setting := range settings {
		name, value, ok := strings.Cut(setting, "=")
		switch {
		case !ok:
			return fmt.Errorf("-p %s: write it as name=value", setting)
		case len(known) == 0:
			return fmt.Errorf("unknown parameter %q: no cell tagged \"parameters\" declares any", name)
		case !slices.Contains(known, name):
			return fmt.Errorf("unknown parameter %q: choose from %s", name, strings.Join(known, ", "))
		case slices.ContainsFunc(given, func(p notebook.Parameter) bool { return p.Name == name }):
			return fmt.Errorf("parameter %s is given twice", name)
		}
		given = append(given, notebook.Parameter{Name: name, Value: value})
	}
	for i, job := range jobs {
		own := slices.DeleteFunc(slices.Clone(given), func(p notebook.Parameter) bool { return !slices.Contains(declared[i], p.Name) })
		if err := job.book.SetParameters(own); err != nil {
			return fmt.Errorf("%s: %w", job.input, err)
		}
	}
	return nil
}

func runJobs(ctx context.Context, command *cobra.Command, jobs []job, start starter) error {
	var failed []string
	for _, job := range jobs {
		succeeded, err := job.run(ctx, command, start)
		if err := errors.Join(err, context.Cause(ctx)); err != nil {
			return err
		}
		if !succeeded {
			failed = append(failed, job.input)
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("%s failed", strings.Join(failed, ", "))
	}
	return nil
}

// run reports a notebook's own failure and goes on to save it. An error is a reason not to try
// the other notebooks.
func (j job) run(ctx context.Context, command *cobra.Command, start starter) (succeeded bool, err error) {
	began := time.Now()
	sink := notebook.Record(notebook.MaxOutputBytes)
	if j.destination == "" {
		sink = notebook.Print(command.OutOrStdout(), command.ErrOrStderr())
	}
	dir, err := filepath.Abs(j.folder)
	if err != nil {
		return false, err
	}
	var cells runner
	var startErr error
	failure := j.book.Run(ctx, func(output func(cell.Output)) (cell.Runner, error) {
		cells, startErr = start(dir, output)
		return cells, startErr
	}, sink)
	if startErr != nil {
		return false, startErr
	}
	if failure != nil {
		command.PrintErrf("%s: %v\n", j.input, failure)
	}
	saved := ""
	if j.destination != "" {
		if err := j.save(dir); err != nil {
			return false, err
		}
		saved = "; wrote " + j.destination
	}
	interpreted, compiled := cells.Counts()
	command.PrintErrf("%s: %.2f s, %d interpreted, %d compiled%s\n", j.input, time.Since(began).Seconds(), interpreted, compiled, saved)
	return failure == nil, nil
}

func (j job) save(dir string) (err error) {
	var content []byte
	if filepath.Ext(j.destination) == ".html" {
		content, err = page.Render(j.book, j.input, os.DirFS(dir))
	} else {
		content, err = j.book.Encode()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", j.destination, err)
	}
	if err := notebook.WriteFile(j.destination, content); err != nil || j.site == "" {
		return err
	}
	return j.site.Add(j.book, j.destination, os.DirFS(dir))
}
