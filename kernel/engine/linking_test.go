package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sheen-lab/sheen/kernel/engine/goobj"
	"github.com/sheen-lab/sheen/kernel/internal/kittest"
	"github.com/sheen-lab/sheen/kernel/kit"
	"github.com/sheen-lab/sheen/stdlib/symbols"
)

// bothLinks runs a test with cells linked thinly, where the platform allows, and as ordinary plugins.
func bothLinks(t *testing.T, test func(*testing.T)) {
	kittest.Kit(t) // built before the environment changes
	for _, link := range []string{"thin", "plugin"} {
		t.Run(link, func(t *testing.T) {
			t.Setenv("SHEEN_LINK", link)
			test(t)
		})
	}
}

// plugins counts the ordinary plugins that a notebook has loaded. It needs Linux.
func (n *notebook) plugins() int {
	mapped := regexp.MustCompile(`unit\d+\.so`).FindAllString(n.run(`os.Stdout.Write(must(os.ReadFile("/proc/self/maps")))`), -1)
	return len(slices.Compact(mapped))
}

// The test of cases would pass even if thin linking always declined.
func TestThinLinkingIsUsedAndMixesWithPlugins(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("thin linking is only for Linux on x86-64")
	}
	bothLinks(t, func(t *testing.T) {
		n := open(t)
		n.run("type Square struct{ Side int }\nfunc (s Square) String() string { return fmt.Sprint(s.Side) }")
		n.run("var shape fmt.Stringer = Square{2}\nvar boxed any = map[Square][]int8{{1}: nil}\nfor range 1 {}")
		before := n.plugins()
		// The worker has no use for the runtime's code that prints an interface value.
		n.prints("type Circle struct{ In Square }\nvar round any = []Circle{}\nif len(os.Args) > 9 { println(shape) }\n"+
			"_, ok := boxed.(map[Square][]int8)\nfmt.Println(ok, shape == Square{2}, shape.(Square))", "true true 2\n")
		n.prints("if _, ok := round.([]Circle); ok { if len(os.Args) > 9 { println(shape) }; fmt.Println(shape == Square{2}) }", "true\n")
		want := map[string][2]int{"thin": {0, 1}, "plugin": {2, 4}}[os.Getenv("SHEEN_LINK")]
		if got := [2]int{before, n.plugins()}; got != want {
			t.Errorf("there were %v plugins, want %v; the kit says: %v", got, want, kittest.Kit(t).ThinLinking())
		}
	})
}

func TestUnchangedCellsCompileNothing(t *testing.T) {
	cells := []string{
		"type Trial struct{ RT float64 }\nfunc (t Trial) Slow() bool { return t.RT > limit }\nconst limit = 0.5",
		"func count[T any](all []T, keep func(T) bool) (n int) { for _, one := range all { if keep(one) { n++ } }; return n }",
		"var trials []Trial\nfor i := range 4 { trials = append(trials, Trial{float64(i) / 3}) }",
		"slow := func(t Trial) bool { return t.Slow() }\ntotal := 0\nfor range 2 { total += count(trials, slow) }\nfmt.Println(total)",
		"import \"gonum.org/v1/gonum/floats\"\nfunc mean(xs ...float64) float64 { return floats.Sum(xs) / float64(len(xs)) }\nif total > 0 { fmt.Println(mean(1, 2)) }",
	}
	bothLinks(t, func(t *testing.T) {
		// The kit is links to the real one's parts, so that it can lose its compiler.
		whole, linked := kittest.Kit(t), kit.Kit{Dir: t.TempDir()}
		parts, err := os.ReadDir(whole.Dir)
		check(t, err)
		for _, part := range parts {
			check(t, os.Symlink(filepath.Join(whole.Dir, part.Name()), filepath.Join(linked.Dir, part.Name())))
		}
		n := openWith(t, linked, t.TempDir())
		var first []string
		for _, code := range cells {
			first = append(first, n.run(code))
		}
		check(t, os.Remove(filepath.Join(linked.Dir, "compile")))
		for _, i := range []int{4, 3, 3, 2, 1, 0, 1, 2, 3, 4} {
			n.prints(cells[i], first[i])
		}
		n.fails("for range 1 {}", "KernelError", "compile")
	})
}

