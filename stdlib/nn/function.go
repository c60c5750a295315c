package nn

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
)

// A Function is a compiled graph on a model's current weights, for work that [Model.Predict] does
// not cover. Its arrays keep their values from one run to the next, and its methods allocate nothing.
type Function struct {
	program    *program
	runs       int
	operations float64
}

var errClosed = errors.New("it has been closed")

// Compile lays out a function with [Graph.Array] and [Graph.Set]. It takes [Seed], [BFloat16], [CPU], [GPU] and
// [BatchStatistics]. Close it to give its memory back at once.
func (m *Model) Compile(build func(g *Graph), options ...Option) (*Function, error) {
	s, err := m.inferenceSettings(options)
	if err != nil {
		return nil, err
	}
	if build == nil {
		return nil, errors.New("the function to compile is nil")
	}
	p, err := m.compile(s, func(g *Graph) {
		if build(g); len(g.updates) == 0 {
			graph.Fail("the function has no result; give it one with Set")
		}
	})
	if err != nil {
		return nil, err
	}
	return &Function{program: p, operations: p.operations}, nil
}

// inferenceSettings takes from the model's defaults those that are not about training.
func (m *Model) inferenceSettings(options []Option) (*settings, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	d := m.defaults
	s, err := settings{seed: d.seed, batch: d.batch, bfloat16: d.bfloat16, device: d.device, batchStatistics: d.batchStatistics}.with(options)
	if err != nil {
		return nil, err
	}
	return s, m.settle(s)
}

func (m *Model) compile(s *settings, build func(*Graph)) (*program, error) {
	g, err := m.trace(mode{batchStatistics: s.batchStatistics}, build)
	if err != nil {
		return nil, err
	}
	return g.compile(nil, arrays{}, s)
}

// Array returns an array of a [Function] as it is when a run begins: zeros at first, and then what
// was written to it or set.
func (g *Graph) Array(name string, shape ...int) Tensor {
	if name == "" || name[0] == '/' {
		graph.Fail("an array cannot be named %q", name)
	}
	return g.input(name, shape...)
}

// Set gives an array of a [Function] its value at the end of each run. That makes a result to read,
// or with [Graph.Array] a state that lasts.
func (g *Graph) Set(name string, value Tensor) {
	g.Array(name, value.Shape()...)
	g.output(name, value)
}

func (f *Function) array(name string, length int) (ir.Buffer, error) {
	if f.program == nil {
		return nil, errClosed
	}
	buffer := f.program.arrays[name]
	if buffer == nil {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(f.program.arrays)), func(name string) bool { return strings.HasPrefix(name, "/") })
		return nil, fmt.Errorf("the function has no array %q%s", name, spell.Suggest(name, names))
	}
	if buffer.Len() != length {
		return nil, fmt.Errorf("the array %q has %d values, not %d", name, buffer.Len(), length)
	}
	return buffer, nil
}

// Write replaces an array's values.
func (f *Function) Write(name string, values []float32) error {
	buffer, err := f.array(name, len(values))
	if err == nil {
		buffer.Write(values)
	}
	return err
}

// Read copies an array's values.
func (f *Function) Read(name string, into []float32) error {
	buffer, err := f.array(name, len(into))
	if err == nil {
		buffer.Read(into)
	}
	return err
}

// Run computes the function once, with fresh random draws. If it is interrupted, no array changes.
func (f *Function) Run(ctx context.Context) error {
	if f.program == nil {
		return errClosed
	}
	f.program.set(stepName, float64(f.runs%maxSteps))
	if err := f.program.Run(ctx); err != nil {
		return err
	}
	f.runs++
	return nil
}

// Operations counts the multiplications and additions of a run's convolutions and products, as if
// they were done directly.
func (f *Function) Operations() float64 { return f.operations }

// Close frees the function's memory.
func (f *Function) Close() {
	if f.program != nil {
		f.program.Close()
		f.program = nil
	}
}
