//go:build distribution

package engine_test

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/kernel/cell"
)

// Programs that look at their own stack, binary, flags or allocations are not about the language.
var introspects = regexp.MustCompile(`runtime\.(Caller|FuncForPC|Stack|SetFinalizer|ReadMemStats|GOROOT)|debug\.Stack|AllocsPerRun|` +
	`//go:|//line|"os/exec"|"C"|"flag"|"internal/`)

var differences = map[string]string{
	"const8.go":               "a repeated constant expression changes its meaning within the group; the cell is rejected",
	"typeparam/nested.go":     "it prints the compiler's own numbering of local types",
	"fixedbugs/issue5963.go":  "it ends its main goroutine with Goexit",
	"fixedbugs/issue19040.go": "it reads a symbol's name in a recovered error",
	"fixedbugs/issue21808.go": "it depends on the order of stdout and stderr",
	"fixedbugs/issue56990.go": "package testing exits the process",
}

// TestGoDistribution pastes each self-checking program of Go's test folder into a cell.
func TestGoDistribution(t *testing.T) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	folder := os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "test"))
	top, _ := fs.Glob(folder, "*.go")
	below, _ := fs.Glob(folder, "*/*.go")
	if len(top) == 0 {
		t.Fatal("this copy of Go has no test folder")
	}
	for _, path := range slices.Concat(top, below) {
		program, err := fs.ReadFile(folder, path)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.HasPrefix(program, []byte("// run\n")) || introspects.Match(program) || differences[path] != "" {
			continue
		}
		want, _ := fs.ReadFile(folder, strings.TrimSuffix(path, ".go")+".out") // most print nothing
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			n := open(t)
			if failure := n.try(string(program)); failure != nil && !strings.Contains(failure.Message, "os.Exit(0)") {
				t.Fatal(strings.Join(failure.Traceback, "\n"))
			}
			if got := n.text(cell.Stdout) + n.text(cell.Stderr); got != string(want) {
				t.Errorf("printed %.300q, want %.300q", got, want)
			}
		})
	}
}
