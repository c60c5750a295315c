package conv

import "github.com/sheen-lab/sheen/stdlib/internal/ir"

// A problem is a plain convolution of a source with weights, into a result. Conv is one. ConvInput is one
// for each phase of its stride, with the weights flipped. ConvWeight is the gradient of Conv's.
// All offsets and pitches count values.
type problem struct {
	batch, in, out int
	rows, columns  extent
	source, result image
	weights        filter
	gaps           bool     // some taps are left out, since they never meet the image
	empty          bool     // no tap meets the image, so the result is 0
	swapped        bool     // the gradient is that of the mirrored layer, from y to x
	overlay        *overlay // if set, the problem is only its product
}

// An extent is one axis of a problem.
type extent struct{ results, taps, stride int }

// An image places the pixels that a problem reads or writes. Those of result (i, j), at the first tap, start
// in row i·rowStride + top, at j·step + left. Whatever lies outside the rows is 0, or is not written.
type image struct {
	start, imagePitch, rowPitch int
	rows, rowLength             int
	top, left, rowStride, step  int
}

// A filter places the weights.
type filter struct {
	start, rowPitch, columnPitch int
	transposed                   bool // each tap is out × in
	// origin is set if the problem is folded. Its weights are then a copy, and origin gives the place of each
	// in the layer's weights, or −1 for a zero.
	origin func(row, column, out int) int
}

func (p *problem) folded() bool { return p.weights.origin != nil }

func (p *problem) weightCount() int { return p.rows.taps * p.columns.taps * p.in * p.out }

// A layer is the geometry that the three passes share.
type layer struct {
	x, w, y ir.Shape
	ir.Window
}

// flattened returns the same layer as a plain product of matrices, if it is one.
func (l layer) flattened() layer {
	pointwise := l.Height*l.Width == 1 && l.StrideY*l.StrideX == 1 && l.x[1] == l.y[1] && l.x[2] == l.y[2]
	whole := l.Height == l.x[1] && l.Width == l.x[2] && l.y[1]*l.y[2] == 1
	if l.Top != 0 || l.Left != 0 || !pointwise && !whole {
		return l
	}
	in, out, rows := l.Height*l.Width*l.w[2], l.w[3], l.y[0]*l.y[1]*l.y[2]
	window := ir.Window{Height: 1, Width: 1, StrideY: 1, StrideX: 1, Causal: l.Causal}
	return layer{ir.Shape{1, 1, rows, in}, ir.Shape{1, 1, in, out}, ir.Shape{1, 1, rows, out}, window}
}

// A line is one axis of a layer, as seen by one problem: result i is the layer's pixel phase + i·spacing,
// and takes the source's pixel i·stride + first + t times the layer's tap firstTap + t·tapStep.
type line struct {
	extent
	sources, first    int
	firstTap, tapStep int
	phase, spacing    int
}

func forwardLine(sources, results, taps, stride, padding int) line {
	return line{extent{results, taps, stride}, sources, -padding, 0, 1, 0, 1}.trimmed()
}

// backwardLines gives a line for each phase of the stride.
func backwardLines(sources, results, taps, stride, padding int) (lines []line) {
	for phase := range min(stride, results) {
		lowest := phase + padding - floorDiv(phase+padding, stride)*stride
		n := max(ceilDiv(taps-lowest, stride), 1)
		l := line{
			extent{ceilDiv(results-phase, stride), n, 1}, sources, floorDiv(phase+padding, stride) - (n - 1),
			lowest + (n-1)*stride, -stride, phase, stride,
		}
		if lowest >= taps { // no tap reaches this phase, so it reads beyond the source
			l.first, l.firstTap = sources, 0
		}
		lines = append(lines, l.trimmed())
	}
	return lines
}

// trimmed leaves out the taps at either end that only ever meet padding, but keeps one.
func (l line) trimmed() line {
	low := min(max(-l.first-(l.results-1)*l.stride, 0), l.taps-1)
	high := max(min(l.sources-l.first, l.taps), low+1)
	l.taps, l.first, l.firstTap = high-low, l.first+low, l.firstTap+low*l.tapStep
	return l
}

// problems returns the parts of a pass. If the fold is not zero, they are folded.
func (l layer) problems(op ir.Op, f fold) (problems []problem) {
	if f.overlaid {
		return l.overlaid(op)
	}
	if f.swapped {
		return l.swapped(f)
	}
	source, result := l.x, l.y
	rows := []line{forwardLine(l.x[1], l.y[1], l.Height, l.StrideY, l.Top)}
	columns := []line{forwardLine(l.x[2], l.y[2], l.Width, l.StrideX, l.Left)}
	if op == ir.ConvInput {
		source, result = l.y, l.x
		rows = backwardLines(l.y[1], l.x[1], l.Height, l.StrideY, l.Top)
		columns = backwardLines(l.y[2], l.x[2], l.Width, l.StrideX, l.Left)
	}
	if f.pixels > 0 {
		columns = columns[:1]
	}
	in, out := source[3], result[3]
	for _, row := range rows {
		for _, column := range columns {
			p := problem{
				batch: source[0], in: in, out: out, rows: row.extent, columns: column.extent,
				source: image{
					imagePitch: source[1] * source[2] * in, rowPitch: source[2] * in, rows: source[1], rowLength: source[2] * in,
					top: row.first, left: column.first * in, rowStride: row.stride, step: column.stride * in,
				},
				result: image{
					start: (row.phase*result[2] + column.phase) * out, imagePitch: result[1] * result[2] * out,
					rowPitch: row.spacing * result[2] * out, rows: row.results, rowLength: (result[2] - column.phase) * out,
					rowStride: 1, step: column.spacing * out,
				},
				weights: filter{
					start: (row.firstTap*l.Width + column.firstTap) * in * out, rowPitch: row.tapStep * l.Width * in * out,
					columnPitch: column.tapStep * in * out, transposed: op == ir.ConvInput,
				},
				gaps: row.taps < l.Height || column.taps < l.Width,
			}
			if f.pixels > 0 {
				p = f.apply(p, l, row)
			} else if op == ir.ConvInput && (row.first >= row.sources || column.first >= column.sources) {
				p.empty, p.rows.taps, p.columns.taps = true, 1, 1
			}
			problems = append(problems, p)
		}
	}
	return problems
}

func floorDiv(a, b int) int {
	if a < 0 {
		return -((b - 1 - a) / b)
	}
	return a / b
}

func ceilDiv(a, b int) int { return floorDiv(a+b-1, b) }

func roundUp(a, b int) int { return ceilDiv(a, b) * b }
