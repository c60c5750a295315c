package conv

import (
	"unsafe"
)

// Transforms wait on memory while products leave it idle, so the products prefetch what the next
// transforms will touch. None of this changes a result.

// cachedValues is the size of an array that is likely to be in the second-level cache already.
const cachedValues = 64 << 10

const regionSize = int(unsafe.Sizeof(region{}))

// A stream is a stretch of memory that is prefetched steadily through the products of some points. That
// is gentler than a region's bursts, of which the processor drops what it has no room for.
type stream struct {
	start         address
	values        int
	until, stride int // the point at which it ends, and the bytes for each step of a product
}

// A forecast lists the streams for one block's products.
type forecast struct {
	streams     [3]stream
	next, count int
}

func (w *worker) forget() { w.count, w.next, w.factors.nextRegion, w.factors.endRegion = 0, 0, 0, 0 }

// foresee adds rows of values to what is prefetched.
func (w *worker) foresee(start address, rows, pitch, width int) {
	if 2*width > pitch && w.count < len(w.streams) {
		w.streams[w.count] = stream{start: start, values: (rows-1)*pitch + width}
		w.count++
		return
	}
	w.addRegion(start, rows, pitch, width)
}

func (w *worker) addRegion(start address, rows, pitch, width int) {
	f := &w.factors
	if width >= pitch {
		const row = 4 * lineValues
		rows, pitch, width = ceilDiv((rows-1)*pitch+width, row), row, row
	}
	if i := f.endRegion / regionSize; i < len(f.regions) {
		f.regions[i] = region{start: start, pitch: 4 * pitch, rows: rows, lines: ceilDiv(width, lineValues)}
		f.endRegion += regionSize
	}
}

// foreseeTiles adds some channels of the share of an image that belongs to a range of tiles.
func (w *worker) foreseeTiles(base address, g *image, tile, tiles, width int) {
	size := w.batch * g.imagePitch
	if size <= cachedValues || g.rows*g.rowPitch != g.imagePitch || g.rowPitch != g.rowLength {
		return
	}
	units := float64(size) / float64(g.step*w.tiles)
	first, end := int(units*float64(tile)), int(units*float64(min(tile+tiles, w.tiles)))
	if first < end && (end-first)*width <= 2*cachedValues {
		w.foresee(base.plus(first*g.step), end-first, g.step, width)
	}
}

// lead is how many tiles ahead to look: a row of tiles covers several rows of an image, and needs them all.
func (w *worker) lead() int {
	if w.vertical.Outputs == 1 && w.rows.stride == 1 {
		return w.height
	}
	return max(w.height, w.across)
}

// sourceBelow is the source, moved down by the rows that a window reaches below its own.
func (w *worker) sourceBelow() address {
	return w.sourceAt.plus((w.source.top + w.rows.taps - w.rows.stride) * w.source.rowPitch)
}

// foreseeConvolution plans the prefetches for one chunk's products.
func (w *worker) foreseeConvolution(addend address, chunk, tile, tiles, first, width int) {
	w.forget()
	if next := chunk + 1; next < len(w.chunks) && !w.prepares && w.weightCount() > cachedValues {
		w.foreseeWeights(&w.chunks[next], first, width)
	}
	low, high := tile+tiles*chunk/len(w.chunks), tile+tiles*(chunk+1)/len(w.chunks)
	if tiles*w.source.step*w.horizontal.Outputs*w.vertical.Outputs <= 2*cachedValues {
		ahead := w.lead()
		w.foreseeTiles(w.sourceBelow(), &w.source, low+ahead, high-low, w.source.step)
		if !w.resultInPlace {
			ahead -= w.height
		}
		w.foreseeTiles(w.target.plus(first), &w.result, low+ahead, high-low, width)
		if addend != 0 && addend != w.target {
			w.foreseeTiles(addend.plus(first), &w.result, low+ahead, high-low, width)
		}
	}
	w.pace(tiles, w.chunks[chunk].depth, width)
}

func (w *worker) foreseeWeights(c *chunk, first, width int) {
	for i := range c.pieces {
		p := &c.pieces[i]
		for tap := range p.row.taps * p.column.taps {
			at := w.weightsAt.plus(w.weightAt(p, tap/p.column.taps, tap%p.column.taps, first))
			if w.weights.transposed {
				w.foresee(at, width, w.in, p.width)
			} else {
				w.foresee(at, p.width, w.out, width)
			}
		}
	}
}

// foreseeGradient plans the prefetches for one block's products. The last block looks to the gradient's
// own place instead.
func (w *worker) foreseeGradient(c *chunk, tile, tiles, first, width int) {
	w.forget()
	if p := &c.pieces[0]; len(w.chunks) == 1 || w.rows.stride*w.columns.stride == 1 {
		w.foreseeTiles(w.sourceBelow().plus(p.channel), &w.source, tile+w.lead(), tiles, max(p.width, w.source.step-w.in+p.width))
	}
	w.foreseeTiles(w.resultAt.plus(first), &w.result, tile+w.lead(), tiles, width)
	if tile+tiles == w.tiles && w.slices == 1 && w.weightCount() > cachedValues {
		w.weightsAt = w.target
		w.foreseeWeights(c, first, width)
	}
	w.pace(c.depth, tiles, width)
}

// pace spreads the prefetches over the products of all points, each of these dimensions.
func (w *worker) pace(rows, depth, columns int) {
	f := &w.factors
	if f.soon, f.soonStep = w.zero, 0; w.count+f.endRegion == 0 {
		return
	}
	if w.bfloat16 {
		depth = ceilDiv(depth, 2)
	}
	vectors, widest, points := ceilDiv(columns, w.lanes()), w.blocks[0], w.points()
	height := min(widest.Rows*widest.Vectors/min(vectors, widest.Vectors), 12)
	blocks := ceilDiv(vectors, widest.Vectors) * ceilDiv(rows, height) // at each point

	// A stream has whole points, and at most a line for each step. What does not fit becomes a region.
	values, point := 0, 0
	for _, s := range w.streams[:w.count] {
		values += s.values
	}
	for i := range w.count {
		s := &w.streams[i]
		share := min(ceilDiv(points*s.values, values), points-point)
		steps := share * blocks * depth
		point += share
		s.until, s.stride = point, min(ceilDiv(4*s.values, max(steps, 1)), 4*lineValues)
		if done := steps * lineValues; done < s.values {
			w.addRegion(s.start.plus(done), 1, 0, s.values-done)
		}
	}

	regions, lines := f.regions[:f.endRegion/regionSize], 0
	for _, r := range regions {
		lines += r.rows * r.lines
	}
	perBlock := ceilDiv(lines, max(points*blocks-len(regions)/2, 1))
	for i := range regions {
		regions[i].rate = min(ceilDiv(perBlock, regions[i].lines), regions[i].rows)
	}
}

// reach starts the stream, if any, that is due at a point.
func (w *worker) reach(point int) {
	if w.next < w.count && (w.next == 0 || w.streams[w.next-1].until == point) {
		w.factors.soon, w.factors.soonStep = w.streams[w.next].start, w.streams[w.next].stride
		w.next++
	}
}
