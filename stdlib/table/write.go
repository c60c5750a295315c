package table

import (
	"encoding/csv"
	"io"
	"strings"
)

func (t *Table) writeDelimited(w io.Writer, separator rune) error {
	writer := csv.NewWriter(w)
	writer.Comma = separator
	fields := mapSlice(t.Names(), escapeFormula)
	if err := writer.Write(fields); err != nil {
		return err
	}
	for row := range t.rows {
		for i, c := range t.columns {
			fields[i] = c.written(row)
		}
		if err := writer.Write(fields); err != nil {
			return err
		}
	}
	writer.Flush()
	return writer.Error()
}

func (c *Column) written(row int) string {
	switch {
	case c.IsMissing(row):
		return "NA"
	case c.kind == Text:
		return escapeFormula(c.Text(row))
	}
	// A spreadsheet takes "+Inf" for a formula.
	return strings.TrimPrefix(c.Text(row), "+")
}

// isFormula looks past apostrophes, so that escaping can be undone whatever the text.
func isFormula(text string) bool {
	text = strings.TrimLeft(text, "' \t\r\n")
	return text != "" && strings.IndexByte("=+-@", text[0]) >= 0
}

func escapeFormula(text string) string {
	if isFormula(text) {
		return "'" + text
	}
	return text
}

func unescapeFormula(text string) string {
	if rest, ok := strings.CutPrefix(text, "'"); ok && isFormula(rest) {
		return rest
	}
	return text
}
