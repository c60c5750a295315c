package table

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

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
	words   []string  // distinct, and not all in use after a filter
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
	codes := mapSlice(values, d.code)
	return &Column{name: name, kind: Text, codes: codes, words: d.words}
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func mapSlice[From, To any](values []From, f func(From) To) []To {
	mapped := make([]To, len(values))
	for i, v := range values {
		mapped[i] = f(v)
	}
	return mapped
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

// A dictionary numbers distinct words in order of first appearance.
type dictionary struct {
	words []string
	codes map[string]int32
}

func (d *dictionary) code(word string) int32 {
	if word == "" {
		return absent
	}
	code, ok := d.codes[word]
	if !ok {
		if d.codes == nil {
			d.codes = map[string]int32{}
		}
		// The word may be a slice of a whole line of a file.
		word = strings.Clone(word)
		code = int32(len(d.words))
		d.codes[word] = code
		d.words = append(d.words, word)
	}
	return code
}

// recode returns the codes that a column's text has in this dictionary.
func (d *dictionary) recode(c *Column) []int32 {
	// A group's few rows still carry the words of the whole table.
	if c.kind == Text && len(c.codes) < len(c.words) {
		return mapSlice(c.Texts(), d.code)
	}
	return gather(mapSlice(c.words, d.code), c.codes, absent)
}

// Name returns the column's name.
func (c *Column) Name() string { return c.name }

// Named returns the same values under another name.
func (c *Column) Named(name string) *Column {
	named := *c
	named.name = name
	return &named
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
	v := c.numbers[i]
	if size := math.Abs(v); size >= 1 && size < 1e15 {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// Texts returns the values, each as [Column.Text] gives it.
func (c *Column) Texts() []string {
	texts := make([]string, c.Len())
	for i := range texts {
		texts[i] = c.Text(i)
	}
	return texts
}

// Levels returns the distinct values that are not missing, as text: words in order of first
// appearance, numbers and booleans in rising order. For each row it also returns the index of its
// level, or -1 where the value is missing.
func (c *Column) Levels() (levels []string, index []int) {
	p := partitionBy(c.Len(), []*Column{c})
	firsts := slices.DeleteFunc(slices.Clone(p.firsts), func(row int32) bool { return c.IsMissing(int(row)) })
	if c.kind != Text {
		slices.SortFunc(firsts, func(a, b int32) int { return cmp.Compare(c.numbers[a], c.numbers[b]) })
	}
	levelOfGroup := slices.Repeat([]int{absent}, len(p.firsts))
	for level, row := range firsts {
		levelOfGroup[p.ids[row]] = level
	}
	return c.take(firsts).Texts(), mapSlice(p.ids, func(id int32) int { return levelOfGroup[id] })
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

func gather[T any](values []T, rows []int32, missing T) []T {
	gathered := make([]T, len(rows))
	for i, row := range rows {
		if row == absent {
			gathered[i] = missing
		} else {
			gathered[i] = values[row]
		}
	}
	return gathered
}

// repeat returns the whole column n times over.
func (c *Column) repeat(n int) *Column {
	repeated := *c
	repeated.numbers, repeated.codes = slices.Repeat(c.numbers, n), slices.Repeat(c.codes, n)
	return &repeated
}

// blank returns n missing values.
func blank(name string, kind Kind, n int) *Column {
	return (&Column{name: name, kind: kind}).take(slices.Repeat([]int32{absent}, n))
}

func (c *Column) allMissing() bool {
	for i := range c.Len() {
		if !c.IsMissing(i) {
			return false
		}
	}
	return true
}

// concat puts columns end to end. A column without any value fits every kind.
func concat(name string, parts ...*Column) *Column {
	model := parts[max(0, slices.IndexFunc(parts, func(c *Column) bool { return !c.allMissing() }))]
	numbers, codes := make([][]float64, len(parts)), make([][]int32, len(parts))
	var d dictionary
	rows := 0
	for i, part := range parts {
		rows = checkRows(rows + part.Len())
		if part.kind != model.kind {
			if !part.allMissing() {
				fail("cannot combine %q (%v) with %q (%v); convert one with text(...) or number(...)",
					model.name, model.kind, part.name, part.kind)
			}
			part = blank(name, model.kind, part.Len())
		}
		numbers[i] = part.numbers
		codes[i] = d.recode(part)
	}
	return &Column{name, model.kind, slices.Concat(numbers...), slices.Concat(codes...), d.words}
}
