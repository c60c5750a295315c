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
	label := summaryLabel(t, 0, t.rows)
	blocks, height := make([][]byte, 16), max(1, grain/len(columns))
	for start := 0; start < t.rows; start += len(blocks) * height {
		rows := min(t.rows-start, len(blocks)*height)
		parallel.Spans(rows, height, func(from, to int) {
			block := blocks[from/height][:0]
			for row := start + from; row < start+to; row++ {
				for i := range columns {
					if row == t.rows-1 && t.columns[i] == label {
						block = append(block, quote(label.Text(row))...)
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
	special := separators + "\"\r\n"
	if len(t.columns) == 1 {
		special += " "
	}
	field := func(text string, guard bool) string {
		if guard || needsGuard(text) {
			text = "'" + text
		}
		if strings.ContainsAny(text, special) || strings.HasSuffix(text, " ") || strings.HasPrefix(text, "#") {
			return quote(text)
		}
		return text
	}
	top := t.Head(sampleSize - 1)
	below := mapSlice(firstRows(top.rows), func(row int32) record {
		return record{fields: mapSlice(top.columns, func(c *Column) string { return c.Text(int(row)) })}
	})
	value, likeData := valueAmong(t.Names(), below)
	columns := mapSlice(t.columns, func(c *Column) writtenColumn {
		return writtenColumn{Column: c.compact(), heading: field(c.name, false), missing: "NA"}
	})
	for i, c := range columns {
		if likeData && (c.name == value || c.kind != Text) {
			columns[i].heading = inQuotes(c.heading)
		}
	}
	disguised := mapSlice(columns, writtenColumn.isDisguised)
	// Quotes mark a column as text only beside a name that has none.
	selective := slices.ContainsFunc(firstRows(len(columns)), func(i int32) bool { return !disguised[i] && !strings.HasPrefix(columns[i].heading, `"`) })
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

// inQuotes quotes a field unless it has quotes already.
func inQuotes(field string) string {
	if strings.HasPrefix(field, `"`) {
		return field
	}
	return quote(field)
}
