package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// needQuotes are the characters for which a field is written in quotes, whatever the separator.
const needQuotes = separators + "\"\r\n"

// A writtenColumn is a column with its name and words as they stand in a file.
type writtenColumn struct {
	*Column
	heading, missing string
	fields           []string // for each word
}

// writeDelimited writes the table so that reading gives it back. Where reading would guess wrongly,
// it adds quotes, which other programs ignore, and only where those cannot say it an apostrophe.
func (t *Table) writeDelimited(w io.Writer, separator rune) error {
	columns, err := t.forWriting(byte(separator))
	if err != nil {
		return err
	}
	headings := mapSlice(columns, func(c writtenColumn) string { return c.heading })
	if _, err := io.WriteString(w, strings.Join(headings, string(separator))+"\n"); err != nil {
		return err
	}
	// A last row that seems to sum up the others is shown to be meant by quotes that the cell above lacks.
	label, lastLabel := summaryLabel(t, 0, t.rows), ""
	if label != nil {
		lastLabel = label.Text(t.rows - 1)
		if above := columns[t.index(label.name)].appendCell(nil, t.rows-2); isInQuotes(string(above)) {
			lastLabel = "'" + lastLabel
		}
	}
	blocks, height := make([][]byte, 16), max(1, grain/len(columns))
	for start := 0; start < t.rows; start += len(blocks) * height {
		rows := min(t.rows-start, len(blocks)*height)
		parallel.Spans(rows, height, func(from, to int) {
			block := blocks[from/height][:0]
			for row := start + from; row < start+to; row++ {
				for i := range columns {
					if row == t.rows-1 && t.columns[i] == label {
						block = append(block, quote(lastLabel)...)
					} else {
						block = columns[i].appendCell(block, row)
					}
					block = append(block, byte(separator))
				}
				block[len(block)-1] = '\n'
			}
			blocks[from/height] = block
		})
		for _, block := range blocks[:(rows+height-1)/height] {
			if bytes.IndexByte(block, 0) >= 0 {
				return errors.New("some text has a zero byte, which a text file cannot hold")
			}
			if _, err := w.Write(block); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *writtenColumn) appendCell(line []byte, row int) []byte {
	switch {
	case c.IsMissing(row):
		return append(line, c.missing...)
	case c.kind == Text:
		return append(line, c.fields[c.codes[row]]...)
	case c.kind == Bool:
		return append(line, c.Text(row)...)
	case math.IsInf(c.numbers[row], 1):
		return append(line, "Inf"...) // a spreadsheet takes "+Inf" for a formula
	}
	return appendNumber(line, c.numbers[row])
}

func (t *Table) forWriting(separator byte) ([]writtenColumn, error) {
	if len(t.columns) == 0 || len(t.columns) > MaxColumns {
		return nil, fmt.Errorf("a file has from 1 to %d columns, and the table has %d", MaxColumns, len(t.columns))
	}
	field := func(text string, guard bool) string {
		if guard || needsGuard(text) {
			text = "'" + text
		}
		if strings.ContainsAny(text, needQuotes) || strings.HasSuffix(text, " ") {
			return quote(text)
		}
		return text
	}
	columns := mapSlice(t.columns, func(c *Column) writtenColumn {
		heading := field(c.name, false)
		// It could be taken for a comment, or for several names.
		if strings.HasPrefix(c.name, "#") || len(t.columns) == 1 && strings.Contains(c.name, " ") {
			heading = inQuotes(heading)
		}
		return writtenColumn{Column: c.compact(), heading: heading, missing: "NA"}
	})
	disguised := mapSlice(columns, writtenColumn.isDisguised)
	// A header that looks like data is shown to be one by quotes that the cell below lacks.
	if value, found := t.valueInHeader(); found {
		if i := slices.IndexFunc(firstRows(len(columns)), func(i int32) bool {
			c := columns[i]
			return !disguised[i] && !isInQuotes(c.heading) && (t.rows == 0 || !isInQuotes(field(c.Text(0), false)))
		}); i >= 0 {
			columns[i].heading = quote(columns[i].heading)
		} else if isGuarded("'" + value) {
			columns[t.index(value)].heading = quote("'" + value)
		}
	}
	// Quotes mark a column as text only beside a name that has none.
	selective := slices.ContainsFunc(firstRows(len(columns)), func(i int32) bool { return !disguised[i] && !isInQuotes(columns[i].heading) })
	for i := range columns {
		c := &columns[i]
		byQuotes := disguised[i] && selective && !slices.ContainsFunc(c.words, func(word string) bool { return strings.ContainsAny(word, string(separator)+"\"\r\n") })
		c.fields = mapSlice(c.words, func(text string) string {
			f := classify(text).form
			return field(text, f == nothing || disguised[i] && !byQuotes && f != word)
		})
		if byQuotes {
			c.heading, c.missing, c.fields = inQuotes(c.heading), `""`, mapSlice(c.fields, inQuotes)
		}
	}
	return columns, nil
}

func (t *Table) valueInHeader() (string, bool) {
	return valueAmong(t.Names(), mapSlice(firstRows(min(t.rows, sampleSize-1)), func(row int32) record {
		return record{fields: mapSlice(t.columns, func(c *Column) string { return c.Text(int(row)) })}
	}))
}

// isDisguised reports whether the column is text that would not be read as text.
func (c writtenColumn) isDisguised() bool {
	if c.kind != Text {
		return false
	}
	kind, ok := censusOf(c.codes, mapSlice(c.words, func(text string) form {
		if f := classify(text).form; f != nothing && !needsGuard(text) {
			return f
		}
		return word
	})).kind()
	return kind != Text || !ok
}

func quote(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

func isInQuotes(field string) bool { return strings.HasPrefix(field, `"`) }

// inQuotes quotes a field unless it has quotes already.
func inQuotes(field string) string {
	if isInQuotes(field) {
		return field
	}
	return quote(field)
}
