package matfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// Get is like [Value.Lookup], but panics with the error.
func (v *Value) Get(path string) *Value {
	found, err := v.Lookup(path)
	if err != nil {
		panic(err)
	}
	return found
}

// Lookup follows a path in MATLAB's notation, in which indices count from 1:
//
//	stimList.condition   results(2).rt   names{end}   scores(:, 2:4)
//
// A field of a struct array, such as results.rt, is a cell array of that field in every element.
// The error for an unknown name suggests the nearest one.
func (v *Value) Lookup(path string) (*Value, error) {
	for rest := strings.TrimSpace(path); rest != ""; {
		var err error
		if bracket := strings.IndexByte("({", rest[0]); bracket >= 0 {
			end := strings.IndexByte(rest, ")}"[bracket])
			if end < 0 {
				return nil, fmt.Errorf("matfile: the path %q has a bracket that is not closed", spell.Clip(path))
			}
			v, err = v.index(rest[:end+1])
			rest = rest[end+1:]
		} else {
			rest = strings.TrimPrefix(rest, ".")
			end := v.nameLength(rest)
			v, err = v.member(rest[:end])
			rest = rest[end:]
		}
		if err != nil {
			return nil, err
		}
	}
	return v, nil
}

// nameLength finds the end of the first name in a path. A table's column may be named "rt (s)".
func (v *Value) nameLength(path string) int {
	length := strings.IndexAny(path+".", ".({")
	for _, name := range v.fields {
		if rest, ok := strings.CutPrefix(path, name); ok && strings.IndexAny(rest+".", ".({") == 0 {
			length = max(length, len(name))
		}
	}
	return length
}

func (v *Value) member(name string) (*Value, error) {
	if v.kind == Cell && len(v.items) > 0 {
		members := &Value{path: v.path + "." + name, kind: Cell, class: "cell", shape: v.shape}
		for _, item := range v.Items() {
			member, err := item.member(name)
			if err != nil {
				return nil, err
			}
			members.items = append(members.items, member)
		}
		return members, nil
	}
	if v.kind != Struct {
		return nil, v.mismatch(fmt.Sprintf("a struct with a field %q", spell.Clip(name)))
	}
	i := slices.Index(v.fields, name)
	if i < 0 {
		return nil, fmt.Errorf("matfile: %s has no %q%s", v.name(), spell.Clip(name), spell.Suggest(name, v.fields))
	}
	return v.field(i), nil
}

func (v *Value) field(i int) *Value {
	path := strings.TrimPrefix(v.path+"."+v.fields[i], ".")
	if v.Len() == 1 {
		return v.items[i].at(path)
	}
	gathered := &Value{path: path, kind: Cell, class: "cell", shape: v.shape, items: make([]*Value, v.Len())}
	for element := range gathered.items {
		gathered.items[element] = v.items[element*len(v.fields)+i]
	}
	return gathered
}

// index applies subscripts with their brackets, such as "(2, :)" or "{3}".
func (v *Value) index(bracketed string) (*Value, error) {
	switch {
	case bracketed[0] == '{' && v.kind != Cell:
		return nil, v.mismatch("a cell array")
	case v.kind == Sparse:
		return nil, v.mismatch("a full array; use Sparse")
	case v.kind == Unreadable:
		return nil, v.Err()
	case v.class == "table" || v.class == "timetable":
		return nil, v.mismatch("an array; name a column first")
	}
	subscripts := strings.Split(bracketed[1:len(bracketed)-1], ",")
	positions, shape, step := []int{0}, []int{}, 1
	for axis, subscript := range subscripts {
		length := 1
		if axis == len(subscripts)-1 {
			length = v.Len() / step // the last subscript runs over all the axes that are left
		} else if axis < len(v.shape) {
			length = v.shape[axis]
		}
		first, last, ok := parseRange(subscript, length)
		if !ok || v.Len() == 0 {
			return nil, fmt.Errorf("matfile: %s is %s, and has no %s; an index is a number from 1, end, a range such as 2:4, or a colon",
				v.name(), v.describe(), spell.Clip(bracketed))
		}
		var wider []int
		for i := first - 1; i < last; i++ {
			for _, position := range positions {
				wider = append(wider, position+i*step)
			}
		}
		positions, shape, step = wider, append(shape, last-first+1), step*length
	}
	if len(shape) == 1 {
		if shape = append(shape, 1); v.shape[1] == v.Len() && strings.TrimSpace(subscripts[0]) != ":" {
			slices.Reverse(shape)
		}
	}
	found := v.take(positions, trimShape(shape))
	if bracketed[0] == '{' && len(positions) == 1 {
		found = found.items[0]
	}
	return found.at(v.path + bracketed), nil
}

func parseRange(subscript string, length int) (first, last int, ok bool) {
	if strings.TrimSpace(subscript) == ":" {
		return 1, length, true
	}
	bound := func(text string) int {
		if text = strings.TrimSpace(text); text == "end" {
			return length
		}
		number, _ := strconv.Atoi(text) // 0 is out of range
		return number
	}
	from, to, isRange := strings.Cut(subscript, ":")
	if !isRange {
		to = from
	}
	first, last = bound(from), bound(to)
	return first, last, first >= 1 && first <= last && last <= length
}

// trimShape gives a shape at least two axes, and no length of 1 at its end beyond those.
func trimShape(shape []int) []int {
	for len(shape) < 2 {
		shape = append(shape, 1)
	}
	for len(shape) > 2 && shape[len(shape)-1] == 1 {
		shape = shape[:len(shape)-1]
	}
	return shape
}

func (v *Value) take(positions, shape []int) *Value {
	taken := *v
	taken.shape, taken.texts = shape, pick(v.texts, positions)
	taken.real, taken.imaginary = v.real.Take(positions), v.imaginary.Take(positions)
	width := len(v.fields)
	if v.kind == Cell {
		width = 1
	}
	taken.items = nil
	for _, position := range positions {
		taken.items = append(taken.items, v.items[position*width:(position+1)*width]...)
	}
	return &taken
}
