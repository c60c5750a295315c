package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// A rowShape is what the first rows of a file lead one to expect of all.
type rowShape struct {
	named     int  // the number of fields up to the last with a heading
	usual     int  // the number of fields, which is more if rows end in a separator
	endsEmpty bool // the last column has gaps, which a value pushed to the right would fill unseen
}

func shapeOf(headings []heading, first []record, separator byte) rowShape {
	shape := rowShape{named: len(headings)}
	for shape.named > 1 && headings[shape.named-1].name == "" {
		shape.named--
	}
	if separator != ' ' {
		shape.usual, _ = commonest(first, func(r record) int { return len(r.fields) })
	}
	shape.usual = max(shape.usual, shape.named)
	shape.endsEmpty = slices.ContainsFunc(first, func(r record) bool { return r.extent < shape.named })
	return shape
}

// isPlain reports whether a row with one field for each heading needs no check.
func (l *layout) isPlain() bool {
	return l.usual == len(l.columns) && l.separator != ' ' && !slices.Contains(l.columns, nil)
}

// checkRow refuses a row with values that have no column, a note among the rows and, unless any
// length will do, a row whose values may not be in their own columns.
func (l *layout) checkRow(in *scanner, fields []span, anyLength bool) error {
	for i, field := range fields {
		if (i >= len(l.columns) || l.columns[i] == nil) && !in.isEmpty(field) {
			return fmt.Errorf("%q is in field %d, which has no heading; name that column, put quotes around a value that holds the separator, or give table.Skip(n) if the header is below line n",
				spell.Clip(in.field(field)), i+1)
		}
	}
	if len(fields) == 1 && len(l.columns) > 1 && (isProse(in.field(fields[0])) || strings.ContainsAny(in.field(fields[0]), separators)) {
		return fmt.Errorf("%q is one field, and the header has %d; complete or delete the line, or give table.Rows(n) to stop before it",
			spell.Clip(in.field(fields[0])), len(l.columns))
	}
	if l.separator == ' ' && in.isEmpty(fields[len(fields)-1]) && !in.isQuoted(fields[len(fields)-1]) {
		fields = fields[:len(fields)-1] // spaces end the line
	}
	if anyLength || l.isInPlace(len(fields), in.field(fields[len(fields)-1])) {
		return nil
	}
	return fmt.Errorf("the row has %d fields instead of %d, so it may be cut short or shifted; correct it, or give table.Ragged() if its first values are in the right columns",
		len(fields), l.usual)
}

// isInPlace reports whether a row of that many fields, with that last one, can only mean one thing.
func (l *layout) isInPlace(count int, last string) bool {
	switch {
	case count == l.usual:
		return true
	case count > l.usual:
		return !l.endsEmpty
	case count >= l.named:
		return last != "" // it lacks only the separator that ends other rows
	}
	// People leave out a last column of remarks. A number cannot have slipped out of that.
	return classify(last).form.isNumber() && l.headings[count-1].numbers &&
		!slices.ContainsFunc(l.headings[count:], func(h heading) bool { return h.numbers })
}
