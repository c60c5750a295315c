package conv

import (
	"context"
)

// arrays are where one run of a plan finds its operands. Those that are absent are 0.
type arrays struct {
	sourceAt, weightsAt, resultAt address
	target, bias, addend          address // the target is what the run writes
	prepared                      address
}

// A worker is the state of one task, which lives on its thread's stack.
type worker struct {
	*plan
	arrays
	forecast
	memory, zero address
	lines        lines
	factors      factors
}

func (w *worker) own(s stack) stack {
	s.address += w.memory
	return s
}

// outputs returns the range of one block of outputs.
func (p *plan) outputs(block int) (first, width int) {
	return block * p.width, min(p.width, p.out-block*p.width)
}

// tileRange returns the range of one block of tiles.
func (p *plan) tileRange(block int) (tile, tiles int) {
	return block * p.height, min(p.height, p.tiles-block*p.height)
}

// preparedSize is the room for frozen weights, once transformed.
func (p *plan) preparedSize() int {
	if !p.prepares || !p.frozen {
		return 0
	}
	return roundUp(p.outBlocks*p.preparedBlock(), lineValues)
}

func (w *worker) preparedStack(c *chunk, outBlock int) stack {
	block, pitch := w.prepared.plus(outBlock*w.preparedBlock()), w.weightStack.pitch
	if w.private() {
		block = (w.memory + w.held).plus(lineValues)
	}
	return stack{block.plus(c.offset * w.points() * pitch), pitch, c.depth * pitch}
}

func (w *worker) prepareChunk(c *chunk, outBlock int) {
	weights := w.preparedStack(c, outBlock)
	w.gatherChunkWeights(weights, c, outBlock)
	if _, width := w.outputs(outBlock); w.bfloat16 {
		w.pairPrepared(weights, c, width)
	}
}

// hold prepares a block's private weights, unless they are those of the worker's last task.
func (w *worker) hold(outBlock int) {
	if !w.private() {
		return
	}
	if held := (w.memory + w.held).value(0); *held != float32(outBlock+1) {
		*held = float32(outBlock + 1)
		for i := range w.chunks {
			w.prepareChunk(&w.chunks[i], outBlock)
		}
	}
}

func (w *worker) gatherChunkWeights(to stack, c *chunk, outBlock int) {
	first, width := w.outputs(outBlock)
	for i := range c.pieces {
		w.gatherWeights(to.from(c.pieces[i].at, 0), &c.pieces[i], first, width)
	}
}

func (w *worker) chunkWeights(c *chunk, outBlock int) stack {
	switch {
	case w.prepares:
		return w.preparedStack(c, outBlock)
	case w.weightsInPlace:
		return stack{w.weightsAt.plus(w.weightAt(&c.pieces[0], 0, 0, outBlock*w.width)), w.out, 0}
	}
	weights := w.own(w.weightStack)
	w.gatherChunkWeights(weights, c, outBlock)
	return weights
}

func (w *worker) chunkSources(c *chunk, tile, tiles int) stack {
	g := &w.source
	if w.sourceInPlace {
		return stack{w.sourceAt, g.step, 0}.from(tile, c.pieces[0].channel)
	}
	sources := w.own(w.sources)
	for i := range c.pieces {
		p := &c.pieces[i]
		v := view{g, w.sourceAt, g.top + p.row.first, g.left + p.column.first*w.in + p.channel, p.width, w.vertical.Source, w.horizontal.Source}
		if w.strips {
			sources.pitch = g.step
			w.gatherColumns(sources, &v, w.firstRun(tile, tiles), tiles, true)
		} else {
			w.gather(sources.from(0, p.at), &v, tile, tiles)
		}
	}
	return sources
}

// liveSpans returns the depth that counts at a point.
func (p *plan) liveSpans(c *chunk, e, f int) []span {
	var lastRow, lastColumn int
	if e == p.vertical.Points-1 {
		lastRow = 1
	}
	if f == p.horizontal.Points-1 {
		lastColumn = 1
	}
	return c.live[lastRow][lastColumn]
}

