package table

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// Kind is what a column holds.
type Kind uint8

// The kinds of column.
const (
	Number Kind = iota
	Text
	Bool
)

func (k Kind) String() string { return [...]string{"number", "text", "bool"}[k] }

// absent stands for a missing value among text codes, and for no row among row numbers.
const absent = -1

// A Column is a named list of values of one kind. A missing number is NaN; missing text is empty.
type Column struct {
	name    string
	kind    Kind
	numbers []float64 // of Number, and of Bool as 0 or 1
	codes   []int32   // of Text: indices into words, so that grouping compares no strings
	words   []string  // distinct, not all in use, and in no particular order unless it is ordered
	ordered bool      // the words are in the order of the levels
	source  *Table    // only in a copy that was handed out
}

// Numbers makes a column of numbers. NaN is missing.
func Numbers(name string, values ...float64) *Column {
	return &Column{name: name, numbers: slices.Clone(values)}
}

// Ints makes a column of numbers from integers. If one is beyond ±2⁵³, where a number would lose
// digits, they are taken for ids and the column is text.
func Ints(name string, values ...int) *Column { return integers(name, values) }

// largestExact is the integer up to which a float64 holds them all.
const largestExact = 1 << 53

func integers[T int | int64 | uint64](name string, values []T) *Column {
	if slices.ContainsFunc(values, func(v T) bool { return v > largestExact || v < 0 && v+largestExact < 0 }) {
		return Texts(name, mapSlice(values, func(v T) string { return fmt.Sprint(v) })...)
	}
	return &Column{name: name, numbers: mapSlice(values, func(v T) float64 { return float64(v) })}
}

// Range makes a column of the n whole numbers from 0.
func Range(name string, n int) *Column {
	if n < 0 {
		fail("Range needs a count of rows, not %d", n)
	}
	return &Column{name: name, numbers: mapSlice(firstRows(checkRows(n)), func(row int32) float64 { return float64(row) })}
}

// Bools makes a column of booleans.
func Bools(name string, values ...bool) *Column {
	return &Column{name: name, kind: Bool, numbers: mapSlice(values, truth)}
}

