package table

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

var digits = regexp.MustCompile(`[0-9]+`)

// pattern is the same for s1.png and s22.png.
func pattern(cell string) string { return digits.ReplaceAllString(cell, "0") }

// valueAmong returns a name that is like the values below it, unless the row shows itself to be a
// header: by a word above numbers or booleans, or as that of a wide table.
func valueAmong(names []string, below []record) (value string, found bool) {
	onlyNumbers, labeled := true, false
	for i, name := range names {
		own, cells := classify(name).form, cellsBelow(below, i)
		typed := countIf(cells, func(cell string) bool { return classify(cell).form != word })
		recurs := slices.Contains(cells, name)
		if own == word && !recurs && 2*typed > len(cells) {
			return "", false
		}
		alike := len(cells) > 0 && (recurs || own == word && digits.MatchString(name) && allLike(cells, name)) &&
			!below[0].guarded && !strings.ContainsAny(name+below[0].cell(i), needQuotes)
		switch {
		case own.hasDigits() || own == boolean && typed > 0 || alike:
			if onlyNumbers = onlyNumbers && own.hasDigits(); !found {
				value, found = name, true
			}
		case own == word:
			labeled = labeled || namesLabels(name, cells)
		case i == 0 && name == "": // as pandas and R leave it above row labels
			if len(cells) == len(below) && countsFrom(0, names[1:]) {
				return "", false // pandas' names for a matrix's columns
			}
			labeled = typed == 0 && areDistinct(cells) || countsFrom(0, cells) || countsFrom(1, cells)
		default:
			onlyNumbers = false // a gap, as data have
		}
	}
	if found && onlyNumbers && areLevels(names, below, labeled) {
		return "", false
	}
	return value, found
}

func countsFrom(first int, cells []string) bool {
	return slices.Equal(cells, Range("", first+len(cells)).Texts()[first:])
}

func areDistinct(cells []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(cells)))) == len(cells)
}

// cellsBelow returns those of a column that are not missing.
func cellsBelow(below []record, column int) []string {
	return slices.DeleteFunc(mapSlice(below, func(r record) string { return r.cell(column) }), func(cell string) bool {
		f := classify(cell).form
		return f == nothing || f == placeholder
	})
}

func allLike(cells []string, example string) bool {
	example = pattern(example)
	return !slices.ContainsFunc(cells, func(cell string) bool { return pattern(cell) != example })
}

var labelHeading = regexp.MustCompile(`(?i)^(who|id|name|(observer|subject|subj|participant|condition|group|item|stimulus|image|material|surface|scene|country)s?([ _.]?(id|name))?)$`)

// namesLabels reports whether a word that is not among some labels is their heading: it is a usual
// one, or it has no digits and they are like s1 and s2.
func namesLabels(name string, labels []string) bool {
	return labelHeading.MatchString(name) ||
		len(labels) > 1 && !digits.MatchString(name) && digits.MatchString(labels[0]) && allLike(labels, labels[0])
}

// areLevels reports whether the numbers in a first row name the columns of a wide table. Beside a
// heading of labels they need only be in order. Otherwise they must be a series, as no row below is.
func areLevels(names []string, below []record, labeled bool) bool {
	levels := numbersIn(names)
	if labeled && len(levels) > 1 {
		if levels[0] > levels[1] {
			slices.Reverse(levels)
		}
		return slices.IsSorted(levels) && len(slices.Compact(slices.Clone(levels))) == len(levels)
	}
	const longSeries = 5 // fewer ratings are often in steps by chance
	areYears := !slices.ContainsFunc(levels, func(v float64) bool { return v != math.Trunc(v) || v < 1900 || v > 2100 })
	if len(levels) == 1 { // a slow first response, in milliseconds, looks like a year
		return areYears && len(below) > 0 && len(names) > 1 && !slices.ContainsFunc(below, func(r record) bool {
			return slices.ContainsFunc(numbersIn(r.fields), func(v float64) bool { return v >= 100 && v < 10_000 })
		})
	}
	isYearly := areYears && slices.Contains([]float64{1, 5, 10}, levels[1]-levels[0])
	return (isYearly || len(levels) >= longSeries && len(levels) < len(names)) && isSeries(levels) &&
		!slices.ContainsFunc(below, func(r record) bool {
			values := numbersIn(r.fields)
			return len(values) == len(levels) && isSeries(values) && (!isYearly || math.Abs(values[0]-levels[0]) < 500)
		})
}

func numbersIn(cells []string) (numbers []float64) {
	for _, cell := range cells {
		if value := classify(cell); value.form.hasDigits() {
			numbers = append(numbers, value.number)
		}
	}
	return numbers
}

// isSeries reports whether two or more numbers change by equal steps or by equal factors.
func isSeries(x []float64) bool {
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(b) }
	steps, factors := true, true
	for i := 2; i < len(x); i++ {
		steps, factors = steps && near(x[i]-x[i-1], x[1]-x[0]), factors && near(x[i]/x[i-1], x[1]/x[0])
	}
	return x[0] != x[1] && (steps || factors)
}
