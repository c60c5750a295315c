package conv

import "github.com/sheen-lab/sheen/stdlib/internal/conv/recipe"

// A run is some neighbouring tiles in one row of one image.
type run struct{ image, row, column, count int }

// firstRun and nextRun go through a range of tiles, until the count is 0.
func (p *plan) firstRun(tile, tiles int) run {
	row, column := tile/p.across, tile%p.across
	return run{row / p.down, row % p.down, column, min(tiles, p.across-column, p.run)}
}

func (p *plan) nextRun(r run, left int) run {
	if r.column += r.count; r.column == p.across {
		if r.column, r.row = 0, r.row+1; r.row == p.down {
			r.row, r.image = 0, r.image+1
		}
	}
	r.count = min(left, p.across-r.column, p.run)
	return r
}

// A view is the channels of an image that one transform reads or writes, with the matrices for each axis.
type view struct {
	*image
	base                 address
	top, left, width     int
	vertical, horizontal *recipe.Matrix
}

// flat reports whether a row of the view has no gaps, and so can be taken as one long vector.
func (v *view) flat() bool { return v.width >= v.step }

// needsStrip reports whether an image's pixels take a second pass: for the horizontal scheme, or because
// an edge of the image may cut through a folded one.
func (m *method) needsStrip(g *image, width int) bool {
	return m.horizontal.Points > 1 || m.folded() && (width != g.step || g.left%g.step != 0 || g.rowLength%g.step != 0)
}

// box sets the loops of the next transform.
func (w *worker) box(outer, inner, width int) {
	w.lines.counts, w.lines.bytes = [2]int{outer, inner}, 4*width
}

// blank writes zeros to a box.
func (w *worker) blank(to address, outer, outerPitch, inner, innerPitch, width int) {
	if inner <= 0 || width <= 0 {
		return
	}
	l := &w.lines
	l.from[0], l.to, l.fromSteps, l.toSteps = w.zero, to, steps{}, stepsFor(outerPitch, innerPitch, inner)
	w.box(outer, inner, width)
	transform(w.set, 0, l)
}

// gather transforms a range of tiles into the rows of a stack: first down the columns of a strip of the
// image, which overlapping tiles share, and then along its rows.
func (w *worker) gather(to stack, v *view, tile, tiles int) {
	l, points, outputs := &w.lines, v.vertical.Out, w.horizontal.Outputs
	for r := w.firstRun(tile, tiles); r.count > 0; r = w.nextRun(r, tiles) {
		units := (r.count-1)*outputs + v.horizontal.In
		if !w.needsStrip(v.image, v.width) {
			w.gatherColumns(to, v, r, units, false)
		} else {
			strip := stack{w.memory + w.strip, roundUp(v.width, lineValues), 0}
			if v.flat() {
				strip.pitch = v.step
			}
			strip.point = roundUp((units-1)*strip.pitch+v.width, lineValues) | lineValues
			w.gatherColumns(strip, v, r, units, v.flat())
			for i := range v.horizontal.In {
				l.from[i] = strip.plus(i * strip.pitch)
			}
			l.to, l.toPitch = to.address, 4*to.point
			l.fromSteps = stepsFor(strip.point, outputs*strip.pitch, r.count)
			l.toSteps = stepsFor(v.horizontal.Out*to.point, to.pitch, r.count)
			w.box(points, r.count, v.width)
			transform(w.set, v.horizontal.Variant, l)
		}
		to, tiles = to.from(r.count, 0), tiles-r.count
	}
}

// gatherColumns applies the vertical matrix to so many units, a step apart, with zeros for the padding.
func (w *worker) gatherColumns(to stack, v *view, r run, units int, flat bool) {
	l, points := &w.lines, v.vertical.Out
	start := r.column*w.horizontal.Outputs*v.step + v.left
	if flat {
		length := (units-1)*v.step + v.width
		low := min(max(-start, 0), length)
		high := max(min(v.rowLength-start, length), low)
		w.blank(to.address, points, to.point, 1, 0, low)
		w.blank(to.plus(high), points, to.point, 1, 0, length-high)
		to.address, start = to.plus(low), start+low
		w.box(1, 1, high-low)
	} else {
		low, high := 0, units
		if start < 0 {
			low = min(ceilDiv(-start, v.step), units)
			w.blank(to.address, points, to.point, low, to.pitch, v.width)
		}
		if start+(units-1)*v.step >= v.rowLength {
			high = max(ceilDiv(v.rowLength-start, v.step), low)
			w.blank(to.at(0, high, 0), points, to.point, units-high, to.pitch, v.width)
		}
		to, start = to.from(low, 0), start+low*v.step
		l.fromSteps, l.toSteps = steps{0, 4 * v.step}, steps{0, 4 * to.pitch}
		w.box(1, high-low, v.width)
	}
	if l.counts[1] == 0 || l.bytes == 0 {
		return
	}
	image, row := v.base.plus(v.start+r.image*v.imagePitch+start), r.row*w.vertical.Outputs*v.rowStride+v.top
	for i := range v.vertical.In {
		l.from[i] = w.zero
		if row >= 0 && row < v.rows {
			l.from[i] = image.plus(row * v.rowPitch)
		}
		row += v.rowStride
	}
	l.to, l.toPitch = to.address, 4*to.point
	transform(w.set, v.vertical.Variant, l)
}

