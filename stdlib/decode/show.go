package decode

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/fig"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Table returns a row for each pair of different items, once: each column of Items for the earlier item and for the
// later one, as in "gloss_1" and "gloss_2", and then "dissimilarity". Without Items, they are numbered as "item".
func (r *RDM) Table() *table.Table {
	n := len(r.values)
	pairs := n * (n - 1) / 2
	sides, values := [2][]int{make([]int, 0, pairs), make([]int, 0, pairs)}, make([]float64, 0, pairs)
	for i := range n {
		for j := i + 1; j < n; j++ {
			sides[0], sides[1], values = append(sides[0], i), append(sides[1], j), append(values, r.values[j][i])
		}
	}
	var columns []*table.Column
	for _, c := range cmp.Or(r.Items, table.New(table.Range("item", n))).Columns() {
		for side, rows := range sides {
			columns = append(columns, table.New(c.Named(fmt.Sprint(c.Name(), "_", side+1))).Take(rows...).Columns()[0])
		}
	}
	return markedIf(r.simulated, table.New(append(columns, table.Numbers("dissimilarity", values...))...))
}

// Simulated reports whether the matrix came from a table that is [table.Table.Simulated].
func (r *RDM) Simulated() bool { return r.simulated }

// Figure returns the matrix as a heat map. Its axes name the items or, after [RDM.Sort], the levels of the first key.
// Past 1,000 items, each cell is the mean of a square of them.
func (r *RDM) Figure() *fig.Figure {
	n, names, shown := len(r.values), r.blocks, r
	if names == nil {
		names = r.Labels()
	}
	if size := (n + 999) / 1000; size > 1 {
		shown = &RDM{values: r.values.Coarse(size), simulated: r.simulated}
		var firsts []string
		for run := range slices.Chunk(names, size) {
			firsts = append(firsts, run[0])
		}
		names = firsts
	} else if slices.Equal(names, table.Range("item", n).Texts()) {
		names = nil // the axes then mark round numbers
	}
	return fig.Matrix(shown).Names(names, names).ColorLabel("dissimilarity (" + r.Measure + ")")
}

// Display shows the heat map.
func (r *RDM) Display() (display.Content, error) { return r.Figure().Display() }

// String describes the matrix, and gives its top left corner.
func (r *RDM) String() string {
	n := len(r.values)
	return display.Grid(fmt.Sprintf("Dissimilarities of %d items: %s", n, r.Measure), n, n, r.At)
}
