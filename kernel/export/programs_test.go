package export

import (
	"bytes"
	"fmt"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/export/order"
	"github.com/sheen-lab/sheen/kernel/internal/jupytertest"
	"github.com/sheen-lab/sheen/kernel/internal/kittest"
	"github.com/sheen-lab/sheen/kernel/notebook"
	"github.com/sheen-lab/sheen/kernel/supervisor"
)

var (
	check    = jupytertest.Check
	cellLine = regexp.MustCompile(`(?m)^-- cell ?(.*?) ?--\n`)
)

// parseBook reads cells that each begin with `-- cell --`, `-- cell markdown --` or `-- cell TAG --`.
func parseBook(text string) *notebook.Notebook {
	var sources []string
	for _, code := range cellLine.Split(text, -1)[1:] {
		sources = append(sources, strings.TrimSuffix(code, "\n"))
	}
	book := notebook.New(sources...)
	for i, match := range cellLine.FindAllStringSubmatch(text, -1) {
		if book.Cells[i].Object["metadata"] = map[string]any{"tags": []string{match[1]}}; match[1] == "markdown" {
			book.Cells[i].Object["cell_type"] = "markdown"
		}
	}
	return book
}

func exported(t *testing.T, book *notebook.Notebook) (order.Result, error) {
	return carryOut(t.Context(), order.Order{KitDir: kittest.Kit(t).Dir, Name: "test.ipynb", Cells: book.ForExport()}, t.TempDir())
}

// inKernel returns what `sheen run` prints.
func inKernel(t *testing.T, book *notebook.Notebook) (string, error) {
	var stdout, stderr strings.Builder
	err := book.Run(t.Context(), func(output func(cell.Output)) (cell.Runner, error) {
		return supervisor.Start(kittest.Kit(t), t.TempDir(), output)
	}, notebook.Print(&stdout, &stderr))
	return stdout.String(), err
}

func goCommand(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir, command.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, output)
	}
	return string(output)
}

// A bundle links many programs as one, since linking each would take minutes. They become packages
// that are not called main, and its first argument picks one.
type bundle struct {
	dir            string
	imports, calls string
	vetted         []string
}

const notMain = "notmain"

func (b *bundle) add(t *testing.T, name string, result order.Result) {
	if formatted, err := format.Source(result.Program); err != nil || !bytes.Equal(formatted, result.Program) {
		t.Errorf("%s is not formatted: %v\n%s", name, err, result.Program)
	}
	text := strings.Replace(string(result.Program), "package main\n", "package "+notMain+"\n", 1) + "\nfunc Exported() { main() }\n"
	check(t, os.Mkdir(filepath.Join(b.dir, name), 0o700))
	for path, content := range map[string][]byte{name + "/main.go": []byte(text), "go.mod": result.GoMod, "go.sum": result.GoSum} {
		check(t, os.WriteFile(filepath.Join(b.dir, path), content, 0o600))
	}
	// Vet objects to what these two mean to do: show a function, and make pointers of calls' results.
	if name != "var_func_var" && name != "unsafe_pointer_from_call" {
		b.vetted = append(b.vetted, "./"+name)
	}
	b.imports += fmt.Sprintf("import %s \"test-notebook/%[1]s\"\n", name)
	b.calls += fmt.Sprintf("case %q: %[1]s.Exported()\n", name)
}

func (b *bundle) build(t *testing.T) {
	text := "package main\nimport \"os\"\n" + b.imports + "func main() { switch os.Args[1] {\n" + b.calls + "}}"
	check(t, os.WriteFile(filepath.Join(b.dir, "main.go"), []byte(text), 0o600))
	goCommand(t, b.dir, "build", "-trimpath", "-ldflags=-w", "-o", "bundle")
	// The cases have literals without keys, and code after a return, on purpose.
	goCommand(t, b.dir, append([]string{"vet", "-trimpath", "-composites=false", "-unreachable=false"}, b.vetted...)...)
}

func (b *bundle) run(t *testing.T, name string) (stdout, stderr string, err error) {
	var out, complaints strings.Builder
	command := exec.CommandContext(t.Context(), filepath.Join(b.dir, "bundle"), name)
	command.Dir, command.Stdout, command.Stderr = t.TempDir(), &out, &complaints
	err = command.Run()
	return strings.NewReplacer(notMain, "main", "test-notebook/"+name, "main").Replace(out.String()), complaints.String(), err
}

func (b *bundle) source(name string) []byte {
	text, _ := os.ReadFile(filepath.Join(b.dir, name, "main.go"))
	return text
}
