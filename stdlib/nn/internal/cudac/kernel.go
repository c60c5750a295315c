// Package cudac prints the loops of a schedule as CUDA C.
//
// Neighbouring threads take neighbouring values, up to four each. Sums and maxima are taken in an order
// that depends on the loop alone: within a thread, over the lanes of a block, and then, in another
// kernel, over blocks. Nothing is atomic.
package cudac

import (
	_ "embed" // for the prelude
	"fmt"
	"math/bits"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/compiler"
)

// Prelude must come before the kernels in a module.
//
//go:embed prelude.cuh
var Prelude string

// Options are for NVRTC. A value that two kernels compute must have the same bits in both, or the
// gradient of a maximum would miss it; so products and sums are never contracted.
var Options = []string{"--fmad=false", "--ftz=true"}

// A Kernel runs a loop. Its arguments are the addresses of its arrays.
type Kernel struct {
	Loop            *compiler.Loop
	Arrays          []*compiler.Array
	Blocks, Threads int
	mapping
	partial map[*compiler.Array]bool // results with a part for each split
}

// Kernels returns those that do a loop, in order. They pass partial results through new arrays.
func Kernels(loop *compiler.Loop) []*Kernel {
	k := &Kernel{Loop: loop, mapping: newMapping(loop), partial: map[*compiler.Array]bool{}}
	k.Blocks, k.Threads = k.keptBlocks()*k.splits, k.keptLanes*k.reducedLanes
	rest := k.leaveUnfinished()
	step := compiler.Step{Loop: k.Loop}
	for _, array := range slices.Concat(step.Reads(), step.Writes()) {
		if !slices.Contains(k.Arrays, array) {
			k.Arrays = append(k.Arrays, array)
		}
	}
	if rest == nil {
		return []*Kernel{k}
	}
	return append([]*Kernel{k}, Kernels(rest)...)
}

// leaveUnfinished sends the reductions that one kernel cannot finish to arrays of partial results, and
// returns the loop that finishes them, if any.
func (k *Kernel) leaveUnfinished() *compiler.Loop {
	rest, whole := &compiler.Loop{}, k.Loop
	var sources []int // the axis of the loop for each of the rest's, but for the splits'
	for axis, length := range whole.Shape {
		if k.reducedAxes&(1<<axis) == 0 {
			rest.Shape, sources = append(rest.Shape, length), append(sources, axis)
		}
	}
	first := min(k.splits-1, 1)
	if k.splits > 1 {
		rest.Shape = slices.Insert(rest.Shape, 0, k.splits)
	}
	k.Loop = &compiler.Loop{Shape: whole.Shape, Outputs: slices.Clone(whole.Outputs), Terms: whole.Terms}
	for i, output := range whole.Outputs {
		if output.Combine == ir.Identity || k.splits == 1 && reducedBy(output, whole.Shape) == k.reducedAxes {
			continue
		}
		partial := &compiler.Array{Len: rest.Shape.Len(), Layer: output.Array.Layer}
		load := &compiler.Term{Op: ir.Variable, Access: compiler.Access{Array: partial}}
		for axis := range rest.Shape {
			load.Strides[axis] = rest.Shape[axis+1:].Len()
		}
		stored, finished := compiler.Access{Array: partial}, compiler.Access{Array: output.Array, Offset: output.Offset}
		for j, axis := range sources {
			stored.Strides[axis], finished.Strides[first+j] = load.Strides[first+j], output.Strides[axis]
		}
		k.Loop.Outputs[i].Access, k.partial[partial] = stored, true
		rest.Terms, rest.Outputs = append(rest.Terms, load), append(rest.Outputs, compiler.Output{Access: finished, Term: load, Combine: output.Combine})
	}
	if rest.Outputs == nil {
		return nil
	}
	return rest
}

// String gives what decides the kernel's speed.
func (k *Kernel) String() string {
	megabytes := func(a compiler.Access) float64 {
		values := 1
		for axis, length := range k.Loop.Shape {
			if a.Strides[axis] != 0 {
				values *= length
			}
		}
		return 4e-6 * float64(values) * float64(a.Array.Room()) / float64(a.Array.Len)
	}
	var read, written float64
	for _, t := range k.Loop.Terms {
		if t.Op == ir.Variable {
			read += megabytes(t.Access)
		}
	}
	for _, output := range k.Loop.Outputs {
		written += megabytes(output.Access)
	}
	return fmt.Sprintf("loop %v: %.1f MB read, %.1f MB written, %d terms, %d blocks of %d × %d",
		k.Loop.Shape, read, written, len(k.Loop.Terms), k.Blocks, k.Threads, k.vector.length)
}

// reducedBy is the set of axes over which an output combines values.
func reducedBy(output compiler.Output, shape ir.Shape) (axes uint) {
	for axis := range shape {
		if output.Combine != ir.Identity && output.Strides[axis] == 0 {
			axes |= 1 << axis
		}
	}
	return axes
}

func powerOfTwoIn(n int) int { return 1 << (bits.Len(uint(max(n, 1))) - 1) }
