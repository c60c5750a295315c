package table

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// table reads the cells and decides what each column holds.
func (s *sheet) table() (*Table, error) {
	if err := s.matchColumns(); err != nil {
		return nil, err
	}
	if err := s.load(); err != nil {
		return nil, err
	}
	columns := make([]*Column, len(s.columns))
	for i, raw := range s.columns {
		var err error
		if columns[i], err = s.convert(raw); err != nil {
			return nil, err
		}
	}
	if err := s.checkMarks(); err != nil {
		return nil, err
	}
	t := New(columns...)
	return t, s.checkLastRows(t)
}

// A vocabulary is the distinct fields of a column, as what they say and how they are written.
type vocabulary struct {
	words   []string
	forms   []form
	changed bool // so that two may now be the same
}

func (s *sheet) vocabularyOf(raw *rawColumn) vocabulary {
	words := raw.takeWords()
	v := vocabulary{words: words, forms: make([]form, len(words))}
	verbatim := slices.Contains(s.text, raw.name)
	var changed atomic.Bool
	parallel.Spans(len(v.words), grain/8, func(from, to int) {
		for i := from; i < to; i++ {
			if s.missing == nil && isPlainWord(v.words[i]) {
				continue
			}
			text, guarded := cellText(v.words[i])
			if text != v.words[i] {
				v.words[i] = text
				changed.Store(true)
			}
			if !guarded && (!verbatim || text == "" || slices.Contains(s.missing, text)) {
				v.forms[i] = s.classify(text).form
			}
		}
	})
	v.changed = changed.Load()
	return v
}

// A census counts the cells of each form.
type census [forms]int

func (c *census) numbers() int { return c[whole] + c[withPoint] + c[withComma] }

// kind returns what a column of such cells holds, and false if it is mostly but not all numbers.
func (c *census) kind() (Kind, bool) {
	switch others := c[boolean] + c[word]; {
	case c[id] > 0:
		return Text, true
	case others == 0 && (c.numbers() > 0 || c[placeholder] == 0):
		return Number, true
	case c[boolean] > 0 && c.numbers()+c[word] == 0:
		return Bool, true
	default:
		return Text, c.numbers() <= others
	}
}

func censusOf(codes []int32, formOfCode []form) *census {
	var c census
	plain := !slices.ContainsFunc(formOfCode, func(f form) bool { return f > nothing })
	for _, code := range codes {
		if code != absent {
			if c[formOfCode[code]]++; plain && c[word] > 0 {
				break // the rest cannot change the kind
			}
		}
	}
	return &c
}

func (s *sheet) convert(raw *rawColumn) (*Column, error) {
	if raw.isNumeric() {
		return &Column{name: raw.name, numbers: raw.numbers}, nil
	}
	v := s.vocabularyOf(raw)
	kind, ok := censusOf(raw.codes, v.forms).kind()
	if raw.text || kind == Text && ok {
		return v.column(raw.name, raw.codes), nil
	}
	for row, code := range raw.codes {
		if code == absent {
			continue
		}
		here := place{raw, row, v.words[code]}
		if !ok && !v.forms[code].fitsNumbers() {
			return nil, s.errorAt(here, strayAdvice(here.cell))
		}
		s.marks.see(v.forms[code], here)
	}
	numbers := mapSlice(v.words, func(word string) float64 { return s.classify(word).number })
	return &Column{name: raw.name, kind: kind, numbers: gather(numbers, raw.codes, math.NaN())}, nil
}

func strayAdvice(cell string) string {
	for _, mark := range ".," {
		if _, ok := ungrouped(cell, mark); ok {
			return fmt.Sprintf("seems to have thousands separators; give table.Decimal('%c') if that is the decimal mark", mark)
		}
	}
	return fmt.Sprintf("is not a number, as most of that column is; correct it, delete the line if it holds units or totals, give table.Missing(%q)", spell.Clip(cell))
}

// column makes text of the codes, which it changes.
func (v vocabulary) column(name string, codes []int32) *Column {
	if !v.changed && !slices.Contains(v.forms, nothing) {
		return &Column{name: name, kind: Text, codes: codes, words: v.words}
	}
	distinct := &Column{codes: firstRows(len(v.words)), words: v.words}
	if v.changed {
		distinct = Texts("", v.words...)
	}
	for i, f := range v.forms {
		if f == nothing {
			distinct.codes[i] = absent
		}
	}
	gatherInto(codes, distinct.codes, codes, absent)
	return &Column{name: name, kind: Text, codes: codes, words: distinct.words}
}

// A place is a cell of a sheet. The zero place is none.
type place struct {
	column *rawColumn
	row    int
	cell   string
}

func (p place) exists() bool { return p.column != nil }

func (s *sheet) errorAt(p place, problem string) error {
	return fmt.Errorf("%s: %q in column %q %s, or give table.AsText(%[3]q)", s.locate(p.row), spell.Clip(p.cell), p.column.name, problem)
}

// A markUse is the evidence that a character is the decimal mark.
type markUse struct {
	first   place
	certain bool // some number with it cannot be a whole number with a thousands separator
}

func (m *markUse) merge(other markUse, shift int) {
	if !m.first.exists() {
		m.first = other.first
		m.first.row += shift
	}
	m.certain = m.certain || other.certain
}

type decimalMarks struct{ point, comma markUse }

// merge adds the evidence from rows that have since moved by shift.
func (m *decimalMarks) merge(other decimalMarks, shift int) {
	m.point.merge(other.point, shift)
	m.comma.merge(other.comma, shift)
}

// see notes a cell, and reports whether it has a mark that is certain.
func (m *decimalMarks) see(f form, at place) bool {
	use := &m.point
	if f == withComma {
		use = &m.comma
	} else if f != withPoint {
		return false
	}
	if !use.first.exists() {
		use.first = place{at.column, at.row, strings.Clone(at.cell)}
	}
	use.certain = use.certain || !mayBeThousands(at.cell)
	return use.certain
}

// checkMarks refuses numbers whose point or comma may not be a decimal mark.
func (s *sheet) checkMarks() error {
	point, comma := s.marks.point, s.marks.comma
	const (
		wrongMark = "does not have the decimal %s of the other numbers; correct it, give table.Decimal('%c') if it has a thousands separator"
		ambiguous = "may or may not have a decimal %s; give table.Decimal('%c') if it does, table.Decimal('%c') if that separates thousands"
	)
	switch {
	case comma.first.exists() && (s.decimal == '.' || s.decimal == 0 && point.certain):
		return s.errorAt(comma.first, fmt.Sprintf(wrongMark, "point", '.'))
	case point.first.exists() && (s.decimal == ',' || comma.first.exists()):
		return s.errorAt(point.first, fmt.Sprintf(wrongMark, "comma", ','))
	case s.decimal != 0:
	// Between commas, "1,2" is as likely to be a list.
	case comma.first.exists() && (!comma.certain || s.fileOf(comma.first.row).separator == ','):
		return s.errorAt(comma.first, fmt.Sprintf(ambiguous, "comma", ',', '.'))
	// Semicolons come from the countries that write a thousand as 1.000.
	case point.first.exists() && !point.certain && s.fileOf(point.first.row).separator == ';':
		return s.errorAt(point.first, fmt.Sprintf(ambiguous, "point", '.', ','))
	}
	return nil
}
