package conv

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/internal/team"
)

func TestEveryMethodMatchesTheDefinition(t *testing.T) {
	threads := newTeam(t, 1)
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 1))
		l := randomLayer(random, 4e6)
		for _, op := range passes {
			trial := newTrial(random, op, l)
			trial.addEpilogue(random)
			bfloat16 := random.IntN(4) == 0
			if bfloat16 {
				trial.useWholeNumbers(random)
			}
			want := trial.expected()
			for _, set := range simd.Available() {
				options := Options{Frozen: random.IntN(3) == 0, BFloat16: bfloat16}
				k := newKernel(op, l, randomMethods(random, &chooser{op, l.flattened(), options, set}))
				if worst := worstError(trial.run(t, k, threads, random.IntN(3) > 0), want); !(worst < 1e-4) {
					t.Fatalf("seed %d, pass %d of %+v, by %s: error %g", seed, op, l, describe(k), worst)
				}
			}
		}
	}
}

// typical are layers of the models, small enough for the definition, with the methods that New chooses.
var typical = []layer{
	same(2, 36, 56, 56, 3, 3, 1), same(2, 32, 3, 64, 3, 3, 1), same(2, 32, 64, 3, 3, 3, 1), same(2, 24, 16, 32, 5, 5, 1),
	same(2, 20, 4, 10, 11, 11, 1), same(9, 2, 20, 24, 9, 9, 1), same(2, 8, 272, 288, 5, 5, 2), same(4, 32, 1, 90, 5, 5, 2),
	causal(same(1, 24, 128, 64, 2, 3, 1)), causal(same(2, 16, 64, 64, 2, 2, 2)), same(2, 16, 64, 120, 1, 1, 1),
	same(15, 1, 4096, 512, 1, 1, 1), same(8, 1, 100, 4096, 1, 1, 1), same(8, 1, 100_000, 2, 1, 1, 1),
}

func TestTypicalLayersGiveTheSameBitsOnAnyTeam(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	teams := []*team.Team{newTeam(t, 1), newTeam(t, 2), newTeam(t, 7)}
	for _, l := range typical {
		for _, op := range passes {
			trial := newTrial(random, op, l)
			trial.addEpilogue(random)
			k := New(op, l.x, l.w, l.y, l.Window, Options{Training: true})
			first := trial.run(t, k, teams[0], true)
			if worst := worstError(first, trial.expected()); !(worst < 1e-4) {
				t.Errorf("pass %d of %+v, by %s: error %g", op, l, describe(k), worst)
			}
			for _, threads := range teams[1:] {
				if !slices.Equal(trial.run(t, k, threads, false), first) {
					t.Errorf("pass %d of %+v differs on %d threads", op, l, threads.Size())
				}
			}
		}
	}
}

// spoiled replaces one pixel, and returns the greatest change of an output whose window does not hold it,
// over the outputs' root mean square.
func (c *trial) spoiled(t *testing.T, random *rand.Rand, k *Kernel, threads *team.Team, value func() float32) (leak float64) {
	t.Helper()
	before, source, in := c.run(t, k, threads, true), slices.Clone(c.a), c.x[3]
	if c.op == ir.ConvInput {
		in = c.y[3]
	}
	defer func() { c.a = source }()
	pixel := c.a[random.IntN(len(c.a)/in)*in:][:in]
	for i := range pixel {
		pixel[i] = float32(math.NaN())
	}
	reached := c.expected()
	for i := range pixel {
		pixel[i] = value()
	}
	var squares float64
	for i, after := range c.run(t, k, threads, true) {
		if squares += float64(before[i] * before[i]); !math.IsNaN(reached[i]) {
			leak = max(leak, math.Abs(float64(after-before[i])))
		}
	}
	return leak / max(math.Sqrt(squares/float64(len(before))), 1)
}

func TestCausalLayersReadOnlyTheirWindows(t *testing.T) {
	threads := newTeam(t, 1)
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 3))
		l := randomLayer(random, 1e6)
		l.Causal = true
		options := pick(random, Options{}, Options{Frozen: true}, Options{Training: true, BFloat16: true})
		op, set := pick(random, ir.Conv, ir.ConvInput), pick(random, simd.Available()...)
		k := newKernel(op, l, randomMethods(random, &chooser{op, l.flattened(), options, set}))
		if leak := newTrial(random, op, l).spoiled(t, random, k, threads, func() float32 { return float32(math.NaN()) }); leak != 0 {
			t.Fatalf("seed %d, pass %d of %+v, by %s: a pixel reaches beyond its windows", seed, op, l, describe(k))
		}
	}
}

