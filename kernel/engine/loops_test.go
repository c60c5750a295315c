package engine_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A loop is timed from inside, so that no time to compile is counted. Each leaves its result in r.
type loop struct{ name, declarations, setup, statements string }

var loops = []loop{
	{"recurrence", "", "r := 0.0", "for i := 0; i < 2e8; i++ { r = r*0.999999999 + 1 }"},
	{"integer_sum", "", "r := 0", "for i := range 1_000_000_000 { r += i }"},
	{"integer_hash", "", "r := uint64(1)", "for i := 0; i < 3e8; i++ { r ^= r << 13; r ^= r >> 7; r ^= r << 17 }"},
	{"slice_sum", "", "r, xs := 0, make([]int, 4096)", "for range 200000 { for _, x := range xs { r += x } }"},
	{"indexed_axpy", "", "r, ys := 0.0, make([]float64, 4096); xs := slices.Repeat([]float64{1}, 4096)",
		"for k := 0; k < 150000; k++ { for i := 0; i < len(xs); i++ { ys[i] += 0.5 * xs[i] } }; r = ys[9]"},
	{"matrix_product", `func product(a, b, c []float64, n int) {
		for i := range n { for j := range n { s := 0.0; for k := range n { s += a[i*n+k] * b[k*n+j] }; c[i*n+j] = s } } }`,
		"r, a, c := 0.0, slices.Repeat([]float64{1}, 90000), make([]float64, 90000)", "for range 15 { product(a, a, c, 300) }; r = c[9]"},
	{"small_functions", "func square(x float64) float64 { return x * x }\nfunc norm(x, y float64) float64 { return square(x) + square(y) }",
		"r := 0.0", "for i := range 400_000_000 { r += norm(float64(i), 2) }"},
	{"vector_methods", `type V struct{ X, Y, Z float64 }
		func (a V) Add(b V) V { return V{a.X + b.X, a.Y + b.Y, a.Z + b.Z} }
		func (a V) Scale(s float64) V { return V{a.X * s, a.Y * s, a.Z * s} }
		func (a V) Dot(b V) float64 { return a.X*b.X + a.Y*b.Y + a.Z*b.Z }`,
		"r, v := 0.0, V{1, 2, 3}", "for range 200_000_000 { v = v.Scale(0.5).Add(V{1, 1, 1}); r += v.Dot(v) }"},
	{"recursion", "func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }", "r := 0", "r = fib(40)"},
	{"interface_calls", "type Shape interface{ Area() int }\ntype Sq struct{ s int }\nfunc (q Sq) Area() int { return q.s * q.s }\ntype Dot struct{}\nfunc (Dot) Area() int { return 1 }",
		"r, shapes := 0, []Shape{Sq{2}, Dot{}}", "for i := range 200_000_000 { r += shapes[i&1].Area() }"},
	{"type_switch", "type A int\ntype B int", "r, values := 0, []any{A(1), B(2)}",
		"for i := range 300_000_000 { switch v := values[i&1].(type) { case A: r += int(v); case B: r -= int(v) } }"},
	{"stored_closure", "", "r, k := 0.0, 2.0; f := func(x float64) float64 { return k * x }", "for i := range 300_000_000 { r += f(float64(i)) }"},
	{"goroutines", "func square(x float64) float64 { return x * x }", "r, parts := 0.0, make([]float64, 2); var wg sync.WaitGroup",
		"for w := range parts { wg.Go(func() { s := 0.0; for i := range 300_000_000 { s += square(float64(i)) }; parts[w] = s }) }; wg.Wait(); r = parts[1]"},
	{"library_calls", "", "r := 0.0", "for i := range 30_000_000 { r += math.Exp(-float64(i&255)) + math.Sqrt(float64(i)) }"},
	{"map_updates", "", "r, m := 0, map[int]int{}", "for i := range 30_000_000 { m[i&4095]++ }; r = m[1]"},
	{"channel", "", "r, c := 0, make(chan int, 64)", "go func() { for i := range 4_000_000 { c <- i }; close(c) }(); for v := range c { r += v }"},
}

func (l loop) timed() string {
	return "began := time.Now()\n" + l.statements + "\nfmt.Println(time.Since(began).Seconds(), r)"
}

func (l loop) build(b *testing.B) string {
	dir := b.TempDir()
	program := fmt.Sprintf("package main\nimport (\"fmt\"; \"math\"; \"slices\"; \"sync\"; \"time\")\nvar _, _, _ = math.Pi, slices.Max[[]int], sync.OnceFunc\n"+
		"%s\nfunc main() {\n%s\n%s\n}", l.declarations, l.setup, l.timed())
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(program), 0o600); err != nil {
		b.Fatal(err)
	}
	if output, err := exec.Command("go", "build", "-C", dir, "-o", "main", "main.go").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return filepath.Join(dir, "main")
}

// BenchmarkLoops reports each loop's best time in a cell over its best time in a program.
func BenchmarkLoops(b *testing.B) {
	for _, l := range loops {
		b.Run(l.name, func(b *testing.B) {
			program, n := l.build(b), open(b)
			n.run(l.declarations)
			best := [2]float64{math.Inf(1), math.Inf(1)}
			for b.Loop() {
				built, err := exec.Command(program).Output()
				if err != nil {
					b.Fatal(err)
				}
				n.run(l.setup)
				var results [2]string
				for i, output := range []string{n.run(l.timed()), string(built)} {
					var seconds float64
					if _, err := fmt.Fscan(strings.NewReader(output), &seconds, &results[i]); err != nil {
						b.Fatal(err)
					}
					best[i] = min(best[i], seconds)
				}
				if results[0] != results[1] {
					b.Fatalf("the cell gave %s, the program %s", results[0], results[1])
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(best[0]/best[1], "cell/program")
		})
	}
}
