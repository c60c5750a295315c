package engine_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sheen-lab/sheen/kernel/cell"
)

// cursor marks the place in a test's code.
const cursor = "‸"

func place(marked string) (code string, offset int) {
	before, after, _ := strings.Cut(marked, cursor)
	return before + after, len(before)
}

// completes requires exactly these matches or, after a "+", at least these. Each must go on from
// what it replaces.
func (n *notebook) completes(marked, want string) {
	n.t.Helper()
	code, offset := place(marked)
	completion := n.Complete(code, offset)
	var got []string
	for _, match := range completion.Matches {
		got = append(got, match.Text)
		if !strings.HasPrefix(strings.ToLower(match.Text), strings.ToLower(code[completion.Start:completion.End])) || completion.End != offset {
			n.t.Errorf("%q: %q replaces %q", marked, match.Text, code[completion.Start:completion.End])
		}
	}
	some, partial := strings.CutPrefix(want, "+")
	if partial && slices.ContainsFunc(strings.Split(some, ","), func(text string) bool { return !slices.Contains(got, text) }) ||
		!partial && strings.Join(got, ",") != want {
		n.t.Errorf("%q: got %q, want %s", marked, got[:min(len(got), 20)], want)
	}
}

const declarations = `// A Probe is a patch of light.
type Probe struct {
	image.Point
	gain float64 // gain scales it.
}

// Brighter doubles the gain.
func (p *Probe) Brighter() *Probe { p.gain *= 2; return p }

// weber is the contrast of a patch
// on its background.
func weber(l, background float64) float64 { return (l - background) / background }
func Example_weber() { weber(75, 50) }

probe, maximal, σ := Probe{}, 1, 0.5
// trials is the pilot.
trials := table.New(table.Texts("observer", "a"), table.Numbers("rating", 1), table.Numbers("rt", 2), table.Numbers("age (y)", 3))
study := struct{ Scenes *table.Table }{table.New(table.Numbers("scene", 1))}
grouped := trials.GroupBy("observer")
fig := fig.Of(trials)
max := 3`

