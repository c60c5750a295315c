package main

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/kernel/notebook"
)

// inFolder moves to a new folder with three notebooks.
func inFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	parameterised := notebook.New(`scale := "laptop"`, "dir")
	parameterised.Cells[0].Object.Object("metadata")["tags"] = []string{"parameters"}
	write(t, "sub/scaled.ipynb", parameterised)
	write(t, "good.ipynb", notebook.New("print hello", "value 42"))
	write(t, "bad.ipynb", notebook.New("print before", "fail boom", "print after"))
}

func write(t *testing.T, path string, book *notebook.Notebook) {
	text, err := book.Encode()
	must(t, err)
	must(t, notebook.WriteFile(path, text))
}

// wantOutputs checks how many outputs each cell of a saved notebook has.
func wantOutputs(t *testing.T, path string, want ...int) {
	t.Helper()
	book, err := notebook.Read(path)
	must(t, err)
	if len(book.Cells) != len(want) {
		t.Fatalf("%s has %d cells", path, len(book.Cells))
	}
	for i, cell := range book.Cells {
		if len(cell.Outputs()) != want[i] {
			t.Errorf("%s, cell %d has the outputs %v", path, i, cell.Outputs())
		}
	}
}

func TestRunElsewhereOrNotAtAll(t *testing.T) {
	inFolder(t)
	must(t, os.Mkdir("elsewhere", 0o777))
	sheen(t, "run sub/scaled.ipynb --in elsewhere", 0, "elsewhere")
	sheen(t, "run bad.ipynb --dry-run", 0)
	sheen(t, "run sub/scaled.ipynb --dry-run -p size=1", 1, "unknown parameter")
}

func TestRunPrintsAndLeavesInput(t *testing.T) {
	inFolder(t)
	if printed := sheen(t, "run good.ipynb", 0, " s, 2 interpreted, 0 compiled\n"); printed != "hello\n42\n" {
		t.Errorf("printed %q", printed)
	}
	wantOutputs(t, "good.ipynb", 0, 0)
}

func TestRunSaves(t *testing.T) {
	inFolder(t)
	sheen(t, "run good.ipynb -o pages/good.html", 0, "wrote pages/good.html")
	if page, err := os.ReadFile("pages/good.html"); !strings.Contains(string(page), "\nhello\n</pre>") {
		t.Errorf("the page is %s, %v", page, err)
	}
	sheen(t, "run good.ipynb -o good.ipynb", 0)
	wantOutputs(t, "good.ipynb", 1, 1)
}

func wantText(t *testing.T, path string, phrases ...string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	for _, phrase := range phrases {
		if !strings.Contains(string(content), phrase) {
			t.Errorf("%s lacks %s:\n%s", path, phrase, content)
		}
	}
	return string(content)
}

func TestFolderBecomesSite(t *testing.T) {
	inFolder(t)
	must(t, os.Remove("bad.ipynb"))
	essay := notebook.New("# <Gloss> & light\n[near](../good.ipynb#cell-id=x), [far](https://example.org/a.ipynb)")
	essay.Cells[0].Object["cell_type"], essay.Cells[0].Object["id"] = "markdown", "opening"
	write(t, "sub/an essay.ipynb", essay)
	write(t, ".ipynb_checkpoints/good.ipynb", essay)
	for range 2 { // the second run must not take the first's results for inputs
		sheen(t, "run . -o site", 0)
	}
	sheen(t, "run good.ipynb -o site", 0)
	wantOutputs(t, "site/good.ipynb", 1, 1)
	wantText(t, "site/sub/an essay.html", `href="../good.html#cell-id=x"`, `href="https://example.org/a.ipynb"`, `href="../index.html"`, `id="cell-id=opening"`)
	list := wantText(t, "site/index.html", `<a href="good.html">good</a>`, `<a href="sub/an%20essay.html">&lt;Gloss&gt; &amp; light</a>`)
	if count := strings.Count(list, "<a "); count != 3 {
		t.Errorf("%d pages are listed:\n%s", count, list)
	}

	must(t, os.WriteFile("site/index.html", []byte("my own"), 0o666))
	sheen(t, "run good.ipynb -o site", 0)
	wantText(t, "site/index.html", "my own")

	write(t, "index.ipynb", essay)
	sheen(t, "run index.ipynb -o other", 0)
	if front := wantText(t, "other/index.html", `id="cell-id=opening"`); strings.Contains(front, `href="index.html"`) {
		t.Error("the front page links to itself")
	}
}

func TestFailureIsReportedSavedAndPassed(t *testing.T) {
	inFolder(t)
	sheen(t, "run bad.ipynb good.ipynb -o out", 1, "bad.ipynb: cell 2 failed:\nPanic: boom", "sheen: bad.ipynb failed")
	wantOutputs(t, "out/bad.ipynb", 1, 1, 0)
	wantOutputs(t, "out/good.ipynb", 1, 1)
}

func TestParametersAndFolder(t *testing.T) {
	inFolder(t)
	dir, err := filepath.Abs("sub")
	must(t, err)
	sheen(t, "run good.ipynb sub/scaled.ipynb -p scale=a,b=c", 0, "scale := \"laptop\"\nscale = \"a,b=c\"\n"+dir+"\n")
}

func TestMistakesAreFoundBeforeAnythingRuns(t *testing.T) {
	inFolder(t)
	must(t, os.Mkdir("empty", 0o777))
	for arguments, want := range map[string]string{
		"missing.ipynb":                          "missing.ipynb",
		"empty":                                  "has no notebooks",
		"-p scale=test":                          `no cell tagged "parameters"`,
		"sub/scaled.ipynb -p scael=test":         "choose from scale",
		"sub/scaled.ipynb -p scale":              "name=value",
		"sub/scaled.ipynb -p scale=a -p scale=b": "twice",
		"--output=":                              "-o needs",
		"-o .":                                   "overwrite an input",
		"-o bad.ipynb/page.html":                 "cannot write",
	} {
		if printed := sheen(t, "run good.ipynb "+arguments, 1, want); printed != "" {
			t.Errorf("with %s, cells ran and printed %q", arguments, printed)
		}
	}
}

func TestCtrlCStopsEveryNotebook(t *testing.T) {
	inFolder(t)
	write(t, "endless.ipynb", notebook.New("block", "print after"))
	run := command(t, "run", "endless.ipynb", "good.ipynb")
	stdout, err := run.StdoutPipe()
	must(t, err)
	must(t, run.Start())
	lines := bufio.NewScanner(stdout)
	lines.Scan()
	must(t, run.Process.Signal(os.Interrupt))
	for lines.Scan() {
		t.Errorf("went on to print %q", lines.Text())
	}
	if err := run.Wait(); run.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("ended with %v", err)
	}
}
