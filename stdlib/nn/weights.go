package nn

import (
	"fmt"
	"math"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/fingerprint"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/cpu"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
)

type parameter struct {
	name      string
	shape     []int
	statistic bool // it is tracked, not learned
	buffer    ir.Buffer
}

func (p *parameter) layer() string {
	if stop := strings.LastIndex(p.name, "."); stop >= 0 {
		return p.name[:stop]
	}
	return p.name
}

func (m *Model) add(p parameter, start Initializer) *parameter {
	if p.name == "" || p.name[0] == '/' || p.name == "__metadata__" {
		graph.Fail("weights cannot be named %q", p.name)
	}
	if !(math.Abs(start.mean)+10*math.Abs(start.sd) < math.MaxFloat32) {
		graph.Fail("%q would start with values that are not finite", p.name)
	}
	if err := m.adopt(&p); err != nil {
		graph.Fail("%w", err)
	}
	p.buffer.Write(start.draw(p.buffer.Len(), m.defaults.seed, p.name))
	return &p
}

// memoryLimit is in bytes. What it bounds lies on Go's heap, so Go's own limit counts too.
func memoryLimit() int64 { return min(int64(cpu.MemoryLimit()), debug.SetMemoryLimit(-1)) }

// adopt leaves room for the copies that drawing, saving and loading make, and for a gradient.
func (m *Model) adopt(p *parameter) (err error) {
	p.shape = slices.Clone(p.shape)
	if bytes, room := 4*int64(m.ParameterCount()+ir.Shape(p.shape).Len()), memoryLimit(); bytes > room/4 {
		return fmt.Errorf("with %q of %s the weights need %s, over a quarter of the %s of memory",
			p.name, graph.Describe(p.shape), display.Bytes(bytes), display.Bytes(room))
	}
	if p.buffer, err = m.device.Allocate(ir.Shape(p.shape).Len()); err != nil {
		return fmt.Errorf("no room for the weights %q of %s: %w", p.name, graph.Describe(p.shape), err)
	}
	m.parameters, m.byName[p.name] = append(m.parameters, p), p
	return nil
}

func (m *Model) forgetFrom(count int) {
	for _, p := range m.parameters[count:] {
		delete(m.byName, p.name)
	}
	m.parameters = m.parameters[:count]
}

func namesOf(parameters []*parameter) []string {
	names := make([]string, len(parameters))
	for i, p := range parameters {
		names[i] = p.name
	}
	return names
}

// matching returns the learned parameters that any pattern covers, or all if there is no pattern.
func matching(parameters []*parameter, patterns []string) []*parameter {
	learned := slices.DeleteFunc(slices.Clone(parameters), func(p *parameter) bool { return p.statistic })
	chosen := map[*parameter]bool{}
	for _, pattern := range patterns {
		literal := regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimRight(pattern, "/."), "?"))
		covers := regexp.MustCompile("^" + strings.ReplaceAll(literal, `\*`, ".*") + `($|[/.])`)
		found := false
		for _, p := range learned {
			if covers.MatchString(p.name) {
				chosen[p], found = true, true
			}
		}
		if !found {
			graph.Fail("no weights in use match %q%s", pattern, spell.Suggest(pattern, namesOf(learned)))
		}
	}
	return slices.DeleteFunc(learned, func(p *parameter) bool { return len(patterns) > 0 && !chosen[p] })
}

// WeightNames lists the model's weights and running statistics, in order of first use.
func (m *Model) WeightNames() []string { return namesOf(m.parameters) }

// An Array is a copy of some weights or their gradient, in row-major order.
type Array struct {
	Shape  []int
	Values []float32
}

func (m *Model) find(name string) (*parameter, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	if p := m.byName[name]; p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("the model has no weights %q%s", name, spell.Suggest(name, m.WeightNames()))
}

// Weights returns a copy of the weights that the model computes with, such as "conv1.weight".
func (m *Model) Weights(name string) (Array, error) {
	p, err := m.find(name)
	if err != nil {
		return Array{}, err
	}
	return Array{slices.Clone(p.shape), contents(p.buffer)}, nil
}

// WeightShape returns the shape of [Model.Weights], without copying them.
func (m *Model) WeightShape(name string) ([]int, error) {
	p, err := m.find(name)
	if err != nil {
		return nil, err
	}
	return slices.Clone(p.shape), nil
}

// SetWeights replaces some weights. That ends the model's run, so the next [Train] begins a new one.
func (m *Model) SetWeights(name string, values []float32) error {
	p, err := m.find(name)
	if err != nil {
		return err
	}
	if len(values) != p.buffer.Len() {
		return fmt.Errorf("%q is %s, so it takes %d values, not %d", name, graph.Describe(p.shape), p.buffer.Len(), len(values))
	}
	if i := firstNotFinite(values); i >= 0 {
		return fmt.Errorf("value %d for %q is %v", i, name, values[i])
	}
	p.buffer.Write(values)
	m.run = nil
	return nil
}

// SetOrigin notes that the weights were trained elsewhere, on images of a space. The model then shows
// the origin, such as "pretrained on ImageNet", and refuses images as one trained here would.
func (m *Model) SetOrigin(origin string, space img.Space) {
	m.origin, m.space, m.inputSpace = origin, space, &space
}

func (m *Model) weightDigest() string {
	var parts []any
	for _, name := range slices.Sorted(slices.Values(m.WeightNames())) {
		parts = append(parts, name, fingerprint.Of(contents(m.byName[name].buffer)))
	}
	return fingerprint.Of(parts...)
}