func TestCompletion(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.run(declarations)
	dir := strings.TrimSpace(n.run("%pwd"))
	for _, name := range []string{"data/ratings.csv", "data/é 1.png", "data/.hidden", "notes.txt"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, nil, 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	for _, c := range [][2]string{
		{"fmt.Sprintl", "Sprintln"}, {"fmt.sprintl", "Sprintln"}, {"maxim", "maximal"}, {"strco", "strconv"}, {"fallt", "fallthrough"},
		{"", "+ctx,must,weber,Probe,table,for,len,σ"}, {"nothing.", ""}, {"f().strco", ""}, {"// maxim", ""}, {"1.", ""}, {"x := 1 // maxim", ""},
		{"probe.", "+Point,gain,X,Brighter,Mul"}, {"probe.Brighter().Brighter().ga", "gain"}, {"Probe{ga", "gain"}, {"image.Point{X: 1, Y‸: 2}", "Y"},
		{"[]Probe{{}}[0].Bri", "Brighter"}, {`must(os.Open("x")).Readd`, "Readdir,Readdirnames"}, {"ctx.Do", "Done"}, {"any(1).(error).Er", "Error"},
		{"trials.\n\tHead(1).\n\tFilterF", "FilterFunc"}, {"fig := fig.Of", "Of"}, {"fig.XLa", "XLabel"}, {`fmt.Println("é🙂", probe.ga‸)`, "gain"},
		{"fresh := time.Now()\nfresh.YearD", "YearDay"}, {"fre‸\nfresh := 1", ""}, {"late‸\nfunc later() {}", "later"},
		{"x := ) +\nprobe.ga", "gain"}, {"x := (\nprobe.ga", "gain"}, {"!ls\n%time probe.ga", "gain"}, {"?probe.ga", "gain"},
		{"func f(when time.Time) {\n\tfor _, inner := range []Probe{} {\n\t\tif inner.ga", "gain"},
		{"func f(when time.Time) {\n\tif true {\n\t\tinner := 1\n\t}\n\tinn‸\n}", ""},
		{"func f(when time.Time) {\n\tx := = 2\n\twhen.YearD‸\n\treturn\n}", "YearDay"},
		{"func f(when time.Time) {\n\twhen.‸\n\tfor {}\n}", "+YearDay"},
		{"fresh := time.Now()\nfunc f() { fresh.YearD", "YearDay"}, {"func f(p image.Poi", "Point"},
		{"for i := 0; i < probe.ga", "gain"}, {"go func() {\n\tswitch {\n\tcase probe.ga", "gain"}, {"defer probe.Bri", "Brighter"},
		{"switch v := any(1).(type) {\ncase error:\n\tv.Er", "Error"}, {"m := map[time.Dura", "Duration"},
		{"import \"gonum.org/v1/gonum/mat\"\nmat.NewDense(1, 1, nil).Dim", "Dims"},
		{`import "gonum.org/v1/gonum/stat/distu`, "gonum.org/v1/gonum/stat/distuv"}, {"import (\n\t\"fmt\"\n\tr \"math/rand/‸\"\n)", "math/rand/v2"},
		{"import \"os\"\nos.Open(\"no", "notes.txt"}, {`table.Read("da`, "data/"}, {`table.Read("data/‸")`, "ratings.csv,é 1.png"}, {`trials.Write("`, "data/,notes.txt"},
		{"!cat data/r", "ratings.csv"}, {"%cd ", "data/"}, {"%env PAT", "+PATH"}, {"%ti", "%time,%timeit"}, {"x := 1\n%%ba", "%%bash"}, {"x := 7 %maxim", "maximal"},
		{`trials.Col("`, "observer,rating,rt,age (y)"}, {`trials.Sort("observer", "-r‸")`, "rating,rt"}, {`trials.Col("age (`, "age (y)"},
		{"trials.Filter(`observer == \"a\" && ra", "rating"}, {"trials.Filter(`col(\"ag", "age (y)"}, {`grouped.Summarise("m", "mean(ra`, "rating"},
		{`fig.Of(trials).X("ob`, "observer"}, {`fig.Of(trials).X("rt").MeanCI(fig.Within("ob`, "observer"}, {`fig.Y("ra`, "rating"},
		{`study.Scenes.Col("`, "scene"}, {`trials.Join(study.Scenes, "sc`, "scene"}, {`stats.PairedT(trials, "ra`, "rating"},
		{"fast := trials.Derive(\"rate\", \"1 / rt\")\nfast.Select(\"rat", "rating,rate"},
		{`trials.FilterFunc(func(r table.Row) bool { return r.Float("ra`, "rating"},
	} {
		n.completes(c[0], c[1])
	}
	if match := n.Complete("strings.Repea", 13).Matches; len(match) != 1 || match[0] != (cell.Match{Text: "Repeat", Kind: "function", Signature: "(s string, count int) string"}) {
		t.Errorf("got %+v", match)
	}
	// No place in any unfinished form of a cell is too much for it.
	n.run("")
	for offset := range declarations {
		n.Complete(declarations[:offset], offset)
		n.Inspect(declarations, offset, true)
	}
	if text := n.text(cell.Stderr); text != "" {
		t.Error(text)
	}
}

func TestHelp(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.run(declarations + "\nimport \"gonum.org/v1/gonum/stat\"")
	for _, c := range [][]string{
		{"strings.Rep‸eat", "func strings.Repeat(s string, count int) string", "Repeat returns a new string", "Example:", `"ba" + strings.Repeat`},
		{`fmt.Println("é", strings.Repeat("🙂", `, "func strings.Repeat("}, {`strings.Repeat("a‸b", 2)`, "func strings.Repeat("},
		{"strings.Repeat(\"a\", maxi‸mal)", "func strings.Repeat("}, {`strings.Repeat("a", 2)`, "func strings.Repeat("},
		{"must(table.Re‸ad(\"x\"))", "func table.Read(path string"}, {"table.New", "Example:"}, {"trials.Head(1).Filter(", "Filter(condition string)", "Example:"},
		{"stat.Correlation", "func stat.Correlation(x []float64", "weighted correlation", "Example:"},
		{"weber(1, ", "func weber(l float64, background float64) float64", "weber is the contrast of a patch\non its background.", "weber(75, 50)"},
		{"probe.Brighter", "func (*Probe).Brighter() *Probe", "doubles the gain"}, {"probe.gain", "gain float64", "gain scales it."},
		{"Probe", "type Probe struct {", "patch of light", "Brighter"}, {"trials", "var trials *table.Table", "is the pilot", "observer, rating"}, {"max", "var max int"},
		{"// fresh is new.\nfunc fresh(x int) {}\nfresh(", "func fresh(x int)", "fresh is new."},
		{"math.Pi", "const math.Pi float = 3.14159"}, {"strings", "package strings", "UTF-8", "Repeat"}, {"strings.", "package strings"},
		{"new(http.Server).ReadTimeout", "maximum duration"}, {"os.Stdout.Close", "Close closes"}, {"io.Reader", "interface"},
		{"append(", "func append(slice []Type", "appends elements"}, {"must", "stops the cell"}, {"ctx", "interrupt cancels"}, {"%time‸it x", "many times"},
	} {
		code, offset := place(c[0])
		help := n.Inspect(code, offset, false)
		if slices.ContainsFunc(c[1:], func(phrase string) bool { return !strings.Contains(help, phrase) }) || strings.ContainsAny(help, "ǂᐟ") {
			t.Errorf("%q: want %q in\n%s", c[0], c[1:], help)
		}
	}
	for _, code := range []string{"", "nothing", "1 + ", "// weber"} {
		if help := n.Inspect(code, len(code), false); help != "" {
			t.Errorf("%q: got %s", code, help)
		}
	}
	for code, want := range map[string]string{
		"weber?": "contrast of a patch", "?weber": "contrast of a patch", "weber??": "return (l - background)", "%help": "%timeit",
		"%help sort.Ints": "func sort.Ints", "%cd?": "working folder", "mat?": "gonum.org/v1/gonum/mat", "trials.Head(1).Sort?": "Sort(names",
		"func brandNew() {}\nbrandNew?": "func brandNew()",
	} {
		if n.run(code); !strings.Contains(n.text(cell.Help), want) {
			t.Errorf("%q: want %q in\n%s", code, want, n.text(cell.Help))
		}
	}
	n.fails("strings.Repaet?", "Error", "did you mean Repeat?")
}

func TestDidYouMean(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.run(declarations)
	for code, want := range map[string]string{
		"trails.Len()": "trials", "webber(1, 2)": "weber", "probe.gian": "gain", "probe.Brigther()": "Brighter", "trials.filter(`rt`)": "Filter",
		"fmt.Pritnln(1)": "Println", "fmt.println(1)": "Println", "strngs.Repeat(`a`, 1)": "strings", "Probe{gian: 1}": "gain", "lne(`a`)": "len",
		"func f(luminance int) int { return luminence }": "luminance", "var p Prob": "Probe", "sqrt(2)": "math.Sqrt",
	} {
		n.fails(code, "CompileError", "; did you mean "+want+"?")
	}
	for _, code := range []string{"q", "unheardOf", "fresh := frsh", "peak / 2"} {
		if failure := n.try(code); failure == nil || strings.Contains(failure.Message, "did you mean") {
			t.Errorf("%s: got %v", code, failure)
		}
	}
}

func TestABeginnersSlipsGetTheirCure(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.fails("peak - shadow", "CompileError", "undefined: shadow", "run those first")
	n.run("z := 2.0\nzs := []float64{z}")
	for code, cure := range map[string]string{
		"z # note": "starts with //", "z ÷ 2": "+ - * and /", "z – 2": "+ - * and /", "fmt.Println('text')": "double quotes",
		"z**3": "math.Pow", "z ** z": "math.Pow", "z^3": "math.Pow", "time.Now()\n.Unix()": "the dot ends the line before",
		"for v in zs {\n}": "range values", "d := time.ParseDuration(`1s`)": "must(…)", "imageset.Open(`photos`)": "first argument is ctx",
		"fig.Of(new(decode.Embedding))": "the field Table",
	} {
		n.fails(code, "CompileError", cure)
	}
	n.fails("table.Read(`no such.csv`)", "Error", "Paths start from /")
	n.fails("imageset.Open(ctx, `~/no such folder`)", "Error", "Only a shell knows ~")
	for _, code := range []string{"peak - shadow", "*z", "strings.Repeat(`a`)"} {
		if lines := n.try(code).Traceback; !strings.HasSuffix(lines[len(lines)-1], "^") {
			t.Errorf("%s got a cure that does not fit: %q", code, lines)
		}
	}
}

func TestEditorIsAnsweredWhileCellsRun(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.run("")
	var editor sync.WaitGroup
	editor.Go(func() {
		defer n.Interrupt()
		n.await(cell.Stdout, "ready")
		for range 20 {
			n.completes(`trials.Col("`, "rt")
			if help := n.Inspect("trials.Head(", 12, false); !strings.Contains(help, "Head(n int)") {
				t.Errorf("got %q", help)
			}
		}
	})
	n.fails("trials := table.New(table.Numbers(\"rt\", 1))\nfmt.Println(\"ready\")\nfor { trials = trials.Head(1) }", "Interrupted")
	editor.Wait()
}
