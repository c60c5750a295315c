package nn

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/fingerprint"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
)

// A Graph is a computation that is being laid out. Every tensor belongs to one: see [Tensor.Graph].
type Graph struct {
	mode
	model     *Model
	leaves    map[place]Tensor
	places    []place // of the leaves, in order of first use
	constants map[string][]float32
	updates   []update
	layers    []layer
	reports   []named
	used      []*parameter
	streams   uint32
	softmaxes []*ir.Node
	enlarged  map[*graph.Node]*enlargement
}

type mode struct {
	training        bool
	batchStatistics bool
	grows           bool                   // a name that is new to the model gets new weights
	locate          func(*parameter) place // nil for the model's own weights
}

// A place names an array that outlasts one run of a graph.
type place struct {
	owner owner
	name  string
}

type owner uint8

const (
	ofModel owner = iota
	ofRun
	ofProgram
)

type update struct {
	place place
	value Tensor
}

type named struct {
	name  string
	value Tensor
}

type layer struct {
	named
	kind string
}

// Arrays of a program that the library fills and reads. Users' names cannot begin with a slash.
const (
	inputName, targetName, resultName = "/input", "/target", "/result"
	seedName, stepName                = "/seed", "/step"
)

// trace lays out a graph, and returns a mistake in it as an error.
func (m *Model) trace(how mode, build func(*Graph)) (g *Graph, err error) {
	g = &Graph{mode: how, model: m, leaves: map[place]Tensor{}, constants: map[string][]float32{}, enlarged: map[*graph.Node]*enlargement{}}
	known := len(m.parameters)
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case graph.Mistake:
			m.forgetFrom(known)
			if err = cause; len(g.layers) > 0 && !isInLayer(cause) {
				err = fmt.Errorf("after layer %q: %w", g.layers[len(g.layers)-1].name, cause)
			}
		default:
			panic(cause)
		}
	}()
	build(g)
	return g, nil
}

// Training reports whether this is a training step, in which dropout and batch statistics apply.
func (g *Graph) Training() bool { return g.training }

func (g *Graph) leaf(at place, shape []int, layer string) Tensor {
	leaf, ok := g.leaves[at]
	if !ok {
		leaf = Tensor{graph.Variable(shape, layer), g}
		g.leaves[at], g.places = leaf, append(g.places, at)
	}
	if !slices.Equal(leaf.node.Shape, shape) {
		graph.Fail("%q is both %s and %s", at.name, graph.Describe(leaf.node.Shape), graph.Describe(shape))
	}
	return leaf
}

func (g *Graph) input(name string, shape ...int) Tensor {
	return g.leaf(place{ofProgram, name}, shape, "")
}

// batch is an input of count examples.
func (g *Graph) batch(name string, count int, shape []int) Tensor {
	return g.input(name, append([]int{count}, shape...)...)
}

func (g *Graph) updateOf(at place) int {
	return slices.IndexFunc(g.updates, func(u update) bool { return u.place == at })
}

func (g *Graph) assign(at place, value Tensor) {
	value = g.tensor(value).Reshape(g.leaves[at].node.Shape...)
	if i := g.updateOf(at); i >= 0 {
		g.updates[i].value = value
	} else {
		g.updates = append(g.updates, update{at, value})
	}
}

// latest is what an array will hold after the assignments so far.
func (g *Graph) latest(at place) Tensor {
	if i := g.updateOf(at); i >= 0 {
		return g.updates[i].value
	}
	return g.leaves[at]
}

func (g *Graph) output(name string, value Tensor) {
	g.input(name, value.Shape()...)
	g.assign(place{ofProgram, name}, value)
}

// Constant returns fixed values, in row-major order. Without a shape they are a vector.
func (g *Graph) Constant(values []float64, shape ...int) Tensor {
	rounded := toFloat32(values)
	name := "/" + fingerprint.Of(rounded)
	g.constants[name] = rounded
	if len(shape) == 0 {
		shape = []int{len(values)}
	}
	return g.input(name, len(values)).Reshape(shape...)
}

