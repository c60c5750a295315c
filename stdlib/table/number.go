package table

import (
	"math"
	"strconv"
	"strings"
)

// parseNumber reads a decimal number with the given decimal mark, or returns NaN and false.
// Go's other spellings, such as 0x1p4 and 1_000, are labels in a data file.
func parseNumber(text string, mark byte) (float64, bool) {
	if mark != '.' {
		if strings.Contains(text, ".") {
			return math.NaN(), false
		}
		text = strings.Replace(text, string(mark), ".", 1)
	}
	if rest, ok := strings.CutPrefix(text, "−"); ok {
		text = "-" + rest
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || strings.ContainsAny(text, "xX_") {
		return math.NaN(), false
	}
	return number, true
}
