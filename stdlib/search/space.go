package search

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/stdlib/search/internal/bayes"
)

// The limits of a search. Choosing a point takes time as the cube of the trials before it.
const (
	MaxTrials    = 1000 // in one search
	MaxVariables = 100
	MaxChoices   = 100 // of one variable
)

// largest keeps every whole number exact, with the halves between them.
const largest = 1e15

// A Space is the variables of a search.
type Space []Variable

// A Variable is made by [Real], [Int], [Ordered] or [Choice]. Those and its verbs panic on a mistake,
// which a notebook shows as the cell's error.
type Variable struct {
	name    string
	axis    bayes.Axis
	numbers []float64 // of an Ordered
	texts   []string  // of a Choice
	several bool
	times   int
}

func fail(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

func newVariable(name string, axis bayes.Axis) Variable {
	if name == "" || !utf8.ValidString(name) {
		fail("a variable needs a name in UTF-8, not %q", name)
	}
	if !(axis.Low >= -largest && axis.High <= largest) {
		fail("the range of %q must lie within ±%g, unlike %v to %v", name, largest, axis.Low, axis.High)
	}
	return Variable{name: name, axis: axis, times: 1}
}

// Real is a number from low to high.
func Real(name string, low, high float64) Variable {
	v := newVariable(name, bayes.Axis{Low: low, High: high})
	if high-low <= max(1e-9*math.Abs(low), 1e-300) {
		fail("the range of %q must rise, unlike %v to %v", name, low, high)
	}
	return v
}

// Int is a whole number from low to high, both included.
func Int(name string, low, high int) Variable {
	if low > high {
		fail("the range of %q must rise, unlike %d to %d", name, low, high)
	}
	return newVariable(name, bayes.Axis{Low: float64(low), High: float64(high), Whole: true})
}

// Ordered is one of some rising numbers, such as kernels of 3, 5 and 7 pixels. Each counts as one step from the next.
func Ordered(name string, values ...float64) Variable {
	v := listed(name, len(values))
	for i, value := range values {
		if !isFinite(value) || i > 0 && value <= values[i-1] {
			fail("the values of %q must be finite and rise, unlike %v", name, values)
		}
	}
	v.numbers = slices.Clone(values)
	return v
}

// Choice is one of some categories, which have no order.
func Choice(name string, values ...string) Variable {
	v := listed(name, len(values))
	for i, value := range values {
		if value == "" || slices.Contains(values[:i], value) {
			fail("the values of %q must differ and not be empty, unlike %q", name, values)
		}
	}
	v.axis.Unordered, v.texts = true, slices.Clone(values)
	return v
}

func listed(name string, count int) Variable {
	if count < 1 || count > MaxChoices {
		fail("%q takes from 1 to %d values, not %d", name, MaxChoices, count)
	}
	return Int(name, 0, count-1)
}

func isFinite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// Log searches a [Real] or an [Int] on a logarithmic scale, where 0.001 to 0.01 has as much room as 0.01 to 0.1.
func (v Variable) Log() Variable {
	if v.numbers != nil || v.texts != nil || v.axis.Low <= 0 {
		fail("Log is for a Real or an Int whose range is above 0, and %q is not one", v.name)
	}
	v.axis.Log = true
	return v
}

// Times makes so many variables, such as filters1, filters2 and filters3 for the layers of a network. There may
// be none. [Point.Ints] and its like read them together.
func (v Variable) Times(count int) Variable {
	if count < 0 || count > MaxVariables {
		fail("Times takes from 0 to %d, and %q was given %d", MaxVariables, v.name, count)
	}
	v.several, v.times = true, count
	return v
}

func (v Variable) String() string {
	text := fmt.Sprintf("%s: %v to %v", v.name, v.axis.Low, v.axis.High)
	switch {
	case v.numbers != nil:
		text = fmt.Sprintf("%s: one of %v", v.name, v.numbers)
	case v.texts != nil:
		text = fmt.Sprintf("%s: one of %q", v.name, v.texts)
	case v.axis.Whole:
		text += ", whole"
	}
	if v.axis.Log {
		text += ", logarithmic"
	}
	if v.several {
		text += fmt.Sprintf(", %d times", v.times)
	}
	return text
}

// String has a line for each variable.
func (s Space) String() string {
	lines := make([]string, len(s))
	for i, v := range s {
		lines[i] = v.String()
	}
	return strings.Join(lines, "\n")
}

// A layout is a space that has been checked, with a variable of its own for each axis.
type layout struct {
	variables []Variable
	axes      bayes.Axes
	groups    map[string][]int // the axes of each name, whether it has Times or is numbered by it
}

func (s Space) layOut() (*layout, error) {
	l := &layout{groups: map[string][]int{}}
	claim := func(name string, axes ...int) error {
		if _, taken := l.groups[name]; taken {
			return fmt.Errorf("two variables are called %q", name)
		}
		l.groups[name] = axes
		return checkColumn("variable", name)
	}
	for _, v := range s {
		if v.name == "" {
			return nil, errors.New("a variable is empty; make it with search.Real, Int, Ordered or Choice")
		}
		var axes []int
		for i := range v.times {
			one := v
			if v.several {
				one.name += strconv.Itoa(i + 1)
				if err := claim(one.name, len(l.axes)); err != nil {
					return nil, err
				}
			}
			axes, l.variables, l.axes = append(axes, len(l.axes)), append(l.variables, one), append(l.axes, v.axis)
		}
		if err := claim(v.name, axes...); err != nil {
			return nil, err
		}
	}
	if len(l.axes) < 1 || len(l.axes) > MaxVariables {
		return nil, fmt.Errorf("a search has from 1 to %d variables, not %d", MaxVariables, len(l.axes))
	}
	return l, nil
}
