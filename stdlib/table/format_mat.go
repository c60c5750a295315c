package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
	"github.com/sheen-lab/sheen/stdlib/matfile"
)

// FromMAT makes a table of a MAT-file, or of values from one, side by side.
//
//   - A vector is a column, and a matrix x gives x_1, x_2 and so on. All must have one length.
//   - A single number or text is repeated in every row, and [] is missing.
//   - A struct or table gives its fields, under their own names unless two would be the same.
//   - A struct array has a row for each element, and a field of up to four numbers, such as a colour,
//     gives a column for each. If its fields are longer, each element gives that many rows, and a
//     column named after the array numbers the elements.
//   - A cell array is read like a matrix, and a first row of text above numbers names its columns.
//     Cells that hold structs or vectors are read like a struct array.
func FromMAT(values ...*matfile.Value) *Table { return new(matWalk).table(values...) }

func (w *matWalk) table(values ...*matfile.Value) *Table {
	var pieces []piece
	for _, v := range values {
		if v == nil {
			fail("FromMAT needs values, not nil")
		}
		// The name is the last field in the path.
		name := v.Path()[strings.LastIndex(v.Path(), ".")+1:]
		if before, _, found := strings.Cut(strings.ReplaceAll(name, "{", "("), "("); found && !strings.HasSuffix(before, " ") {
			name = before
		}
		pieces = append(pieces, w.pieces(v, cmp.Or(name, "value"))...)
	}
	return assemble(pieces)
}

func readMAT(path string, members []string) (*Table, error) {
	file, err := matfile.Read(path, mapSlice(members, func(member string) string { return member[:strings.IndexAny(member+".", ".({")] })...)
	if err != nil {
		return nil, err
	} else if members == nil {
		return (&matWalk{wholeFile: true}).table(file), nil
	}
	values := make([]*matfile.Value, len(members))
	for i, member := range members {
		if values[i], err = file.Lookup(member); err != nil {
			return nil, err
		}
	}
	return FromMAT(values...), nil
}

// A matWalk counts the values that it visits, since objects can share one any number of times.
type matWalk struct {
	visited   int
	wholeFile bool // so columns that share its memory keep nothing alive in vain
}

func (w *matWalk) pieces(v *matfile.Value, name string) []piece {
	const mostVisits = 10_000_000
	if w.visited++; w.visited > mostVisits {
		fail("%s is one of more than %d separate arrays", v.Path(), mostVisits)
	}
	shape := longAxes(v.Shape())
	switch kind := v.Kind(); {
	case kind == matfile.Unreadable:
		fail("%s, or give table.Member with the other variables", strings.TrimPrefix(v.Err().Error(), "matfile: "))
	case kind == matfile.Char:
		return []piece{single(Texts(name, v.Texts()...), v.Path())}
	case kind == matfile.Struct && v.Len() == 1:
		var pieces []piece
		names := v.Names()
		for i, field := range v.Fields() {
			pieces = append(pieces, w.pieces(field, names[i])...)
		}
		return pieces
	case kind == matfile.Struct:
		return w.records(v, name)
	case v.Len() == 0:
		return []piece{single(Numbers(name), v.Path())}
	case len(shape) > 2 || kind == matfile.Sparse:
		fail("%s, of size %v, is neither a vector nor a full matrix; give table.Member to leave it out, or to pick a part such as \"x(:, :, 1)\"", v.Path(), v.Shape())
	case kind == matfile.Cell:
		return w.cells(v, name, shape)
	}
	var pieces []piece
	for _, whole := range w.columns(v, name) {
		if len(shape) < 2 {
			pieces = append(pieces, single(whole, v.Path()))
			continue
		}
		checkCells(0, shape[1])
		rows := make([]int32, shape[0])
		for k := range shape[1] {
			for i := range rows {
				rows[i] = int32(k*shape[0] + i)
			}
			pieces = append(pieces, spread([]*Column{whole.take(rows).Named(numbered(whole.Name(), k))}, v.Path())...)
		}
	}
	return pieces
}

