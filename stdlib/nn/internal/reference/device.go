// Package reference is the plainest possible [ir.Device], against which the others are tested. It
// computes one value at a time in float64, rounds only what it assigns, and is very slow. Unlike
// other devices it allocates as it runs.
package reference

import (
	"context"
	"errors"
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// New returns the device.
func New() ir.Device { return device{} }

type device struct{}

func (device) Name() string { return "reference" }

func (device) Allocate(values int) (ir.Buffer, error) { return &buffer{make([]float32, values)}, nil }

func (device) Compile(program ir.Program, options ir.Options) (ir.Plan, error) {
	if options.BFloat16 {
		return nil, errors.New("the reference device has no bfloat16")
	}
	for _, a := range program.Assignments {
		if a.Buffer.Len() != a.Value.Shape.Len() {
			return nil, fmt.Errorf("a value of shape %v is assigned to a buffer of %d", a.Value.Shape, a.Buffer.Len())
		}
	}
	return plan{program}, nil
}

type buffer struct{ values []float32 }

func (b *buffer) Len() int             { return len(b.values) }
func (b *buffer) Read(into []float32)  { copy(into, b.values) }
func (b *buffer) Write(from []float32) { copy(b.values, from) }

type plan struct{ program ir.Program }

func (p plan) Run(ctx context.Context) error {
	known := evaluator{}
	for _, a := range p.program.Assignments {
		known.of(a.Value)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, a := range p.program.Assignments {
		rounded := make([]float32, a.Buffer.Len())
		for i, value := range known[a.Value] {
			rounded[i] = float32(value)
		}
		a.Buffer.Write(rounded)
	}
	return nil
}

func (plan) Bytes() int64 { return 0 }

func (plan) Close() {}

// Evaluate returns a node's values before any rounding. Its buffers may be any device's.
func Evaluate(node *ir.Node) []float64 { return evaluator{}.of(node) }
