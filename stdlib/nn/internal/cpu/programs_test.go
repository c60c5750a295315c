package cpu

import (
	"flag"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/reference"
)

var programs = flag.Uint64("programs", 600, "how many random programs to test")

func contents(b ir.Buffer) []float32 {
	values := make([]float32, b.Len())
	b.Read(values)
	return values
}

// outcome runs a plan, returns what it assigned, and undoes that.
func outcome(t *testing.T, program ir.Program, plan ir.Plan) (results [][]float32) {
	t.Helper()
	for _, a := range program.Assignments {
		defer a.Buffer.Write(contents(a.Buffer))
	}
	if err := plan.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, a := range program.Assignments {
		results = append(results, contents(a.Buffer))
	}
	return results
}

func outcomeOn(t *testing.T, device ir.Device, program ir.Program, options ir.Options) [][]float32 {
	t.Helper()
	plan := must(device.Compile(program, options))
	defer plan.Close()
	return outcome(t, program, plan)
}

// compare allows an error of 1e-4 of the largest value.
func compare(t *testing.T, what string, got, want [][]float32) {
	t.Helper()
	for i := range want {
		scale := max(1, slices.Max(want[i]), -slices.Min(want[i]))
		for j, value := range want[i] {
			if !(math.Abs(float64(got[i][j]-value)) <= 1e-4*float64(scale)) {
				t.Errorf("%s: value %d of result %d is %g, want %g", what, j, i, got[i][j], value)
				return
			}
		}
	}
}

func TestRandomProgramsMatchTheReference(t *testing.T) {
	for seed := range *programs {
		s := newSketch(seed)
		program := s.program([]int{100, 1000, 1000, 1000, 4000, 30000}[seed%6])
		options := ir.Options{Frozen: slices.DeleteFunc(slices.Clone(s.buffers), func(ir.Buffer) bool { return seed%5 > 0 || s.IntN(3) == 0 })}
		want := outcomeOn(t, reference.New(), program, options)
		for _, set := range simd.Available() {
			restore := simd.Use(set)
			compare(t, fmt.Sprintf("seed %d, %v", seed, set), outcomeOn(t, New(), program, options), want)
			restore()
		}
	}
}

func TestLargeProgramsGiveTheSameBitsOnAnyNumberOfThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	defer must(New().Compile(ir.Program{}, ir.Options{})).Close() // so that one workspace serves every team
	for seed := range *programs / 30 {
		program := newSketch(1e6 + seed).program(300_000)
		runtime.GOMAXPROCS(1)
		want := outcomeOn(t, New(), program, ir.Options{})
		compare(t, fmt.Sprint("seed ", seed), want, outcomeOn(t, reference.New(), program, ir.Options{}))
		for _, threads := range []int{2, 7} {
			runtime.GOMAXPROCS(threads)
			if !slices.EqualFunc(outcomeOn(t, New(), program, ir.Options{}), want, slices.Equal) {
				t.Errorf("seed %d gave other bits on %d threads", seed, threads)
			}
		}
	}
}
