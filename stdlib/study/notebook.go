package study

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
	"github.com/sheen-lab/sheen/stdlib/study/runner"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// A NotebookSetting is a setting of a [Notebook]'s job.
type NotebookSetting struct {
	parameter, value string
	reads, fetches   []string
}

// Parameter sets a name of the notebook's cell tagged "parameters" to a number, a bool or a string.
func Parameter(name string, value any) NotebookSetting {
	text := fmt.Sprint(level(name, value))
	switch v := reflect.ValueOf(value); {
	case name == "" || strings.ContainsAny(name, "=\x00") || v.Kind() == reflect.Slice || strings.Contains(text, "\x00"):
		fail("a notebook's parameter %q cannot be %#v", name, value)
	case v.CanInt() || v.CanUint():
		text = fmt.Sprintf("%d", value)
	case v.CanFloat():
		text = strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits()) // 1e6 may be meant for an int
	}
	return NotebookSetting{parameter: name, value: text}
}

// Reads names files or folders, from the notebook's own, whose content is part of the job: when it
// changes, the job is run again. A path that the notebook gives plainly to a function such as
// table.Read is found without this.
func Reads(paths ...string) NotebookSetting { return NotebookSetting{reads: slices.Clone(paths)} }

// Fetches names data sets for data.Fetch to get before the job is queued, since a cluster's nodes
// are often offline. One that the notebook names plainly is tried without this.
func Fetches(names ...string) NotebookSetting { return NotebookSetting{fetches: slices.Clone(names)} }

// describeNotebook also returns what has to be done before the job can be queued.
func (d *describer) describeNotebook(ctx context.Context, j job) (store.Spec, func() error, error) {
	code, err := once(d.notebooks, j.notebook, func() (*notebookCode, error) { return readCode(j.notebook) })
	if err != nil {
		return store.Spec{}, nil, err
	}
	spec := &store.Notebook{Code: code.digest, Parameters: map[string]string{}, Inputs: map[string]string{}}
	if spec.Folder, err = filepath.Rel(string(d.folder), code.home); err != nil {
		return store.Spec{}, nil, err
	}
	var declared needs
	for _, s := range j.settings {
		if s.parameter != "" {
			spec.Parameters[s.parameter] = s.value
		}
		declared.paths, declared.dataSets = append(declared.paths, s.reads...), append(declared.dataSets, s.fetches...)
	}
	found := code.needs(spec.Parameters)
	for _, path := range slices.Concat(declared.paths, found.paths) {
		whole := store.Within(code.home, path)
		if spec.Inputs[path], err = once(d.files, whole, func() (string, error) { return store.DigestOf(ctx, whole) }); err != nil {
			return store.Spec{}, nil, err
		}
	}
	return store.Spec{Notebook: spec}, func() error {
		path := d.folder.Notebook(code.digest)
		if err := d.do(path, func() error { return wholefile.Write(path, code.content) }); err != nil {
			return err
		}
		if err := d.checkParameters(ctx, j.notebook, spec.Parameters); err != nil {
			return err
		}
		return d.fetch(ctx, declared.dataSets, found)
	}, nil
}

// checkParameters has sheen try any value that it has not yet tried, so that no job waits in a queue with a slip.
func (d *describer) checkParameters(ctx context.Context, notebook string, parameters map[string]string) error {
	sheen, err := runner.Sheen()
	if err != nil {
		return err
	}
	tried := d.done[[1]string{notebook}]
	for name, value := range parameters {
		tried = tried && d.done[[3]string{notebook, name, value}]
		d.done[[3]string{notebook, name, value}] = true
	}
	if d.done[[1]string{notebook}] = true; tried {
		return nil
	}
	arguments := append([]string{"run", "--dry-run", notebook}, runner.ParameterFlags(parameters)...)
	if said, err := exec.CommandContext(ctx, sheen, arguments...).CombinedOutput(); err != nil && len(said) > 0 {
		return fmt.Errorf("%s", strings.TrimPrefix(strings.TrimSpace(string(said)), "sheen: "))
	} else if err != nil {
		return err
	}
	return nil
}
