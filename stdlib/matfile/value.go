// Package matfile reads MATLAB's .mat files, of every version from 4 to 7.3, and writes version 7.
//
// [Read] returns the file as a struct of its variables, which displays as a listing. [Value.Get]
// follows a path in MATLAB's own notation, and other methods turn what it finds into Go values:
//
//	rt := file.Get("results(2).rt").Floats()
//
// Those methods chain, so they panic with an error when a name is misspelt or a value is of another
// kind. [Value.Lookup] and [Value.Kind] ask without a panic. For a table, see table.Read and
// table.FromMAT.
package matfile

import (
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

// Kind is what a value holds.
type Kind uint8

// The kinds of value.
const (
	Numeric    Kind = iota // also a duration, in seconds
	Logical                // true and false, as 1 and 0
	Char                   // rows of characters
	Strings                // a string array; also a categorical one, and a datetime in ISO 8601
	Cell                   // values of any kind
	Struct                 // also a file, a table with its columns as fields, and an object with its properties
	Sparse                 // see [Value.Sparse]
	Unreadable             // such as a function handle; see [Value.Err]
)

// A Value is a MATLAB array. It never changes.
type Value struct {
	path  string // how it was reached, for messages
	kind  Kind
	class string
	shape []int

	real, imaginary packed.Numbers // as the file stores them; of Char, the codes
	texts           []string       // of Strings
	fields          []string
	items           []*Value // of Cell; of Struct, all fields of one element and then of the next
	sparse          *SparseMatrix
	problem         string // of Unreadable
}

// Limits on what is read.
const (
	MaxDepth = 200 // of cells and structs inside each other
	maxAxes  = 64
	maxItems = 1 << 40
	// valueSize is about the memory that a Value takes.
	valueSize = 256
)

var errTooDeep = fmt.Errorf("cells or structs are nested more than %d deep", MaxDepth)

const fileClass = "file"

// empty is MATLAB's [].
func empty() *Value {
	return &Value{class: "double", shape: []int{0, 0}, real: packed.Numbers{Type: packed.Float64}}
}

func newStruct(class string, fields []string, items []*Value) *Value {
	return &Value{kind: Struct, class: class, shape: []int{1, 1}, fields: fields, items: items}
}

func unreadable(class, problem string) *Value {
	return &Value{kind: Unreadable, class: class, shape: []int{1, 1}, problem: problem}
}

func functionHandle() *Value {
	return unreadable("function_handle", "only MATLAB can run it; save func2str of it to keep its text")
}

func foreignObject(class string) *Value {
	return unreadable(class, "only MATLAB knows its layout; save it there as numbers, a cellstr or a struct")
}

// Kind returns what the value holds.
func (v *Value) Kind() Kind { return v.kind }

// Class returns what MATLAB's class function would, such as "double", "cell" or "table".
func (v *Value) Class() string { return v.class }

// Shape returns what MATLAB's size function would, except that a table is 1×1, as a struct of columns.
func (v *Value) Shape() []int { return slices.Clone(v.shape) }

// Len returns the number of elements.
func (v *Value) Len() int {
	count, _ := packed.Count(v.shape, maxItems)
	return count
}

// Names returns the variables of a file or the fields of a struct, in the order in which they were saved.
func (v *Value) Names() []string { return slices.Clone(v.fields) }

// IsComplex reports whether the numbers have an imaginary part.
func (v *Value) IsComplex() bool {
	return v.imaginary.Size > 0 || v.sparse != nil && v.sparse.Imaginary != nil
}

// Path returns how the value was reached from its file, such as "results(2).rt".
func (v *Value) Path() string { return v.path }

// Err says why a value is [Unreadable] and what to do about it. It is nil for any other value.
func (v *Value) Err() error {
	if v.kind != Unreadable {
		return nil
	}
	return fmt.Errorf("matfile: %s, of class %s, cannot be read: %s", v.name(), v.class, v.problem)
}

// Items returns the contents of a cell array, or each element of a struct array as a struct, with
// the first index changing fastest.
func (v *Value) Items() []*Value {
	v.require("cells or structs", Cell, Struct)
	items := make([]*Value, v.Len())
	for i := range items {
		if v.kind == Cell {
			items[i] = v.items[i].at(fmt.Sprintf("%s{%d}", v.path, i+1))
		} else {
			items[i] = v.take([]int{i}, []int{1, 1})
			items[i].path = fmt.Sprintf("%s(%d)", v.path, i+1)
		}
	}
	return items
}

// Fields returns the value of each of [Value.Names], as [Value.Get] would.
func (v *Value) Fields() []*Value {
	v.require("a struct", Struct)
	fields := make([]*Value, len(v.fields))
	for i := range fields {
		fields[i] = v.field(i)
	}
	return fields
}

func (v *Value) at(path string) *Value {
	placed := *v
	placed.path = path
	return &placed
}

func (v *Value) name() string {
	switch {
	case v.path != "":
		return v.path
	case v.class == fileClass:
		return "the file"
	}
	return "the value"
}

// mismatch is the error for a value that is not what the caller took it for.
func (v *Value) mismatch(wanted string) error {
	if v.kind == Unreadable {
		return v.Err()
	}
	return fmt.Errorf("matfile: %s is %s, not %s", v.name(), v.describe(), wanted)
}

func (v *Value) require(wanted string, kinds ...Kind) {
	if !slices.Contains(kinds, v.kind) {
		panic(v.mismatch(wanted))
	}
}
