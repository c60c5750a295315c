package nn

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/fingerprint"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A source is examples of one shape: a set's images, values in memory, or classes.
type source struct {
	count   int
	shape   []int
	set     *imageset.Set
	values  []float32
	classes []int
	checked []bool // the examples known to be finite

	store ir.Store // nil unless examples stay on the device once they have been used
	kept  []bool
}

func open(data any) (*source, error) {
	if v := reflect.ValueOf(data); data == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, errors.New("the data are nil")
	}
	s := &source{}
	var err error
	switch data := data.(type) {
	case *imageset.Set:
		if err := data.Check(); err != nil {
			return nil, err
		}
		s = &source{count: data.Len(), shape: []int{data.Shape().Height, data.Shape().Width, data.Shape().Channels}, set: data}
	case *img.Image:
		set, err := imageset.Of(data)
		if err != nil {
			return nil, err
		}
		return open(set)
	case mat.Matrix:
		rows, columns := data.Dims()
		s = &source{count: rows, shape: []int{columns}, values: make([]float32, rows*columns)}
		for i := range s.values {
			s.values[i] = float32(data.At(i/columns, i%columns))
		}
	case [][]float64:
		s, err = fromRows(data)
	case [][]float32:
		s, err = fromRows(data)
	case []float64:
		s = &source{count: len(data), shape: []int{1}, values: toFloat32(data)}
	case *table.Column:
		if data.Kind() == table.Text {
			return nil, fmt.Errorf("the column %q holds text, not numbers; for classes use nn.Labels", data.Name())
		}
		return open(data.Floats())
	default:
		err = fmt.Errorf("data are an image set, an image, a matrix, rows of numbers or a column, not a %T", data)
	}
	if err != nil {
		return nil, err
	}
	if s.count == 0 || s.width() == 0 {
		return nil, errors.New("the data are empty")
	}
	s.checked = make([]bool, s.count)
	return s, nil
}

func fromRows[T float32 | float64](rows [][]T) (*source, error) {
	s := &source{count: len(rows)}
	for i, row := range rows {
		if len(row) != len(rows[0]) {
			return nil, fmt.Errorf("row %d has %d values, but row 0 has %d", i, len(row), len(rows[0]))
		}
		s.shape, s.values = []int{len(row)}, append(s.values, toFloat32(row)...)
	}
	return s, nil
}

func toFloat32[T float32 | float64](values []T) []float32 {
	rounded := make([]float32, len(values))
	for i, value := range values {
		rounded[i] = float32(value)
	}
	return rounded
}

func firstNotFinite(values []float32) int {
	const exponent = 0x7f800000
	for i, value := range values {
		if math.Float32bits(value)&exponent == exponent {
			return i
		}
	}
	return -1
}

func (s *source) width() int { return ir.Shape(s.shape).Len() }

// fit gives the source the shape that a model takes. A row may stand for an image, but not the reverse.
func (s *source) fit(shape []int) error {
	if !slices.Equal(s.shape, shape) && (s.set != nil || s.width() != ir.Shape(shape).Len()) {
		return fmt.Errorf("the model takes examples of %s, but these are %s", graph.Describe(shape), graph.Describe(s.shape))
	}
	s.shape = shape
	return nil
}

// fitSpace refuses linear light for a model of sRGB pictures, and the reverse.
func (s *source) fitSpace(learned *img.Space) error {
	if s.set == nil || learned == nil || *learned == img.Data || s.set.Space() == img.Data || s.set.Space() == *learned {
		return nil
	}
	return fmt.Errorf("the model learns from %v images, but these are %v; convert them with Map", *learned, s.set.Space())
}

func (s *source) digest() string {
	if s == nil {
		return ""
	}
	if s.set != nil {
		return s.set.PixelDigest()
	}
	return fingerprint.Of(s.shape, s.values, s.classes)
}

