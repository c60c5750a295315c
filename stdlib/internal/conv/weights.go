package conv

import (
	"github.com/sheen-lab/sheen/stdlib/internal/conv/recipe"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
)

// weightAt returns the offset of a piece's weight, for one of its taps, its first channel and an output.
func (p *plan) weightAt(piece *piece, u, v, out int) int {
	f := &p.weights
	at := f.start + (piece.row.first+u*p.rows.stride)*f.rowPitch + (piece.column.first+v*p.columns.stride)*f.columnPitch
	if f.transposed {
		return at + out*p.in + piece.channel
	}
	return at + piece.channel*p.out + out
}

// gatherWeights transforms a piece of the weights into a stack, for so many outputs from first.
func (w *worker) gatherWeights(to stack, piece *piece, first, width int) {
	l, v, h := &w.lines, w.vertical, w.horizontal
	from := stack{w.weightsAt.plus(w.weightAt(piece, 0, 0, first)), w.out, w.columns.stride * w.weights.columnPitch}
	rowPitch := w.rows.stride * w.weights.rowPitch
	if w.weights.transposed {
		turned := to
		if w.points() > 1 {
			turned = stack{w.memory + w.turned, w.weightStack.pitch, piece.width * w.weightStack.pitch}
		}
		for u := range piece.row.taps {
			for tap := range piece.column.taps {
				w.turn(turned.at(u*h.Taps+tap, 0, 0), turned.pitch, from.plus(u*rowPitch+tap*from.point), w.in, width, piece.width)
			}
		}
		if from, rowPitch = turned, h.Taps*turned.point; w.points() == 1 {
			return
		}
	}
	for channel := 0; channel < piece.width; channel += w.channels {
		channels := min(w.channels, piece.width-channel)
		strip := to.from(channel, 0)
		if h.Points > 1 {
			row := roundUp(width, lineValues)
			strip = stack{w.memory + w.strip, row, h.Taps*channels*row | lineValues}
		}
		l.fromSteps, l.toSteps = steps{0, 4 * from.pitch}, steps{0, 4 * strip.pitch}
		w.box(1, channels, width)
		for tap := range piece.column.taps {
			for u := range v.Taps {
				l.from[u] = w.zero
				if u < piece.row.taps {
					l.from[u] = from.at(tap, channel, 0).plus(u * rowPitch)
				}
			}
			l.to, l.toPitch = strip.at(0, tap*channels, 0), 4*strip.point
			transform(w.set, v.Weights.Variant, l)
		}
		if h.Points == 1 {
			continue
		}
		for tap := range h.Taps {
			l.from[tap] = w.zero
			if tap < piece.column.taps {
				l.from[tap] = strip.at(0, tap*channels, 0)
			}
		}
		l.to, l.toPitch = to.at(0, channel, 0), 4*to.point
		l.fromSteps, l.toSteps = stepsFor(strip.point, strip.pitch, channels), stepsFor(h.Points*to.point, to.pitch, channels)
		w.box(livePoints(v, piece.row), channels, width)
		transform(w.set, h.Weights.Variant, l)
	}
}

// turn transposes a matrix of so many rows and columns. Squares overlap at the far edges.
func (w *worker) turn(to address, toPitch int, from address, fromPitch, rows, columns int) {
	set := w.set
	if min(rows, columns) < set.Lanes() {
		set = simd.Plain
	}
	side := set.Lanes()
	for next := 0; next < rows; next += side {
		row := min(next, rows-side)
		s := squares{from.plus(row * fromPitch), to.plus(row), 4 * fromPitch, 4 * toPitch, columns / side}
		transpose(set, &s)
		if last := columns - side; columns%side != 0 {
			s.from, s.to, s.count = s.from.plus(last), s.to.plus(last*toPitch), 1
			transpose(set, &s)
		}
	}
}

// scatterWeights takes a stack back to a piece of the weights' gradient, for so many outputs from first.
// The points that were not computed reach only the taps that the piece lacks.
func (w *worker) scatterWeights(from stack, piece *piece, first, width int) {
	l, v, h := &w.lines, w.vertical, w.horizontal
	for channel := 0; channel < piece.width; channel += w.channels {
		channels := min(w.channels, piece.width-channel)
		strip := from.from(channel, 0)
		if h.Points > 1 {
			row := roundUp(width, lineValues)
			strip = stack{w.memory + w.strip, row, h.Taps*channels*row | lineValues}
			for f := range h.Points {
				l.from[f] = from.at(f, channel, 0)
			}
			l.to, l.toPitch = strip.address, 4*channels*row
			l.fromSteps, l.toSteps = stepsFor(h.Points*from.point, from.pitch, channels), stepsFor(strip.point, row, channels)
			w.box(livePoints(v, piece.row), channels, width)
			transform(w.set, h.WeightsBack.Variant, l)
		}
		for tap := range piece.column.taps {
			o := outlet{
				at: w.weightAt(piece, 0, tap, first) + channel*w.out, rows: piece.row.taps,
				rowPitch: w.rows.stride * w.weights.rowPitch, units: channels, step: w.out, width: width,
			}
			w.emit(&o, v.WeightsBack, strip.from(tap*channels, 0), 0)
		}
	}
}

// livePoints is how many of a scheme's points a part needs.
func livePoints(s *recipe.Scheme, p part) int {
	if p.taps < s.Taps {
		return s.Points - 1
	}
	return s.Points
}
