package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/table/internal/workbook"
)

const allSheets = "*"

// A sheetText is a worksheet as TSV, so that the rules for CSV find its header and its kinds.
type sheetText struct{ name, text string }

func readWorkbooks(paths []string, settings readSettings) (t *Table, rowsOfFile []int, err error) {
	books := make([][]sheetText, len(paths))
	err = parallel.For(context.Background(), len(paths), func(i int) (err error) {
		books[i], err = readWorkbook(paths[i], settings)
		return inFile(paths[i], err)
	})
	if err != nil {
		return nil, nil, err
	}
	var places, names, texts []string
	var fileOfSheet []int
	for i, book := range books {
		for _, s := range book {
			places, fileOfSheet = append(places, fmt.Sprintf("%s, sheet %q", paths[i], s.name)), append(fileOfSheet, i)
			names, texts = append(names, s.name), append(texts, s.text)
		}
	}
	settings.separator = '\t'
	t, rowsOfSheet, err := readDelimitedText(places, texts, settings)
	if err != nil {
		return nil, nil, err
	}
	rowsOfFile = make([]int, len(paths))
	for i, rows := range rowsOfSheet {
		rowsOfFile[fileOfSheet[i]] += rows
	}
	if len(settings.sheets) > 1 || slices.Contains(settings.sheets, allSheets) {
		t = withSource(t, runs(Texts("sheet", names...), rowsOfSheet))
	}
	return t, rowsOfFile, nil
}

func readWorkbook(path string, settings readSettings) ([]sheetText, error) {
	file, size, err := packed.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	book, err := workbook.Open(file, size)
	if err != nil {
		return nil, err
	}
	names := mapSlice(book.Sheets, func(s workbook.Sheet) string { return s.Name })
	chosen := slices.DeleteFunc(slices.Clone(book.Sheets), func(s workbook.Sheet) bool { return s.Hidden })
	if settings.sheets != nil && !slices.Contains(settings.sheets, allSheets) {
		chosen = nil
		for _, name := range settings.sheets {
			i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
			if i < 0 {
				return nil, fmt.Errorf("there is no sheet %q%s", name, spell.Suggest(name, names))
			}
			chosen = append(chosen, book.Sheets[i])
		}
	}
	var texts, notes []sheetText
	for _, s := range chosen {
		grid, err := book.Read(s, settings.skip)
		text := ""
		if err == nil && len(grid) > 0 {
			convert := asTSV
			if book.Own && settings.skip <= 0 && settings.header == nil && settings.decimal != ',' {
				convert = asExactTSV
			}
			if text, err = convert(grid, settings); settings.sheets == nil && grid.Width()-grid.Margin() == 1 {
				notes = append(notes, sheetText{s.Name, text})
			} else {
				texts = append(texts, sheetText{s.Name, text})
			}
		}
		if isAmbiguous := settings.sheets == nil && len(texts) > 1; err != nil && !isAmbiguous {
			return nil, fmt.Errorf("sheet %q: %w", s.Name, err)
		}
	}
	if texts == nil {
		texts = notes
	}
	if texts == nil {
		return nil, errors.New("there is no table: the sheet is empty")
	} else if settings.sheets == nil && len(texts) > 1 {
		return nil, fmt.Errorf("several of the sheets %s have tables; give table.Sheet(%q), or table.Sheet(%q) to stack them all",
			spell.Clip(quoteAll(names)), texts[0].name, allSheets)
	}
	return texts, nil
}

// asTSV has a line for each row, so that messages give the sheet's own numbers.
func asTSV(grid workbook.Grid, settings readSettings) (string, error) {
	width, margin, areIDs := grid.Width(), grid.Margin(), idColumns(grid)
	var text strings.Builder
	for row, cells := range grid {
		if len(cells) > 0 {
			_, first := grid.Filled(row)
			start := min(margin, first)
			for column := start; column < start+width-margin; column++ {
				cell := grid.At(row, column)
				if cell.Kind == workbook.Uncalculated && settings.rows < 0 {
					return "", fmt.Errorf("the formula in %s was saved without its value; open the workbook in a spreadsheet and save it again, or give table.Rows(n) to stop before it", workbook.CellName(row, column))
				}
				if column > start {
					text.WriteByte('\t')
				}
				text.WriteString(tsvField(cell, areIDs[column] || settings.text != nil, settings.decimal))
			}
		}
		text.WriteByte('\n')
	}
	return text.String(), nil
}

