package table

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

type jsonColumn struct {
	mixture
	next *jsonColumn // the one that came after it in the last record, as it probably will again
}

// add takes one value. A list or object stays JSON, as text.
func (c *jsonColumn) add(value jsontext.Value) {
	switch kind := value.Kind(); kind {
	case 'n':
		c.addText("")
	case 't', 'f':
		c.addNumber(Bool, truth(kind == 't'))
	case '0':
		if plain, ok := plainNumber(string(value)); ok {
			c.addNumber(Number, plain.number)
			return
		}
		number, _ := strconv.ParseFloat(string(value), 64) // too large a number is infinite
		if math.Abs(number) >= packed.MaxExact && !bytes.ContainsAny(value, ".eE") {
			c.addText(string(value))
		} else {
			c.addNumber(Number, number)
		}
	case '"':
		c.addText(string(unquoted(value)))
	default:
		compact := value.Clone()
		_ = compact.Compact(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // it has been checked
		c.addText(string(compact))
	}
}

// jsonRows gathers a row from each record, list of values or single value.
type jsonRows struct {
	name          string // of what has none of its own
	count, padded int
	all           []*jsonColumn
	byName        map[string]*jsonColumn
	last          *jsonColumn
	path          []byte
}

func newJSONRows(name string) *jsonRows {
	return &jsonRows{name: name, byName: map[string]*jsonColumn{}, last: &jsonColumn{}}
}

func (rows *jsonRows) addList(r *jsonReader) {
	for r.bracket(); r.more(); {
		rows.add(r)
	}
}

func (rows *jsonRows) add(r *jsonReader) {
	switch r.PeekKind() {
	case '{':
		rows.addFields(r, 0, 0)
	case '[':
		if r.bracket(); r.PeekKind() == '{' {
			for r.more() {
				rows.addFields(r, 0, 0)
				rows.count++
			}
			return
		}
		for k := 0; r.more(); k++ {
			rows.cell(strconv.AppendInt(append(append(rows.path[:0], rows.name...), '_'), int64(k+1), 10)).add(r.value())
		}
	default:
		rows.cell([]byte(rows.name)).add(r.value())
	}
	rows.count++
}

// addFields names the fields of a nested object as in "response.Q0", of which path has the start.
func (rows *jsonRows) addFields(r *jsonReader, start, depth int) {
	if r.PeekKind() != '{' {
		value := r.value()
		fail("a list of records also has %s", spell.Clip(string(value)))
	}
	for r.bracket(); r.more(); {
		if rows.path = append(rows.path[:start], unquoted(r.value())...); r.PeekKind() == '{' && depth < maxJSONDepth {
			rows.path = append(rows.path, '.')
			rows.addFields(r, len(rows.path), depth+1)
		} else {
			rows.cell(rows.path).add(r.value())
		}
	}
}

// cell returns the named column, ready for this row's value.
func (rows *jsonRows) cell(name []byte) *jsonColumn {
	c := rows.last.next
	if c == nil || c.name != string(name) {
		if c = rows.byName[string(name)]; c == nil {
			const longestName = 10_000
			if len(name) > longestName {
				fail("the name %q has more than %d bytes", spell.Clip(string(name)), longestName)
			}
			c = &jsonColumn{mixture: mixture{name: string(name)}}
			rows.byName[c.name], rows.all = c, append(rows.all, c)
		}
	}
	if rows.last.next, rows.last = c, c; c.len() > rows.count {
		fail("record %d has %q twice", rows.count+1, spell.Clip(c.name))
	}
	rows.pad(c)
	return c
}

func (rows *jsonRows) pad(c *jsonColumn) {
	rows.padded += rows.count - c.len()
	checkCells(rows.padded, len(rows.all))
	c.padTo(rows.count)
}

func (rows *jsonRows) columns() []*Column {
	// What is null in some records and an object in others is not also a column.
	parents, lacking := map[string]bool{}, rows.padded
	for _, c := range rows.all {
		parents[c.name[:max(0, strings.LastIndex(c.name, "."))]] = true
		lacking += rows.count - c.len()
	}
	checkCells(lacking, len(rows.all))
	columns := []*Column{}
	for _, c := range rows.all {
		if c.padTo(rows.count); !parents[c.name] || c.kinds != [3]bool{} {
			columns = append(columns, c.column())
		}
	}
	return columns
}

// writeJSON writes a record for each row: in a list, or each on a line of its own.
func (t *Table) writeJSON(w io.Writer, asLines bool) error {
	out, columns := bufio.NewWriter(w), t.Columns()
	start, between, end := "[\n", ",\n", "\n]\n"
	if asLines {
		start, between, end = "", "\n", "\n"
	}
	line := []byte(start)
	for row := range t.Len() {
		if row > 0 {
			line = append(line, between...)
		}
		line = append(line, '{')
		for i, c := range columns {
			if i > 0 {
				line = append(line, ',')
			}
			line = c.appendJSON(append(appendQuoted(line, c.Name()), ':'), row)
		}
		_, _ = out.Write(append(line, '}')) // Flush reports any error
		line = line[:0]
	}
	_, _ = out.Write(append(line, end...))
	return out.Flush()
}

func appendQuoted(line []byte, text string) []byte {
	line, _ = jsontext.AppendQuote(line, text) // it fails only on what is not UTF-8, which Write refuses
	return line
}

func (c *Column) appendJSON(line []byte, row int) []byte {
	switch {
	case c.IsMissing(row):
		return append(line, "null"...)
	case c.Kind() == Text:
		return appendQuoted(line, c.Text(row))
	case c.Kind() == Bool:
		return strconv.AppendBool(line, c.Float(row) != 0)
	}
	switch number := c.Float(row); {
	case math.IsInf(number, 1):
		return append(line, jsonInfinity...)
	case math.IsInf(number, -1):
		return append(line, "-"+jsonInfinity...)
	case number == math.Trunc(number) && math.Abs(number) < packed.MaxExact:
		return strconv.AppendFloat(line, number, 'f', -1, 64)
	default:
		return strconv.AppendFloat(line, number, 'g', -1, 64)
	}
}
