package npy

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

const (
	shownRows    = 8
	shownColumns = 8
)

// String gives the shape and the top left corner of the values. It is what a notebook shows.
func (a *Array) String() string {
	if len(a.Shape) == 0 && len(a.Data) == 1 {
		return fmt.Sprint(a.Data[0])
	}
	var text strings.Builder
	fmt.Fprintf(&text, "array of shape %v\n", a.Shape)
	if len(a.Data) > 0 {
		grid := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
		width := a.Shape[len(a.Shape)-1]
		if a.Fields != nil {
			fmt.Fprintln(grid, cutRow("%s\t", a.Fields))
		}
		rows := len(a.Data) / width
		for row := range min(rows, shownRows) {
			fmt.Fprintln(grid, cutRow("%.5g\t", a.Data[row*width:(row+1)*width]))
		}
		_ = grid.Flush() // a strings.Builder cannot fail
		if rows > shownRows {
			fmt.Fprintf(&text, "… %d more rows", rows-shownRows)
		}
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func cutRow[T any](format string, values []T) string {
	var row strings.Builder
	for _, value := range values[:min(len(values), shownColumns)] {
		fmt.Fprintf(&row, format, value)
	}
	if len(values) > shownColumns {
		row.WriteString("…\t")
	}
	return row.String()
}
