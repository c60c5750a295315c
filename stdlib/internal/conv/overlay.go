package conv

import "github.com/sheen-lab/sheen/stdlib/internal/ir"

// An overlay serves a result of few channels. One product gives each source pixel's share of a whole
// window of the result, which fills the vectors and reads the source where it lies, and then the windows
// are added up where they overlap. The geometry is that of a transposed convolution.
type overlay struct {
	source, result ir.Shape
	ir.Window
}

const (
	overlayBand  = 32 // rows of the source for a task, beside those that it shares with the next
	overlayGroup = 8  // rows that are added at a time, which keeps additions to one place apart
	overlaySlab  = 96 // pixels in a product
)

// overlaid returns the problem of a pass's product, if an overlay can serve it.
func (l layer) overlaid(op ir.Op) []problem {
	o := &overlay{l.y, l.x, l.Window}
	if op == ir.Conv {
		o.source, o.result, o.Top, o.Left = l.x, l.y, l.Height-1-l.Top, l.Width-1-l.Left
	}
	covered := min(o.Top, o.Left, o.Height-o.StrideY) >= 0 &&
		o.Top+o.result[1] <= o.rowsFor(o.source[1]) && (o.Left+o.result[2])*o.result[3] <= o.rowLength()
	if op == ir.ConvWeight || op == ir.Conv && l.StrideY*l.StrideX > 1 || !covered {
		return nil
	}
	in, out, taps := o.source[3], o.result[3], l.Height*l.Width
	origin := func(_, from, to int) int {
		if op == ir.Conv {
			return ((taps-1-to/out)*in+from)*out + to%out
		}
		return to*in + from
	}
	one := extent{1, 1, 1}
	return []problem{{batch: 1, in: in, out: taps * out, rows: one, columns: one, weights: filter{origin: origin}, overlay: o}}
}

// rowsFor and rowLength measure all that some rows of the source reach.
func (o *overlay) rowsFor(sourceRows int) int { return (sourceRows-1)*o.StrideY + o.Height }
func (o *overlay) rowLength() int             { return ((o.source[2]-1)*o.StrideX + o.Width) * o.result[3] }

// sumCount bounds the values that the source of a band reaches.
func (o *overlay) sumCount() int { return o.rowsFor(overlayBand+o.Height) * o.rowLength() }

func (o *overlay) bands() int { return ceilDiv(o.result[1], overlayBand*o.StrideY) }

// sourceRows returns the range that reaches a band of the result, and the band's own range.
func (o *overlay) sourceRows(band int) (first, end, top, bottom int) {
	top, bottom = o.result[1]*band/o.bands(), o.result[1]*(band+1)/o.bands()
	first, end = ceilDiv(top+o.Top-o.Height+1, o.StrideY), (bottom+o.Top-1)/o.StrideY+1
	return max(first, 0), min(end, o.source[1]), top, bottom
}

// layOutOverlay places the windows of a group of rows and the sums of a band.
func (p *plan) layOutOverlay() {
	o := p.overlay
	p.weightStack, p.results = p.stack(p.in, p.out), p.stack(overlayGroup*o.source[2], p.out)
	p.results.address, p.strip = p.reserve(p.results.point), p.reserve(o.sumCount())
	p.zeros, p.channels = zeros(max(o.rowLength(), p.out)), p.in
}

// overlayBand computes one band of one image.
func (w *worker) overlayBand(image, band int) {
	o, windows, weights := w.overlay, w.own(w.results), w.preparedStack(&w.chunks[0], 0)
	w.hold(0)
	across, channels := o.source[2], o.result[3]
	first, end, top, bottom := o.sourceRows(band)
	sums := stack{w.memory + w.strip, 0, o.rowLength()}
	w.blank(sums.address, o.rowsFor(end-first), sums.point, 1, 0, sums.point)
	for row, rows := first, 0; row < end; row += rows {
		rows = ceilDiv(end-row, ceilDiv(end-row, overlayGroup))
		source := stack{w.sourceAt.plus((image*o.source[1] + row) * across * w.in), w.in, 0}
		for pixel := 0; pixel < rows*across; pixel += overlaySlab {
			pixels := min(overlaySlab, rows*across-pixel)
			w.forget()
			w.foresee(source.at(0, pixel+pixels, 0), pixels, w.in, w.in)
			w.pace(pixels, w.in, w.out)
			w.reach(0)
			w.multiply(windows.from(pixel, 0), stack{}, source.from(pixel, 0), weights, pixels, w.in, w.out)
		}
		w.addWindows(sums.from(0, (row-first)*o.StrideY*sums.point), windows, rows)
	}
	length := o.result[2] * channels
	sums.address = sums.at(top+o.Top-first*o.StrideY, 0, o.Left*channels)
	w.finish(&outlet{at: (image*o.result[1] + top) * length, rows: bottom - top, rowPitch: length, units: 1, width: length}, sums, 0)
}

// addWindows adds the windows of some rows of pixels to the sums. A load that overlaps a recent store must
// wait for it, so each call takes only pixels whose windows lie a vector apart.
func (w *worker) addWindows(sums, windows stack, rows int) {
	o := w.overlay
	across, step, length := o.source[2], o.StrideX*o.result[3], o.Width*o.result[3]
	apart := ceilDiv(roundUp(length, w.lanes()), step)
	t := terms{
		z: w.zero, bytes: 4 * length,
		toSteps: stepsFor(apart*step, o.StrideY*sums.point, rows), ySteps: stepsFor(apart*windows.pitch, across*windows.pitch, rows),
	}
	for pixel := range min(apart, across) {
		t.counts = [2]int{ceilDiv(across-pixel, apart), rows}
		for u := range o.Height {
			t.to, t.y = sums.at(u, 0, pixel*step), windows.at(0, pixel, u*length)
			t.x, t.xSteps = t.to, t.toSteps
			combine(w.set, adding, &t)
		}
	}
}

func (m *method) overlayWork() (work [workKinds]float64, tasks int) {
	o, rows := m.overlay, 0
	for band := range o.bands() {
		first, end, _, _ := o.sourceRows(band)
		rows += o.source[0] * (end - first)
	}
	pixels, lanes := float64(rows*o.source[2]), m.lanes()
	work[multiplyAdds] = pixels * float64(m.in*ceilDiv(m.out, lanes))
	work[blockLoads] = work[multiplyAdds] / 2
	work[overlaid] = pixels * float64(o.Height*ceilDiv(o.Width*o.result[3], lanes))
	work[blockCount] = float64(rows) / 2
	if !m.frozen {
		work[foldedWeights] = float64(m.weightCount())
	}
	return work, o.source[0] * o.bands()
}