// Texts makes a column of text. The empty string is missing.
func Texts(name string, values ...string) *Column {
	var d dictionary
	codes := allocate[int32](len(values))
	d.add(values, codes)
	return &Column{name: name, kind: Text, codes: codes, words: d.words()}
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// constant makes a column of one value.
func constant(value any) *Column {
	if v := reflect.ValueOf(value); v.IsValid() {
		if c := columnOf(v.Type(), []reflect.Value{v}); c != nil {
			return c
		}
	}
	fail("a value must be a number, a string or a bool, not %T", value)
	return nil
}

// compact drops the words that no row has if they are many, as when a group's few rows still carry
// those of the whole table.
func (c *Column) compact() *Column {
	if len(c.words) <= len(c.codes) || c.ordered {
		return c
	}
	return Texts(c.name, c.Texts()...)
}

// Name returns the column's name.
func (c *Column) Name() string { return c.name }

// Named returns the same values under another name.
func (c *Column) Named(name string) *Column {
	named := *c
	named.name = name
	return &named
}

// Source returns the table that the column was taken from, or nil if it was made on its own.
func (c *Column) Source() *Table { return c.source }

func (c *Column) of(source *Table) *Column {
	taken := *c
	taken.source = source
	return &taken
}

// Kind returns what the column holds.
func (c *Column) Kind() Kind { return c.kind }

// Len returns the number of values, missing ones included.
func (c *Column) Len() int { return len(c.numbers) + len(c.codes) }

// IsMissing reports whether row i has no value.
func (c *Column) IsMissing(i int) bool {
	if c.kind == Text {
		return c.codes[i] == absent
	}
	return math.IsNaN(c.numbers[i])
}

// Float returns the number in row i: NaN if it is missing, and 0 or 1 for a boolean.
// It panics for a column of text.
func (c *Column) Float(i int) float64 { return c.floats()[i] }

// Floats returns a copy of the values, each as [Column.Float] gives it.
func (c *Column) Floats() []float64 { return slices.Clone(c.floats()) }

// SharedFloats is [Column.Floats] without the copy, for libraries. Nothing may write to it.
func (c *Column) SharedFloats() []float64 { return c.floats() }

func (c *Column) floats() []float64 {
	if c.kind == Text {
		fail("%q holds text where numbers are needed%s", c.name, c.whyText())
	}
	return c.numbers
}

// whyText points at the value that keeps a column from being numbers, often a typing error.
func (c *Column) whyText() string {
	for i := range c.codes {
		if _, ok := parseNumber(c.Text(i)); !ok && !c.IsMissing(i) {
			return ", such as " + strconv.Quote(spell.Clip(c.Text(i))) + " in row " + strconv.Itoa(i)
		}
	}
	return "; convert it with number(...) in an expression"
}

// Text returns the value in row i as text, with every digit of a number, or "" if it is missing.
func (c *Column) Text(i int) string {
	switch {
	case c.IsMissing(i):
		return ""
	case c.kind == Text:
		return c.words[c.codes[i]]
	case c.kind == Bool:
		return strconv.FormatBool(c.numbers[i] != 0)
	}
	return string(appendNumber(make([]byte, 0, 32), c.numbers[i]))
}

// appendNumber writes the fewest digits that give the number back.
func appendNumber(text []byte, v float64) []byte {
	switch size := math.Abs(v); {
	case size < 1 || size > largestExact:
		return strconv.AppendFloat(text, v, 'g', -1, 64)
	case v == math.Trunc(v):
		return strconv.AppendInt(text, int64(v), 10)
	}
	return strconv.AppendFloat(text, v, 'f', -1, 64)
}

// Texts returns the values, each as [Column.Text] gives it.
func (c *Column) Texts() []string {
	texts := make([]string, c.Len())
	for i := range texts {
		texts[i] = c.Text(i)
	}
	return texts
}

// take returns the values in the given rows, and a missing value for an absent row.
func (c *Column) take(rows []int32) *Column {
	taken := *c
	if c.kind == Text {
		taken.codes = gather(c.codes, rows, absent)
	} else {
		taken.numbers = gather(c.numbers, rows, math.NaN())
	}
	return &taken
}

// repeat returns the whole column n times over.
func (c *Column) repeat(n int) *Column {
	repeated := *c
	repeated.numbers, repeated.codes = slices.Repeat(c.numbers, n), slices.Repeat(c.codes, n)
	return &repeated
}

// blank returns n missing values.
func blank(name string, kind Kind, n int) *Column {
	return (&Column{name: name, kind: kind}).take([]int32{absent}).repeat(n)
}

func (c *Column) allMissing() bool {
	for i := range c.Len() {
		if !c.IsMissing(i) {
			return false
		}
	}
	return true
}

// concat puts columns end to end. A column without any value fits every kind. If the first is
// ordered, so is the result, with any new levels last.
func concat(name string, parts ...*Column) *Column {
	model := parts[max(0, slices.IndexFunc(parts, func(c *Column) bool { return !c.allMissing() }))]
	rows := 0
	for _, part := range parts {
		rows = checkRows(rows + part.Len())
		if part.kind != model.kind && !part.allMissing() {
			failToCombine(model, part)
		}
	}
	all := &Column{name: name, kind: model.kind, ordered: model.ordered}
	if all.kind != Text {
		all.numbers = allocate[float64](rows)[:0]
		for _, part := range parts {
			all.numbers = append(all.numbers, part.as(all.kind).numbers...)
		}
		return all
	}
	var d dictionary
	if all.ordered {
		d.add(model.words, make([]int32, len(model.words)))
	}
	all.codes = allocate[int32](rows)
	rest := all.codes
	for _, part := range parts {
		if part = part.as(Text).compact(); all.ordered && !part.ordered {
			part = Texts("", part.Texts()...)
		}
		codes := make([]int32, len(part.words))
		d.add(part.words, codes)
		gatherInto(rest, codes, part.codes, absent)
		rest = rest[part.Len():]
	}
	all.words = d.words()
	return all
}

// as returns the column, which has that kind or else no value, as one of that kind.
func (c *Column) as(kind Kind) *Column {
	if c.kind == kind {
		return c
	}
	return blank(c.name, kind, c.Len())
}

func failToCombine(a, b *Column) {
	fail("cannot combine %q (%v) with %q (%v); convert one with text(...) or number(...)", a.name, a.kind, b.name, b.kind)
}
