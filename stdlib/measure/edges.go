package measure

import (
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/blur"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// Edges returns Canny's edge map of the grey image, in [img.Data]: 1 on an edge and 0 elsewhere.
// It blurs by [Sigma] (2), takes Sobel's gradient, keeps its ridges where they reach [Low] (0.1),
// and of those the connected pieces that somewhere reach [High] (0.2). The border has no edges.
// It is scikit-image's canny, whose own default sigma is 1.
//
// Reference: Canny (1986), IEEE Transactions on Pattern Analysis and Machine Intelligence 8, 679–698.
func Edges(m *img.Image, options ...Option) (*img.Image, error) {
	detector, err := newCanny("Edges", options)
	if err != nil {
		return nil, err
	}
	if err := m.Check(); err != nil {
		return nil, err
	}
	edges := img.New(m.Width, m.Height, 1, img.Data)
	for _, pixel := range detector.find(greyOf(m)) {
		edges.Pix[pixel] = 1
	}
	return edges, nil
}

// EdgeDensity gives edge_density, the share of pixels that [Edges] marks with the same options.
func EdgeDensity(options ...Option) Measure {
	detector, err := newCanny("EdgeDensity", options)
	if err != nil {
		return pictureMeasure{mistake: err}
	}
	return greyMeasure([]string{"edge_density"}, func(grey *img.Image) []float64 {
		return []float64{float64(len(detector.find(grey))) / float64(len(grey.Pix))}
	})
}

// canny works in double precision, and adds in SciPy's order: a ridge is often decided by the last digits.
type canny struct {
	weights   []float64
	low, high float64
}

func newCanny(caller string, options []Option) (canny, error) {
	settings, err := settle(caller, options, Sigma(2), Low(0.1), High(0.2))
	if err != nil {
		return canny{}, err
	}
	sigma, low, high := settings[0], settings[1], settings[2]
	if low > high {
		return canny{}, fmt.Errorf("%s needs a Low that is not above High, but they are %v and %v", caller, low, high)
	}
	const roundingNoise = 1e-14
	return canny{blur.Weights[float64](sigma), max(low, roundingNoise), high}, nil
}

// find returns the indices of the pixels on edges.
func (c canny) find(grey *img.Image) []int32 {
	width, height := grey.Width, grey.Height
	if width < 3 || height < 3 {
		return nil
	}
	smooth := c.smooth(grey)
	defer doubles.put(smooth)
	weak := make([]bool, width*height)
	band := max(1<<16/width, 32)
	strong := make([][]int32, height/band+1)
	parallel.Spans(height-2, band, func(from, to int) {
		var rows [3]gradients
		for i := range rows {
			spare := make([]float64, 3*width)
			rows[i] = gradients{spare[:width], spare[width : 2*width], spare[2*width:]}
		}
		var found []int32
		for y := from; y < to+2; y++ {
			rows[0], rows[1], rows[2] = rows[1], rows[2], rows[0]
			rows[2].sobel(smooth[max(y-1, 0)*width:], smooth[y*width:], smooth[min(y+1, height-1)*width:])
			if y >= from+2 {
				found = c.ridges(&rows, (y-1)*width, weak, found)
			}
		}
		strong[from/band] = found
	})
	edges := slices.Concat(strong...)
	for i := 0; i < len(edges); i++ {
		for _, step := range [...]int{-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1} {
			if next := int(edges[i]) + step; weak[next] {
				weak[next], edges = false, append(edges, int32(next))
			}
		}
	}
	return edges
}

// smooth blurs with black beyond the border, and divides by the same blur of white, so that the
// border makes no edge. That blur is the same everywhere away from the border, so a small one serves.
func (c canny) smooth(grey *img.Image) []float64 {
	smooth := blurDoubles(grey, c.weights, blur.Zero)
	radius := len(c.weights) - 1
	width, height := min(grey.Width, 2*radius+1), min(grey.Height, 2*radius+1)
	white := make([]float64, width*height)
	blur.Filter[float64]{Width: width, Height: height, Channels: 1, Weights: c.weights, Edge: blur.Zero}.
		Apply(white, slices.Repeat([]float64{1}, len(white)))
	inSmall := func(i, full, small int) int { return max(min(i, radius), i-(full-small)) }
	parallel.Spans(grey.Height, max(1<<17/grey.Width, 32), func(from, to int) {
		divisors, last := make([]float64, grey.Width), -1
		for y := from; y < to; y++ {
			if row := inSmall(y, grey.Height, height); row != last {
				last = row
				for x := range divisors {
					divisors[x] = white[row*width+inSmall(x, grey.Width, width)] + 0x1p-52
				}
			}
			vec.Divide(smooth[y*grey.Width:][:len(divisors)], divisors)
		}
	})
	return smooth
}

// gradients are those of one row of pixels.
type gradients struct{ right, down, size []float64 }

// sobel fills in the gradients of the middle of three rows, repeating the pixels at their ends.
func (g gradients) sobel(above, middle, below []float64) {
	n := len(g.size)
	vec.Sobel(g.size[1:n-1], g.right[1:], g.down[1:], above, middle, below)
	for _, x := range [...]int{0, n - 1} {
		var padded [3][3]float64
		for i, row := range [...][]float64{above, middle, below} {
			padded[i] = [3]float64{row[max(x-1, 0)], row[x], row[min(x+1, n-1)]}
		}
		vec.Sobel(g.size[x:x+1], g.right[x:], g.down[x:], padded[0][:], padded[1][:], padded[2][:])
	}
}

// ridges finds the pixels of the middle row, whose first has the index start, at which the gradient
// is no smaller than it is one step along it and one step back. It marks them as weak, or adds them
// to strong.
func (c canny) ridges(rows *[3]gradients, start int, weak []bool, strong []int32) []int32 {
	above, middle, below := rows[0].size, rows[1].size, rows[2].size
	for x := 1; x < len(middle)-1; x++ {
		size := middle[x]
		if size < c.low {
			continue
		}
		right, down := rows[1].right[x], rows[1].down[x]
		lean := 1 // the column of the diagonal neighbour below
		if (right <= 0) != (down <= 0) {
			lean = -1
		}
		right, down = math.Abs(right), math.Abs(down)
		ahead, behind := middle[x+lean], middle[x-lean]
		if down > right {
			ahead, behind, right, down = below[x], above[x], down, right
		}
		share := down / right
		switch {
		case float64(below[x+lean]*share)+float64(ahead*(1-share)) > size:
		case float64(above[x-lean]*share)+float64(behind*(1-share)) > size:
		case size >= c.high:
			strong = append(strong, int32(start+x))
		default:
			weak[start+x] = true
		}
	}
	return strong
}
