// Package conv computes convolutions, their two gradients and dense products on the CPU.
//
// Each pass is reduced to plain convolutions (problem.go, fold.go), and a model of the cost picks a method
// for each (choose.go, cost.go). A task then transforms a block of tiles (tiles.go) and weights (weights.go),
// multiplies them (worker.go) and transforms the result back, all within one core's cache. docs/convolutions.md
// describes the methods.
package conv

import (
	"context"
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/internal/team"
)

// Options change how a [Kernel] computes.
type Options struct {
	Training bool // as in [ir.Options]
	// BFloat16 lets the operands of the products be rounded to bfloat16, where that is the quicker way.
	BFloat16 bool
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
	op       ir.Op
	layer    layer
	channels int // of the result
	frozen   bool
	plans    []*plan
	job      job
}

// New plans ir.Conv, ir.ConvInput or ir.ConvWeight, for shapes of rank 4 that agree.
func New(op ir.Op, x, w, y ir.Shape, window ir.Window, options Options) *Kernel {
	l := layer{x, w, y, window}
	return newKernel(op, l, cheapest(op, l.flattened(), options, simd.Level()))
}

func newKernel(op ir.Op, l layer, methods []method) *Kernel {
	k := &Kernel{op: op, layer: l, channels: l.y[3], frozen: methods[0].frozen}
	if op == ir.ConvInput {
		k.channels = l.x[3]
	}
	for _, m := range methods {
		k.plans = append(k.plans, newPlan(m))
	}
	return k
}

// Scratch is the length of Operands.Scratch for a team of so many threads.
func (k *Kernel) Scratch(threads int) (values int) {
	for _, p := range k.plans {
		values = max(values, p.sharedSize()+threads*p.workerSize)
	}
	return values
}

// Prepared is the length of Operands.Prepared. It may be 0, and is unless the weights are frozen.
func (k *Kernel) Prepared() (values int) {
	if k.frozen {
		for _, p := range k.plans {
			values += p.preparedSize()
		}
	}
	return values
}

// Prepare fills Prepared from the weights B, using Scratch.
func (k *Kernel) Prepare(t *team.Team, o Operands) {
	if k.Prepared() == 0 {
		return
	}
	k.checkWeights(t, &o)
	k.job = job{ctx: context.Background(), team: t, operands: o}
	for _, p := range k.plans {
		k.job.start(p)
		k.job.prepare()
	}
	k.job = job{}
}

// Run allocates nothing, and gives the same bits on any number of threads. If ctx ends, it soon
// returns that error and leaves the result unfinished.
func (k *Kernel) Run(ctx context.Context, t *team.Team, o Operands) error {
	k.check(t, &o)
	k.job = job{ctx: ctx, team: t, operands: o}
	for _, p := range k.plans {
		if k.job.start(p); p.gradient {
			k.job.gradient()
		} else {
			k.job.convolve()
		}
	}
	k.job = job{}
	return ctx.Err()
}

// check panics if an operand is too short, since the kernels check no bounds.
func (k *Kernel) check(t *team.Team, o *Operands) {
	result, a := k.layer.y, k.layer.x
	switch k.op {
	case ir.ConvInput:
		result, a = a, result
	case ir.ConvWeight:
		result = k.layer.w
	}
	k.checkWeights(t, o)
	need("Result", o.Result, result.Len())
	need("A", o.A, a.Len())
	o.Result = o.Result[:result.Len()]
	if o.Addend != nil {
		need("Addend", o.Addend, result.Len())
	}
	if o.Bias != nil {
		need("Bias", o.Bias, k.channels)
		o.Bias = o.Bias[:k.channels]
	}
}

func (k *Kernel) checkWeights(t *team.Team, o *Operands) {
	b := k.layer.w
	if k.op == ir.ConvWeight {
		b = k.layer.y
	}
	need("B", o.B, b.Len())
	need("Prepared", o.Prepared, k.Prepared())
	need("Scratch", o.Scratch, k.Scratch(t.Size()))
}

func need(name string, values []float32, length int) {
	if len(values) < length {
		panic(fmt.Sprintf("conv: %s has %d values, and needs %d", name, len(values), length))
	}
}
