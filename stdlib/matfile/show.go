package matfile

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// How much of a value is shown.
const (
	listedLines    = 60
	listedDepth    = 3
	listedElements = 6
)

// String is what a notebook shows: the top left corner of a matrix, or a listing of a file, struct
// or cell array with the path, size, class and first elements of each value in it.
func (v *Value) String() string {
	if v.kind <= Logical && !v.IsComplex() && len(v.shape) == 2 && v.Len() > 1 {
		return display.Grid(v.describe(), v.shape[0], v.shape[1], func(row, column int) float64 { return v.real.At(row + column*v.shape[0]) })
	}
	// Every variable comes before any detail.
	var lines []string
	for depth := listedDepth; depth > 0 && (lines == nil || len(lines) > listedLines); depth-- {
		lines = v.list([]string{}, depth)
	}
	if len(lines) > listedLines {
		lines = append(lines[:listedLines], "… and more")
	}
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(aligned, strings.Join(lines, "\n"))
	_ = aligned.Flush() // a Builder takes everything
	listing := strings.TrimSpace(v.describe() + "  " + v.preview(true))
	for line := range strings.Lines(text.String()) {
		listing += "\n  " + strings.TrimRight(line, " \n")
	}
	return listing
}

// list appends a line for each value inside v.
func (v *Value) list(lines []string, depth int) []string {
	var inside []*Value
	switch {
	case depth == 0:
	case v.kind == Struct:
		inside = v.Fields()
	case v.kind == Cell && len(lines) == 0:
		first := *v
		first.shape = []int{min(v.Len(), listedLines+1), 1}
		inside = first.Items()
	}
	for _, item := range inside {
		if len(lines) > listedLines {
			break
		}
		lines = item.list(append(lines, spell.Clip(item.path)+"\t"+item.describe()+"\t"+item.preview(depth > 1)), depth-1)
	}
	return lines
}

// describe gives the size and class, as in "1×125 double".
func (v *Value) describe() string {
	size := strings.ReplaceAll(strings.Trim(fmt.Sprint(v.shape), "[]"), " ", "×")
	switch {
	case v.class == fileClass && len(v.fields) == 1:
		return "a MAT-file of 1 variable"
	case v.class == fileClass:
		return fmt.Sprintf("a MAT-file of %d variables", len(v.fields))
	case v.kind == Struct && len(v.items) > 0 && (v.class == "table" || v.class == "timetable"):
		size = fmt.Sprintf("%d×%d", v.items[0].shape[0], len(v.fields))
	case v.kind == Sparse:
		size += " sparse"
	}
	if v.IsComplex() {
		size += " complex"
	}
	return size + " " + v.class
}

// preview gives the first few elements, or the fields of a struct unless they are listed below it.
func (v *Value) preview(isListed bool) string {
	switch {
	case v.kind == Unreadable:
		return "cannot be read: " + v.problem
	case v.kind == Sparse:
		return fmt.Sprintf("%d not zero", len(v.sparse.Values))
	case v.kind == Struct && (isListed || len(v.fields) == 0):
		return ""
	case v.kind == Struct:
		return "with " + spell.Clip(strings.Join(v.fields, ", "))
	}
	var words []string
	count := v.Len()
	if v.kind == Char {
		words = v.rows()
		count = len(words)
	}
	words = append(words, make([]string, listedElements)...)[:min(count, listedElements)]
	for i := range words {
		switch v.kind {
		case Char:
			words[i] = strconv.Quote(spell.Clip(words[i]))
		case Strings:
			words[i] = strconv.Quote(spell.Clip(v.texts[i]))
		case Cell:
			if words[i] = "{" + v.items[i].describe() + "}"; v.items[i].isOneText() {
				words[i] = v.items[i].preview(false)
			}
		default:
			if words[i] = fmt.Sprintf("%.6g", v.real.At(i)); v.IsComplex() {
				words[i] += fmt.Sprintf("%+.6gi", v.imaginary.At(i))
			}
		}
	}
	if count > listedElements {
		words = append(words, "…")
	}
	return strings.Join(words, " ")
}