// columns returns all the elements of an array as one column, or as two if they are complex.
func (w *matWalk) columns(v *matfile.Value, name string) []*Column {
	switch {
	case v.Kind() == matfile.Strings:
		return []*Column{Texts(name, v.Texts()...)}
	case v.IsComplex():
		values := v.Complexes()
		return []*Column{
			Numbers(name+"_real", mapSlice(values, func(z complex128) float64 { return real(z) })...),
			Numbers(name+"_imag", mapSlice(values, func(z complex128) float64 { return imag(z) })...),
		}
	}
	floats := v.Floats
	if w.wholeFile {
		floats = v.SharedFloats
	}
	c := &Column{name: name, kind: matKind(v), numbers: floats()}
	if isID(v, c.numbers) {
		c = Texts(name, v.Texts()...)
	}
	return []*Column{c}
}

func matKind(v *matfile.Value) Kind {
	switch v.Kind() {
	case matfile.Logical:
		return Bool
	case matfile.Numeric:
		return Number
	}
	return Text
}

// isID reports whether integers have more digits than a number keeps.
func isID(v *matfile.Value, numbers []float64) bool {
	return strings.HasSuffix(v.Class(), "int64") && slices.ContainsFunc(numbers, func(number float64) bool { return math.Abs(number) >= packed.MaxExact })
}

// cellColumns makes columns of values that are each one text, or the same few numbers, or empty.
// Otherwise it returns nil.
func cellColumns(items []*matfile.Value, name string) []*Column {
	const widest = 4
	var mixtures []mixture
	for row, item := range items {
		var numbers []float64
		var texts []string
		switch kind := item.Kind(); {
		case item.Len() == 0:
			continue
		case kind == matfile.Char || kind == matfile.Strings:
			texts = item.Texts()
		case kind > matfile.Logical || item.Len() > widest || item.IsComplex():
			return nil
		default:
			if numbers = item.Floats(); isID(item, numbers) {
				numbers, texts = nil, item.Texts()
			}
		}
		if mixtures == nil {
			mixtures = make([]mixture, min(len(numbers)+len(texts), widest))
		}
		if len(numbers)+len(texts) != len(mixtures) {
			return nil
		}
		for k := range mixtures {
			if mixtures[k].padTo(row); texts != nil {
				mixtures[k].addText(texts[k])
			} else {
				mixtures[k].addNumber(matKind(item), numbers[k])
			}
		}
	}
	columns := make([]*Column, max(1, len(mixtures)))
	columns[0] = blank(name, Number, len(items))
	for k := range mixtures {
		if mixtures[k].name = name; len(mixtures) > 1 {
			mixtures[k].name = numbered(name, k)
		}
		mixtures[k].padTo(len(items))
		columns[k] = mixtures[k].column()
	}
	return columns
}

// fieldPieces returns a row for each of some structs, given each field's values in them, or nil
// if one of those does not fit in a row.
func (w *matWalk) fieldPieces(v *matfile.Value, names []string) (pieces []piece) {
	for _, name := range names {
		// A name that is empty, or reads as a path, leads somewhere else.
		field, err := v.Lookup(name)
		if err != nil || name != matName(name) {
			return nil
		}
		items := field.Items()
		w.visited += len(items)
		var found []piece
		if columns := cellColumns(items, name); columns != nil {
			found = mapSlice(columns, func(c *Column) piece { return piece{c, field.Path(), v.Path() + "." + c.Name(), false} })
		} else if inner := sharedFields(items); inner != nil && w.visited < maxCells/8 {
			found = w.fieldPieces(field, inner)
		}
		if found == nil {
			return nil
		}
		pieces = append(pieces, found...)
	}
	return pieces
}

// sharedFields returns the fields of values that are all single structs with the same ones, or nil.
func sharedFields(items []*matfile.Value) []string {
	names := items[0].Names()
	if slices.ContainsFunc(items, func(item *matfile.Value) bool { return item.Len() != 1 || !slices.Equal(item.Names(), names) }) {
		return nil
	}
	return names
}

