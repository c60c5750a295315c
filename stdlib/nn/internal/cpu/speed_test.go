package cpu

import (
	"fmt"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// deepProgram has some 20,000 nodes: a gated residual stream, and a way back that uses all it made.
func deepProgram(shape ...int) ir.Program {
	s, channels := newSketch(1), ir.Shape{1, 1, 1, shape[3]}
	x := s.Variable(shape...)
	var program ir.Program
	var made []*ir.Node
	for i := range uint32(800) {
		centred := apply(ir.Sub, x, shaped(ir.Sum, channels, apply(ir.Mul, x, constant(1e-3))))
		both := apply(ir.ELU, concat(3, centred, apply(ir.Neg, centred)))
		both = apply(ir.Select, apply(ir.Greater, uniform(both.Shape, i), constant(0.5)), both, constant(0))
		x = apply(ir.Add, x, apply(ir.Mul, placed(ir.Slice, both, shape, 0, 0, 0, 0), apply(ir.Sigmoid, placed(ir.Slice, both, shape, 0, 0, 0, shape[3]))))
		made = append(made, x)
	}
	for i := range made {
		x = apply(ir.Mul, x, apply(ir.Tanh, made[len(made)-1-i]))
		bias := s.Variable(channels...)
		program.Assignments = append(program.Assignments, ir.Assignment{Buffer: bias.Buffer, Value: apply(ir.Sub, bias, shaped(ir.Sum, channels, x))})
	}
	return program
}

func BenchmarkCompile(b *testing.B) {
	program := deepProgram(4, 32, 32, 56)
	for b.Loop() {
		must(New().Compile(program, ir.Options{})).Close()
	}
}

func BenchmarkTinySteps(b *testing.B) {
	p := must(New().Compile(deepProgram(8, 1, 1, 32), ir.Options{})).(*plan)
	defer p.Close()
	for b.Loop() {
		if err := p.Run(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(p.kernels)), "ns/step")
}

func BenchmarkLastAxis(b *testing.B) {
	for _, channels := range []int{1, 2, 3, 10, 12, 56, 64, 120} {
		s, rows := newSketch(1), 60_000/channels
		x, wide := s.Variable(rows, channels), s.Variable(rows, 2*channels)
		for _, c := range []struct {
			name string
			node *ir.Node
		}{
			{"bias", apply(ir.Add, x, s.Variable(1, channels))},
			{"row factor", apply(ir.Mul, x, s.Variable(rows, 1))},
			{"column sums", shaped(ir.Sum, ir.Shape{1, channels}, x)},
			{"row maxima", shaped(ir.Max, ir.Shape{rows, 1}, x)},
			{"halves", apply(ir.Mul, placed(ir.Slice, wide, x.Shape, 0, 0), placed(ir.Slice, wide, x.Shape, 0, channels))},
			{"transpose", &ir.Node{Op: ir.Transpose, Inputs: []*ir.Node{x}, Shape: ir.Shape{channels, rows}, Axes: []int{1, 0}}},
		} {
			b.Run(fmt.Sprint(c.name, "/", channels), func(b *testing.B) {
				plan := must(New().Compile(resultsOf(c.node), ir.Options{}))
				defer plan.Close()
				for b.Loop() {
					_ = plan.Run(b.Context())
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*x.Shape.Len()), "ns/value")
			})
		}
	}
}
