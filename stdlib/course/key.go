package course

import (
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/table"
)

const (
	exact       = 1e-6
	twoDecimals = 0.00501 // for a number that may be copied from the screen
	oneLevel    = 1.0 / 255
)

// A key marks an answer that comes down to numbers: one, a column, an image's pixels, or what a
// function gives for some inputs.
type key struct {
	right     []float64
	alsoRight [][]float64
	tolerance float64
	moral     string
	mistakes  []mistake
	hint      string // for any other wrong answer
}

// A mistake is what a usual slip would give.
type mistake struct {
	gives []float64
	hint  string
}

func one(x float64) []float64 { return []float64{x} }

func (k key) mark(answer ...float64) Verdict {
	matches := func(values []float64) bool {
		return slices.EqualFunc(answer, values, func(a, b float64) bool { return math.Abs(a-b) <= k.tolerance })
	}
	if slices.ContainsFunc(answer, isBlank) {
		return unanswered()
	}
	if matches(k.right) || slices.ContainsFunc(k.alsoRight, matches) {
		return right(k.moral)
	}
	for _, m := range k.mistakes {
		if matches(m.gives) {
			return wrong("%s", m.hint)
		}
	}
	if slices.ContainsFunc(answer, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) {
		return wrong("This gives something that is not a number, as dividing by zero does. %s", k.hint)
	}
	return wrong("%s", k.hint)
}

// pixels gives an image's values as a screen would show them, so that clipping is never the point.
func pixels(m *img.Image) []float64 {
	return lists.Map(m.To(img.SRGB).Clip().Pix, func(v float32) float64 { return float64(v) })
}

func summary(t *table.Table, expression string) float64 {
	return t.Summarise("value", expression).Value("value")
}
