package export

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/kernel/internal/kittest"
	"github.com/sheen-lab/sheen/kernel/notebook"
)

// refused lists the kernel's cases that one program cannot follow, with a part of the reason.
var refused = map[string]string{
	"generic_argument_loses_method": "Sq does not satisfy Shape",
	"method_added_to_json_type":     "cell 2, line 1: Lum gains the method MarshalText",
	"redef_type_two_versions":       "cell 3, line 2: this may print the name of the type D",
}

// TestCases exports the kernel's own cases, and those of ../shared where that exists.
func TestCases(t *testing.T) {
	own, _ := filepath.Glob("../engine/testdata/cells/*.txt")
	shared, _ := filepath.Glob(filepath.Join(kittest.Root(), "../shared/cells/*.txt"))
	programs, wanted, seen := &bundle{dir: t.TempDir()}, map[string]string{}, map[string]bool{}
	for i, path := range append(own, shared...) {
		text, err := os.ReadFile(path)
		check(t, err)
		if seen[string(text)] {
			continue
		}
		seen[string(text)] = true
		name := strings.TrimSuffix(filepath.Base(path), ".txt")
		cells, stdout, _ := strings.Cut(string(text), "-- stdout --\n")
		// What a case expects leaves out the last values, so they are hidden.
		result, err := exported(t, parseBook(strings.ReplaceAll(cells, "\n-- cell", "\n;\n-- cell")+";"))
		if reason := refused[name]; reason != "" || err != nil {
			if reason == "" || err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s: got the refusal %v, want %q", name, err, reason)
			}
			continue
		}
		if i >= len(own) {
			name += "_shared"
		}
		programs.add(t, name, result)
		wanted[name] = stdout
	}
	programs.build(t)
	for name, want := range wanted {
		if got, complaints, err := programs.run(t, name); err != nil || got != want {
			t.Errorf("%s printed\n%s%s%v\nwant\n%s\n%s", name, got, complaints, err, want, programs.source(name))
		}
	}
	t.Logf("%d programs", len(wanted))
}

func TestPrintsWhatTheKernelDoes(t *testing.T) {
	text, err := os.ReadFile("testdata/notebooks.txt")
	check(t, err)
	programs, books := &bundle{dir: t.TempDir()}, map[string]*notebook.Notebook{}
	for _, section := range strings.Split(string(text), "\n== ")[1:] {
		name, cells, _ := strings.Cut(section, "\n")
		books[name] = parseBook(cells)
		result, err := exported(t, books[name])
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		programs.add(t, name, result)
	}
	programs.build(t)
	for name, book := range books {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want, failure := inKernel(t, book)
			got, complaints, err := programs.run(t, name)
			if fails := strings.Contains(name, "_fails"); got != want || fails != (err != nil) || fails != (failure != nil) {
				t.Fatalf("printed\n%s%s%v\nwant\n%s%v\n%s", got, complaints, err, want, failure, programs.source(name))
			}
			if stop, ok := errors.AsType[*notebook.CellError](failure); ok && complaints != "Error: "+stop.Message+"\n" {
				t.Errorf("ended with %q, want %q", complaints, stop.Message)
			}
		})
	}
}

func TestReadsAsWritten(t *testing.T) {
	text, err := os.ReadFile("testdata/readable.txt")
	check(t, err)
	cells, want, _ := strings.Cut(string(text), "-- stdout --\n")
	result, err := exported(t, parseBook(cells))
	check(t, err)
	if got, _, _ := strings.Cut(string(result.Program), "\n// check stops"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestTimedCodeRuns(t *testing.T) {
	result, err := exported(t, notebook.New("xs, n := []int{2, 1}, 0\n%timeit slices.Sort(xs) // in place\n%timeit -n 2 -r 3 n++",
		"%%timeit -n1 -r1 step := 10\nunused := n\nn += step\nstrconv.Atoi(\"1\")\nlen(xs)", "fmt.Println(xs, n)"))
	check(t, err)
	programs := &bundle{dir: t.TempDir()}
	programs.add(t, "timed", result)
	programs.build(t)
	if got, complaints, err := programs.run(t, "timed"); got != "[1 2] 16\n" {
		t.Errorf("printed %s%s%v\n%s", got, complaints, err, result.Program)
	}
}

func TestRefusesAnExitThatTheNotebookSurvives(t *testing.T) {
	_, err := exported(t, parseBook("-- cell --\nfunc quit() { log.Fatal() }\n-- cell raises-exception --\nquit()"))
	if !strings.Contains(fmt.Sprint(err), "cell 2, line 1: this cell is allowed to fail") {
		t.Errorf("got %v", err)
	}
}

func TestRefusals(t *testing.T) {
	for want, cells := range map[string][]string{
		"cell 2, line 2: undefined: trails; did you mean trials?": {"trials := 1", "\ntrails"},
		"cell 1, line 1: there is no magic %tiem":                 {"%tiem 1"},
		"cell 3, line 1: D gains the method String only after its values may have been used without it (cell 2, line 1)": {
			"type D int", "[]D{1}", `func (D) String() string { return "" }`},
		"D gains the method Error":                        {"type D int\nfunc say(v any) { fmt.Println(v) }", "say(D(1))", `func (D) Error() string { return "" }`},
		"D gains the method Format":                       {"type D int", "list.New().PushBack(D(1))", "func (D) Format(fmt.State, rune) {}"},
		"D gains the method Area":                         {"type D int", "_, ok := any(D(1)).(interface{ Area() })", "func (D) Area() {}"},
		"O gains the method Len":                          {"type O struct{ bytes.Buffer }", "n := new(O).Len()", "func (*O) Len() int { return 1 }"},
		"the name of the type T":                          {"type T int", `fmt.Printf("%T", T(1))`, "type T string", `fmt.Printf("%#v", []T{})`},
		"cell 2, line 1: Catch calls recover":             {"type G int\nfunc (G) Catch() { recover() }", "func (G) Catch() { print(recover()) }"},
		"x changes its type in a cell that may end early": {"x := 1", "if x == 1 { return }\nx := \"a\""},
	} {
		if _, err := exported(t, notebook.New(cells...)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
