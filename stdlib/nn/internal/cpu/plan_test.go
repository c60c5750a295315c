package cpu

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/reference"
)

func resultsOf(nodes ...*ir.Node) (program ir.Program) {
	for _, n := range nodes {
		program.Assignments = append(program.Assignments, ir.Assignment{Buffer: must(New().Allocate(n.Shape.Len())), Value: n})
	}
	return program
}

func TestRunAllocatesNothing(t *testing.T) {
	for seed := range uint64(40) {
		s := newSketch(seed)
		plan := must(New().Compile(s.Program(50_000), ir.Options{Frozen: s.Buffers[:1]}))
		ctx := t.Context()
		count := func() float64 { return testing.AllocsPerRun(1, func() { s.Buffers[0].Write(nil); _ = plan.Run(ctx) }) }
		// The count is the whole process's, and Go's runtime allocates now and then for a new thread.
		if n := min(count(), count(), count()); n != 0 {
			t.Errorf("seed %d: %v allocations", seed, n)
		}
		plan.Close()
	}
}

// A fuse is a context that ends once it has been asked some number of times.
type fuse struct {
	context.Context
	sync.Mutex
	left int
}

func (f *fuse) Err() error {
	f.Lock()
	defer f.Unlock()
	if f.left--; f.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestAnInterruptAssignsAllOrNothing(t *testing.T) {
	for seed := range uint64(60) {
		s := newSketch(seed)
		program := s.Program(1000)
		want := outcomeOn(t, New(), program, ir.Options{})
		current := func() (values [][]float32) {
			for _, a := range program.Assignments {
				values = append(values, contents(a.Buffer))
			}
			return values
		}
		before, plan := current(), must(New().Compile(program, ir.Options{Frozen: s.Buffers[:len(s.Buffers)/2]}))
		for checks := 0; ; checks++ {
			err := plan.Run(&fuse{Context: t.Context(), left: checks})
			if err == nil && checks > 0 {
				break
			}
			if !errors.Is(err, context.Canceled) || !slices.EqualFunc(current(), before, slices.Equal) {
				t.Fatalf("seed %d, ended at check %d: error %v, or a buffer changed", seed, checks, err)
			}
		}
		compare(t, "after interrupts", current(), want)
		plan.Close()
	}
}

func TestAssignmentsMaySwapShiftAndAlias(t *testing.T) {
	for _, n := range []int{1, 5, 256, 300} {
		s := newSketch(1)
		a, b, c, d, e := s.Variable(n, n), s.Variable(n, n), s.Variable(n, n), s.Variable(n+1, n), s.Variable(n, n)
		program := ir.Program{Assignments: []ir.Assignment{
			{Buffer: a.Buffer, Value: b},
			{Buffer: b.Buffer, Value: apply(ir.Add, a, c)},
			{Buffer: c.Buffer, Value: &ir.Node{Op: ir.Transpose, Inputs: []*ir.Node{c}, Shape: c.Shape, Axes: []int{1, 0}}},
			{Buffer: d.Buffer, Value: concat(0, placed(ir.Slice, d, a.Shape, 1, 0), placed(ir.Slice, a, ir.Shape{1, n}, 0, 0))},
			{Buffer: e.Buffer, Value: apply(ir.Sub, e, placed(ir.Slice, e, ir.Shape{1, n}, 0, 0))},
		}}
		compare(t, "assignments", outcomeOn(t, New(), program, ir.Options{}), outcomeOn(t, reference.New(), program, ir.Options{}))
	}
}

func TestFrozenWorkIsRedoneOnlyAfterAChange(t *testing.T) {
	s := newSketch(2)
	x, v := s.Variable(2, 9, 9, 16), s.Variable(3, 3, 16, 16)
	weights := apply(ir.Div, v, apply(ir.Sqrt, shaped(ir.Sum, ir.Shape{1, 1, 1, 16}, apply(ir.Mul, v, v))))
	program := resultsOf(windowed(ir.Conv, ir.Window{Height: 3, Width: 3, StrideY: 1, StrideX: 1, Top: 1, Left: 1}, x.Shape, x, weights))
	plan := must(New().Compile(program, ir.Options{Frozen: []ir.Buffer{v.Buffer}}))
	defer plan.Close()
	update := must(New().Compile(ir.Program{Assignments: []ir.Assignment{{Buffer: v.Buffer, Value: apply(ir.Tanh, v)}}}, ir.Options{}))
	defer update.Close()
	for name, change := range map[string]func(){
		"a new input":   func() { x.Buffer.Write(contents(s.Variable(x.Shape...).Buffer)) },
		"a write":       func() { v.Buffer.Write(contents(s.Variable(v.Shape...).Buffer)) },
		"an assignment": func() { _ = update.Run(t.Context()) },
	} {
		outcome(t, program, plan)
		change()
		compare(t, name, outcome(t, program, plan), outcomeOn(t, reference.New(), program, ir.Options{}))
	}
	want := outcome(t, program, plan)
	clear(v.Buffer.(*buffer).values)
	compare(t, "a change behind its back", outcome(t, program, plan), want)
}

func TestLongSumsStayAccurate(t *testing.T) {
	const rows = 10_000_000
	x := apply(ir.Add, uniform(ir.Shape{rows, 3}, 0), constant(100))
	tenths := shaped(ir.Identity, x.Shape, holding([]float32{0.1}))
	var exact [3]float64
	for i := range 3 * rows {
		exact[i%3] += float64(ir.Random(5, 3, 0, uint32(i)) + 100)
	}
	program := resultsOf(shaped(ir.Sum, ir.Shape{1, 3}, x), shaped(ir.Sum, ir.Shape{1, 1}, x), shaped(ir.Sum, ir.Shape{1, 1}, apply(ir.Minimum, x, tenths)))
	for _, set := range simd.Available() {
		restore := simd.Use(set)
		got := slices.Concat(outcomeOn(t, New(), program, ir.Options{})...)
		restore()
		for i, want := range []float64{exact[0], exact[1], exact[2], exact[0] + exact[1] + exact[2], 0.3 * rows} {
			if math.Abs(float64(got[i])/want-1) > 5e-7 {
				t.Errorf("%v: sum %d is %.9g, want %.9g", set, i, got[i], want)
			}
		}
	}
}

func TestNaNIsNeverLost(t *testing.T) {
	for _, set := range simd.Available() {
		restore := simd.Use(set)
		for _, place := range []int{0, 21, 8*8*32 - 1} {
			values := slices.Repeat([]float32{1}, 8*8*32)
			values[place] = float32(math.NaN())
			x, y, all := holding(values, 1, 8, 8, 32), newSketch(1).Variable(1, 8, 8, 32), ir.Shape{1, 1, 1, 1}
			nodes := []*ir.Node{
				x, apply(ir.Mul, x, constant(0)), concat(3, apply(ir.ELU, x), y), apply(ir.ELU, concat(3, x, apply(ir.Neg, x))),
				windowed(ir.PoolGather, ir.Window{Height: 2, Width: 2, StrideY: 2, StrideX: 2}, ir.Shape{1, 4, 4, 32}, x, x),
			}
			for _, op := range []ir.Op{ir.Maximum, ir.Minimum} {
				nodes = append(nodes, apply(op, x, y), apply(op, y, x), apply(op, x, constant(0)), apply(op, constant(0), x))
			}
			for i, n := range nodes {
				if got := outcomeOn(t, New(), resultsOf(shaped(ir.Max, all, n)), ir.Options{})[0][0]; !math.IsNaN(float64(got)) {
					t.Errorf("%v: case %d with a NaN at %d gave %g", set, i, place, got)
				}
			}
		}
		restore()
	}
}

func TestWhatCannotRunIsRefused(t *testing.T) {
	huge := func(length int) ir.Program {
		noise := uniform(ir.Shape{length, 1 << 20}, 0)
		noise.Layer = "noise"
		centred := apply(ir.Sub, noise, shaped(ir.Max, ir.Shape{1, 1}, noise))
		flat := shaped(ir.Reshape, ir.Shape{1, 1, 1, noise.Shape.Len()}, centred)
		return resultsOf(shaped(ir.Max, ir.Shape{1, 1, 1, 1}, flat))
	}
	foreign := &ir.Node{Op: ir.Variable, Buffer: must(reference.New().Allocate(1))}
	for want, program := range map[string]ir.Program{
		`4.4e+03 GB more memory`: huge(1 << 20),
		`layer "noise"`:          huge(1 << 21),
		`"noise" needs 4.5e+06`:  huge(1 << 30),
		"another device":         resultsOf(foreign),
		"at most 8 axes":         resultsOf(holding([]float32{1}, slices.Repeat([]int{1}, 9)...)),
		"to a buffer of 1":       {Assignments: []ir.Assignment{{Buffer: foreign.Buffer, Value: holding([]float32{1, 2}, 2)}}},
	} {
		if _, err := New().Compile(program, ir.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := New().Allocate(1 << 42); err == nil || !strings.Contains(err.Error(), "GB") {
		t.Errorf("a huge buffer gave %v", err)
	}
	defer simd.Use(simd.Plain)()
	if _, err := New().Compile(ir.Program{}, ir.Options{BFloat16: true}); err == nil {
		t.Error("bfloat16 was accepted without its instructions")
	}
}

func TestPlansShareMemoryAndGiveItBack(t *testing.T) {
	runtime.GC()
	before := mapped.Load()
	var plans []ir.Plan
	for _, rows := range []int{300, 900, 600} {
		x := apply(ir.Exp, uniform(ir.Shape{rows, 1000}, 0))
		program := resultsOf(shaped(ir.Sum, ir.Shape{1, 1}, apply(ir.Maximum, x, shaped(ir.Max, ir.Shape{rows, 1}, x))))
		plans = append(plans, must(New().Compile(program, ir.Options{})))
		outcome(t, program, plans[len(plans)-1])
	}
	if held := mapped.Load() - before; held > plans[1].Bytes()+plans[0].Bytes()/10 || plans[1].Bytes() < 4*900*1000 {
		t.Errorf("%d bytes are held, and the largest plan has %d", held, plans[1].Bytes())
	}
	for _, plan := range plans {
		plan.Close()
		plan.Close()
	}
	if held := mapped.Load() - before; held > 0 || plans[0].Run(t.Context()) == nil {
		t.Errorf("%d bytes are still held, or a closed plan ran", held)
	}
}

func TestPlansRunSideBySide(t *testing.T) {
	var group sync.WaitGroup
	for seed := range uint64(6) {
		group.Go(func() {
			program := newSketch(seed).Program(50_000)
			want := outcomeOn(t, New(), program, ir.Options{})
			for range 10 {
				if !slices.EqualFunc(outcomeOn(t, New(), program, ir.Options{}), want, slices.Equal) {
					t.Errorf("seed %d changed", seed)
				}
			}
		})
	}
	group.Wait()
}

func TestTheProfileListsEveryStep(t *testing.T) {
	t.Setenv("SHEEN_PROFILE", "1")
	file := must(os.Create(filepath.Join(t.TempDir(), "profile")))
	defer file.Close()
	defer func(old *os.File) { os.Stderr = old }(os.Stderr)
	os.Stderr = file

	s := newSketch(1)
	y := windowed(ir.Conv, pointwise, images, s.Variable(images...), s.Variable(1, 1, 16, 16))
	y.Layer = "mixer"
	outcomeOn(t, New(), resultsOf(apply(ir.Tanh, y)), ir.Options{})
	for _, want := range []string{"mixer", "Conv x[4 32 32 16]", "loop [4 32 32 16]: 1 read, 1 written", "2 steps"} {
		if got := string(must(os.ReadFile(file.Name()))); !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}
