package magic

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

func known(name string, boolean bool) bool { return name == "done" || name == "date" && !boolean }

func outline(code string, steps []Step) string {
	var parts []string
	for _, step := range steps {
		switch {
		case step.Name == Go:
			parts = append(parts, "go")
		case step.Body != nil:
			parts = append(parts, fmt.Sprintf("%s(%s)", step.Name, outline(code, step.Body)))
		default:
			parts = append(parts, step.Name+":"+step.Text)
		}
	}
	return strings.Join(parts, " ")
}

var outlines = map[string]string{
	"!ls -l": "sh:ls -l", "  ! ls\r\nx\r\n": "sh:ls go", "!date": "sh:date", "!echo it's `a`\n!echo /*\nx": "sh:echo it's `a` sh:echo /* go",
	"!(cd a; ls)": "sh:(cd a; ls)", "!./run": "sh:./run", "!sort -u": "sh:sort -u", "!ls *": "sh:ls *", "x := 1;\n!ls": "go sh:ls",
	"!a \\\n b\nx": "sh:a \\\n b go", "// note\n!ls\n// note": "sh:ls", "python := 1\n!python a.py": "go sh:python a.py",
	"sort.Ints(make([]int, 1))\n!make\n!sort -u": "go sh:make sh:sort -u",
	"!done": "go", "!!done // why": "go", "!(done || x)": "go", "!true": "go", "ok := f()\n!ok": "go", "!date.IsZero": "go", "!f(x)": "go",
	"!strings.Contains(a,\n b)": "go", "!(1 > 2)": "go", "!<-c": "go", "!done &&\n!x": "go", "x := a &&\n!ls": "go", "if x := 1;\n!ls {\n}": "go",
	"x := (a\n% b)": "go", "x := a %\nb": "go", "s := `\n!ls\n%time\nx?\n`": "go", "/*\n%who\n*/ x": "go", "f(\n!x,\n)": "go",
	"x // why?": "go", "s := `why?\n`": "go", "for {\n!ls\n}": "go",
	"x?": "help:x", "??a.B": "help:a.B", "%time?": "help:%time", "f(\"a\").B?\nx": "help:f(\"a\").B go", "?": "help:", "%help x": "help:x",
	"%time x := 1\ny": "time(go) go", "%time for {\n\tx()\n}\n%who": "time(go) who:", "%time !ls (\nx": "time(sh:ls () go",
	"%%time\nx\n!ls": "time(go sh:ls)", "%timeit -n 5 -x": "timeit(go)", "%%bash\n!a\n%b": "bash:!a\n%b", "%cd a b": "cd:a b", "%time\nx": "time: go",
}

func TestSplit(t *testing.T) {
	for code, want := range outlines {
		if got := outline(code, Split(code, known)); got != want {
			t.Errorf("%q: got %q, want %q", code, got, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for code, want := range map[string]string{
		"%tim x": "did you mean %time?", "%%bsah\n": "did you mean %%bash?", "%matplotlib inline": "the nearest is", "%%\nx": "needs a name",
		"%%who": "one line", "%time\nx": "%%time takes the rest", "%who x": "no arguments", "!ls\n%time x +": "2:",
		strings.Repeat("!ls\n", 1001): "1000 commands",
	} {
		if _, err := Parse(code, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", code, err, want)
		}
	}
}

func TestUnfinished(t *testing.T) {
	const finished = -1
	for code, want := range map[string]int{
		"": finished, "x := 1": finished, "x // {": finished, "f(]": finished, "x := \"a": finished, "for {\n}": finished, "x?": finished,
		"!echo (": finished, "%%time\nx\n": finished, "x;": finished, "s := `a`": finished,
		"x :=": 0, "t.": 0, "s := `a": 0, "s := `": 0, "/* a": 0, "for {": 1, "for {\n\tf(1,\n": 2, "%time f(": 1, "%%time\nx": 0, "%%time\nfor {\n": 1, "!a \\": 0,
	} {
		if depth, unfinished := Unfinished(code); unfinished != (want != finished) || unfinished && depth != want {
			t.Errorf("%q: got %d, %v, want %d", code, depth, unfinished, want)
		}
	}
}

// FuzzSplit requires that steps lie in order within their cell, that a refusal has a reason, and
// that Go which does not negate at the start of a line is left whole.
func FuzzSplit(f *testing.F) {
	for code := range outlines {
		f.Add(code)
	}
	f.Fuzz(func(t *testing.T, code string) {
		steps, end := Split(code, known), 0
		for _, step := range Leaves(steps) {
			if step.Start < end || step.End < step.Start || step.End > len(code) {
				t.Fatalf("%+v follows offset %d", step, end)
			}
			end = step.End
		}
		if text := GoOnly(code, steps); len(text) != len(code) || strings.Count(text, "\n") != strings.Count(code, "\n") {
			t.Fatalf("its Go is %q", text)
		}
		Unfinished(code)
		_, err := Parse(code, known)
		if faults, ok := errors.AsType[source.Errors](err); err != nil && (!ok || faults[0].Message == "") {
			t.Fatalf("no reason in %#v", err)
		}
		if _, notGo := source.Split(code); notGo == nil && !strings.Contains(code, "!") && (err != nil || GoOnly(code, steps) != code) {
			t.Fatalf("Go is split into %+v: %v", steps, err)
		}
	})
}
