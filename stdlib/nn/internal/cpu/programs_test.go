package cpu

import (
	"flag"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/reference"
)

var programs = flag.Uint64("programs", 600, "how many random programs to test")

func TestRandomProgramsMatchTheReference(t *testing.T) {
	for seed := range *programs {
		s := newSketch(seed)
		program := s.Program([]int{100, 1000, 1000, 1000, 4000, 30000}[seed%6])
		options := ir.Options{Frozen: slices.DeleteFunc(slices.Clone(s.Buffers), func(ir.Buffer) bool { return seed%5 > 0 || s.IntN(3) == 0 })}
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
		program := newSketch(1e6 + seed).Program(300_000)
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