// Fill returns a tensor with one value in every place.
func (g *Graph) Fill(value float64, shape ...int) Tensor {
	return Tensor{graph.Broadcast(graph.Scalar(value), slices.Clone(shape)), g}
}

// RandomUniform returns values from [0, 1), drawn afresh at every step. They depend only on the
// seed, the step, and how many random tensors the graph had before this one.
func (g *Graph) RandomUniform(shape ...int) Tensor {
	g.streams++
	return Tensor{graph.Uniform(g.input(seedName).node, g.input(stepName).node, g.streams-1, shape), g}
}

// RandomNormal returns standard normal values, √2 erf⁻¹(2u − 1 + 2⁻²⁴) for u from [Graph.RandomUniform].
//
// Reference: Giles (2011), Approximating the erfinv function, GPU Computing Gems Jade Edition.
func (g *Graph) RandomNormal(shape ...int) Tensor {
	polynomial := func(x Tensor, coefficients ...float64) Tensor {
		sum := g.Fill(coefficients[0])
		for _, c := range coefficients[1:] {
			sum = sum.Mul(x).Add(c)
		}
		return sum
	}
	x := g.RandomUniform(shape...).Mul(2).Sub(1 - 0x1p-24)
	w := x.Neg().Add(1).Mul(x.Add(1)).Log().Neg()
	middle := polynomial(w.Sub(2.5), 2.81022636e-08, 3.43273939e-07, -3.5233877e-06, -4.39150654e-06,
		0.00021858087, -0.00125372503, -0.00417768164, 0.246640727, 1.50140941)
	tail := polynomial(w.Sqrt().Sub(3), -0.000200214257, 0.000100950558, 0.00134934322, -0.00367342844,
		0.00573950773, -0.0076224613, 0.00943887047, 1.00167406, 2.83297682)
	return w.Less(5).Where(middle, tail).Mul(x).Mul(math.Sqrt2)
}

// Parameter returns weights to be learned, for a layer of your own. The part of the name before
// its last full stop is the layer's.
func (g *Graph) Parameter(name string, start Initializer, shape ...int) Tensor {
	inputs, outputs := 1, 1
	if last := len(shape) - 1; last >= 0 {
		inputs, outputs = ir.Shape(shape[:last]).Len(), shape[last]*ir.Shape(shape[:max(last-1, 0)]).Len()
	}
	return g.parameter(parameter{name: name, shape: shape}, start.fitted(inputs, outputs))
}

func (g *Graph) parameter(wanted parameter, start Initializer) Tensor {
	graph.Variable(wanted.shape, "") // refuses a shape that cannot be
	p := g.model.byName[wanted.name]
	if p == nil {
		if !g.grows {
			graph.Fail("the model has no weights %q%s", wanted.name, spell.Suggest(wanted.name, g.model.WeightNames()))
		}
		p = g.model.add(wanted, start)
	}
	_, used := g.leaves[g.placeOf(p)]
	if !slices.Equal(p.shape, wanted.shape) {
		hint := "a layer's size cannot change with the batch, the data or a variable"
		if used {
			hint = "different layers need different names"
		}
		graph.Fail("%q is %s, but here it would have to be %s; %s", p.name, graph.Describe(p.shape), graph.Describe(wanted.shape), hint)
	}
	if !used {
		g.used = append(g.used, p)
	}
	return g.leaf(g.placeOf(p), p.shape, p.layer())
}

func (g *Graph) placeOf(p *parameter) place {
	if g.locate == nil {
		return place{ofModel, p.name}
	}
	return g.locate(p)
}

// Layer returns the output of a layer, or a tensor that was [Tensor.Named], at its first use.
func (g *Graph) Layer(name string) Tensor {
	names := map[string]bool{}
	for _, l := range g.layers {
		if names[l.name] = true; l.name == name {
			return l.value
		}
	}
	panic(graph.Mistake{Cause: layerError{fmt.Errorf("there is no layer %q%s", name, spell.Suggest(name, slices.Sorted(maps.Keys(names))))}})
}