func (w *matWalk) records(v *matfile.Value, name string) []piece {
	if v.Len() == 0 {
		return mapSlice(v.Names(), func(field string) piece { return single(Numbers(field), v.Path()+"."+field) })
	} else if pieces := w.fieldPieces(v, v.Names()); pieces != nil || len(v.Names()) == 0 {
		return pieces
	}
	return w.stacked(v, v.Items(), name, name)
}

// stacked puts the tables of some values below one another, after a column that numbers them.
func (w *matWalk) stacked(v *matfile.Value, items []*matfile.Value, name, counterName string) []piece {
	tables := mapSlice(items, func(item *matfile.Value) *Table {
		if item.Len() == 0 {
			return New()
		}
		return assemble(w.pieces(item, name))
	})
	stacked, numbers := stackLoosely(tables), make([]int, len(items))
	for i := range numbers {
		numbers[i] = i + 1
	}
	counter := piece{runs(Ints(counterName, numbers...), mapSlice(tables, (*Table).Len)), v.Path(), v.Path() + "_index", false}
	return append([]piece{counter}, spread(stacked.Columns(), v.Path())...)
}

func (w *matWalk) cells(v *matfile.Value, name string, shape []int) []piece {
	items := v.Items()
	if len(shape) < 2 {
		if len(items) == 1 {
			return w.pieces(items[0], name)
		} else if columns := cellColumns(items, name); columns != nil {
			return mapSlice(columns, func(c *Column) piece { return single(c, v.Path()) })
		} else if pieces := w.fieldPieces(v, sharedFields(items)); pieces != nil {
			return pieces
		}
		return w.stacked(v, items, name, name+"_index")
	}
	byColumn := slices.Collect(slices.Chunk(items, shape[0]))
	checkCells(0, len(byColumn))
	isText := func(item *matfile.Value) bool { return item.Kind() == matfile.Char && len(item.Texts()) == 1 }
	hasHeader := !slices.ContainsFunc(byColumn, func(column []*matfile.Value) bool { return !isText(column[0]) }) &&
		slices.ContainsFunc(items, func(item *matfile.Value) bool { return item.Len() > 0 && matKind(item) != Text })
	var pieces []piece
	for k, column := range byColumn {
		heading := numbered(name, k)
		if hasHeader {
			heading, column = cmp.Or(column[0].Text(), heading), column[1:]
		}
		columns := cellColumns(column, heading)
		if columns == nil {
			fail("the cells of %s hold arrays; pick one with table.Member(%q)", v.Path(), v.Path()+"{1, 1}")
		}
		pieces = append(pieces, spread(columns, v.Path())...)
	}
	return pieces
}

func (t *Table) writeMAT(path string) error {
	var pairs []any
	original := map[string]string{}
	for _, c := range t.Columns() {
		name := matName(c.Name())
		if other, taken := original[name]; taken {
			return fmt.Errorf("table: cannot write %s: MATLAB would call both %q and %q %s; rename one", path, other, c.Name(), name)
		}
		original[name] = c.Name()
		switch {
		case c.Kind() == Text:
			pairs = append(pairs, name, c.Texts())
		case c.Kind() == Bool && !c.hasMissing():
			pairs = append(pairs, name, mapSlice(c.floats(), func(value float64) bool { return value != 0 }))
		default:
			pairs = append(pairs, name, c.floats())
		}
	}
	return matfile.Write(path, pairs[0].(string), pairs[1], pairs[2:]...)
}

// matName makes a name that MATLAB allows, much as its makeValidName does.
func matName(name string) string {
	isLetter := func(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
	name = strings.Map(func(r rune) rune {
		if isLetter(r) || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
	if strings.IndexFunc(name, isLetter) != 0 {
		name = "x" + name
	}
	return name[:min(len(name), matfile.MaxNameLength)]
}
