//go:build cu

package gpu

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/cuda"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/cpu"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/sketch"
)

var programs = flag.Uint64("programs", 120, "how many random programs to test")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func resultsOf(device ir.Device, nodes ...*ir.Node) (program ir.Program) {
	for _, n := range nodes {
		program.Assignments = append(program.Assignments, ir.Assignment{Buffer: must(device.Allocate(n.Shape.Len())), Value: n})
	}
	return program
}

// TestSmoke takes each part in turn, first without graphs, so that its output says which one fails.
func TestSmoke(t *testing.T) {
	d := &Device{claims: map[*claim]bool{}}
	stages := d.stages()
	stages[len(stages)-1] = stage{"a kernel without a graph", func() error {
		s, batch, got := d.Keep(2, 1), must(d.Allocate(1)), []float32{0}
		if s == nil {
			_, err := d.images([]string{gatherSource})
			return errors.Join(errors.New("it cannot be compiled or loaded"), err)
		}
		s.Put(1, []float32{7})
		err := s.Gather(batch, []int{1})
		if batch.Read(got); got[0] != 7 {
			return errors.Join(fmt.Errorf("it gave %g, not 7", got[0]), err)
		}
		return err
	}}
	for _, stage := range stages {
		if !t.Run(stage.name, func(t *testing.T) {
			if err := stage.do(); err != nil {
				t.Fatal(err)
			}
		}) {
			return
		}
	}
	t.Log(must(d.Describe()))
	for _, trial := range d.trials() {
		t.Run("graph of "+trial.name, func(t *testing.T) {
			if err := d.try(trial); err != nil {
				t.Error(err)
			}
		})
	}
}

// compareWithCPU builds a program twice. The CPU always computes in float32.
func compareWithCPU(t *testing.T, what string, seed uint64, share float64, options ir.Options, build func(ir.Device, *sketch.Sketch) ir.Program) {
	t.Helper()
	d := must(Open())
	s := sketch.New(d, seed)
	program := build(d, s)
	options.Frozen = s.Buffers[:len(s.Buffers)*int(seed%3)/2]
	plan := must(d.Compile(program, options))
	defer plan.Close()
	got := sketch.Outcome(t, program, plan)
	sketch.CompareWithin(t, what, got, sketch.OutcomeOn(t, cpu.New(), build(cpu.New(), sketch.New(cpu.New(), seed)), ir.Options{}), share)
	if !slices.EqualFunc(sketch.Outcome(t, program, plan), got, slices.Equal) {
		t.Errorf("%s: a second run gave other bits", what)
	}
}

// inTurns spreads seeds over the cores, since compiling takes most of the time.
func inTurns(count uint64, do func(seed uint64)) {
	var group sync.WaitGroup
	workers := uint64(runtime.GOMAXPROCS(0))
	for first := range workers {
		group.Go(func() {
			for seed := first; seed < count; seed += workers {
				do(seed)
			}
		})
	}
	group.Wait()
}

func TestRandomProgramsMatchTheCPU(t *testing.T) {
	inTurns(*programs, func(seed uint64) {
		compareWithCPU(t, fmt.Sprint("seed ", seed), seed, 1e-4, ir.Options{}, func(_ ir.Device, s *sketch.Sketch) ir.Program {
			return s.Program([]int{100, 4000, 30_000, 30_000, 400_000}[seed%5])
		})
	})
}

// randomLayers have any padding and sizes, and pass results between products of each kind.
func randomLayers(device ir.Device, s *sketch.Sketch) ir.Program {
	w := ir.Window{Height: 1 + s.IntN(4), Width: 1 + s.IntN(4), StrideY: 1 + s.IntN(3), StrideX: 1 + s.IntN(2), Top: s.IntN(5) - 1, Left: s.IntN(5) - 1}
	if s.IntN(4) == 0 {
		w.Height, w.Width, w.StrideY, w.StrideX = 1, 1, 1, 1
	}
	x := s.Variable(1+s.IntN(6), 1+s.IntN(12), 1+s.IntN(12), []int{1, 3, 8, 20}[s.IntN(4)])
	shape := ir.Shape{x.Shape[0], x.Shape[1]/w.StrideY + 1, max(x.Shape[2]/w.StrideX, 1), []int{1, 6, 16}[s.IntN(3)]}
	weights := s.Variable(w.Height, w.Width, x.Shape[3], shape[3])
	y := sketch.Windowed(ir.Conv, w, shape, x, weights)
	flat, tap := sketch.Shaped(ir.Reshape, ir.Shape{shape[0], 1, 1, shape[1:].Len()}, y), ir.Window{Height: 1, Width: 1, StrideY: 1, StrideX: 1}
	return resultsOf(device, y, sketch.Apply(ir.Tanh, x), sketch.Windowed(ir.ConvInput, w, x.Shape, y, weights),
		sketch.Windowed(ir.ConvWeight, w, weights.Shape, x, sketch.Apply(ir.ELU, y)),
		sketch.Windowed(ir.Conv, tap, ir.Shape{shape[0], 1, 1, 9}, flat, s.Variable(1, 1, flat.Shape[3], 9)))
}

func TestRandomLayersInEachPrecision(t *testing.T) {
	inTurns(*programs*3/4, func(seed uint64) {
		precision := seed / 3 % 3
		options := ir.Options{Training: precision == 1, BFloat16: precision == 2}
		compareWithCPU(t, fmt.Sprintf("seed %d, %+v", seed, options), seed, []float64{1e-4, 5e-3, 4e-2}[precision], options, randomLayers)
	})
}