func TestCausalLayersLeakOnlyRoundingInTraining(t *testing.T) {
	random, threads := rand.New(rand.NewPCG(4, 4)), newTeam(t, 1)
	worst := 0.0
	for _, l := range []layer{same(1, 16, 128, 64, 2, 3, 1), same(1, 16, 128, 128, 2, 2, 1), same(1, 32, 4, 64, 2, 3, 1)} {
		l = causal(l)
		k := New(ir.Conv, l.x, l.w, l.y, l.Window, Options{Training: true})
		for range 8 {
			worst = max(worst, newTrial(random, ir.Conv, l).spoiled(t, random, k, threads, func() float32 { return float32(random.NormFloat64()) }))
		}
	}
	if !(worst > 0 && worst <= 5e-6) {
		t.Errorf("the leak is %g of the outputs' size; it should be above 0 and at most 5e-6", worst)
	}
}

func TestBFloat16RoundsNoMoreThanItMust(t *testing.T) {
	random, threads := rand.New(rand.NewPCG(8, 8)), newTeam(t, 2)
	for _, l := range []layer{causal(same(1, 16, 128, 128, 2, 2, 1)), same(3, 11, 255, 128, 1, 1, 1)} {
		for _, op := range passes {
			trial, k := newTrial(random, op, l), New(op, l.x, l.w, l.y, l.Window, Options{BFloat16: true})
			if l.Height == 1 && k.plans[0].bfloat16 != simd.Level().BFloat16() {
				t.Errorf("pass %d of %+v is done by %s", op, l, describe(k))
			}
			got, want := trial.run(t, k, threads, true), trial.expected()
			var wrong, size float64
			for i, w := range want {
				wrong, size = wrong+math.Pow(float64(got[i])-w, 2), size+w*w
			}
			// Rounding two factors to 8 bits gives 0.6/256, and F(2,2) doubles the variance on each axis.
			if relative := math.Sqrt(wrong / size); !(relative < 1.3/256) {
				t.Errorf("pass %d of %+v, by %s: error %g", op, l, describe(k), relative)
			}
		}
	}
}

func TestNaNStaysInItsOwnImage(t *testing.T) {
	random, threads := rand.New(rand.NewPCG(10, 10)), newTeam(t, 1)
	for _, l := range []layer{same(512, 1, 10, 2, 1, 1, 1), same(4, 15, 3, 3, 1, 1, 1), same(4, 7, 3, 5, 3, 3, 1), same(4, 7, 32, 32, 3, 3, 1)} {
		trial := newTrial(random, ir.Conv, l)
		trial.a[l.x.Len()/l.x[0]-1] = float32(math.NaN())
		result := trial.run(t, New(ir.Conv, l.x, l.w, l.y, l.Window, Options{}), threads, true)
		if slices.ContainsFunc(result[l.y.Len()/l.y[0]:], func(v float32) bool { return math.IsNaN(float64(v)) }) {
			t.Errorf("in %+v, a NaN in the first image reaches another", l)
		}
	}
}

func operandsFor(c *trial, k *Kernel, threads int) Operands {
	return Operands{
		Result: make([]float32, c.result.Len()), A: c.a, B: c.b, Bias: c.bias, Addend: c.addend,
		Scratch: make([]float32, k.Scratch(threads)),
	}
}

func TestRunAllocatesNothing(t *testing.T) {
	random, threads := rand.New(rand.NewPCG(5, 5)), newTeam(t, 2)
	for _, l := range typical {
		for _, op := range passes {
			trial, k := newTrial(random, op, l), New(op, l.x, l.w, l.y, l.Window, Options{Training: true})
			trial.addEpilogue(random)
			o := operandsFor(trial, k, 2)
			count := func() float64 { return testing.AllocsPerRun(1, func() { _ = k.Run(t.Context(), threads, o) }) }
			// The count is the whole process's, and the runtime allocates now and then, when it starts a thread.
			if n := count(); n != 0 && count() != 0 && count() != 0 {
				t.Errorf("pass %d of %+v allocates %v times", op, l, n)
			}
		}
	}
}

