package table

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// parseNumber reads a number with a decimal point, or returns NaN and false.
// Go's other spellings, such as 0x1p4 and 1_000, are labels in a data file.
func parseNumber(text string) (float64, bool) {
	if rest, ok := strings.CutPrefix(text, "−"); ok {
		text = "-" + rest
	}
	// The first test spares most words the cost of an error.
	if text == "" || strings.IndexByte("0123456789+-.iI", text[0]) < 0 || strings.ContainsAny(text, "xX_") {
		return math.NaN(), false
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN(), false
	}
	return number, true
}

// A form is how a cell is written.
type form int

const (
	word      form = iota
	id             // digits that a number would not keep: 007, or more than 15 of them
	whole          // a number without a decimal mark
	withPoint      // 1.5
	withComma      // 1,5
)

type parsedCell struct {
	form   form
	number float64
}

// thousands matches a number whose mark could as well separate thousands.
var thousands = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}[.,]\d{3}$`)

func classify(cell string) parsedCell {
	const exactDigits = 15
	number, ok := parseNumber(strings.Replace(cell, ",", ".", 1))
	switch {
	case !ok:
		return parsedCell{word, number}
	case strings.Contains(cell, "."):
		return parsedCell{withPoint, number}
	case strings.Contains(cell, ","):
		return parsedCell{withComma, number}
	case (cell[0] == '0' && len(cell) > 1 || len(cell) > exactDigits) && strings.Trim(cell, "0123456789") == "":
		return parsedCell{id, number}
	}
	return parsedCell{whole, number}
}
