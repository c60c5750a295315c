package table

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A form is how a cell is written.
type form uint8

const (
	word        form = iota
	nothing          // missing in a column of any kind
	placeholder      // missing among numbers or booleans, but it could be a label among text
	boolean
	id        // digits that a number would not keep: 007, or beyond 2⁵³
	whole     // a number without a decimal mark
	withPoint // 1.5
	withComma // 1,5
	forms
)

func (f form) isNumber() bool    { return f >= whole }
func (f form) hasDigits() bool   { return f >= id }
func (f form) fitsNumbers() bool { return f.isNumber() || f == nothing || f == placeholder }

type parsedCell struct {
	form   form
	number float64
}

func classify(cell string) parsedCell {
	if value, ok := plainNumber(cell); ok {
		return value
	}
	switch cell {
	case "", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>":
		return parsedCell{nothing, math.NaN()}
	// "none" is not one of these: beside 1 and 2 it is as often a level of a factor.
	case "None", "null", "NULL", "na", "n.a.", "NAN", "-nan", "undefined", ".", "--", "[]":
		return parsedCell{placeholder, math.NaN()}
	}
	if len(cell) <= len("false") && (strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false")) {
		return parsedCell{boolean, truth(len(cell) == len("true"))}
	}
	if number, ok := parseNumber(cell); ok {
		if strings.IndexByte(cell, '.') >= 0 {
			return parsedCell{withPoint, number}
		}
		if unsigned := strings.TrimLeft(cell, "+-−"); strings.Trim(unsigned, "0123456789") == "" {
			if size, _ := strconv.ParseUint(unsigned, 10, 64); size > largestExact || cell[0] == '0' && len(cell) > 1 {
				return parsedCell{id, number}
			}
		}
		return parsedCell{whole, number}
	}
	if mayBeNumber(cell) && strings.Count(cell, ",") == 1 {
		if number, ok := parseNumber(strings.Replace(cell, ",", ".", 1)); ok {
			return parsedCell{withComma, number}
		}
	}
	return parsedCell{word, math.NaN()}
}

// isPlainWord is a quick test, passed by most ids, that a field is a word which needs no tidying.
func isPlainWord(field string) bool {
	for _, c := range []byte(field) {
		if c-' ' > '~'-' ' {
			return false
		}
	}
	// What starts with a letter and is no word, such as "Inf" or "undefined", is short and has no digit.
	last := len(field) - 1
	return last > 0 && (field[0]|' ')-'a' < 26 && (field[last]-'0' <= 9 || len(field) > len("undefined") && field[last] != ' ')
}

// classify also knows the caller's missing values, and thousands separators if the decimal mark is set.
func (s *readSettings) classify(cell string) parsedCell {
	if slices.Contains(s.missing, cell) {
		return parsedCell{nothing, math.NaN()}
	}
	value := classify(cell)
	if s.decimal != 0 && (value.form == word || value.form == formWith(otherMark(s.decimal))) && mayBeNumber(cell) {
		if plain, ok := ungrouped(cell, s.decimal); ok {
			return classify(plain)
		}
	}
	return value
}

func otherMark(mark rune) rune { return '.' + ',' - mark }

func formWith(mark rune) form {
	if mark == ',' {
		return withComma
	}
	return withPoint
}

var grouped = regexp.MustCompile(`^([-+−]?[1-9]\d{0,2}(?:([., '’\x{202f}])\d{3})+)([.,]\d+)?$`)

// ungrouped takes the thousands separators out of a number with that decimal mark.
func ungrouped(cell string, mark rune) (string, bool) {
	integer, fraction, hasMark := strings.Cut(cell, string(mark))
	found := grouped.FindStringSubmatch(integer)
	if found == nil || found[3] != "" {
		return "", false
	}
	if integer = strings.ReplaceAll(integer, found[2], ""); hasMark {
		return integer + string(mark) + fraction, true
	}
	return integer, true
}

// mayBeThousands reports whether the mark in a number such as 1.234 could as well separate thousands.
func mayBeThousands(number string) bool {
	mark := len(number) - 4
	if mark < 1 || number[mark] != '.' && number[mark] != ',' || strings.ContainsAny(number[mark:], "eE") {
		return false
	}
	integer := strings.TrimLeft(number[:mark], "+-−")
	return integer != "" && len(integer) <= 3 && integer[0] != '0'
}

// mayBeNumber spares most words the cost of an error from strconv.
func mayBeNumber(text string) bool {
	if text == "" {
		return false
	}
	switch text[0] {
	case '+', '-', '.', ',':
		return true
	case 'i', 'I':
		return len(text) >= 3 && strings.EqualFold(text[:3], "inf")
	}
	return text[0]-'0' <= 9 || strings.HasPrefix(text, "−")
}

// parseNumber reads a number with a decimal point, or returns NaN and false.
// Go's other spellings, such as 0x1p4 and 1_000, are labels in a data file.
func parseNumber(text string) (float64, bool) {
	if !mayBeNumber(text) || strings.IndexByte(text, '_') >= 0 || strings.IndexByte(text, 'x') >= 0 || strings.IndexByte(text, 'X') >= 0 ||
		strings.IndexByte(text, ',') >= 0 {
		return math.NaN(), false
	}
	if rest, ok := strings.CutPrefix(text, "−"); ok {
		text = "-" + rest
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN(), false
	}
	return number, true
}
