package cpu

import (
	"github.com/sheen-lab/sheen/stdlib/nn/internal/sketch"
)

var (
	constant, shaped, apply, concat, placed, windowed = sketch.Constant, sketch.Shaped, sketch.Apply, sketch.Concat, sketch.Placed, sketch.Windowed
	contents, outcome, outcomeOn, compare             = sketch.Contents, sketch.Outcome, sketch.OutcomeOn, sketch.Compare
	holding, uniform                                  = newSketch(0).Holding, newSketch(0).Uniform
)

func newSketch(seed uint64) *sketch.Sketch { return sketch.New(New(), seed) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
