package engine_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/kernel/cell"
)

var (
	seed           = flag.Uint64("seed", 1, "seed of the generated cells")
	generatedCells = flag.Int("cells", 120, "number of generated cells")
)

const generatedSetup = `
type Deg float64
type Flag bool
type P struct{ X, y int }
type W struct { P; L []int; A any; Q *P; M map[string]int; G [2]float64 }
func (d Deg) Twice() Deg { return 2 * d }
func (p P) Sum(more ...int) int { return p.X + p.y + len(more) }
func (p *P) Inc() int { p.X++; return p.X }
func (p P) String() string { return fmt.Sprint("P", p.X, p.y) }
func bump() int { i++; f++; s += "+"; b = !b; u++; p.X++; arr[0]++; w.X++; xs[0]++; xs = append([]int{i}, xs[1:]...); m["a"]++; return i % 3 }
func pair() (int, error) { return bump(), e }
func none(a ...any) bool { return a == nil }
func dump() string {
	return fmt.Sprintf("%#v\n", []any{i, j, u, i32, u64, f, g, s, b, d, fl, p, *pp, pp == &p, arr, xs, cap(xs), ys, m, w.P, w.L, w.A, w.Q == nil, w.G, a, fmt.Sprint(e), st, dur, ps})
}
func reset() {
	i, j, u, i32, u64, f, g, s, b, d, fl = 1, -7, 200, math.MaxInt32, 1<<63+5, 2.5, 0.1, "héllo", true, 1.5, false
	p, pp, arr, xs, ys, m = P{1, 2}, &p, [3]int{1, 2, 3}, []int{1, 2, 3, 4}, nil, map[string]int{"a": 1}
	w, a, e, st, dur, ps = W{P: P{3, 4}, L: []int{5, 6}}, 3, nil, p, time.Second, []P{{1, 2}, {3, 4}}
}
var ( i, j int; u uint8; i32 int32; u64 uint64; f float64; g float32; s string; b bool; d Deg; fl Flag; p P; pp *P; arr [3]int
	xs, ys []int; m map[string]int; w W; a any; e error; st fmt.Stringer; dur time.Duration; ps []P; fn = bump )
reset()`

// grammar lists the forms of each kind of expression.
var grammar = map[string][]string{
	"int": {"i", "j", "2", "-3", "p.X", "pp.y", "w.X", "arr[1]", "xs[0]", `m["a"]`, "bump()", "p.Inc()", "fn()",
		"($int $intop $int)", "-($int)", "^$int", "xs[$int]", "arr[i%3]", "len($ints)", "len($string)", "m[$string]", "int($uint8)", "int(f)",
		"$P.Sum()", "w.Sum($int, $int)", "pp.Sum($ints...)", "$int << u", "$int >> 2", "int($Deg / 7 * 0 + d)", "ps[1].Inc()", "must(pair())", "w.Q.X"},
	"intop":   {"+", "-", "*", "/", "%", "&", "^", "&^", "|"},
	"uint8":   {"u", "s[1]", "(u $intop $uint8)", "uint8(i + $int)", "-$uint8", "u << 3"},
	"int32":   {"i32", "(i32 $intop $int32)", "int32(j * $int)", "i32 + 'a'"},
	"uint64":  {"u64", "(u64 $intop $uint64)", "uint64(j - $int)", "u64 >> u"},
	"float":   {"f", "w.G[1]", "($float $floatop $float)", "(f $floatop 0.1)", "-($float)", "float64($int)", "math.Sqrt($float)", "float64($Deg)", "float64($float32)", "dur.Seconds()", "float64($uint64)"},
	"floatop": {"+", "-", "*", "/"},
	"float32": {"g", "($float32 $floatop $float32)", "float32($float)", "(g $floatop 0.3)"},
	"Deg":     {"d", "Deg($float)", "$Deg.Twice()", "($Deg $floatop 3)"},
	"string":  {"s", `"a"`, "st.String()", "($string + $string)", "s[1:3]", "s[$int:]", "fmt.Sprint($any, $any)", "strings.Repeat($string, 2)", "$P.String()", "strconv.Itoa($int)"},
	"bool": {"b", "e == nil", "pp != nil", "xs == nil", "none()", "($int $order $int)", "($float $order $float)", "($string $order $string)", "($uint64 $order $uint64)",
		"!($bool)", "($bool && $bool)", "($bool || $bool)", "(a == $int)", "($P == $P)", "(st != p)", "none($any)", "bool(fl)", "($Deg $order 2)"},
	"order": {"<", "<=", "==", "!=", ">", ">="},
	"ints":  {"xs", "ys", "w.L", "arr[:]", "[]int{$int, $int}", "append(ys[:0:0], $int)", "append($ints, $ints...)", "xs[$int:]", "xs[1:2:3]", "make([]int, i, 4)"},
	"P":     {"p", "(*pp)", "w.P", "(P{$int, $int})", "(P{y: $int})", "ps[$int&1]"},
	"any":   {"a", "nil", "e", "st", "$int", "$float", "$string", "$bool", "$P", "$Deg", "$ints", "$uint8", "$float32", "dur * 2", "any($int)", "'x'", "1.0", "[]any{$any}"},
	"place": {"i", "j", "p.X", "pp.y", "w.X", "w.P.y", "arr[i&1]", "xs[0]", `m["a"]`, "xs[$int]", "m[$string]", "ps[$int&1].X", "w.L[1]"},
	"statement": {"$place = $int", "$place $intop= $int", "$place++", `w.M["k"] = 1`, "$place, $place = $int, $int", "i, xs[i] = $int, $int", "$place, e = pair()",
		"u $intop= $uint8", "i32 = $int32", "u64 = $uint64", "f $floatop= $float", "g = $float32", "d = $Deg", "d--", "s += $string", "b = $bool", "fl = $int < j",
		"a = $any", "w.A = $any", "st = $P", "p = $P", "*pp = $P", "pp = &ps[1]", "pp = &P{$int, 0}", "w = W{P: $P, L: $ints, A: $any, Q: pp}", "w.G = [2]float64{$float, $float}",
		"ys = $ints", "xs = append(xs, $int)", "m = map[string]int{$string: $int}", "delete(m, $string)", "j, b = m[$string]", "e = errors.New($string)", "dur += time.Duration($int)",
		"fmt.Println($any, $any, $any)", `fmt.Printf("%T %#v\n", $any, $any)`, "v$n := $int; j = v$n", "v$n := $P; p.X = 9; a = v$n", "var v$n any = $any; a = v$n", "pair()", "_ = $bool"},
}

