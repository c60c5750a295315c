package texture

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Statistics are the values of a [Model] for one image.
type Statistics struct {
	classes []string
	names   []string
	values  []float64
}

// Of computes the statistics of one image.
func (m *Model) Of(image *img.Image) (*Statistics, error) {
	names, values, err := m.Apply(&img.Frame{Image: image})
	if err != nil {
		return nil, err
	}
	s := &Statistics{make([]string, len(names)), names, values}
	for i, place := range m.places {
		s.classes[i] = string(m.layout.entries[place].class)
	}
	return s, nil
}

// Values returns the values, in the order of [Model.Names].
func (s *Statistics) Values() []float64 { return slices.Clone(s.values) }

// Value returns the value with a name, such as "pixel_skewness".
func (s *Statistics) Value(name string) float64 {
	i := slices.Index(s.names, name)
	if i < 0 {
		panic(fmt.Errorf("there is no statistic named %q; Table lists them all", name))
	}
	return s.values[i]
}

// Table returns a row for each value, with the columns class, name and value.
func (s *Statistics) Table() *table.Table { return s.rows(0, len(s.values)) }

// Class returns the rows of [Statistics.Table] that belong to a class.
func (s *Statistics) Class(class Class) *table.Table {
	from, to := s.span(string(class))
	if from < 0 {
		panic(fmt.Errorf("there are no statistics of the class %q; there are %v", class, s.present()))
	}
	return s.rows(from, to)
}

func (s *Statistics) present() []string { return slices.Compact(slices.Clone(s.classes)) }

func (s *Statistics) span(class string) (from, to int) {
	from = slices.Index(s.classes, class)
	to = from + 1
	for to < len(s.classes) && s.classes[to] == class {
		to++
	}
	return from, to
}

func (s *Statistics) rows(from, to int) *table.Table {
	return table.New(table.Texts("class", s.classes[from:to]...), table.Texts("name", s.names[from:to]...), table.Numbers("value", s.values[from:to]...))
}

// Summary returns a row for each class: how many values it has, and their least, greatest and root
// mean square.
func (s *Statistics) Summary() *table.Table {
	classes := s.present()
	var counts []int
	var least, greatest, rms []float64
	for _, class := range classes {
		from, to := s.span(class)
		values := s.values[from:to]
		counts, rms = append(counts, len(values)), append(rms, floats.Norm(values, 2)/math.Sqrt(float64(len(values))))
		least, greatest = append(least, slices.Min(values)), append(greatest, slices.Max(values))
	}
	return table.New(table.Texts("class", classes...), table.Ints("count", counts...),
		table.Numbers("least", least...), table.Numbers("greatest", greatest...), table.Numbers("rms", rms...))
}

// Display shows [Statistics.Summary].
func (s *Statistics) Display() (display.Content, error) { return s.Summary().Display() }

// String gives [Statistics.Summary] as text.
func (s *Statistics) String() string { return s.Summary().String() }
