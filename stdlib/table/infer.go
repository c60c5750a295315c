package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

var (
	// Programs write these for a missing value of any kind.
	alwaysMissing = []string{"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>"}
	// These are missing among numbers or booleans, but could be labels among text. "none" is not
	// one of them: beside 1 and 2 it is as often a level of a factor.
	placeholders = []string{"None", "null", "NULL", "na", ".", "--", "[]"}
)

func (s *sheet) isMissing(cell string) bool {
	return slices.Contains(alwaysMissing, cell) || slices.Contains(s.missing, cell)
}

// table decides what each column holds.
func (s *sheet) table() (*Table, error) {
	for _, name := range s.text {
		if s.byName[name] == nil {
			names := mapSlice(s.columns, func(c *rawColumn) string { return c.name })
			return nil, fmt.Errorf("table: %s has no column %q%s", s.files[0].path, name, spell.Suggest(name, names))
		}
	}
	columns := make([]*Column, len(s.columns))
	var marks decimalMarks
	for i, raw := range s.columns {
		raw.padTo(len(s.origins))
		var err error
		if columns[i], err = s.convert(raw, &marks); err != nil {
			return nil, err
		}
	}
	if err := s.checkMarks(marks); err != nil {
		return nil, err
	}
	return New(columns...), nil
}

// A census is what a column's cells look like.
type census struct {
	values                             []float64
	numbers, bools, words, placeholder int
	hasID                              bool
	firstNotNumber                     place
	marks                              decimalMarks
}

func (s *sheet) takeCensus(raw *rawColumn) census {
	c := census{values: slices.Repeat([]float64{math.NaN()}, len(raw.ends))}
	for row := range c.values {
		cell, here := raw.cell(row), place{raw, row}
		if s.isMissing(cell) {
			continue
		}
		switch value := classify(cell); {
		case value.form == id:
			c.hasID = true
			return c
		case value.form != word:
			c.values[row] = value.number
			c.numbers++
			c.marks.see(value.form, here)
		case slices.Contains(placeholders, cell):
			c.placeholder++
		case strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false"):
			c.values[row] = truth(strings.EqualFold(cell, "true"))
			c.bools++
			c.firstNotNumber.note(here)
		default:
			c.words++
			c.firstNotNumber.note(here)
		}
	}
	return c
}

func (s *sheet) convert(raw *rawColumn, marks *decimalMarks) (*Column, error) {
	if slices.Contains(s.text, raw.name) {
		return raw.asText(func(cell string) bool { return slices.Contains(s.missing, cell) }), nil
	}
	c := s.takeCensus(raw)
	switch others := c.bools + c.words; {
	case c.hasID:
	case others == 0 && (c.numbers > 0 || c.placeholder == 0):
		marks.point.merge(c.marks.point)
		marks.comma.merge(c.marks.comma)
		return &Column{name: raw.name, numbers: c.values}, nil
	case c.bools > 0 && c.numbers+c.words == 0:
		return &Column{name: raw.name, kind: Bool, numbers: c.values}, nil
	case c.numbers > others:
		cure := fmt.Sprintf("is not a number, as most of that column is; correct it, delete the line if it holds units, give table.Missing(%q)", spell.Clip(raw.cell(c.firstNotNumber.row)))
		return nil, s.errorAt(c.firstNotNumber, cure)
	}
	return raw.asText(s.isMissing), nil
}

func (c *rawColumn) asText(isMissing func(string) bool) *Column {
	var d dictionary
	codes := slices.Repeat([]int32{absent}, len(c.ends))
	for row := range codes {
		if cell := c.cell(row); !isMissing(cell) {
			codes[row] = d.code(unescapeFormula(cell))
		}
	}
	return &Column{name: c.name, kind: Text, codes: codes, words: d.words}
}

// A markUse is the evidence that a character is the decimal mark.
type markUse struct {
	first   place
	certain bool // some number with it cannot be a whole number with a thousands separator
}

func (m *markUse) merge(other markUse) {
	m.first.note(other.first)
	m.certain = m.certain || other.certain
}

type decimalMarks struct{ point, comma markUse }

func (m *decimalMarks) see(f form, at place) {
	use := &m.point
	if f == withComma {
		use = &m.comma
	}
	if f != whole && !use.certain {
		use.merge(markUse{at, !thousands.MatchString(at.column.cell(at.row))})
	}
}

// checkMarks refuses numbers whose point or comma may not be a decimal mark.
func (s *sheet) checkMarks(marks decimalMarks) error {
	point, comma := marks.point, marks.comma
	const (
		wrongMark = "does not have the decimal %s of the other numbers; correct it, leaving out any thousands separator"
		ambiguous = "may or may not have a decimal %s; give table.Decimal('%c') if it does"
	)
	switch {
	case comma.first.exists() && (s.decimal == '.' || s.decimal == 0 && point.certain):
		return s.errorAt(comma.first, fmt.Sprintf(wrongMark, "point"))
	case point.first.exists() && (s.decimal == ',' || comma.first.exists()):
		return s.errorAt(point.first, fmt.Sprintf(wrongMark, "comma"))
	case s.decimal != 0:
	// Between commas, "1,2" is as likely to be a list.
	case comma.first.exists() && (!comma.certain || s.fileOf(comma.first).separator == ','):
		return s.errorAt(comma.first, fmt.Sprintf(ambiguous, "comma", ','))
	// Semicolons come from the countries that write a thousand as 1.000.
	case point.first.exists() && !point.certain && s.fileOf(point.first).separator == ';':
		return s.errorAt(point.first, fmt.Sprintf(ambiguous, "point", '.'))
	}
	return nil
}
