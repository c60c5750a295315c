package npy

import (
	"fmt"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/display"
)

// String gives the shape and the top left corner of the values. It is what a notebook shows.
func (a *Array) String() string {
	if len(a.Shape) == 0 && len(a.Data) == 1 {
		return fmt.Sprint(a.Data[0])
	}
	heading := fmt.Sprintf("array of shape %v", a.Shape)
	if a.Fields != nil {
		heading += ", with fields " + strings.Join(a.Fields, ", ")
	}
	if len(a.Data) == 0 {
		return heading
	}
	width := a.Shape[len(a.Shape)-1]
	return display.Grid(heading, len(a.Data)/width, width, func(row, column int) float64 { return a.Data[row*width+column] })
}
