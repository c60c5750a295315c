package conv

import "github.com/sheen-lab/sheen/stdlib/internal/ir"

// A fold fills the vectors of a layer with few channels, by taking a group of neighbouring pixels of the
// result as one pixel with more channels, and likewise the source pixels from one group to the next. The
// weights become a banded matrix.
type fold struct {
	pixels   int  // in a group; 0 for no fold. In ConvInput, a multiple of the stride.
	whole    bool // a group's whole window is one tap, so that neighbouring source pixels overlap
	swapped  bool // for ConvWeight: y takes the place of x, so that its few channels need not fill a vector
	overlaid bool // see [overlay]; pixels is then 0
}

// swapped returns the problem of the weights' gradient, as that of the layer of stride 1 which leads from y
// to x. Its weights are this layer's, flipped and transposed.
func (l layer) swapped(f fold) []problem {
	in, out := l.w[2], l.w[3]
	l.x, l.y, l.w = l.y, l.x, ir.Shape{l.Height, l.Width, out, in}
	l.Top, l.Left, f.swapped = l.Height-1-l.Top, l.Width-1-l.Left, false
	p := l.problems(ir.ConvWeight, f)[0]
	mirrored := p.weights.origin
	p.swapped, p.weights.origin = true, func(u, from, to int) int {
		at := mirrored(u, from, to)
		if at < 0 {
			return at
		}
		return ((l.Height*l.Width-1-at/(in*out))*in+at%in)*out + at/in%out
	}
	return []problem{p}
}

func (f fold) apply(p problem, l layer, row line) problem {
	in, out, transposed := p.in, p.out, p.weights.transposed
	first, advance, window := -l.Left, f.pixels*l.StrideX, (f.pixels-1)*l.StrideX+l.Width
	if transposed {
		first, advance = ceilDiv(l.Left-l.Width+1, l.StrideX), f.pixels/l.StrideX
		window = floorDiv(f.pixels-1+l.Left, l.StrideX) - first + 1
	}
	p.in, p.out = advance*in, f.pixels*out
	p.columns = extent{ceilDiv(p.result.rowLength, p.out), ceilDiv(window, advance), 1}
	if f.whole {
		p.in, p.columns.taps = window*in, 1
	}
	p.source.left, p.source.step, p.result.step = first*in, advance*in, p.out
	p.weights = filter{rowPitch: p.columns.taps * p.in * p.out, columnPitch: p.in * p.out}
	p.weights.origin = func(u, from, to int) int {
		v, pair := from/in-to/out*l.StrideX, from%in*out+to%out
		if transposed {
			v, pair = to/out+l.Left-(first+from/in)*l.StrideX, to%out*in+from%in
		}
		if v < 0 || v >= l.Width {
			return -1
		}
		return ((row.firstTap+u*row.tapStep)*l.Width+v)*in*out + pair
	}
	return p
}

// origins lists the origin of each of a folded problem's weights.
func (p *problem) origins() []int32 {
	origins := make([]int32, 0, p.weightCount())
	for u := range p.rows.taps {
		for from := range p.columns.taps * p.in {
			for to := range p.out {
				origins = append(origins, int32(p.weights.origin(u, from, to)))
			}
		}
	}
	return origins
}

func foldWeights(folded, weights []float32, origins []int32) {
	for i, origin := range origins {
		folded[i] = 0
		if origin >= 0 {
			folded[i] = weights[origin]
		}
	}
}

// unfoldGradient adds the gradient of folded weights to that of the layer's.
func unfoldGradient(gradient, folded []float32, origins []int32) {
	for i, origin := range origins {
		if origin >= 0 {
			gradient[origin] += folded[i]
		}
	}
}
