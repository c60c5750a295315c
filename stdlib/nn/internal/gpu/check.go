package gpu

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/fingerprint"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/cpu"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/cudac"
)

// checkVersion changes whenever a card that has passed should be checked again.
const checkVersion = 1

// A trial is a program that a card must compute as the CPU does.
type trial struct {
	name      string
	options   ir.Options
	tolerance float64 // as a share of a result's greatest value
	build     func(*sample) []*ir.Node
}

func (d *Device) trials() []trial {
	trials := []trial{
		{"random numbers", ir.Options{}, 0, randomNumbers},
		{"elementwise functions", ir.Options{}, 1e-5, functions},
		{"sums, maxima and moves", ir.Options{}, 1e-5, reductions},
		{"matrix products in float32", ir.Options{}, 2e-5, matrices},
		{"convolutions in float32", ir.Options{}, 1e-4, convolutions},
		{"matrix products for training", ir.Options{Training: true}, 3e-3, matrices},
		{"convolutions for training", ir.Options{Training: true}, 3e-3, convolutions},
	}
	if d.card.Capability() >= ampere {
		trials = append(trials,
			trial{"matrix products in bfloat16", ir.Options{BFloat16: true}, 2e-2, matrices},
			trial{"convolutions in bfloat16", ir.Options{BFloat16: true}, 2e-2, convolutions})
	}
	return trials
}

// checkOnce runs the trials, unless this kind of card has passed them with this driver and these libraries.
func (d *Device) checkOnce() error {
	release, _ := os.ReadFile("/proc/driver/nvidia/version") // finer than the driver's CUDA, where a container shows it
	name := fingerprint.Of(checkVersion, d.Name(), d.driver, string(release), cudac.Prelude) + ".passed"
	_, err := remembered(d.cacheFolder(), name, func() ([]byte, error) {
		for _, t := range d.trials() {
			if err := d.try(t); err != nil {
				return nil, fmt.Errorf("the %s failed its check of %s: %w", d, t.name, err)
			}
		}
		return []byte(d.Name() + "\n"), nil
	})
	return err
}

func (d *Device) try(t trial) error {
	got, err := outcome(d, t.options, t.build)
	if err != nil {
		return err
	}
	want, err := outcome(cpu.New(), ir.Options{}, t.build)
	if err != nil {
		return err
	}
	for i := range want {
		scale := float64(max(slices.Max(want[i]), -slices.Min(want[i])))
		for j, value := range want[i] {
			if !(math.Abs(float64(got[i][j]-value)) <= t.tolerance*scale) {
				return fmt.Errorf("value %d of result %d is %g, but %g on the CPU", j, i, got[i][j], value)
			}
		}
	}
	return nil
}

func outcome(device ir.Device, options ir.Options, build func(*sample) []*ir.Node) ([][]float32, error) {
	s := &sample{device: device, random: rand.New(rand.NewPCG(1, 2))}
	var program ir.Program
	for _, n := range build(s) {
		program.Assignments = append(program.Assignments, ir.Assignment{Buffer: s.variable(n.Shape...).Buffer, Value: n})
	}
	if s.err != nil {
		return nil, s.err
	}
	plan, err := device.Compile(program, options)
	if err != nil {
		return nil, err
	}
	defer plan.Close()
	if err := plan.Run(context.Background()); err != nil {
		return nil, err
	}
	var results [][]float32
	for _, a := range program.Assignments {
		results = append(results, make([]float32, a.Buffer.Len()))
		a.Buffer.Read(results[len(results)-1])
	}
	return results, nil
}

// A sample makes the same random arrays on any device.
type sample struct {
	device ir.Device
	random *rand.Rand
	err    error
}

func (s *sample) variable(shape ...int) *ir.Node {
	values := make([]float32, ir.Shape(shape).Len())
	for i := range values {
		values[i] = float32(s.random.NormFloat64())
	}
	buffer, err := s.device.Allocate(len(values))
	if s.err = errors.Join(s.err, err); err == nil {
		buffer.Write(values)
	}
	return &ir.Node{Op: ir.Variable, Shape: shape, Buffer: buffer}
}