// scattersFlat reports whether a run's row of the result is written as one long vector.
func (p *plan) scattersFlat() bool {
	return p.width == p.result.step && p.needsStrip(&p.result, p.width)
}

// scatter takes the rows of a stack back to a range of the result's tiles, for so many outputs from first.
func (w *worker) scatter(from stack, first, width, tile, tiles int) {
	l, g, v, h := &w.lines, &w.result, w.vertical, w.horizontal
	flat := w.scattersFlat()
	for r := w.firstRun(tile, tiles); r.count > 0; r = w.nextRun(r, tiles) {
		strip := from
		if h.Points > 1 || flat {
			strip = stack{w.memory + w.strip, roundUp(width, lineValues), 0}
			if flat {
				strip.pitch = width
			}
			strip.point = roundUp(r.count*h.Outputs*strip.pitch, lineValues) | lineValues
			for i := range h.Points {
				l.from[i] = from.plus(i * from.point)
			}
			l.to, l.toPitch = strip.address, 4*strip.pitch
			l.fromSteps = stepsFor(h.Points*from.point, from.pitch, r.count)
			l.toSteps = stepsFor(strip.point, h.Outputs*strip.pitch, r.count)
			w.box(v.Points, r.count, width)
			transform(w.set, h.ResultBack.Variant, l)
		}
		row, column := r.row*v.Outputs, r.column*h.Outputs
		o := outlet{
			at:   g.start + r.image*g.imagePitch + row*g.rowPitch + column*g.step + first,
			rows: min(v.Outputs, g.rows-row), rowPitch: g.rowPitch,
			units: min(r.count*h.Outputs, w.columns.results-column), step: g.step, width: width,
		}
		if flat {
			o.units, o.width = 1, min(o.units*width, g.rowLength-column*g.step)
		}
		w.emit(&o, v.ResultBack, strip, first)
		from, tiles = from.from(r.count, 0), tiles-r.count
	}
}

// An outlet is a box of the worker's target.
type outlet struct{ at, rows, rowPitch, units, step, width int }

// emit applies a matrix across the points of a strip, and writes the rows that the outlet has room for, with
// the addend and with the bias from the given channel on.
func (w *worker) emit(o *outlet, matrix *recipe.Matrix, strip stack, channel int) {
	l, plain := &w.lines, w.addend == 0 && w.bias == 0 && o.rows == matrix.Out
	if plain || matrix.In > 1 {
		to := stack{w.target.plus(o.at), o.step, o.rowPitch}
		if !plain {
			to = stack{w.memory + w.spare, strip.pitch, roundUp((o.units-1)*strip.pitch+o.width, lineValues)}
		}
		for i := range matrix.In {
			l.from[i] = strip.plus(i * strip.point)
		}
		l.to, l.toPitch = to.address, 4*to.point
		l.fromSteps, l.toSteps = steps{0, 4 * strip.pitch}, steps{0, 4 * to.pitch}
		w.box(1, o.units, o.width)
		transform(w.set, matrix.Variant, l)
		if strip = to; plain {
			return
		}
	}
	w.finish(o, strip, channel)
}

// finish writes a strip's points to the outlet's rows, with the addend and the bias.
func (w *worker) finish(o *outlet, strip stack, channel int) {
	t := terms{
		to: w.target.plus(o.at), x: strip.address, y: w.zero, z: w.zero, counts: [2]int{o.rows, o.units}, bytes: 4 * o.width,
		toSteps: stepsFor(o.rowPitch, o.step, o.units), xSteps: stepsFor(strip.point, strip.pitch, o.units),
	}
	if w.bias != 0 {
		t.y = w.bias.plus(channel)
	}
	if w.addend != 0 {
		t.z, t.zSteps = w.addend.plus(o.at), t.toSteps
	}
	combine(w.set, adding, &t)
}
