// Package cpu is the [ir.Device] for processors. Package compiler plans a program; its loops run here,
// tile by tile, on the machine of package vm, and its products run in package conv.
package cpu

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/pages"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/compiler"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm"
)

// New returns the device. A plan uses as many threads as GOMAXPROCS allows when it is compiled.
func New() ir.Device { return device{} }

type device struct{}

func (device) Name() string { return "CPU " + simd.Level().String() }

// alignment, in values, is a cache line.
const alignment = 16

type buffer struct {
	values  []float32 // with room after them for a loop's overrun
	changes atomic.Uint64
}

func (device) Allocate(values int) (ir.Buffer, error) {
	if values < 0 {
		return nil, fmt.Errorf("an array cannot have %d values", values)
	}
	if values >= pages.Huge/4 {
		if err := checkRoom(4 * float64(values)); err != nil {
			return nil, fmt.Errorf("an array of %d values %w", values, err)
		}
	}
	all := pages.Make[float32](values + vm.Overrun + alignment)
	skip := int(-uintptr(unsafe.Pointer(&all[0])) / 4 % alignment)
	return &buffer{values: all[skip : skip+values]}, nil
}

func (b *buffer) Len() int            { return len(b.values) }
func (b *buffer) Read(into []float32) { copy(into, b.values) }

func (b *buffer) Write(from []float32) {
	copy(b.values, from)
	b.changes.Add(1)
}

func (device) Compile(program ir.Program, options ir.Options) (ir.Plan, error) {
	set := simd.Level()
	if options.BFloat16 && !set.BFloat16() {
		return nil, errors.New("this processor has no bfloat16 instructions")
	}
	schedule, err := compiler.Compile(program, compiler.Options{Frozen: options.Frozen})
	if err != nil {
		return nil, err
	}
	p, err := newPlan(schedule, options, set, runtime.GOMAXPROCS(0))
	if err != nil {
		return nil, err
	}
	return p, nil
}
