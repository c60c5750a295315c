package workbook

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Kind is what a cell holds.
type Kind uint8

// The kinds of cell.
const (
	Text         Kind = iota // also an error such as #DIV/0!, and a date in ISO 8601
	Number                   // with a decimal point and every digit that was stored
	Boolean                  // 0 or 1
	Gap                      // #N/A
	Uncalculated             // a formula that was saved without its value
)

// A Cell is a value as text. An empty one is the zero Cell.
type Cell struct {
	Text string
	Kind Kind
}

// A Grid is the rows of a sheet, each up to its last cell that is not empty.
type Grid [][]Cell

// A span is a block of merged cells, counted from 0 and with both ends included.
type span struct{ top, left, bottom, right int }

// cellSize is about the memory that a cell takes until it is in a table.
const cellSize = 32

// Read returns the cells of a sheet, with merged ones resolved. The first skip rows are left empty.
func (b *Book) Read(sheet Sheet, skip int) (Grid, error) {
	var grid Grid
	var spans []span
	row, column := 0, 0 // counted from 1, and implied where the file leaves them out
	err := b.scan(sheet.part, func(e element) (err error) {
		switch e.Name.Local {
		case "row":
			given, _ := strconv.Atoi(e.get("r"))
			row, column = cmp.Or(given, row+1), 0
		case "mergeCell":
			first, last, _ := strings.Cut(e.get("ref"), ":")
			left, top := position(first)
			if right, bottom := position(last); top > skip && left > 0 && bottom >= top && right >= left {
				spans = append(spans, span{top - 1, left - 1, bottom - 1, right - 1})
			}
		case "c":
			givenColumn, givenRow := position(e.get("r"))
			row, column = cmp.Or(givenRow, row), cmp.Or(givenColumn, column+1)
			cell, err := b.cell(e)
			if err != nil || row < 1 || row > maxRows || column > maxColumns {
				return fmt.Errorf("the cell in row %d and column %d is damaged", row, column)
			} else if row > skip && cell != (Cell{}) {
				return b.put(&grid, row-1, column-1, cell)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(spans, func(a, b span) int { return a.top - b.top })
	if err := b.merge(grid, spans); err != nil {
		return nil, err
	}
	_, err = b.budget.Spend(cellSize/4, len(grid), grid.Width())
	return grid, err
}

// position reads a name such as "B3". What is not there is 0.
func position(name string) (column, row int) {
	letters := 0
	for ; letters < min(len(name), 4) && name[letters] >= 'A'; letters++ {
		column = 26*column + int(name[letters]&0x1f)
	}
	row, _ = strconv.Atoi(name[letters:])
	return column, row
}

func (b *Book) cell(e element) (Cell, error) {
	kind := e.get("t")
	style, _ := strconv.Atoi(cmp.Or(e.get("s"), "0"))
	text, isFormula, err := e.content()
	switch {
	case err != nil:
		return Cell{}, err
	case text == "" && isFormula && kind != "str":
		return Cell{Kind: Uncalculated}, nil
	case text == "":
		return Cell{}, nil
	case kind == "s":
		i, err := strconv.Atoi(text)
		if err != nil || i < 0 || i >= len(b.shared) {
			return Cell{}, strconv.ErrRange
		}
		text = b.shared[i]
	case kind == "b":
		if text == "0" || text == "false" {
			return Cell{"0", Boolean}, nil
		}
		return Cell{"1", Boolean}, nil
	case kind == "e" && text == "#N/A":
		return Cell{text, Gap}, nil
	case kind == "" || kind == "n":
		if style >= 0 && style < len(b.styles) && b.styles[style] != asNumber {
			if moment, ok := b.moment(text, b.styles[style]); ok {
				return Cell{Text: moment}, nil
			}
		}
		return Cell{text, Number}, nil
	}
	if !b.Own {
		text = strings.TrimSpace(text)
	}
	return Cell{Text: text}, nil
}

func (b *Book) put(grid *Grid, row, column int, cell Cell) error {
	*grid = append(*grid, make(Grid, max(0, row+1-len(*grid)))...)
	cells := (*grid)[row]
	added := max(0, column+1-len(cells))
	if _, err := b.budget.Spend(1, (1+added)*cellSize+len(cell.Text)); err != nil {
		return err
	}
	cells = append(cells, make([]Cell, added)...)
	cells[column], (*grid)[row] = cell, cells
	return nil
}

// Width returns the length of the longest row.
func (g Grid) Width() (width int) {
	for _, row := range g {
		width = max(width, len(row))
	}
	return width
}

// At returns a cell, which is empty outside the grid.
func (g Grid) At(row, column int) Cell {
	if row < len(g) && column < len(g[row]) {
		return g[row][column]
	}
	return Cell{}
}

// Filled returns the number of cells in a row that are not empty, and the column of the first.
func (g Grid) Filled(row int) (count, first int) {
	for column, cell := range slices.Backward(g[row]) {
		if cell != (Cell{}) {
			count, first = count+1, column
		}
	}
	return count, first
}

// Margin returns the number of empty columns left of the table. A title may stand in them.
func (g Grid) Margin() int {
	margin := -1
	for row := range g {
		if count, first := g.Filled(row); (count > 1 || count == 1 && (margin >= 0 || row == len(g)-1)) && (margin < 0 || first < margin) {
			margin = first
		}
	}
	return max(margin, 0)
}
