package manual

import (
	"go/build"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/symbols"
)

func TestManualOutlivesTheSources(t *testing.T) {
	module, dir := t.TempDir(), t.TempDir()
	for name, text := range map[string]string{
		"stdlib/lamp/lamp.go": "// Package lamp shines.\npackage lamp\n\n// A Lamp is lit.\ntype Lamp[T any] struct {\n\tWatts int // Watts is its power.\n}\n\n" +
			"// Dim halves it.\nfunc (l *Lamp[T]) Dim() {}\n\n// The colours.\nconst (\n\tRed = iota\n)\n\n// hidden is private.\nfunc hidden() {}\n",
		"stdlib/lamp/lamp_test.go": "package lamp_test\n\nfunc ExampleLamp_Dim_twice() {\n\tfor range 2 {\n\t\tl.Dim()\n\t}\n}\n",
		"docs/lamps.md":            "Use `lamp.New`.\n\n```go\nl.\n\tOff()\n```\n\n```sh\nx.Off()\n```\n",
	} {
		path := filepath.Join(module, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	const path = symbols.Module + "/stdlib/lamp"
	if err := Gather([]Source{
		{path, filepath.Join(module, "stdlib/lamp"), []string{"lamp.go", "lamp_test.go"}},
		{"builtin", filepath.Join(build.Default.GOROOT, "src/builtin"), []string{"builtin.go"}},
	}, module, dir); err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(module); err != nil {
		t.Fatal(err)
	}
	lamp, err := Read(dir, path)
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]string{
		"": "Package lamp shines.", "Lamp": "A Lamp is lit.", "Lamp.Watts": "Watts is its power.", "Lamp.Dim": "Dim halves it.", "Red": "The colours.", "hidden": "",
	} {
		if lamp.Docs[key] != want {
			t.Errorf("%q has the doc %q, want %q", key, lamp.Docs[key], want)
		}
	}
	for name, want := range map[string]string{"Dim": "for range 2 {\n\tl.Dim()\n}", "Off": "l.\n\tOff()", "On": ""} {
		if got := lamp.Example("Lamp."+name, "."+name+"("); got != want {
			t.Errorf("%s has the example %q, want %q", name, got, want)
		}
	}
	if builtin, err := Read(dir, "builtin"); err != nil || !strings.HasPrefix(builtin.Signatures["len"], "func len(") {
		t.Errorf("len is %q: %v", builtin.Signatures["len"], err)
	}
	if _, err := Read(dir, "../absent"); err == nil {
		t.Error("no error for an unknown package")
	}
}
