package matfile

import (
	"bytes"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

// MathWorks does not document how objects are saved. An object in a variable is only a list of
// numbers, which point into a store: a cell array whose first cell is a catalogue, whose last has
// each class's default properties, and whose others are the values of properties. The layout here is
// as the matio project (github.com/foreverallama/matio) describes it, and as files from MATLAB show it.

const referenceMark = 0xdd000000

type objectStore struct {
	cells  []*Value
	budget *packed.Budget

	names   []string // counted from 1
	classes []int    // four numbers each: namespace, name, and two unused
	objects []int    // six numbers each: class, two unused, list in saved, list in plain, one unused
	// Lists of properties, three numbers each: name, form and value. Those in saved came from a saveobj method.
	saved, plain [][]int

	made map[int]*Value // nil while it is being made
}

// withObjects puts objects in the place of the references to them.
func withObjects(file, store *Value, budget *packed.Budget) *Value {
	if store == nil || store.kind != Cell || len(store.items) < 3 {
		return file
	}
	s := &objectStore{cells: store.items, budget: budget, made: map[int]*Value{}}
	if !s.readCatalogue(store.items[0].real) {
		return file
	}
	return s.resolve(file, false, 0)
}

func (s *objectStore) readCatalogue(catalogue packed.Numbers) bool {
	catalogue.Type = packed.Type{Kind: packed.Unsigned, Size: 4, BigEndian: catalogue.BigEndian}
	if _, err := s.budget.Spend(valueSize/4, catalogue.Len()); err != nil {
		return false
	}
	words := integers(catalogue)
	if len(words) < 10 || words[0] < 2 || words[0] > 4 {
		return false
	}
	offsets := words[2:7]
	if offsets[0] < 40 || !slices.IsSorted(offsets) || offsets[4] > len(catalogue.Bytes) {
		return false
	}
	// Before the names come six or eight offsets, of which the last is the end.
	start := 40
	if words[7] == len(catalogue.Bytes) && words[8] > len(catalogue.Bytes) {
		start = 32
	}
	s.names = []string{""}
	for name := range bytes.SplitSeq(catalogue.Bytes[start:offsets[0]], []byte{0}) {
		s.names = append(s.names, string(name))
	}
	region := func(i int) []int { return words[offsets[i]/4 : offsets[i+1]/4] }
	s.classes, s.saved, s.objects, s.plain = region(0), propertyLists(region(1)), region(2), propertyLists(region(3))
	return true
}

func propertyLists(words []int) (lists [][]int) {
	for len(words) > 0 && 1+3*words[0] <= len(words) {
		end := 1 + 3*words[0]
		lists, words = append(lists, words[1:end]), words[min(len(words), end+end%2):]
	}
	return lists
}

func integers(numbers packed.Numbers) []int {
	values := make([]int, numbers.Len())
	for i := range values {
		values[i] = int(numbers.At(i))
	}
	return values
}

// entry is list[i], or the zero value where a damaged file points outside the list.
func entry[T any](list []T, i int) (value T) {
	if i >= 0 && i < len(list) {
		return list[i]
	}
	return value
}

// resolve replaces the references in v. Inside the store they are bare arrays of uint32.
func (s *objectStore) resolve(v *Value, inStore bool, depth int) *Value {
	if _, err := s.budget.Spend(valueSize/4, 1+len(v.items)); err != nil {
		return unreadable(v.class, err.Error())
	}
	var found *Value
	switch {
	case depth > 2*MaxDepth:
		return unreadable(v.class, errTooDeep.Error())
	case v.kind == Unreadable && len(v.items) == 1:
		found = s.follow(v.items[0], depth)
	case v.kind == Numeric && inStore:
		found = s.follow(v, depth)
	case v.kind == Cell || v.kind == Struct:
		found = v.at("")
		found.items = make([]*Value, len(v.items))
		for i, item := range v.items {
			found.items[i] = s.resolve(item, inStore, depth+1)
		}
	}
	if found == nil {
		return v
	}
	return found
}

// follow returns what a reference points to, or nil if it is none. A reference is the mark, the
// number of axes, their lengths, the number of each object, and that of their class.
func (s *objectStore) follow(reference *Value, depth int) *Value {
	if reference.class != "uint32" || reference.real.Len() < 5 || reference.real.At(0) != referenceMark {
		return nil
	}
	words := integers(reference.real)
	if words[1] < 2 || words[1] > min(maxAxes, len(words)-3) {
		return nil
	}
	shape, ids := words[2:2+words[1]], words[2+words[1]:len(words)-1]
	if count, ok := packed.Count(shape, len(ids)); !ok || count != len(ids) {
		return nil
	}
	if len(ids) == 1 {
		return s.object(ids[0], depth)
	}
	array := &Value{kind: Cell, class: "cell", shape: trimShape(shape)}
	for _, id := range ids {
		array.items = append(array.items, s.object(id, depth))
	}
	return array
}

func (s *objectStore) object(id, depth int) *Value {
	if id < 1 || id >= len(s.objects)/6 {
		return foreignObject("object")
	}
	record := s.objects[6*id:][:6]
	class := entry(s.names, entry(s.classes, 4*record[0]+1))
	if namespace := entry(s.names, entry(s.classes, 4*record[0])); namespace != "" {
		class = namespace + "." + class
	}
	if made, begun := s.made[id]; made != nil {
		return made
	} else if begun {
		return unreadable(class, "it is the object that holds it")
	}
	s.made[id] = nil
	list := entry(s.plain, record[4])
	if record[3] != 0 {
		list = entry(s.saved, record[3])
	}
	var names []string
	var values []*Value
	if defaults := entry(s.cells[len(s.cells)-1].items, record[0]); defaults != nil && defaults.kind == Struct && defaults.Len() == 1 {
		names, values = slices.Clone(defaults.fields), slices.Clone(defaults.items)
	}
	for property := range slices.Chunk(list, 3) {
		names, values = append(names, entry(s.names, property[0])), append(values, s.propertyValue(property[1], property[2]))
	}
	properties := s.resolve(newFile(names, values), true, depth+1)
	properties.class = class
	s.made[id] = familiar(properties, s.budget)
	return s.made[id]
}

func (s *objectStore) propertyValue(form, value int) *Value {
	switch cell := entry(s.cells, value+2); {
	case form == 0:
		return newText(entry(s.names, value))
	case form == 1 && cell != nil:
		return cell
	case form == 2:
		return newNumbers([]float64{float64(value)}, 1, 1)
	}
	return foreignObject("property")
}

// property returns a field of a single struct, or [] if there is none.
func (v *Value) property(name string) *Value {
	if v != nil && v.kind == Struct && v.Len() == 1 {
		if found := entry(v.items, slices.Index(v.fields, name)); found != nil {
			return found
		}
	}
	return empty()
}
