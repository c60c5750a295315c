package img

import (
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/internal/blur"
)

// An Edge says what a filter takes to lie beyond an image's border.
type Edge uint8

// The edges, with their names in SciPy.
const (
	Mirror Edge = iota // c b a | a b c, "reflect"
	Wrap               // x y z | a b c, "wrap"
	Extend             // a a a | a b c, "nearest"
	Zero               // 0 0 0 | a b c, "constant"
)

func (e Edge) rule() blur.Edge {
	if e > Zero {
		panic(fmt.Errorf("there is no edge %d; the edges are img.Mirror, img.Wrap, img.Extend and img.Zero", e))
	}
	return [...]blur.Edge{blur.Mirror, blur.Wrap, blur.Extend, blur.Zero}[e]
}

// Blur is [Image.BlurWith] with mirrored edges.
func (m *Image) Blur(sigma float64) *Image { return m.BlurWith(sigma, Mirror) }

// BlurWith filters each channel with a Gaussian whose standard deviation is sigma pixels, from 0 to
// 1,000, cut off at 4 sigma. It is SciPy's gaussian_filter. Like every filter it works on the values
// as they are: to blur as a lens does, convert to [Linear] first.
func (m *Image) BlurWith(sigma float64, edge Edge) *Image {
	m.mustBeFinite()
	blurred := m.blank()
	if err := blur.Check(sigma); err != nil {
		panic(err)
	}
	blur.Filter[float32]{
		Width: m.Width, Height: m.Height, Channels: m.Channels,
		Weights: blur.Weights[float32](sigma), Edge: edge.rule(),
	}.Apply(blurred.Pix, m.Pix)
	return blurred
}
