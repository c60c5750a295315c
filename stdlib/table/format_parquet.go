package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

var errParquetDamaged = errors.New("the file is cut short or damaged")

func readParquet(path string, members []string) (t *Table, err error) {
	stored, size, err := packed.Open(path)
	if err != nil {
		return nil, err
	}
	defer stored.Close()
	// The library trusts what it reads, and panics on some damage.
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			panic(cause)
		default:
			t, err = nil, fmt.Errorf("%w (%v)", errParquetDamaged, cause)
		}
	}()
	if err := checkFooter(stored, size); err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(stored, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(1<<16))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errParquetDamaged, err)
	}
	leaves, err := chooseLeaves(leavesOf(file.Root()), members)
	if err != nil {
		return nil, err
	}
	budget := packed.NewBudget(size)
	rows := checkRows(int(file.NumRows()))
	if _, err := budget.Spend(4, rows, len(leaves)); err != nil {
		return nil, err
	}
	columns := make([]*Column, len(leaves))
	err = parallel.For(context.Background(), len(leaves), func(i int) (err error) {
		if err = checkPages(stored, file, leaves[i].Index(), budget); err == nil {
			columns[i], err = readLeaf(leaves[i], rows)
		}
		if err != nil {
			return fmt.Errorf("column %q: %w", spell.Clip(leafName(leaves[i])), err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return New(columns...), nil
}

func leavesOf(node *parquet.Column) (leaves []*parquet.Column) {
	for _, child := range node.Columns() {
		if child.Leaf() {
			leaves = append(leaves, child)
		}
		leaves = append(leaves, leavesOf(child)...)
	}
	return leaves
}

// leafName leaves out the levels with which Parquet wraps a list.
func leafName(leaf *parquet.Column) string {
	name := strings.Join(leaf.Path(), ".")
	if leaf.MaxRepetitionLevel() > 0 {
		return strings.NewReplacer(".list.element", "", ".list.item", "", ".key_value", "").Replace(name)
	}
	return name
}

func chooseLeaves(leaves []*parquet.Column, members []string) (chosen []*parquet.Column, err error) {
	if members == nil {
		return leaves, nil
	}
	for _, member := range members {
		found := slices.DeleteFunc(slices.Clone(leaves), func(leaf *parquet.Column) bool { return !strings.HasPrefix(leafName(leaf)+".", member+".") })
		if chosen = append(chosen, found...); len(found) == 0 {
			return nil, fmt.Errorf("there is no column %q%s", member, spell.Suggest(member, mapSlice(leaves, leafName)))
		}
	}
	return chosen, nil
}

// orderedGroup keeps the columns in their order, which a [parquet.Group] would sort.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func (t *Table) writeParquet(w io.Writer) error {
	const groupRows, batchRows = 1 << 20, 1 << 12
	columns := t.Columns()
	if len(columns) == 0 {
		return errNoColumns
	}
	root, values := orderedGroup{Group: parquet.Group{}}, make([]func(row int) parquet.Value, len(columns))
	for i, c := range columns {
		var node parquet.Node
		node, values[i] = forParquet(c)
		name := c.Name()
		root.Group[name] = parquet.Optional(node)
		root.fields = append(root.fields, parquet.Group{name: root.Group[name]}.Fields()...)
	}
	writer := parquet.NewWriter(w, parquet.NewSchema("table", root), parquet.Compression(&parquet.Snappy))
	batch := make([]parquet.Value, 0, batchRows)
	for first := 0; first < t.Len(); first += groupRows {
		for i, c := range columns {
			for row, end := first, min(t.Len(), first+groupRows); row < end; row++ {
				if c.IsMissing(row) {
					batch = append(batch, parquet.NullValue().Level(0, 0, i))
				} else {
					batch = append(batch, values[i](row).Level(0, 1, i))
				}
				if len(batch) == batchRows || row == end-1 {
					if _, err := writer.ColumnWriters()[i].WriteRowValues(batch); err != nil {
						return err
					}
					batch = batch[:0]
				}
			}
		}
		if err := writer.Flush(); err != nil {
			return err
		}
	}
	return writer.Close()
}

// Were this a method, every cell that has a table would compile the generic code in Parquet's types.
func forParquet(c *Column) (parquet.Node, func(row int) parquet.Value) {
	switch {
	case c.Kind() == Text:
		return parquet.Encoded(parquet.String(), &parquet.RLEDictionary), func(row int) parquet.Value {
			return parquet.ByteArrayValue([]byte(c.Text(row)))
		}
	case c.Kind() == Bool:
		return parquet.Leaf(parquet.BooleanType), func(row int) parquet.Value { return parquet.BooleanValue(c.Float(row) != 0) }
	case c.isWhole():
		return parquet.Int(64), func(row int) parquet.Value { return parquet.Int64Value(int64(c.Float(row))) }
	}
	return parquet.Leaf(parquet.DoubleType), func(row int) parquet.Value { return parquet.DoubleValue(c.Float(row)) }
}
