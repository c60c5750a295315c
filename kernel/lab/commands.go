package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/jupyter"
)

// output runs one of Jupyter's programs and returns what it prints.
func (j Jupyter) output(ctx context.Context, program string, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, filepath.Join(string(j), program), args...)
	var complaint bytes.Buffer
	command.Stderr = &complaint
	out, err := command.Output()
	if err != nil {
		lines := strings.Split(strings.TrimSpace(complaint.String()), "\n")
		return nil, fmt.Errorf("%s: %w %s", command.Path, err, lines[len(lines)-1])
	}
	return out, nil
}

// Version returns JupyterLab's version.
func (j Jupyter) Version(ctx context.Context) (string, error) {
	out, err := j.output(ctx, labProgram, "--version")
	return string(bytes.TrimSpace(out)), err
}

// Kernelspec returns the folder in which this Jupyter, left to itself, finds sheen, or "".
func (j Jupyter) Kernelspec(ctx context.Context) (string, error) {
	out, err := j.output(ctx, "jupyter-kernelspec", "list", "--json")
	if err != nil {
		return "", err
	}
	var listed struct {
		Kernelspecs map[string]struct {
			Dir string `json:"resource_dir"`
		}
	}
	err = json.Unmarshal(out, &listed)
	return listed.Kernelspecs[jupyter.KernelName].Dir, err
}

// HasWidgets reports whether JupyterLab has the extension that shows controls.
func (j Jupyter) HasWidgets(ctx context.Context) (bool, error) {
	out, err := j.output(ctx, "jupyter", "--paths", "--json")
	if err != nil {
		return false, err
	}
	var paths struct{ Data []string }
	err = json.Unmarshal(out, &paths)
	return slices.ContainsFunc(paths.Data, func(dir string) bool {
		return exists(filepath.Join(dir, "labextensions", "@jupyter-widgets", "jupyterlab-manager", "package.json"))
	}), err
}

// Trust signs notebooks as the user's own, without which JupyterLab hides their SVG figures and
// the styles of their tables.
func (j Jupyter) Trust(ctx context.Context, notebooks []string) (err error) {
	if len(notebooks) > 0 {
		_, err = j.output(ctx, "jupyter-trust", notebooks...)
	}
	return err
}

// Arguments returns the command line that opens JupyterLab on the tour in dir. An option among
// extra, which go to Jupyter as they are, replaces sheen's own of that name.
func (j Jupyter) Arguments(dir string, extra []string) []string {
	own := []string{"--ServerApp.root_dir=" + dir, "--LabApp.default_url=/lab/tree/tour.ipynb"}
	if os.Geteuid() == 0 { // as in most containers
		own = append(own, "--allow-root")
	}
	own = slices.DeleteFunc(own, func(option string) bool {
		name, _, _ := strings.Cut(option, "=")
		return slices.ContainsFunc(extra, func(given string) bool { return strings.HasPrefix(given+"=", name+"=") })
	})
	return slices.Concat([]string{j.Lab()}, own, extra)
}

// Environment returns this process's, changed so that Jupyter looks for kernels in the data
// folders first.
func Environment(jupyterData []string) []string {
	const name = "JUPYTER_PATH"
	folders := slices.Concat(jupyterData, filepath.SplitList(os.Getenv(name)))
	others := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	return append(others, name+"="+strings.Join(folders, string(filepath.ListSeparator)))
}
