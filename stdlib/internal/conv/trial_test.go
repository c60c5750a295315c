package conv

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/team"
)

var passes = []ir.Op{ir.Conv, ir.ConvInput, ir.ConvWeight}

// same is a layer that keeps the size, or divides it by the stride.
func same(batch, size, in, out, height, width, stride int) layer {
	small := ceilDiv(size, stride)
	padding := func(taps int) int { return max((small-1)*stride+taps-size, 0) / 2 }
	return layer{
		ir.Shape{batch, size, size, in}, ir.Shape{height, width, in, out}, ir.Shape{batch, small, small, out},
		ir.Window{Height: height, Width: width, StrideY: stride, StrideX: stride, Top: padding(height), Left: padding(width)},
	}
}

// causal pads above, and also on the left if the width is even.
func causal(l layer) layer {
	l.Causal, l.Top, l.Left = true, l.Height-1, l.Width/2
	return l
}

func pick[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

func randomLayer(random *rand.Rand, mostOperations float64) layer {
	for {
		axis := func() (source, result, taps, stride, padding int) {
			source, taps, stride = 1+random.IntN(pick(random, 4, 12, 40)), pick(random, 1, 1, 2, 3, 3, 4, 5, 7, 11), pick(random, 1, 1, 1, 2, 2, 3)
			if random.IntN(3) == 0 {
				return source, 1 + random.IntN(source+2), taps, stride, random.IntN(taps+5) - 2
			}
			return source, ceilDiv(source, stride), taps, stride, (taps - 1) / 2
		}
		channels := func() int { return pick(random, 1, 2, 3, 4, 10, 16, 16, 32, 56, 64, 120, 1+random.IntN(200), 528) }
		batch, in, out := 1+random.IntN(pick(random, 2, 9)), channels(), channels()
		l := layer{x: ir.Shape{batch, 0, 0, in}, y: ir.Shape{batch, 0, 0, out}}
		l.x[1], l.y[1], l.Height, l.StrideY, l.Top = axis()
		l.x[2], l.y[2], l.Width, l.StrideX, l.Left = axis()
		switch random.IntN(12) {
		case 0:
			l = same(batch, l.x[1], in, out, 1, 1, 1)
		case 1:
			l.x[1], l.x[2], l.y[1], l.y[2], l.Top, l.Left = l.Height, l.Width, 1, 1, 0, 0
		}
		l.w = ir.Shape{l.Height, l.Width, in, out}
		if Operations(l.w, l.y) <= mostOperations && l.x.Len() < 100_000 {
			return l
		}
	}
}

// randomMethods draws from all that the chooser would weigh.
func randomMethods(random *rand.Rand, c *chooser) (methods []method) {
	folds := c.folds() // with the overlay second, if there is one
	for _, p := range c.problems(c.op, pick(random, fold{}, pick(random, folds...), folds[min(1, len(folds)-1)])) {
		var chosen method
		seen := 0
		for m := range c.methods(p) {
			if seen++; random.IntN(seen) == 0 {
				chosen = *m
			}
		}
		methods = append(methods, chosen)
	}
	return methods
}

func normal(random *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

// A trial is one pass of a layer, with its operands.
type trial struct {
	op ir.Op
	layer
	a, b, bias, addend []float32
	inPlace            bool // the addend is the result
	result             ir.Shape
}

func newTrial(random *rand.Rand, op ir.Op, l layer) *trial {
	shapes := map[ir.Op][3]ir.Shape{ir.Conv: {l.y, l.x, l.w}, ir.ConvInput: {l.x, l.y, l.w}, ir.ConvWeight: {l.w, l.x, l.y}}[op]
	return &trial{op: op, layer: l, result: shapes[0], a: normal(random, shapes[1].Len()), b: normal(random, shapes[2].Len())}
}

func (c *trial) addEpilogue(random *rand.Rand) {
	if c.op != ir.ConvWeight && random.IntN(2) == 0 {
		c.bias = normal(random, c.result[3])
	}
	if random.IntN(2) == 0 {
		c.addend, c.inPlace = normal(random, c.result.Len()), random.IntN(2) == 0
	}
}

// useWholeNumbers gives operands that survive bfloat16, also after the transforms of two outputs, which
// only add and halve them.
func (c *trial) useWholeNumbers(random *rand.Rand) {
	for _, values := range [][]float32{c.a, c.b} {
		for i := range values {
			values[i] = float32(random.IntN(7) - 3)
		}
	}
}

// expected follows the definition in package ir, in float64.
func (c *trial) expected() []float64 {
	result := make([]float64, c.result.Len())
	for i := range result {
		if c.addend != nil {
			result[i] += float64(c.addend[i])
		}
		if c.bias != nil {
			result[i] += float64(c.bias[i%len(c.bias)])
		}
	}
	in, out := c.w[2], c.w[3]
	for pixel := range c.y.Len() / out {
		n, i, j := pixel/c.y[2]/c.y[1], pixel/c.y[2]%c.y[1], pixel%c.y[2]
		for tap := range c.Height * c.Width {
			row, column := i*c.StrideY+tap/c.Width-c.Top, j*c.StrideX+tap%c.Width-c.Left
			if row < 0 || row >= c.x[1] || column < 0 || column >= c.x[2] {
				continue
			}
			for channel := range in {
				x, w, y := ((n*c.x[1]+row)*c.x[2]+column)*in+channel, (tap*in+channel)*out, pixel*out
				for o := range out {
					switch c.op {
					case ir.Conv:
						result[y+o] += float64(c.a[x]) * float64(c.b[w+o])
					case ir.ConvInput:
						result[x] += float64(c.a[y+o]) * float64(c.b[w+o])
					default:
						result[w+o] += float64(c.a[x]) * float64(c.b[y+o])
					}
				}
			}
		}
	}
	return result
}

// run gives the kernel guarded arrays, with NaN in whatever it is to write.
func (c *trial) run(t *testing.T, k *Kernel, threads *team.Team, guardEnd bool) []float32 {
	t.Helper()
	g := guard{atEnd: guardEnd}
	defer g.release(t)
	o := Operands{
		Result: g.values(t, c.result.Len()), A: g.copied(t, c.a), B: g.copied(t, c.b), Bias: g.copied(t, c.bias),
		Addend: g.copied(t, c.addend), Prepared: g.values(t, k.Prepared()), Scratch: g.values(t, k.Scratch(threads.Size())),
	}
	for _, p := range k.plans {
		defer func(zeros []float32) { p.zeros = zeros }(p.zeros)
		p.zeros = g.copied(t, p.zeros)
	}
	if c.inPlace {
		o.Result = o.Addend
	}
	k.Prepare(threads, o)
	for i := range min(len(o.Scratch), 100*len(o.Prepared)) {
		o.Scratch[i] = float32(math.NaN())
	}
	if err := k.Run(t.Context(), threads, o); err != nil {
		t.Fatal(err)
	}
	return append([]float32(nil), o.Result...)
}

// worstError is the greatest difference, over the root mean square of the expected values that are not 0,
// or over 1 if that is more.
func worstError(got []float32, want []float64) float64 {
	var worst, squares, count float64
	for i, w := range want {
		worst, squares = max(worst, math.Abs(float64(got[i])-w)), squares+w*w
		if w != 0 {
			count++
		}
	}
	return worst / max(math.Sqrt(squares/max(count, 1)), 1)
}

func describe(k *Kernel) (text string) {
	for _, p := range k.plans {
		if p.overlay != nil {
			return fmt.Sprintf("[%v overlay]", p.set)
		}
		text += fmt.Sprintf("[%v F(%d,%d)×F(%d,%d) %d→%d, block %d×%d×%d, %d slices] ", p.set, p.vertical.Outputs, p.vertical.Taps,
			p.horizontal.Outputs, p.horizontal.Taps, p.in, p.out, p.height, p.depth, p.width, p.slices)
		if p.bfloat16 {
			text += "in bfloat16 "
		}
	}
	return text
}

func newTeam(t testing.TB, threads int) *team.Team {
	t.Helper()
	members := team.New(threads)
	t.Cleanup(members.Close)
	return members
}
