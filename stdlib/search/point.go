package search

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// A Point has a value for each variable of a [Space]. Asking for one that it lacks, or as another kind, is a panic.
type Point struct {
	layout *layout
	values []float64 // on the axes
	trial  int
}

// Trial returns the point's number in its search, from 0. It makes a good seed.
func (p Point) Trial() int { return p.trial }

// Float returns the value of any variable but a [Choice].
func (p Point) Float(name string) float64 { return only(name, p.Floats(name)) }

// Int returns that of an [Int], or of an [Ordered] with whole numbers.
func (p Point) Int(name string) int { return only(name, p.Ints(name)) }

// Text returns that of a [Choice].
func (p Point) Text(name string) string { return only(name, p.Texts(name)) }

// Floats is [Point.Float] for a variable with [Variable.Times].
func (p Point) Floats(name string) []float64 { return each(p, name, p.number) }

// Ints is [Point.Int] for a variable with [Variable.Times].
func (p Point) Ints(name string) []int {
	return each(p, name, func(axis int) int {
		value := p.number(axis)
		if !p.layout.axes[axis].Whole || value != math.Trunc(value) || math.Abs(value) > largest {
			fail("%q is not a whole number; read it with Float", name)
		}
		return int(value)
	})
}

// Texts is [Point.Text] for a variable with [Variable.Times].
func (p Point) Texts(name string) []string {
	return each(p, name, func(axis int) string {
		if p.layout.variables[axis].texts == nil {
			fail("%q is a number; read it with Float or Int", name)
		}
		return p.text(axis)
	})
}

func (p Point) number(axis int) float64 {
	switch v := p.layout.variables[axis]; {
	case v.texts != nil:
		fail("%q is a Choice; read it with Text", v.name)
	case v.numbers != nil:
		return v.numbers[int(p.values[axis])]
	}
	return p.values[axis]
}

func (p Point) text(axis int) string {
	if texts := p.layout.variables[axis].texts; texts != nil {
		return texts[int(p.values[axis])]
	}
	if p.layout.axes[axis].Whole {
		return strconv.FormatFloat(p.number(axis), 'f', -1, 64)
	}
	return fmt.Sprintf("%.4g", p.number(axis))
}

func each[T any](p Point, name string, read func(axis int) T) []T {
	if p.layout == nil {
		fail("the point is empty; a search makes them")
	}
	axes, known := p.layout.groups[name]
	if !known {
		fail("the search has no variable %q%s", name, spell.Suggest(name, slices.Sorted(maps.Keys(p.layout.groups))))
	}
	values := make([]T, len(axes))
	for i, axis := range axes {
		values[i] = read(axis)
	}
	return values
}

func only[T any](name string, values []T) T {
	if len(values) != 1 {
		fail("%q has %d values; read them with Floats, Ints or Texts", name, len(values))
	}
	return values[0]
}

// String names each value, with reals to four digits.
func (p Point) String() string {
	parts := make([]string, len(p.values))
	for axis := range parts {
		parts[axis] = p.layout.variables[axis].name + " " + p.text(axis)
	}
	return strings.Join(parts, ", ")
}
