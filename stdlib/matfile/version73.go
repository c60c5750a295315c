package matfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
	"github.com/sheen-lab/sheen/stdlib/matfile/internal/hdf5"
)

// A hierarchy is a file of version 7.3: HDF5, with attributes that say what MATLAB makes of each
// group and dataset.
type hierarchy struct {
	*hdf5.File
	budget *packed.Budget
	open   []int // the addresses of the values that are being read, outermost first
}

// A node is a group or dataset with MATLAB's attributes.
type node struct {
	*hdf5.Object
	attributes map[string]*hdf5.Data
	class      string
}

// Values of the attribute MATLAB_object_decode.
const (
	decodeFunction = 1
	decodeOpaque   = 3
)

func (s *source) readVersion73() (*Value, error) {
	file, err := hdf5.Open(s.file, s.size, s.budget)
	if err != nil {
		return nil, err
	}
	h := &hierarchy{File: file, budget: s.budget, open: []int{file.Root}}
	root, err := h.node(file.Root)
	if err != nil {
		return nil, err
	}
	links, err := root.members()
	if err != nil {
		return nil, err
	}
	var names []string
	var values []*Value
	var store *Value
	for _, link := range links {
		if link.Name == "#subsystem#" {
			subsystem, _ := h.value(link.Address) // without it the objects are unreadable, and say so
			store = subsystem.property("MCOS")
		} else if link.Name != "#refs#" && s.wants(link.Name) {
			value, err := h.value(link.Address)
			if err != nil {
				return nil, inVariable(link.Name, err)
			}
			names, values = append(names, link.Name), append(values, value)
		}
	}
	return withObjects(newFile(names, values), store, s.budget), nil
}

func (h *hierarchy) node(address int) (n node, err error) {
	if n.Object, err = h.Object(address); err != nil {
		return n, err
	}
	if n.attributes, err = n.Attributes(func(name string) bool { return strings.HasPrefix(name, "MATLAB_") }); err != nil {
		return n, err
	}
	class, err := n.texts("MATLAB_class")
	n.class = entry(class, 0)
	return n, err
}

func (n node) texts(attribute string) ([]string, error) {
	if data := n.attributes[attribute]; data != nil {
		return data.Texts()
	}
	return nil, nil
}

// number returns an attribute, or 0 if there is none.
func (n node) number(attribute string) int {
	if data := n.attributes[attribute]; data != nil {
		numbers, _ := data.Numbers()
		return entry(integers(numbers), 0)
	}
	return 0
}

// members returns the links in the order of a struct's fields, and otherwise by name.
func (n node) members() ([]hdf5.Link, error) {
	fields, err := n.texts("MATLAB_fields")
	if err != nil {
		return nil, err
	}
	places := map[string]int{}
	for i, field := range fields {
		places[field] = i - len(fields)
	}
	links, err := n.Links()
	slices.SortFunc(links, func(a, b hdf5.Link) int {
		return cmp.Or(places[a.Name]-places[b.Name], strings.Compare(a.Name, b.Name))
	})
	return links, err
}

func (h *hierarchy) value(address int) (*Value, error) {
	switch _, err := h.budget.Spend(4*valueSize, 1); {
	case err != nil:
		return nil, err
	case address == 0:
		return empty(), nil
	case address < 0:
		return unreadable("link", "it only points to another path or file"), nil
	case slices.Contains(h.open, address):
		return nil, errors.New("a cell or struct contains itself")
	case len(h.open) > MaxDepth:
		return nil, errTooDeep
	}
	h.open = append(h.open, address)
	defer func() { h.open = h.open[:len(h.open)-1] }()
	n, err := h.node(address)
	var v *Value
	if err == nil {
		v, err = h.content(n)
	}
	switch {
	case errors.Is(err, hdf5.ErrUnsupported):
		return unreadable(cmp.Or(n.class, "unknown"), err.Error()), nil
	case err == nil && n.number("MATLAB_object_decode") == decodeOpaque && n.class != "FileWrapper__":
		v.class = "uint32"
		object := foreignObject(n.class)
		object.items = []*Value{v}
		return object, nil
	}
	return v, err
}

