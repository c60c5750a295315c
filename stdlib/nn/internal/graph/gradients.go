package graph

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strconv"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Gradients returns the gradient of the sum of y with respect to each of some nodes, none of which
// may be computed from another. It is nil for those on which y does not depend.
func Gradients(y *Node, nodes ...*Node) []*Node {
	for salt := uint32(1); ; salt += 2 {
		gradients, err := differentiate(y, nodes, salt)
		if err == nil {
			return gradients
		}
		if !errors.Is(err, errMerged) {
			panic(err)
		}
	}
}

// gorgonia takes two of its own sums for one if their 32-bit hashes agree, without comparing their
// operands. In a large graph that happens now and then, so every sum is checked.
var errMerged = errors.New("gorgonia merged two different sums")

// A replay is a graph in gorgonia, where each value is a flat vector. Every differentiation has
// its own, because a second one on the same graph would reuse the derivatives of the first.
type replay struct {
	graph  *gorgonia.ExprGraph
	salt   uint32
	serial uint32
	held   map[*Node]*gorgonia.Node
	varies map[*Node]bool // with the nodes whose gradients are wanted
	terms  map[*Node]int  // how many its gradient has
	merged bool
}

func differentiate(y *Node, nodes []*Node, salt uint32) ([]*Node, error) {
	r := &replay{graph: gorgonia.NewGraph(), salt: salt, held: map[*Node]*gorgonia.Node{}, varies: map[*Node]bool{}, terms: map[*Node]int{}}
	for _, node := range nodes {
		r.varies[node] = true
	}
	output := r.hold(y)
	gradients := make([]*Node, len(nodes))
	var used []int // gorgonia refuses the others
	var inputs gorgonia.Nodes
	for i, node := range nodes {
		if input := r.held[node]; input != nil {
			used, inputs = append(used, i), append(inputs, input)
		}
	}
	if used == nil {
		return gradients, nil
	}
	sums, err := gorgonia.Backpropagate(gorgonia.Nodes{output}, gorgonia.Nodes{r.term(Broadcast(Scalar(1), y.Shape), y)}, inputs)
	for i, sum := range sums {
		gradients[used[i]] = r.gradient(nodes[used[i]], sum)
	}
	if r.merged {
		return nil, errMerged
	}
	return gradients, err
}

// hold puts a node in gorgonia's graph, with all that it is computed from.
func (r *replay) hold(node *Node) *gorgonia.Node {
	if held, ok := r.held[node]; ok {
		return held
	}
	if node.operands == nil || r.varies[node] {
		r.serial++ // inputs without a name would be merged
		r.held[node] = gorgonia.NewVector(r.graph, gorgonia.Float32, gorgonia.WithShape(node.Shape.Len()), gorgonia.WithName(strconv.Itoa(int(r.serial))))
		return r.held[node]
	}
	held := r.apply(&operation{node: node}, node.operands...)
	r.held[node], r.varies[node] = held, slices.ContainsFunc(node.operands, func(operand *Node) bool { return r.varies[operand] })
	return held
}

func (r *replay) apply(op *operation, operands ...*Node) *gorgonia.Node {
	children := make(gorgonia.Nodes, len(operands))
	for i, operand := range operands {
		children[i] = r.hold(operand)
	}
	r.serial++
	op.replay, op.serial, op.arity = r, r.serial, len(operands)
	return gorgonia.Must(gorgonia.ApplyOp(op, children...))
}

// term marks a value as one term of a node's gradient.
func (r *replay) term(value, of *Node) *gorgonia.Node {
	r.terms[of]++
	return r.apply(&operation{node: value, termOf: of}, value)
}

// gradient translates the sum that gorgonia has made of a node's terms.
func (r *replay) gradient(of *Node, sum *gorgonia.Node) *Node {
	var terms []*Node
	var collect func(*gorgonia.Node)
	collect = func(node *gorgonia.Node) {
		if op, ok := node.Op().(*operation); ok {
			terms, r.merged = append(terms, op.node), r.merged || op.termOf != of
			return
		}
		for children := r.graph.From(node.ID()); children.Next(); {
			collect(children.Node().(*gorgonia.Node))
		}
	}
	collect(sum)
	if r.merged = r.merged || len(terms) != r.terms[of]; r.merged {
		return nil
	}
	gradient := total(terms)
	if r.held[gradient] == nil {
		r.held[gradient] = sum
	}
	return gradient
}

// An operation is a node's [ir.Op], with its settings, as a [gorgonia.SDOp].
type operation struct {
	replay *replay
	node   *Node
	termOf *Node
	arity  int
	serial uint32 // stands for all the settings, so that no two operations are taken for one
}

func (o *operation) DiffWRT(int) []bool {
	varies := make([]bool, o.arity)
	if o.termOf == nil {
		for i, operand := range o.node.operands {
			varies[i] = o.replay.varies[operand]
		}
	}
	return varies
}

func (o *operation) SymDiff(_ gorgonia.Nodes, _, sum *gorgonia.Node) (gorgonia.Nodes, error) {
	gradient := o.replay.gradient(o.node, sum)
	if gradient == nil {
		return nil, errMerged
	}
	terms := make(gorgonia.Nodes, o.arity)
	for i, term := range pullBack(o.node, gradient) {
		if operand := o.node.operands[i]; o.replay.varies[operand] {
			terms[i] = o.replay.term(term, operand)
		}
	}
	return terms, nil
}

func (o *operation) Type() hm.Type {
	return hm.NewFnType(slices.Repeat([]hm.Type{gorgonia.TensorType{Dims: 1, Of: gorgonia.Float32}}, o.arity+1)...)
}

func (o *operation) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return tensor.Shape{o.node.Shape.Len()}, nil
}

func (o *operation) Do(...gorgonia.Value) (gorgonia.Value, error) {
	return nil, errors.New("these operations run on a device, not on gorgonia's machines")
}

func (o *operation) WriteHash(h hash.Hash) {
	h.Write(binary.LittleEndian.AppendUint32(nil, o.serial*o.replay.salt))
}

func (o *operation) Hashcode() uint32     { return o.serial }
func (o *operation) Arity() int           { return o.arity }
func (o *operation) ReturnsPtr() bool     { return false }
func (o *operation) CallsExtern() bool    { return false }
func (o *operation) OverwritesInput() int { return -1 }
func (o *operation) String() string       { return fmt.Sprintf("operation %d", o.node.Op) }
