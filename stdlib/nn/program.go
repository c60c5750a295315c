package nn

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/conv"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// arrays holds buffers by name.
type arrays map[string]ir.Buffer

// need returns an array, which starts as zeros.
func (a arrays) need(device ir.Device, name string, values int) (ir.Buffer, error) {
	if a[name] == nil {
		buffer, err := device.Allocate(values)
		if err != nil {
			return nil, fmt.Errorf("no room for %q: %w", name, err)
		}
		a[name] = buffer
	}
	if a[name].Len() != values {
		return nil, fmt.Errorf("%q has %d values where %d are needed", name, a[name].Len(), values)
	}
	return a[name], nil
}

// keep stores a copy of some values.
func (a arrays) keep(device ir.Device, name string, values []float32) error {
	buffer, err := a.need(device, name, len(values))
	if err == nil {
		buffer.Write(values)
	}
	return err
}

func contents(buffer ir.Buffer) []float32 {
	values := make([]float32, buffer.Len())
	buffer.Read(values)
	return values
}

// A program is a compiled graph with the arrays that are its own.
type program struct {
	ir.Plan
	arrays     arrays
	operations float64 // of its convolutions and products, done directly
	scalar     [1]float32
	model      *Model
	moves      int // the model's, when this was compiled
}

// Run refuses to compute with weights that the model has left behind.
func (p *program) Run(ctx context.Context) error {
	if p.model.moves != p.moves {
		return errors.New("the model has moved to another device since this was compiled; compile it again")
	}
	return p.Plan.Run(ctx)
}

// compile binds the leaves to the model's arrays, a run's and the program's, and plans the updates.
func (g *Graph) compile(run, own arrays, s *settings) (*program, error) {
	options := ir.Options{Training: g.training, BFloat16: s.bfloat16}
	for _, at := range g.places {
		node, err := g.leaves[at].node, error(nil)
		switch at.owner {
		case ofModel:
			node.Buffer = g.model.byName[at.name].buffer
		case ofRun:
			node.Buffer, err = run.need(g.model.device, at.name, node.Shape.Len())
		case ofProgram:
			node.Buffer, err = own.need(g.model.device, at.name, node.Shape.Len())
		}
		if err != nil {
			return nil, err
		}
		values, constant := g.constants[at.name]
		if constant {
			node.Buffer.Write(values)
		}
		if constant || at.owner != ofProgram && !g.training {
			options.Frozen = append(options.Frozen, node.Buffer)
		}
	}
	var lowered ir.Program
	for _, u := range g.updates {
		lowered.Assignments = append(lowered.Assignments, ir.Assignment{Buffer: g.leaves[u.place].node.Buffer, Value: u.value.node.Node})
	}
	plan, err := g.model.device.Compile(lowered, options)
	if err != nil {
		return nil, err
	}
	p := &program{Plan: plan, arrays: own, model: g.model, moves: g.model.moves}
	g.walk(func(n *ir.Node, _ []int) {
		switch n.Op {
		case ir.Conv:
			p.operations += conv.Operations(n.Inputs[1].Shape, n.Shape)
		case ir.ConvInput:
			p.operations += conv.Operations(n.Inputs[1].Shape, n.Inputs[0].Shape)
		case ir.ConvWeight:
			p.operations += conv.Operations(n.Shape, n.Inputs[1].Shape)
		}
	})
	p.set(seedName, float64(foldSeed(s.seed)))
	return p, nil
}

// maxSteps is as far as float32 counts.
const maxSteps = 1 << 24

// foldSeed leaves small seeds as they are.
func foldSeed(seed int) uint64 {
	bits := uint64(seed)
	return (bits ^ bits>>24*0x9e3779 ^ bits>>48) % maxSteps
}

// set writes a scalar, if the graph has it.
func (p *program) set(name string, value float64) {
	if buffer := p.arrays[name]; buffer != nil {
		p.scalar[0] = float32(value)
		buffer.Write(p.scalar[:])
	}
}

// walk numbers the nodes that the updates need, each after its inputs.
func (g *Graph) walk(visit func(node *ir.Node, inputs []int)) map[*ir.Node]int {
	numbers := map[*ir.Node]int{}
	var number func(*ir.Node) int
	number = func(node *ir.Node) int {
		if _, ok := numbers[node]; !ok {
			var inputs []int
			for _, input := range node.Inputs {
				inputs = append(inputs, number(input))
			}
			visit(node, inputs)
			numbers[node] = len(numbers)
		}
		return numbers[node]
	}
	for _, u := range g.updates {
		number(u.value.node.Node)
	}
	return numbers
}

// reads reports whether the updates depend on any of some inputs.
func (g *Graph) reads(names ...string) bool {
	numbers := g.walk(func(*ir.Node, []int) {})
	return slices.ContainsFunc(names, func(name string) bool {
		leaf, ok := g.leaves[place{ofProgram, name}]
		if ok {
			_, ok = numbers[leaf.node.Node]
		}
		return ok
	})
}

// digest identifies what the graph computes. Constants are named by their content.
func (g *Graph) digest() string {
	hash := sha256.New()
	numbers := g.walk(func(n *ir.Node, inputs []int) {
		fmt.Fprintln(hash, n.Op, inputs, n.Shape, n.Value, n.Stream, n.Axes, n.Offsets, n.Window)
	})
	for _, at := range g.places {
		if number, ok := numbers[g.leaves[at].node.Node]; ok {
			fmt.Fprintf(hash, "%d is %d %q\n", number, at.owner, at.name)
		}
	}
	for _, u := range g.updates {
		fmt.Fprintf(hash, "%d %q gets %d\n", u.place.owner, u.place.name, numbers[u.value.node.Node])
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
