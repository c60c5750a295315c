package main

import (
	_ "embed"
	"os"
	"path/filepath"
	"slices"
)

//go:embed timing.py
var timingModule []byte

// askPython is ask for a Python script, which may import timing.py.
func (r *run) askPython(script string, question, answer any, environment ...string) error {
	if err := os.WriteFile(filepath.Join(r.scratch, "timing.py"), timingModule, 0o666); err != nil {
		return err
	}
	search := "PYTHONPATH=" + r.scratch
	if usual := os.Getenv("PYTHONPATH"); usual != "" {
		search += string(os.PathListSeparator) + usual
	}
	return r.ask(slices.Concat(alone(search), environment, []string{"python3"}), script, question, answer)
}