func TestScratchStaysSmall(t *testing.T) {
	for _, l := range []layer{
		same(32, 128, 56, 56, 3, 3, 1), same(128, 128, 128, 128, 11, 11, 1), same(128, 8, 512, 1024, 5, 5, 2),
		same(15, 1, 65536, 512, 1, 1, 1), same(128, 1, 100, 262144, 1, 1, 1), same(128, 1, 524288, 2, 1, 1, 1),
		same(1, 8192, 64, 3, 7, 7, 1),
	} {
		for _, op := range passes {
			if bytes := 4 * New(op, l.x, l.w, l.y, l.Window, Options{}).Scratch(2); bytes > 20<<20 {
				t.Errorf("pass %d of %+v takes %d bytes", op, l, bytes)
			}
		}
	}
}

func TestOddLayersMatchTheDefinition(t *testing.T) {
	random, threads := rand.New(rand.NewPCG(9, 9)), newTeam(t, 2)
	shifted, wide, long := same(1, 6, 3, 20, 3, 3, 1), same(1, 1, 16, 3, 3, 3, 1), same(1, 1, 2, 3, 1, 700, 1)
	shifted.Top, shifted.Left = -1_000_000, 1_000_000
	wide.x[2], wide.y[2], long.x[2], long.y[2] = 9000, 9000, 900, 900
	for _, l := range []layer{
		shifted, wide, long, same(1, 1, 1, 1, 1, 1, 1), same(1, 64, 3, 24, 16, 16, 16), same(1, 100, 2, 2, 2, 2, 40),
		same(1, 40, 1, 1, 41, 41, 1), same(1, 150, 20, 2, 3, 3, 1), same(1, 150, 1, 20, 4, 4, 2),
	} {
		for _, op := range passes {
			trial, k := newTrial(random, op, l), New(op, l.x, l.w, l.y, l.Window, Options{})
			trial.addEpilogue(random)
			if worst := worstError(trial.run(t, k, threads, true), trial.expected()); !(worst < 1e-4) {
				t.Errorf("pass %d of %+v, by %s: error %g", op, l, describe(k), worst)
			}
		}
	}
}

// A fuse is a context that ends once it has been asked so many times.
type fuse struct {
	context.Context
	left atomic.Int64
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestRunStopsBetweenBlocks(t *testing.T) {
	l := same(16, 64, 16, 16, 3, 3, 1)
	for _, op := range passes {
		k := New(op, l.x, l.w, l.y, l.Window, Options{})
		o := operandsFor(newTrial(rand.New(rand.NewPCG(6, 6)), op, l), k, 1)
		ctx := &fuse{Context: t.Context()}
		ctx.left.Store(3)
		if err := k.Run(ctx, newTeam(t, 1), o); !errors.Is(err, context.Canceled) {
			t.Errorf("pass %d returned %v", op, err)
		}
		if o.Result[len(o.Result)-1] != 0 {
			t.Errorf("pass %d ran to its end", op)
		}
	}
}

func TestShortOperandIsRefused(t *testing.T) {
	l := same(1, 4, 3, 5, 3, 3, 1)
	k := New(ir.Conv, l.x, l.w, l.y, l.Window, Options{})
	o := operandsFor(newTrial(rand.New(rand.NewPCG(7, 7)), ir.Conv, l), k, 1)
	o.B = o.B[1:]
	defer func() {
		if message, _ := recover().(string); !strings.Contains(message, "B has 134 values, and needs 135") {
			t.Errorf("the panic was %q", message)
		}
	}()
	_ = k.Run(t.Context(), newTeam(t, 1), o)
}

func TestOperationsAndPeak(t *testing.T) {
	if got := Operations(ir.Shape{3, 2, 5, 7}, ir.Shape{4, 10, 10, 7}); got != 2*210*400 {
		t.Errorf("counted %v operations", got)
	}
	if peak := Peak(); !(peak > 0) || math.IsInf(peak, 0) {
		t.Errorf("the peak is %v", peak)
	}
}