// gather fills a batch. It allocates nothing.
func (s *source) gather(batch []float32, rows []int, what string) error {
	width := s.width()
	for i, row := range rows {
		values := batch[i*width : (i+1)*width]
		switch {
		case s.classes != nil:
			clear(values)
			values[s.classes[row]] = 1
			continue
		case s.set == nil:
			copy(values, s.values[row*width:])
		default:
			if err := s.set.CopyFloats(values, row); err != nil {
				return err
			}
		}
		if !s.checked[row] {
			if bad := firstNotFinite(values); bad >= 0 {
				return fmt.Errorf("value %d of %s %d is %v", bad, what, row, values[bad])
			}
			s.checked[row] = true
		}
	}
	return nil
}

// examples pairs inputs with their targets, if any, and feeds programs with them.
type examples struct {
	inputs, targets *source
	rows            []int    // those in use
	classes         []string // what the targets stand for, if they are labels
	staging         []float32
}

// openExamples reads inputs of a shape, or of their own if that is nil, and the targets that the settings name.
func openExamples(data any, shape []int, s *settings, knownClasses []string) (e *examples, err error) {
	e = &examples{}
	if e.inputs, err = open(data); err != nil {
		return nil, err
	}
	if shape != nil {
		if err := e.inputs.fit(shape); err != nil {
			return nil, err
		}
	}
	if s.labels != nil {
		e.targets, e.classes, err = e.inputs.openLabels(s.labels, knownClasses)
	} else if s.targets != nil {
		e.targets, err = e.inputs.openTargets(s.targets)
	}
	if err != nil {
		return nil, err
	}
	if e.targets != nil && e.targets.count != e.inputs.count {
		return nil, fmt.Errorf("there are %d examples, but %d labels or targets", e.inputs.count, e.targets.count)
	}
	if err := errors.Join(e.inputs.checkOrder(s.labels), e.inputs.checkOrder(s.targets)); err != nil {
		return nil, err
	}
	e.rows = make([]int, e.inputs.count)
	for i := range e.rows {
		e.rows[i] = i
	}
	return e, nil
}

func (e *examples) lay(g *Graph, count int) (x, target Tensor) {
	if e.targets != nil {
		target = g.batch(targetName, count, e.targets.shape)
	}
	return g.batch(inputName, count, e.inputs.shape), target
}

func (e *examples) feed(p *program, rows []int) error {
	err := e.write(p.arrays[inputName], e.inputs, rows, "example")
	if err != nil || e.targets == nil {
		return err
	}
	return e.write(p.arrays[targetName], e.targets, rows, "target")
}

func (e *examples) write(buffer ir.Buffer, from *source, rows []int, what string) error {
	e.staging = slices.Grow(e.staging[:0], buffer.Len())[:buffer.Len()]
	if from.store != nil {
		for i, row := range rows {
			if !from.kept[row] {
				if err := from.gather(e.staging, rows[i:i+1], what); err != nil {
					return err
				}
				from.store.Put(row, e.staging)
				from.kept[row] = true
			}
		}
		return from.store.Gather(buffer, rows)
	}
	if err := from.gather(e.staging, rows, what); err != nil {
		return err
	}
	buffer.Write(e.staging)
	return nil
}

// keepOn lets examples stay on a device that has memory of its own, if there is room.
func (e *examples) keepOn(device ir.Device) {
	keeper, keeps := device.(ir.Keeper)
	for _, s := range []*source{e.inputs, e.targets} {
		if keeps && s != nil && s.store == nil {
			s.store, s.kept = keeper.Keep(s.count, s.width()), make([]bool, s.count)
		}
	}
}

func (e *examples) release() {
	for _, s := range []*source{e.inputs, e.targets} {
		if s != nil && s.store != nil {
			s.store.Close()
			s.store = nil
		}
	}
}

func (e *examples) digest() string {
	return fingerprint.Of(e.inputs.digest(), e.targets.digest(), e.rows, e.classes)
}
