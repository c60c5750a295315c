package npy

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// String gives the shape and the top left corner of the values. It is what a notebook shows.
func (a *Array) String() string {
	const shown = 12
	size := max(len(a.Data), len(a.Texts))
	switch {
	case a.Check() != nil || size == 0:
		return a.heading()
	case len(a.Shape) == 0:
		return a.word(0)
	case a.Texts == nil && a.Imaginary == nil:
		width := a.Shape[len(a.Shape)-1]
		return display.Grid(a.heading(), size/width, width, func(row, column int) float64 { return a.Data[row*width+column] })
	}
	text := a.heading() + "\n"
	for i := range min(size, shown) {
		text += "  " + a.word(i)
	}
	if size > shown {
		text += "  …"
	}
	return text
}

func (a *Array) heading() string {
	heading := fmt.Sprintf("array of shape %v", a.Shape)
	if a.Fields != nil {
		return heading + ", with fields " + spell.Clip(strings.Join(a.Fields, ", "))
	} else if a.DType != "" && a.DType != "float64" {
		return heading + ", " + a.DType
	}
	return heading
}

func (a *Array) word(i int) string {
	switch {
	case a.Texts != nil && (a.Texts[i] != "" || a.Fields == nil):
		return strconv.Quote(spell.Clip(a.Texts[i]))
	case a.Imaginary != nil:
		return fmt.Sprint(complex(a.Data[i], a.Imaginary[i]))
	}
	return fmt.Sprint(a.Data[i])
}