// The compiler builds every generic method that it can reach from a cell's types, through private fields
// and methods too. Any use of reflect brings 58 small ones; one sync.Map would add 120, and 35 ms to each cell.
func TestLibraryTypesBringLittleToCompile(t *testing.T) {
	k, dir := kittest.Kit(t), t.TempDir()
	packages, err := k.Packages()
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, "importcfg"), k.ImportConfig(packages), 0o600))
	for _, name := range []string{"table.Table", "fig.Figure", "imageset.Set", "stats.Result", "decode.Decoding", "models.Model", "psy.Session", "search.Result"} {
		source := fmt.Sprintf("package main\nimport %q\nfunc F(x *%s) any { return x }", symbols.Module+"/stdlib/"+strings.Split(name, ".")[0], name)
		check(t, os.WriteFile(filepath.Join(dir, "unit.go"), []byte(source), 0o600))
		check(t, k.Compile(t.Context(), dir, "unit.go", "unit.o"))
		object, err := goobj.Open(filepath.Join(dir, "unit.o"))
		check(t, err)
		if functions := slices.DeleteFunc(object.Definitions(), func(s goobj.Symbol) bool { return s.Kind() != goobj.Text }); len(functions) > 100 {
			t.Errorf("%s brings %d functions", name, len(functions))
		}
		object.Close()
	}
}

// residentMB returns the memory that a notebook's worker has in use. It needs Linux.
func (n *notebook) residentMB() float64 {
	status := n.run(`os.Stdout.Write(must(os.ReadFile("/proc/self/status")))`)
	kilobytes, err := strconv.Atoi(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindStringSubmatch(status)[1])
	check(n.t, err)
	return float64(kilobytes) * 1024 / 1e6
}

// declarationCosts are the median milliseconds of the first and last cells of a run, and the megabytes
// that the worker ends with.
type declarationCosts struct{ first, last, memory float64 }

func measureDeclarations(b *testing.B, link string, cells int, body string) declarationCosts {
	const sample = 21
	b.Setenv("SHEEN_LINK", link)
	n := open(b)
	before := n.residentMB()
	var times []float64
	for i := range cells {
		began := time.Now()
		n.run(fmt.Sprintf("func f%[1]d(a float64) float64 { %[2]s; return a*a + %[1]d }", i, body))
		times = append(times, time.Since(began).Seconds()*1000)
	}
	n.shows(fmt.Sprintf("f0(3) + f%d(0)", cells-1), fmt.Sprint(9+cells-1))
	median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
	costs := declarationCosts{median(times[:sample]), median(times[cells-sample:]), n.residentMB()}
	b.ReportMetric(costs.first, link+"-first-ms")
	b.ReportMetric(costs.last, fmt.Sprint(link, "-", cells, "th-ms"))
	b.ReportMetric(costs.memory, link+"-MB")
	b.ReportMetric((costs.memory-before)/float64(cells), link+"-MB/cell")
	return costs
}

// BenchmarkDeclarations runs cells that each declare a function, and holds thin linking to its targets.
func BenchmarkDeclarations(b *testing.B) {
	const supervisorMB = 30 // allowed for the kernel's other process, which is this one here
	for _, c := range [][2]string{{"plain", ""}, {"fmt", "_ = fmt.Sprint(a)"}, {"libraries", `_ = fig.Of(table.New(table.Numbers("a", a)))`}} {
		b.Run(c[0], func(b *testing.B) {
			thin, plugin := measureDeclarations(b, "thin", 1000, c[1]), measureDeclarations(b, "plugin", 50, c[1])
			b.ReportMetric(0, "ns/op")
			if thin.first > 60 || 4*thin.first > plugin.first || thin.last > 100 || thin.memory+supervisorMB > 250 {
				b.Errorf("a target is missed: thin %+v, plugin %+v", thin, plugin)
			}
		})
	}
}
