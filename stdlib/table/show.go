package table

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// A table longer than rowsShown shows only its two ends, and one wider than columnsShown its left.
const (
	rowsShown    = 40
	rowsAtEnd    = 5
	columnsShown = 30
	ellipsis     = "…"
)

// A shownColumn is a column as it is displayed: its heading, then its cells.
type shownColumn struct {
	cells      []string
	alignRight bool
}

// shown formats what is displayed of the table, and notes its size if that is not all.
func (t *Table) shown() (columns []shownColumn, notes []string) {
	rows := firstRows(min(t.rows, rowsShown))
	if t.rows > rowsShown {
		rows = rows[:rowsAtEnd]
		for row := t.rows - rowsAtEnd; row < t.rows; row++ {
			rows = append(rows, int32(row))
		}
	}
	for _, c := range t.columns[:min(len(t.columns), columnsShown)] {
		cells := c.take(rows).formatted()
		if len(rows) < t.rows {
			cells = slices.Insert(cells, rowsAtEnd, ellipsis)
		}
		columns = append(columns, shownColumn{slices.Insert(cells, 0, printable(c.name)), c.kind == Number})
	}
	if len(rows) < t.rows || len(columns) < len(t.columns) || t.rows == 0 || len(columns) == 0 {
		notes = append(notes, fmt.Sprintf("%d rows × %d columns", t.rows, len(t.columns)))
	}
	if t.Simulated() {
		notes = append(notes, SimulatedNote)
	}
	return columns, notes
}

// printable keeps a value on one line, and terminal control codes out of it.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, spell.Clip(text))
}

func (c *Column) formatted() []string {
	decimals := decimalsFor(c.numbers)
	cells := make([]string, c.Len())
	for i := range cells {
		switch {
		case c.IsMissing(i):
			cells[i] = "NA"
		case c.kind == Number:
			cells[i] = formatNumber(c.numbers[i], decimals)
		default:
			cells[i] = printable(c.Text(i))
		}
	}
	return cells
}

// decimalsFor gives a column no decimals if it is whole, two if that loses nothing, or else three.
func decimalsFor(numbers []float64) int {
	decimals := 0
	for _, v := range numbers {
		if hundredths := v * 100; math.Abs(hundredths-math.Round(hundredths)) > 1e-9 {
			return 3
		}
		if v != math.Trunc(v) && !math.IsNaN(v) {
			decimals = 2
		}
	}
	return decimals
}

// formatNumber keeps the significant digits of a small value, such as a p value.
func formatNumber(v float64, decimals int) string {
	if size := math.Abs(v); size != 0 && size < 0.01 || size >= 1e15 {
		return strconv.FormatFloat(v, 'g', 3, 64)
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

// String lays the table out as aligned text. Of more than 40 rows it shows the first and last five.
func (t *Table) String() string {
	columns, notes := t.shown()
	var lines []string
	for i, c := range columns {
		if i == 0 {
			lines = make([]string, len(c.cells))
		}
		width := slices.Max(mapSlice(c.cells, utf8.RuneCountInString))
		if !c.alignRight {
			width = -width
		}
		for row, cell := range c.cells {
			lines[row] += fmt.Sprintf("%*s  ", width, cell)
		}
	}
	lines = append(lines, notes...)
	return strings.Join(mapSlice(lines, func(line string) string { return strings.TrimRight(line, " ") }), "\n")
}

// Display shows what [Table.String] does, as HTML and as text.
func (t *Table) Display() (display.Content, error) {
	columns, notes := t.shown()
	var page strings.Builder
	// The classes keep Jupyter from typesetting text between dollar signs.
	page.WriteString(`<table class="tex2jax_ignore mathjax_ignore">`)
	if len(columns) > 0 {
		page.WriteString("<thead>" + htmlRow(columns, 0, "th") + "</thead><tbody>")
		for row := 1; row < len(columns[0].cells); row++ {
			page.WriteString(htmlRow(columns, row, "td"))
		}
		page.WriteString("</tbody>")
	}
	page.WriteString("</table>")
	for _, note := range notes {
		page.WriteString("<p>" + note + "</p>")
	}
	return display.Content{Data: map[string]any{"text/html": page.String(), "text/plain": t.String()}}, nil
}

func htmlRow(columns []shownColumn, row int, tag string) string {
	cells := mapSlice(columns, func(c shownColumn) string {
		side := "left"
		if c.alignRight {
			side = "right"
		}
		return fmt.Sprintf(`<%s style="text-align:%s">%s</%[1]s>`, tag, side, html.EscapeString(c.cells[row]))
	})
	return "<tr>" + strings.Join(cells, "") + "</tr>"
}

// Display shows the column as a table.
func (c *Column) Display() (display.Content, error) { return New(c).Display() }

// String lays the column out as [Table.String] does.
func (c *Column) String() string { return New(c).String() }

// Display shows the keys of the groups.
func (g *Groups) Display() (display.Content, error) { return g.Keys().Display() }
