package cpu

import (
	"context"
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/internal/conv"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/team"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/compiler"
)

type product struct {
	step   *compiler.Step
	kernel *conv.Kernel

	result, a, b, bias, addend, weights, scratch location
	prepared                                     bool // weights is up to date
}

func newProduct(step *compiler.Step, options ir.Options, threads int) *product {
	p := step.Product
	kernel := conv.New(p.Op, p.X, p.W, p.Y, p.Window, conv.Options{Training: options.Training, BFloat16: options.BFloat16, Frozen: p.FrozenWeights})
	if n := kernel.Scratch(threads); n > 0 {
		step.Scratch = &compiler.Array{Len: n, Layer: step.Layer}
	}
	return &product{step: step, kernel: kernel}
}

func (p *product) bind(b *binder) {
	s := p.step.Product
	p.result, p.a, p.b, p.bias, p.addend = b.locate(s.Result), b.locate(s.A), b.locate(s.B), b.locate(s.Bias), b.locate(s.Addend)
	p.scratch = b.locate(p.step.Scratch)
	if n := p.kernel.Prepared(); n > 0 {
		p.weights = b.locate(&compiler.Array{Len: n, Kept: true, Offset: b.kept})
		b.kept += roundUp(n, alignment)
	}
}

func (p *product) run(ctx context.Context, t *team.Team) error {
	operands := conv.Operands{
		Result: p.result.values(), A: p.a.values(), B: p.b.values(), Bias: p.bias.values(), Addend: p.addend.values(),
		Prepared: p.weights.values(), Scratch: p.scratch.values(),
	}
	if operands.Prepared != nil && !p.prepared {
		p.kernel.Prepare(t, operands)
		p.prepared = true
	}
	return p.kernel.Run(ctx, t, operands)
}

func (p *product) String() string {
	s := p.step.Product
	return fmt.Sprintf("%v, %.3g GFLOP", s, conv.Operations(s.W, s.Y)/1e9)
}
