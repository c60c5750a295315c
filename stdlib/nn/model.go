package nn

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/cpu"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/gpu"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Model is a function over tensors, with its weights and the state of its training.
type Model struct {
	input    []int // of one example
	forward  func(Tensor) Tensor
	defaults settings
	device   ir.Device
	card     *gpu.Device // nil on the CPU
	moves    int         // between devices

	parameters []*parameter
	byName     map[string]*parameter
	declared   int // how many parameters New made; a loss may add more
	layers     []layerRow

	classes    []string
	space      img.Space  // of the images that it was trained on
	inputSpace *img.Space // of those that were its input, if any
	origin     string     // of weights that were trained elsewhere
	run        *run       // nil before training
}

// A Network is a *[Model], or a type that embeds one.
type Network interface{ Core() *Model }

// Core returns the model itself.
func (m *Model) Core() *Model { return m }

type layerRow struct {
	name, kind string
	shape      []int
}

// New makes a model with fresh weights. The input is an imageset.Shape, the length of a vector, or
// a []int with the shape of one example. Forward is called whenever a graph is laid out, with
// batches of various sizes.
//
// The options are the model's defaults, which those of a later call override. [Seed] also decides
// the starting weights.
func New(input any, forward func(x Tensor) Tensor, options ...Option) (*Model, error) {
	m := &Model{forward: forward, device: cpu.New(), byName: map[string]*parameter{}, space: img.SRGB}
	switch shape := input.(type) {
	case imageset.Shape:
		m.input = []int{shape.Height, shape.Width, shape.Channels}
	case int:
		m.input = []int{shape}
	case []int:
		m.input = slices.Clone(shape)
	default:
		return nil, fmt.Errorf("a model's input is an imageset.Shape such as set.Shape(), an int or a []int, not a %T", input)
	}
	if forward == nil {
		return nil, errors.New("the model's function is nil")
	}
	defaults, err := defaultSettings.with(options)
	if err != nil {
		return nil, err
	}
	m.defaults = *defaults
	// Unless it is asked for, a card is left alone until there is work for it.
	if asked, _ := defaults.askedDevice(); asked == onGPU {
		if err := m.settle(defaults); err != nil {
			return nil, err
		}
	}
	if err := m.declare(); err != nil {
		return nil, err
	}
	return m, nil
}

// declare makes the weights of the model's function and of its own objectives.
func (m *Model) declare() error {
	const batch = 2 // the least that has a variance
	uses := map[string]int{}
	g, err := m.trace(mode{grows: true}, func(g *Graph) {
		m.Forward(g.batch(inputName, batch, m.input))
		for _, l := range g.layers {
			uses[l.name]++
		}
		shape := m.input
		if m.defaults.examples != nil {
			shape = m.defaults.examples
		}
		for _, objective := range m.defaults.objectives {
			untilLabels(func() { objective.Loss(g.batch("/examples", batch, shape), Tensor{}) })
		}
	})
	if err != nil {
		return err
	}
	for _, l := range g.layers {
		if !slices.ContainsFunc(m.layers, func(row layerRow) bool { return row.name == l.name }) {
			if uses[l.name] > 1 && l.kind != "" { // which may be a slip
				l.kind += fmt.Sprintf(", used %d times", uses[l.name])
			}
			shape := l.value.Shape()
			m.layers = append(m.layers, layerRow{l.name, l.kind, shape[min(1, len(shape)):]})
		}
	}
	m.declared = len(m.parameters)
	return nil
}

// untilLabels follows a loss until it needs labels, whose shape only training will tell.
func untilLabels(follow func()) {
	defer func() {
		cause := recover()
		if err, _ := cause.(error); cause != nil && !errors.Is(err, errEmpty) {
			panic(cause)
		}
	}()
	follow()
}

// Forward applies the model's function, inside an [Objective] or [Model.Compile] of the same model.
func (m *Model) Forward(x Tensor) Tensor {
	if x.Graph().model != m {
		graph.Fail("Forward was given a tensor of another model")
	}
	return x.graph.tensor(m.forward(x))
}

// Classes returns the class that each output stands for, once the model has been trained on [Labels].
func (m *Model) Classes() []string { return slices.Clone(m.classes) }

// Space returns what the values stood for in the images that the model was trained on.
func (m *Model) Space() img.Space { return m.space }

// Summary returns a row for each layer: its name, its kind, the shape of its output for one
// example, and how many weights it learns.
func (m *Model) Summary() *table.Table {
	rows := slices.Clone(m.layers)
	counts := make([]int, len(rows))
	for _, p := range m.parameters {
		if p.statistic {
			continue
		}
		find := func(name string) int {
			return slices.IndexFunc(rows, func(row layerRow) bool { return row.name == name })
		}
		i := find(p.layer())
		if unit := strings.LastIndex(p.name, "/"); i < 0 && unit >= 0 {
			i = find(p.name[:unit])
		}
		if i < 0 {
			i, rows, counts = len(rows), append(rows, layerRow{p.layer(), "weights", p.shape}), append(counts, 0)
		}
		counts[i] += p.buffer.Len()
	}
	var names, kinds, shapes []string
	for _, row := range rows {
		names, kinds, shapes = append(names, row.name), append(kinds, cmp.Or(row.kind, "named")), append(shapes, graph.Describe(row.shape))
	}
	return table.New(table.Texts("layer", names...), table.Texts("kind", kinds...), table.Texts("output", shapes...), table.Ints("parameters", counts...))
}

// ParameterCount returns how many weights the model learns.
func (m *Model) ParameterCount() int {
	count := 0
	for _, p := range m.parameters {
		if !p.statistic {
			count += p.buffer.Len()
		}
	}
	return count
}

func (m *Model) String() string {
	state := cmp.Or(m.origin, "untrained")
	if m.run != nil {
		state = strings.TrimPrefix(fmt.Sprintf("%s, trained for %d steps", m.origin, m.run.steps()), ", ")
	}
	return fmt.Sprintf("%s: input %s, %d parameters, %s", m.defaults.name, graph.Describe(m.input), m.ParameterCount(), state)
}

// Display shows the [Model.Summary].
func (m *Model) Display() (display.Content, error) {
	content, err := m.Summary().Display()
	if err != nil {
		return content, err
	}
	content.Data["text/plain"] = m.String() + "\n" + content.Text()
	content.Data["text/html"] = fmt.Sprintf("<p>%s</p>%s", html.EscapeString(m.String()), content.Data["text/html"])
	return content, nil
}

func (m *Model) check() error {
	if m == nil || m.forward == nil {
		return errors.New("the model is nil or was not made by nn.New")
	}
	return nil
}