func like(op ir.Op, inputs ...*ir.Node) *ir.Node {
	return &ir.Node{Op: op, Shape: inputs[0].Shape, Inputs: inputs}
}

func randomNumbers(*sample) []*ir.Node {
	seed, step := &ir.Node{Op: ir.Constant, Value: 1<<24 - 1}, &ir.Node{Op: ir.Constant, Value: 77}
	return []*ir.Node{{Op: ir.Uniform, Shape: ir.Shape{100, 100}, Inputs: []*ir.Node{seed, step}, Stream: 1<<31 + 5}}
}

func functions(s *sample) []*ir.Node {
	x, y := s.variable(80, 64), s.variable(1, 64)
	nodes := []*ir.Node{like(ir.Sqrt, like(ir.Abs, x)), like(ir.Log, like(ir.Abs, x)), like(ir.Select, like(ir.Greater, x, y), x, y)}
	for _, op := range []ir.Op{ir.Neg, ir.Floor, ir.Exp, ir.Tanh, ir.Sigmoid, ir.Softplus, ir.ELU} {
		nodes = append(nodes, like(op, x))
	}
	for _, op := range []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Maximum, ir.Minimum} {
		nodes = append(nodes, like(op, x, y))
	}
	return nodes
}

func reductions(s *sample) (nodes []*ir.Node) {
	for _, shape := range []ir.Shape{{1, 1, 1, 1}, {1, 1, 1, 24}, {4, 1, 1, 24}, {4, 32, 32, 1}} {
		x := like(ir.Abs, s.variable(4, 32, 32, 24))
		nodes = append(nodes, derive(ir.Sum, shape, x), derive(ir.Max, shape, x))
	}
	x := s.variable(3, 3, 32, 32)
	return append(nodes, transpose(x, 3, 0, 1, 2), reframe(x, [4]int{3, 4, 30, 35}, [4]int{0, 1, -1, 2}))
}

// products gives a layer's output and both its gradients.
func (s *sample) products(window ir.Window, xShape, yShape ir.Shape) []*ir.Node {
	x, w, y := s.variable(xShape...), s.variable(window.Height, window.Width, xShape[3], yShape[3]), s.variable(yShape...)
	return []*ir.Node{
		{Op: ir.Conv, Shape: y.Shape, Inputs: []*ir.Node{x, w}, Window: window},
		{Op: ir.ConvInput, Shape: x.Shape, Inputs: []*ir.Node{y, w}, Window: window},
		{Op: ir.ConvWeight, Shape: w.Shape, Inputs: []*ir.Node{x, y}, Window: window},
	}
}

func matrices(s *sample) []*ir.Node {
	window := ir.Window{Height: 1, Width: 1, StrideY: 1, StrideX: 1}
	return slices.Concat(s.products(window, ir.Shape{5, 1, 1, 37}, ir.Shape{5, 1, 1, 10}), s.products(window, ir.Shape{2, 16, 16, 64}, ir.Shape{2, 16, 16, 32}))
}

func convolutions(s *sample) []*ir.Node {
	return slices.Concat(
		s.products(ir.Window{Height: 3, Width: 3, StrideY: 1, StrideX: 1, Top: 1, Left: 1}, ir.Shape{2, 12, 10, 32}, ir.Shape{2, 12, 10, 16}),
		s.products(ir.Window{Height: 2, Width: 3, StrideY: 1, StrideX: 1, Top: 1, Left: 1, Causal: true}, ir.Shape{2, 8, 16, 64}, ir.Shape{2, 8, 16, 32}),
		s.products(ir.Window{Height: 2, Width: 2, StrideY: 2, StrideX: 2, Top: 1, Left: 1, Causal: true}, ir.Shape{2, 8, 16, 16}, ir.Shape{2, 4, 8, 16}),
		s.products(ir.Window{Height: 5, Width: 5, StrideY: 2, StrideX: 2, Top: 2, Left: 2}, ir.Shape{2, 16, 12, 3}, ir.Shape{2, 8, 6, 10}),
		s.products(ir.Window{Height: 2, Width: 1, StrideY: 1, StrideX: 1, Top: 2, Left: 1, Causal: true}, ir.Shape{2, 8, 8, 4}, ir.Shape{2, 8, 8, 8}))
}
