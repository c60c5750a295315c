package setup

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/sheen-lab/sheen/kernel/jupyter"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// A kernelspec tells Jupyter how to start a kernel.
type kernelspec struct {
	Argv            []string `json:"argv"`
	DisplayName     string   `json:"display_name"`
	Language        string   `json:"language"`
	InterruptMode   string   `json:"interrupt_mode"`
	ProtocolVersion string   `json:"kernel_protocol_version"`
}

// KernelspecDir returns where the kernelspec lies in a Jupyter data folder.
func KernelspecDir(jupyterData string) string {
	return filepath.Join(jupyterData, "kernels", jupyter.KernelName)
}

func kernelspecFile(dir string) string { return filepath.Join(dir, "kernel.json") }

func (p Prefix) registry() string { return filepath.Join(p.lib(), "kernelspecs.json") }

// StartedBy reports whether the kernelspec in a folder starts this installation's program.
func (p Prefix) StartedBy(kernelspecDir string) bool {
	var spec kernelspec
	if wholefile.ReadJSON(kernelspecFile(kernelspecDir), &spec) != nil || len(spec.Argv) == 0 {
		return false
	}
	named, err := filepath.EvalSymlinks(filepath.Dir(spec.Argv[0]))
	own, ownErr := filepath.EvalSymlinks(filepath.Dir(p.Program()))
	return err == nil && ownErr == nil && named == own && filepath.Base(spec.Argv[0]) == programName
}

// JupyterData returns the Jupyter data folders that hold a kernelspec for this installation.
func (p Prefix) JupyterData() ([]string, error) {
	var folders []string
	if err := wholefile.ReadJSON(p.registry(), &folders); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return slices.DeleteFunc(folders, func(data string) bool { return !p.StartedBy(KernelspecDir(data)) }), nil
}

// register writes the kernelspec, having first noted where, for Uninstall.
func (t Target) register() error {
	folders, _ := t.Prefix.JupyterData() // installing again is the cure for a damaged list
	if !slices.Contains(folders, t.JupyterData) {
		folders = append(folders, t.JupyterData)
	}
	if err := writeJSON(t.Prefix.registry(), folders); err != nil {
		return err
	}
	dir := KernelspecDir(t.JupyterData)
	if err := makePublicDir(dir); err != nil {
		return err
	}
	return writeJSON(kernelspecFile(dir), kernelspec{
		Argv:            []string{t.Prefix.Program(), "kernel", "{connection_file}"},
		DisplayName:     jupyter.DisplayName,
		Language:        jupyter.Language,
		InterruptMode:   "signal",
		ProtocolVersion: jupyter.ProtocolVersion,
	})
}

func writeJSON(path string, value any) error {
	text, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, append(text, '\n'), publicFile,
		renameio.WithStaticPermissions(publicFile), renameio.WithTempDir(filepath.Dir(path)))
}