// convolve computes one block of tiles and outputs, over a range of the chunks.
func (w *worker) convolve(ctx context.Context, tileBlock, outBlock, firstChunk, endChunk int) {
	tile, tiles := w.tileRange(tileBlock)
	first, width := w.outputs(outBlock)
	if w.empty {
		w.scatter(stack{address: w.zero}, first, width, tile, tiles)
		return
	}
	w.hold(outBlock)
	results := w.own(w.results)
	if w.resultInPlace {
		results = stack{w.target, w.result.step, 0}.from(tile, w.result.start+first)
	}
	wholeAddend := w.addend
	start := w.takeStart(results, first)
	for i := firstChunk; i < endChunk; i++ {
		if i%16 == 15 && ctx.Err() != nil {
			return
		}
		c := &w.chunks[i]
		sources, weights := w.chunkSources(c, tile, tiles), w.chunkWeights(c, outBlock)
		w.foreseeConvolution(wholeAddend, i, tile, tiles, first, width)
		// The first piece has the most taps, so the first chunk writes every point that any does.
		for e := range w.vertical.Points {
			for f := range w.horizontal.Points {
				point := e*w.horizontal.Points + f
				to := results.matrix(point)
				addend := to
				if i == firstChunk {
					if addend = start; point != w.evenPoint {
						addend = stack{}
					}
				}
				w.reach(point)
				for _, s := range w.liveSpans(c, e, f) {
					w.multiply(to, addend, sources.matrix(point).from(0, s.at), weights.matrix(point).from(s.at, 0), tiles, s.length, width)
					addend = to
				}
			}
		}
	}
	if !w.resultInPlace {
		w.scatter(results, first, width, tile, tiles)
	} else if w.bias != 0 {
		w.finish(&outlet{at: int(results.address-w.target) / 4, rows: 1, units: tiles, step: results.pitch, width: width}, results, first)
	}
}

// takeStart returns what the product at the even point can add at no cost: the addend or the bias. The worker
// then no longer has that to add.
func (w *worker) takeStart(results stack, first int) (start stack) {
	switch {
	case w.resultInPlace && w.addend != 0:
		start, w.addend = stack{w.addend + results.address - w.target, results.pitch, 0}, 0
	case w.evenPoint >= 0 && w.bias != 0:
		start.address, w.bias = w.bias.plus(first), 0
	}
	return start
}

// addGradient adds one block of tiles to the transformed gradient of a chunk, or starts it.
func (w *worker) addGradient(c *chunk, tileBlock, outBlock int, start bool) {
	tile, tiles := w.tileRange(tileBlock)
	first, width := w.outputs(outBlock)
	sources, results, sums := w.chunkSources(c, tile, tiles), w.own(w.results), w.own(w.weightStack)
	if w.resultInPlace {
		results = stack{w.resultAt, w.result.step, 0}.from(tile, first)
	} else {
		w.gather(results, &view{&w.result, w.resultAt, 0, first, width, w.vertical.Result, w.horizontal.Result}, tile, tiles)
	}
	w.foreseeGradient(c, tile, tiles, first, width)
	for e := range w.vertical.Points {
		for f := range w.horizontal.Points {
			point := e*w.horizontal.Points + f
			w.reach(point)
			for _, s := range w.liveSpans(c, e, f) {
				to, addend := sums.matrix(point).from(s.at, 0), stack{}
				if !start {
					addend = to
				}
				w.multiply(to, addend, sources.matrix(point).from(0, s.at), results.matrix(point), s.length, tiles, width)
			}
		}
	}
}

// multiply sets to = a·b + addend, with the columns rounded up to whole vectors. For the weights'
// gradient, a is given transposed.
func (w *worker) multiply(to, addend, a, b stack, rows, depth, columns int) {
	format := 0
	if w.bfloat16 {
		a, b, depth = w.paired(a, b, rows, depth, columns)
		format = len(w.blocks)
	}
	f := &w.factors
	f.aRow, f.aStep, f.bStep, f.cRow, f.addendRow, f.depth = 4*a.pitch, 4, 4*b.pitch, 4*to.pitch, 4*addend.pitch, depth
	if w.gradient {
		f.aRow, f.aStep = f.aStep, f.aRow
	}
	f.sweep(w.set, w.blocks, format, a.address, b.address, to.address, addend.address, rows, 4*columns)
}
