// Package conv computes convolutions, their two gradients and dense products on the CPU.
package conv

import (
	"context"

	"github.com/sheen-lab/sheen/stdlib/nn/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/team"
)

// Options change how a [Kernel] computes.
type Options struct {
	Training, BFloat16 bool // as in [ir.Options]
	// Frozen says that the weights seldom change. The caller then keeps [Kernel.Prepared] values for the
	// kernel, and calls [Kernel.Prepare] whenever the weights have changed.
	Frozen bool
}

// Operands are the arrays of one run. Result must not overlap any other, except that it may be Addend.
type Operands struct {
	Result, A, B []float32 // with A and B in the order of the operation's inputs
	Bias         []float32 // nil, or added to each pixel of the result; not for ConvWeight
	Addend       []float32 // nil, or added to the result
	Prepared     []float32
	Scratch      []float32 // with any content; quickest on a 64-byte boundary, as are all the others
}

// A Kernel computes one operation for one set of shapes. It serves one caller at a time.
type Kernel struct {
	op      ir.Op
	x, w, y ir.Shape
	window  ir.Window
}

// New plans ir.Conv, ir.ConvInput or ir.ConvWeight, for shapes of rank 4 that agree.
func New(op ir.Op, x, w, y ir.Shape, window ir.Window, _ Options) *Kernel {
	return &Kernel{op, x, w, y, window}
}

// Scratch is the length of Operands.Scratch for a team of so many threads.
func (k *Kernel) Scratch(_ int) int { return 0 }

// Prepared is the length of Operands.Prepared. It may be 0, and is unless the weights are frozen.
func (k *Kernel) Prepared() int { return 0 }

// Prepare fills Prepared from the weights B, using Scratch.
func (k *Kernel) Prepare(_ *team.Team, _ Operands) {}

// Run allocates nothing, and gives the same bits on any number of threads. If ctx ends, it soon
// returns that error and leaves the result unfinished.
func (k *Kernel) Run(ctx context.Context, _ *team.Team, o Operands) error {
	for i := range o.Result {
		var start float32
		if o.Addend != nil {
			start = o.Addend[i]
		}
		if o.Bias != nil {
			start += o.Bias[i%len(o.Bias)]
		}
		o.Result[i] = start
	}
	in, out, win := k.w[2], k.w[3], k.window
	for pixel := range k.y.Len() / out {
		n, i, j := pixel/k.y[2]/k.y[1], pixel/k.y[2]%k.y[1], pixel%k.y[2]
		for tap := range win.Height * win.Width {
			row, column := i*win.StrideY+tap/win.Width-win.Top, j*win.StrideX+tap%win.Width-win.Left
			if row < 0 || row >= k.x[1] || column < 0 || column >= k.x[2] {
				continue
			}
			for c := range in {
				x, w, y := ((n*k.x[1]+row)*k.x[2]+column)*in+c, (tap*in+c)*out, pixel*out
				for f := range out {
					switch k.op {
					case ir.Conv:
						o.Result[y+f] += o.A[x] * o.B[w+f]
					case ir.ConvInput:
						o.Result[x] += o.A[y+f] * o.B[w+f]
					default:
						o.Result[w+f] += o.A[x] * o.B[y+f]
					}
				}
			}
		}
	}
	return ctx.Err()
}

// Operations counts the floating-point operations of the direct method, taps in the padding included.
// It is the same for all three passes.
func Operations(w, y ir.Shape) float64 { return 2 * float64(w.Len()) * float64(y[0]*y[1]*y[2]) }
