// Package compiler turns an [ir.Program] into steps that any device can run: fused loops and products,
// in an order that keeps few arrays alive, with a place in memory for each array.
package compiler

import (
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// MaxRank is the most axes that a value may have.
const MaxRank = 8

// A Schedule is a compiled program.
type Schedule struct {
	Steps []*Step
	// Steps before Frozen depend only on frozen buffers, and steps before Commit change no buffer.
	Frozen, Commit int
	// Watched lists the frozen buffers.
	Watched []ir.Buffer
}

// A Step is a loop or a product.
type Step struct {
	Layer   string
	Loop    *Loop
	Product *Product
	// Scratch is for the device to set before it calls [Schedule.Place].
	Scratch *Array
}

// An Array is a buffer, or memory that [Schedule.Place] finds.
type Array struct {
	Len    int
	Layer  string
	Buffer ir.Buffer
	Kept   bool // from run to run
	Narrow bool // it holds bfloat16; for the device to set before it calls [Schedule.Place]
	Offset int  // in the kept memory, or in the working memory
}

// An Access finds the value Offset + Σ index·stride of an array, for each index of a loop.
type Access struct {
	Array   *Array
	Offset  int
	Strides [MaxRank]int
}

// A Loop computes its outputs for every index of a shape, in any order.
type Loop struct {
	Shape   ir.Shape // without axes of length 1
	Outputs []Output
	Terms   []*Term // all that it computes, each after its arguments
}

// An Output stores a term.
type Output struct {
	Access
	Term *Term
	// Combine is [ir.Identity], or else [ir.Sum] or [ir.Max] over the axes whose stride is 0. Of any two
	// such sets of axes in a loop, one holds the other.
	Combine ir.Op
	// Overwrites is nil, or an array in the same memory, of which the loop reads each value at the
	// index that replaces it.
	Overwrites *Array
}

// A Term is an expression in a loop. Equal terms are the same pointer.
type Term struct {
	// Op is elementwise, or [ir.Constant], or [ir.Variable] for a load through the access. The access of
	// [ir.Uniform] has no array and gives the index; its arguments are loads of one value.
	Op   ir.Op
	Args []*Term
	Access
	Value  float32
	Stream uint32

	source *value // of a load
	view   view
}

// A Product is a convolution or one of its gradients, plus a bias and an addend that may be nil.
type Product struct {
	Op                         ir.Op
	X, W, Y                    ir.Shape
	Window                     ir.Window
	Result, A, B, Bias, Addend *Array // Result may share Addend's memory
	FrozenWeights              bool
}

func (p *Product) String() string {
	name := map[ir.Op]string{ir.Conv: "Conv", ir.ConvInput: "ConvInput", ir.ConvWeight: "ConvWeight"}[p.Op]
	return fmt.Sprintf("%s x%v w%v y%v", name, p.X, p.W, p.Y)
}

// Options say what a schedule may count on.
type Options struct {
	Frozen []ir.Buffer // as in [ir.Options]
	// BareProducts leaves every bias and addend to the loops.
	BareProducts bool
}

// Compile simplifies, fuses and orders a program.
func Compile(program ir.Program, options Options) (*Schedule, error) {
	b, frozen := newBuilder(), options.Frozen
	for _, buffer := range frozen {
		b.frozen[buffer] = true
	}
	latest := map[ir.Buffer]int{}
	for i, a := range program.Assignments {
		latest[a.Buffer] = i
		delete(b.frozen, a.Buffer)
	}
	var assignments []assignment
	for i, a := range program.Assignments {
		v, err := b.lower(a.Value)
		if err != nil {
			return nil, err
		}
		if v.size != a.Buffer.Len() {
			return nil, fmt.Errorf("a value of shape %v is assigned to a buffer of %d", a.Value.Shape, a.Buffer.Len())
		}
		if latest[a.Buffer] == i && v.buffer != a.Buffer {
			assignments = append(assignments, assignment{a.Buffer, v})
		}
	}
	work := newWork(chooseStorage(b.values, assignments, options), assignments)
	schedule := work.steps(order(work.tasks))
	schedule.deferHazards()
	schedule.Watched = slices.DeleteFunc(slices.Clone(frozen), func(buffer ir.Buffer) bool { return !b.frozen[buffer] })
	return schedule, nil
}

type assignment struct {
	buffer ir.Buffer
	value  *value
}

func newLoop(shape ir.Shape, outputs ...Output) *Loop {
	roots := make([]*Term, len(outputs))
	for i, output := range outputs {
		roots[i] = output.Term
	}
	return &Loop{shape, outputs, flatten(roots...)}
}

func flatten(roots ...*Term) []*Term {
	var terms []*Term
	seen := map[*Term]bool{}
	var visit func(*Term)
	visit = func(t *Term) {
		if !seen[t] {
			seen[t] = true
			for _, arg := range t.Args {
				visit(arg)
			}
			terms = append(terms, t)
		}
	}
	for _, root := range roots {
		visit(root)
	}
	return terms
}

func loads(terms []*Term) []*Term {
	return slices.DeleteFunc(slices.Clone(terms), func(t *Term) bool { return t.Op != ir.Variable })
}

// Reads lists the arrays that a step reads, some perhaps more than once.
func (s *Step) Reads() []*Array {
	if p := s.Product; p != nil {
		return slices.DeleteFunc([]*Array{p.A, p.B, p.Bias, p.Addend}, func(a *Array) bool { return a == nil })
	}
	var arrays []*Array
	for _, load := range loads(s.Loop.Terms) {
		arrays = append(arrays, load.Array)
	}
	return arrays
}

// Writes lists the arrays that a step writes, in whole or in part.
func (s *Step) Writes() []*Array {
	if s.Product != nil {
		return []*Array{s.Product.Result}
	}
	var arrays []*Array
	for _, output := range s.Loop.Outputs {
		arrays = append(arrays, output.Array)
	}
	return arrays
}
