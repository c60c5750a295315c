package display

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

const (
	shownRows    = 10
	shownColumns = 8
)

// matrix is the part of gonum's mat.Matrix that showing one needs.
type matrix interface {
	Dims() (rows, columns int)
	At(row, column int) float64
}

func formatMatrix(m matrix) string {
	rows, columns := m.Dims()
	return Grid(fmt.Sprintf("%d × %d matrix", rows, columns), rows, columns, m.At)
}

// Grid writes the top left corner of a grid of numbers under a heading, to five significant digits.
func Grid(heading string, rows, columns int, at func(row, column int) float64) string {
	var text strings.Builder
	fmt.Fprintln(&text, heading)
	grid := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	for row := range min(rows, shownRows) {
		for column := range min(columns, shownColumns) {
			fmt.Fprintf(grid, "%.5g\t", at(row, column))
		}
		if columns > shownColumns {
			fmt.Fprint(grid, "…\t")
		}
		fmt.Fprintln(grid)
	}
	_ = grid.Flush() // a strings.Builder cannot fail
	if rows > shownRows {
		fmt.Fprintf(&text, "… %d more rows", rows-shownRows)
	}
	return strings.TrimRight(text.String(), "\n")
}
