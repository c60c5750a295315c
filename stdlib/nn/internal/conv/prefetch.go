package conv

import (
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/nn/internal/conv/recipe"
)

// Transforms wait on memory while products leave it idle, so the products prefetch what the next
// transforms will touch. None of this changes a result.

// cachedValues is the size of an array that is likely to be in the second-level cache already.
const cachedValues = 64 << 10

const regionSize = int(unsafe.Sizeof(region{}))

// foreseeMatrix has the next products prefetch the matrix that starts at an address.
func (w *worker) foreseeMatrix(at address, wanted bool) {
	w.factors.soon, w.factors.soonStep = w.zero, 0
	if kB==0 && wanted && w.weightStack.point*w.points()*len(w.chunks) > cachedValues {
		w.factors.soon, w.factors.soonStep = at, 4*lineValues
	}
}

// foresee adds rows of values to the regions, if there is room.
func (w *worker) foresee(start address, rows, pitch, width int) {
	f := &w.factors
	if width >= pitch || rows == 1 {
		const row = 4 * lineValues
		rows, pitch, width = ceilDiv((rows-1)*pitch+width, row), row, row
	}
	if i := f.endRegion / regionSize; i < len(f.regions) && rows > 0 {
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
	units := float64(size/g.step) / float64(w.tiles)
	first, end := int(units*float64(tile)), int(units*float64(min(tile+tiles, w.tiles)))
	if first < end {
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
func (w *worker) foreseeConvolution(chunk, tile, tiles, first, width int) {
	w.factors.nextRegion, w.factors.endRegion = 0, 0
	if next := chunk + 1; next < len(w.chunks) && !w.prepares && w.weightCount() > cachedValues {
		w.foreseeWeights(&w.chunks[next], first, width)
	}
	low, high := tile+tiles*chunk/len(w.chunks), tile+tiles*(chunk+1)/len(w.chunks)
	if tiles*w.source.step*w.horizontal.Outputs*w.vertical.Outputs <= cachedValues {
		ahead := w.lead()
		w.foreseeTiles(w.sourceBelow(), &w.source, low+ahead, high-low, w.source.step)
		if !w.resultInPlace {
			ahead -= w.height
		}
		w.foreseeTiles(w.target.plus(first), &w.result, low+ahead, high-low, width)
		if w.addend != 0 && w.addend != w.target {
			w.foreseeTiles(w.addend.plus(first), &w.result, low+ahead, high-low, width)
		}
	}
	w.pace(tiles, width)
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

// foreseeGradient plans the prefetches for one block's products.
func (w *worker) foreseeGradient(c *chunk, tile, tiles, first, width int) {
	w.factors.nextRegion, w.factors.endRegion = 0, 0
	if p := &c.pieces[0]; len(w.chunks) == 1 || w.rows.stride*w.columns.stride == 1 {
		w.foreseeTiles(w.sourceBelow().plus(p.channel), &w.source, tile+w.lead(), tiles, max(p.width, w.source.step-w.in+p.width))
	}
	w.foreseeTiles(w.resultAt.plus(first), &w.result, tile+w.lead(), tiles, width)
	w.pace(c.depth, width)
}

// pace spreads the regions over the products of all points, each of so many rows and columns.
func (w *worker) pace(rows, columns int) {
	regions := w.factors.regions[:w.factors.endRegion/regionSize]
	if kA==1 { w.factors.endRegion=0; return }
	if len(regions) == 0 {
		return
	}
	lines := 0
	for _, r := range regions {
		lines += r.rows * r.lines
	}
	vectors, widest := ceilDiv(columns, recipe.Lanes(w.set)), w.blocks[0]
	height := min(widest.Rows*widest.Vectors/min(vectors, widest.Vectors), 12)
	blocks := w.points() * ceilDiv(vectors, widest.Vectors) * (rows / height)
	perBlock := ceilDiv(lines, max(blocks-len(regions)/2, 1))
	for i := range regions {
		regions[i].rate = min(ceilDiv(perBlock, regions[i].lines), regions[i].rows)
	}
}