func (h *hierarchy) content(n node) (*Value, error) {
	switch {
	case n.class == "function_handle" || n.number("MATLAB_object_decode") == decodeFunction:
		return functionHandle(), nil
	case n.attributes["MATLAB_sparse"] != nil:
		return h.sparse(n)
	case !n.IsDataset():
		return h.group(n)
	}
	data, err := n.Read()
	if err != nil {
		return nil, err
	}
	v := &Value{class: n.class, shape: trimShape(packed.Reversed(data.Shape))}
	v.real, v.imaginary = data.Numbers()
	switch class := data.Type.Class; {
	case n.number("MATLAB_empty") != 0:
		return h.emptyArray(n, v.real)
	case class == hdf5.Reference:
		v.kind, v.class = Cell, "cell"
		for _, address := range data.References() {
			item, err := h.value(address)
			if err != nil {
				return nil, err
			}
			v.items = append(v.items, item)
		}
	case class == hdf5.Text:
		v.kind, v.class = Strings, "string"
		v.texts, err = data.Texts()
	case class == hdf5.Boolean || n.class == "logical":
		v.kind, v.class = Logical, "logical"
	case n.class == "char":
		v.kind = Char
	case n.class == "":
		v.class = classOf(v.real.Type)
	}
	return v, err
}

func classOf(t packed.Type) string {
	switch {
	case t.Kind == packed.Signed:
		return fmt.Sprint("int", 8*t.Size)
	case t.Kind == packed.Unsigned:
		return fmt.Sprint("uint", 8*t.Size)
	case t.Size < 8:
		return "single"
	}
	return "double"
}

// emptyArray reads a dataset that holds only the size of an array without content.
func (h *hierarchy) emptyArray(n node, lengths packed.Numbers) (*Value, error) {
	if n.class == "canonical empty" {
		return empty(), nil
	} else if lengths.Len() > maxAxes {
		return nil, errCutShort
	}
	v := empty()
	v.class, v.shape = n.class, trimShape(integers(lengths))
	v.kind = map[string]Kind{"logical": Logical, "char": Char, "cell": Cell, "struct": Struct}[n.class]
	count, err := h.budget.Spend(valueSize, v.shape...)
	if err != nil {
		return nil, err
	}
	if v.kind == Struct {
		v.fields, err = n.texts("MATLAB_fields")
	}
	if count > 0 && (v.kind != Struct || len(v.fields) > 0) {
		return nil, errCutShort
	}
	return v, err
}

// group reads a struct. Each member of a struct array has no class, and refers to that field of every element.
func (h *hierarchy) group(n node) (*Value, error) {
	links, err := n.members()
	if err != nil {
		return nil, err
	}
	v := newStruct(cmp.Or(n.class, "struct"), nil, nil)
	isArray := n.class != "" && len(links) > 0
	for _, link := range links {
		member, err := h.value(link.Address)
		if err != nil {
			return nil, err
		}
		v.fields, v.items = append(v.fields, link.Name), append(v.items, member)
		if isArray = isArray && member.kind == Cell && slices.Equal(member.shape, v.items[0].shape); isArray {
			described, err := h.node(link.Address)
			isArray = err == nil && described.class == ""
		}
	}
	if isArray {
		members := v.items
		v.shape, v.items = members[0].shape, nil
		for element := range v.Len() {
			for _, member := range members {
				v.items = append(v.items, member.items[element])
			}
		}
	}
	return v, nil
}

func (h *hierarchy) sparse(n node) (*Value, error) {
	parts, err := h.group(n)
	if err != nil {
		return nil, err
	}
	rows, values := parts.property("ir").real, parts.property("data")
	if _, err := h.budget.Spend(sparseEntrySize, max(rows.Len(), values.real.Len())); err != nil {
		return nil, err
	}
	return fromColumns(n.class, n.number("MATLAB_sparse"), rows, parts.property("jc").real, values.real, values.imaginary)
}