func TestLongSumsStayAccurate(t *testing.T) {
	const rows = 10_000_000
	d := must(Open())
	x := sketch.Apply(ir.Add, sketch.New(d, 0).Uniform(ir.Shape{rows, 3}, 0), sketch.Constant(100))
	var exact [4]float64
	for i := range 3 * rows {
		value := float64(ir.Random(5, 3, 0, uint32(i)) + 100)
		exact[i%3], exact[3] = exact[i%3]+value, exact[3]+value
	}
	program := resultsOf(d, sketch.Shaped(ir.Sum, ir.Shape{1, 3}, x), sketch.Shaped(ir.Sum, ir.Shape{1, 1}, x))
	for i, got := range slices.Concat(sketch.OutcomeOn(t, d, program, ir.Options{})...) {
		if math.Abs(float64(got)/exact[i]-1) > 5e-7 {
			t.Errorf("sum %d is %.9g, want %.9g", i, got, exact[i])
		}
	}
}

func TestNaNIsNeverLost(t *testing.T) {
	d := must(Open())
	s, values := sketch.New(d, 1), slices.Repeat([]float32{1}, 20_000)
	values[12_345] = float32(math.NaN())
	x, zero := s.Holding(values, 20_000), sketch.Constant(0)
	var nodes []*ir.Node
	for _, n := range []*ir.Node{
		x, sketch.Apply(ir.ELU, x), sketch.Apply(ir.Softplus, x), sketch.Apply(ir.Round, x),
		sketch.Apply(ir.Maximum, x, zero), sketch.Apply(ir.Maximum, zero, x), sketch.Apply(ir.Minimum, x, zero), sketch.Apply(ir.Minimum, zero, x),
	} {
		nodes = append(nodes, sketch.Shaped(ir.Max, ir.Shape{1}, n))
	}
	for i, got := range sketch.OutcomeOn(t, d, resultsOf(d, nodes...), ir.Options{}) {
		if !math.IsNaN(float64(got[0])) {
			t.Errorf("case %d gave %g", i, got[0])
		}
	}
}

func TestFrozenWorkFollowsChangesAndAnInterruptMakesNone(t *testing.T) {
	d := must(Open())
	s := sketch.New(d, 1)
	weight, count := s.Holding([]float32{4}, 1), s.Holding([]float32{0}, 1)
	plan := must(d.Compile(ir.Program{Assignments: []ir.Assignment{{Buffer: count.Buffer, Value: sketch.Apply(ir.Add, count, sketch.Apply(ir.Sqrt, weight))}}},
		ir.Options{Frozen: []ir.Buffer{weight.Buffer}}))
	square := must(d.Compile(ir.Program{Assignments: []ir.Assignment{{Buffer: weight.Buffer, Value: sketch.Apply(ir.Mul, weight, weight)}}}, ir.Options{}))
	defer square.Close()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	err := errors.Join(plan.Run(t.Context()), plan.Run(t.Context()), square.Run(t.Context()), plan.Run(t.Context()))
	weight.Buffer.Write([]float32{10_000})
	if err := errors.Join(err, plan.Run(t.Context())); err != nil || !errors.Is(plan.Run(ended), context.Canceled) {
		t.Errorf("the runs gave %v, or an interrupt was not heard", err)
	}
	if plan.Close(); sketch.Contents(count.Buffer)[0] != 2+2+4+100 || plan.Run(t.Context()) == nil {
		t.Errorf("the count is %v, or a closed plan ran", sketch.Contents(count.Buffer))
	}
}

func TestAFullCardIsAnErrorAndGarbageMakesRoom(t *testing.T) {
	d := must(Open())
	noise := sketch.New(d, 0).Uniform(ir.Shape{1 << 20, 1 << 20}, 0)
	noise.Layer = "noise"
	centred := sketch.Shaped(ir.Reshape, ir.Shape{1 << 40}, sketch.Apply(ir.Sub, noise, sketch.Shaped(ir.Max, ir.Shape{1, 1}, noise)))
	_, err := d.Compile(resultsOf(d, sketch.Shaped(ir.Max, ir.Shape{1}, centred)), ir.Options{})
	if !errors.Is(err, cuda.ErrOutOfMemory) || !strings.Contains(err.Error(), `layer "noise"`) || !strings.Contains(err.Error(), "4.4e+03 GB") {
		t.Errorf("a vast plan gave %v", err)
	}
	var free int64
	if err := d.bound(func() (err error) { free, _, err = d.card.Memory(); return err }); err != nil || d.Keep(int(free/4/3), 1) != nil {
		t.Errorf("examples took a third of the card, or %v", err)
	}
	for range 3 {
		must(d.Allocate(int(free / 4 * 6 / 10)))
	}
	runtime.GC()
}

func TestKernelsComeFromTheCacheUnlessDamaged(t *testing.T) {
	t.Setenv("SHEEN_CACHE", t.TempDir())
	d := must(Open())
	want := must(d.images([]string{gatherSource}))[0]
	path := must(filepath.Glob(filepath.Join(d.cacheFolder(), "*.cubin")))[0]
	if got, _ := remembered(filepath.Dir(path), filepath.Base(path), func() ([]byte, error) { return nil, nil }); !slices.Equal(got, want) {
		t.Error("the kernel was not remembered")
	}
	if err := os.Truncate(path, 100); err != nil || !slices.Equal(must(d.images([]string{gatherSource}))[0], want) {
		t.Errorf("a damaged kernel was used, or %v", err)
	}
}