// asExactTSV is for a sheet that Write made, whose header and kinds need no guessing.
func asExactTSV(grid workbook.Grid, _ readSettings) (string, error) {
	var text strings.Builder
	err := Try(func() error {
		columns := make([]*Column, grid.Width())
		for i := range columns {
			columns[i] = exactColumn(grid, i)
		}
		return New(columns...).writeDelimited(&text, '\t')
	})
	return text.String(), err
}

func exactColumn(grid workbook.Grid, column int) *Column {
	m := mixture{name: grid.At(0, column).Text}
	for row := 1; row < len(grid); row++ {
		cell := grid.At(row, column)
		switch number, _ := parseNumber(cell.Text); {
		case cell.Kind == workbook.Boolean:
			m.addNumber(Bool, number)
		case cell.Kind != workbook.Text || cell.Text == "Inf" || cell.Text == "-Inf":
			m.addNumber(Number, number)
		default:
			m.addText(cell.Text)
		}
	}
	return m.column()
}

// isLongWhole reports whether CSV would take a number for an id.
func isLongWhole(cell workbook.Cell) bool {
	return len(cell.Text) > 15 && cell.Kind == workbook.Number && !strings.ContainsAny(cell.Text, ".eE")
}

// idColumns finds the columns with digits that a number would not keep.
func idColumns(grid workbook.Grid) []bool {
	areIDs := make([]bool, grid.Width())
	for _, cells := range grid {
		for column, cell := range cells {
			if isLongWhole(cell) {
				number, _ := parseNumber(cell.Text)
				areIDs[column] = areIDs[column] || strconv.FormatFloat(number, 'f', -1, 64) != cell.Text
			}
		}
	}
	return areIDs
}

func tsvField(cell workbook.Cell, keepDigits bool, decimal rune) string {
	switch {
	case cell.Kind == workbook.Uncalculated:
		return "#VALUE!"
	case cell.Kind == workbook.Boolean:
		return strings.ToUpper(strconv.FormatBool(cell.Text == "1"))
	case isLongWhole(cell) && !keepDigits:
		return cell.Text + "e0"
	case cell.Kind == workbook.Number && decimal == ',':
		return strings.Replace(cell.Text, ".", ",", 1)
	case cell.Kind == workbook.Number:
		return cell.Text
	}
	if isGuarded(cell.Text) {
		cell.Text = "'" + cell.Text
	}
	if strings.ContainsAny(cell.Text, "\"\t\r\n") {
		return quote(cell.Text)
	}
	return cell.Text
}

func (t *Table) writeWorkbook(w io.Writer) error {
	columns := t.Columns()
	if len(columns) == 0 {
		return errNoColumns
	}
	return workbook.Write(w, 1+t.Len(), func(row int) []workbook.Cell {
		if row == 0 {
			return mapSlice(t.Names(), func(name string) workbook.Cell { return workbook.Cell{Text: name} })
		}
		cells := mapSlice(columns, func(c *Column) workbook.Cell { return c.workbookCell(row - 1) })
		if cmp.Or(cells...) == (workbook.Cell{}) { // readers pass over an empty row
			cells[0] = workbook.Cell{Text: "#N/A", Kind: workbook.Gap}
		}
		return cells
	})
}

func (c *Column) workbookCell(row int) workbook.Cell {
	switch {
	case c.IsMissing(row):
		return workbook.Cell{}
	case c.Kind() == Text:
		return workbook.Cell{Text: c.Text(row)}
	case c.Kind() == Bool:
		return workbook.Cell{Text: fmt.Sprint(c.Float(row)), Kind: workbook.Boolean}
	case math.IsInf(c.Float(row), 0):
		return workbook.Cell{Text: strings.TrimPrefix(c.Text(row), "+")}
	}
	return workbook.Cell{Text: string(c.appendJSON(nil, row)), Kind: workbook.Number}
}
