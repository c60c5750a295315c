package table

import (
	"encoding/csv"
	"fmt"
	"strings"
)

// readDelimited reads CSV or TSV files as one table, deciding kinds over all of them together.
// It also returns the number of rows from each.
func readDelimited(paths []string, options []ReadOption) (*Table, []int, error) {
	cells, err := readFiles(paths, options)
	if err != nil {
		return nil, nil, err
	}
	counts := make([]int, len(paths))
	for _, o := range cells.origins {
		counts[o.file]++
	}
	t, err := cells.table()
	return t, counts, err
}

// readCells finds the table in the rows of a spreadsheet, as in a CSV file. Numbers have a decimal point.
func readCells(path string, rows [][]string, options []ReadOption) (*Table, error) {
	cells, err := readFiles(nil, append([]ReadOption{Decimal('.'), Separator(',')}, options...))
	if err != nil {
		return nil, err
	}
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	var text strings.Builder
	writer := csv.NewWriter(&text)
	for _, row := range rows {
		_ = writer.Write(append(row[:len(row):len(row)], make([]string, width-len(row))...)) // memory does not fail
	}
	writer.Flush()
	if err := cells.add(path, text.String()); err != nil {
		return nil, fmt.Errorf("table: %s: %w", path, err)
	}
	return cells.table()
}