var placeholder = regexp.MustCompile(`\$(intop|floatop|ints|int32|int|uint8|uint64|float32|float|Deg|string|bool|order|P|any|place)`)

func expand(random *rand.Rand, kind string, depth int) string {
	forms := grammar[kind]
	for {
		i := random.IntN(len(forms))
		nests := strings.Contains(forms[i], "$")
		if nests && depth == 0 {
			continue
		}
		return placeholder.ReplaceAllStringFunc(forms[i], func(name string) string { return expand(random, name[1:], random.IntN(depth)) })
	}
}

func outcome(n *notebook, code string) (text string, failure *cell.Failure) {
	if failure = n.try(code); failure != nil {
		text = strings.Join(failure.Traceback, "\n")
	}
	return text + n.text(cell.Stdout) + n.text(cell.Result) + "\n" + n.run("fmt.Print(dump()); reset()"), failure
}

// TestGeneratedCellsAgree runs random cells of the allow-list both ways, and compares their output,
// their errors and the state that they leave.
func TestGeneratedCellsAgree(t *testing.T) {
	interpreting := open(t)
	t.Setenv("SHEEN_ENGINE", "compiled")
	compiling := open(t)
	interpreting.run(generatedSetup)
	compiling.run(generatedSetup)
	random := rand.New(rand.NewPCG(*seed, 0))
	tried := 0
	for compared := 0; compared < *generatedCells; tried++ {
		var lines []string
		for line := range 1 + random.IntN(4) {
			lines = append(lines, strings.ReplaceAll(expand(random, "statement", 4), "$n", fmt.Sprint(line)))
		}
		code := strings.Join(append(lines, expand(random, "any", 3)), "\n")
		_, before := interpreting.Counts()
		compiling.count = interpreting.count
		got, failure := outcome(interpreting, code)
		if _, after := interpreting.Counts(); failure != nil && failure.Name == "KernelError" {
			t.Fatalf("%s\n%s", code, got)
		} else if after > before || failure != nil && failure.Name == "CompileError" {
			continue
		}
		compared++
		if want, _ := outcome(compiling, code); got != want {
			t.Errorf("%s\ninterpreted:\n%s\ncompiled:\n%s", code, got, want)
		}
	}
	t.Logf("compared %d of %d cells", *generatedCells, tried)
	if tried > 3**generatedCells {
		t.Errorf("only %d of %d cells were interpreted", *generatedCells, tried)
	}
}
