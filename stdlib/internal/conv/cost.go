package conv

import "github.com/sheen-lab/sheen/stdlib/internal/conv/recipe"

// The kinds of work that the model counts, in vectors unless they say otherwise.
const (
	multiplyAdds = iota
	blockLoads
	narrowAdds // in blocks one vector wide, which are bound by loads
	panelAdds  // whose second factor overflows the first cache
	productCalls
	pairs
	transformStores
	transformRows
	transformCalls
	shortRows // rows of an image of which only some channels are taken
	weightStores
	turnedVectors
	foldedWeights // single values
	weightRows    // rows of weights in far memory of which only a part is taken
	sliceSums
	overlaid
	blockCount
	secondLevel // passed between the steps through the second cache
	spilled     // and through the third
	streamed    // weights read from the third
	imageFar    // of the source and the result, beyond the second cache
	imageFarther
	unforeseen // of those, in blocks too large to prefetch well
	workKinds
)

// cycles is the price of each kind of work: a least-squares fit to timings of some 2,000 methods on one
// core of a Zen 5 with AVX-512. Only their ratios matter, and those vary less between processors.
var cycles = [workKinds]float64{
	multiplyAdds: 0.49, blockLoads: 0.07, narrowAdds: 0.08, panelAdds: 0.02, productCalls: 70, pairs: 5,
	transformStores: 2.1, transformRows: 1.6, transformCalls: 42, shortRows: 1.2, weightStores: 3, turnedVectors: 3,
	foldedWeights: 3, weightRows: 24, sliceSums: 8, overlaid: 8.5, blockCount: 120, secondLevel: 0.32, spilled: 1.25,
	streamed: 0.5, imageFar: 1, imageFarther: 3, unforeseen: 2.4,
}

// The caches that the model assumes, in values.
const (
	firstCache  = 12 << 10
	secondCache = 256 << 10
)

// missing is the share of a working set that misses a cache.
func missing(values, cache int) float64 { return min(max(float64(values)/float64(cache)-0.6, 0), 1) }

// cost estimates the cycles that a method takes, with a charge for tasks too few to share out.
func (m *method) cost() float64 {
	work, tasks := m.work()
	total := 0.0
	for kind, amount := range work {
		total += amount * cycles[kind]
	}
	const tooShortToShare = 20e3
	idle := func(threads int) float64 { return float64(roundUp(tasks, threads))/float64(tasks) - 1 }
	return total + max(total-tooShortToShare, 0)*(0.9*idle(2)+0.04*idle(8)+0.002*idle(64))
}

// measureParts counts the parts of the kernel, and the points at which they need a product.
func (m *method) measureParts() {
	m.parts, m.products = 1, 1
	for i, s := range []*recipe.Scheme{m.vertical, m.horizontal} {
		parts, points := []extent{m.rows, m.columns}[i].parts(s), 0
		for _, p := range parts {
			points += livePoints(s, p)
		}
		m.parts, m.products = m.parts*len(parts), m.products*points
	}
}

// A tally adds up the work of a method.
type tally struct {
	*method
	amounts                                             [workKinds]float64
	tileBlocks, outBlocks, chunks, channels, chunkDepth int
	prepares                                            bool
	tiles, weights                                      float64 // the weights transformed, in vectors
	moved                                               float64 // vectors passed between transforms and products
}

func (m *method) work() (amounts [workKinds]float64, tasks int) {
	if m.overlay != nil {
		return m.overlayWork()
	}
	channels, perChunk := m.pieceWidth(m.parts)
	t := tally{
		method: m, tileBlocks: ceilDiv(m.tileCount(), m.height), outBlocks: ceilDiv(m.out, m.width), chunks: m.chunkCount(),
		channels: channels, chunkDepth: channels * perChunk, prepares: m.preparesWeights(),
		tiles: float64(m.tileCount()), weights: float64(m.products * m.in * ceilDiv(m.out, m.lanes())),
	}
	if m.empty {
		t.countImage(t.outBlocks, t.width, &t.result, false)
	} else {
		t.countProducts()
		t.countImages(perChunk)
		t.countWeights()
		t.countCaches()
	}
	if m.gradient {
		return t.amounts, m.slices * t.chunks * t.outBlocks
	}
	return t.amounts, m.slices * t.tileBlocks * t.outBlocks
}

func (t *tally) add(kind int, amount float64) { t.amounts[kind] += amount }

func (t *tally) vectors(values int) float64 { return float64(ceilDiv(values, t.lanes())) }

func (t *tally) countProducts() {
	rows, depth := t.height, t.chunkDepth
	sums := t.tiles * float64(t.products*t.chunks) / float64(t.parts) * t.vectors(t.out)
	if t.gradient {
		rows, depth, sums = depth, rows, t.weights*float64(t.tileBlocks)
	}
	products, blocks := t.tiles*t.weights, float64(t.tileBlocks*t.chunks*t.outBlocks)
	calls := blocks * float64(t.points())
	if t.shortSums {
		calls, depth = calls*float64(ceilDiv(depth, shortSum)), min(depth, shortSum)
	}
	if t.bfloat16 {
		products /= 2
		t.add(transformCalls, 2*calls)
		t.add(pairs, t.tiles*float64(t.products*t.outBlocks)*t.vectors(t.in)/2)
		if t.gradient {
			t.add(pairs, t.tiles*float64(t.points()*t.chunks)*t.vectors(t.out)/2)
		} else if !t.prepares {
			t.add(pairs, float64(t.tileBlocks)*t.weights/2)
		}
	}
	width := min(ceilDiv(t.width, t.lanes()), 4)
	t.add(multiplyAdds, products)
	t.add(blockLoads, products*(1/float64(width)+float64(ceilDiv(rows, min(24/width, 12)))/float64(rows))+2*sums)
	if width == 1 {
		t.add(narrowAdds, products)
	}
	t.add(panelAdds, products*missing(depth*width*t.lanes(), firstCache))
	t.add(productCalls, calls*t.vectors(t.width)/float64(width))
	t.add(blockCount, blocks)
	if t.slices > 1 {
		t.add(sliceSums, float64(t.slices)*t.vectors(t.summed()))
	}
	t.moved += sums
}

func (t *tally) countImages(perChunk int) {
	sourcePasses, resultPasses := t.outBlocks, 1
	if t.gradient {
		sourcePasses *= ceilDiv(ceilDiv(t.parts, t.rows.stride*t.columns.stride), perChunk)
		resultPasses = t.chunks
	}
	pieces, inPlace := t.parts*ceilDiv(t.in, t.channels)*t.outBlocks, t.readsSourceInPlace()
	if t.readsStrips() && !inPlace {
		strips := float64(pieces * t.tileBlocks)
		t.add(transformCalls, 3*strips)
		t.add(transformStores, strips*float64(t.points())*t.vectors(t.height*t.source.step+t.in))
	} else {
		t.countImage(pieces, t.channels, &t.source, inPlace)
	}
	t.countImage(resultPasses*t.outBlocks, t.width, &t.result, t.usesResultInPlace())

	pixels := t.vertical.Outputs * t.horizontal.Outputs
	source, result := t.batch*t.source.imagePitch, t.tileCount()*pixels*t.out
	traffic, block := t.vectors(source*sourcePasses+result*resultPasses), t.height*pixels*(t.source.step*t.rows.stride+t.width)
	t.add(imageFar, traffic*missing(source+result, secondCache))
	t.add(imageFarther, traffic*missing(source+result, 16*secondCache))
	t.add(unforeseen, traffic*missing(source+result, 4*secondCache)*min(float64(block)/secondCache, 1))
}

// countImage counts so many transforms of every tile, for some channels of an image.
func (t *tally) countImage(times, channels int, g *image, inPlace bool) {
	v, h, step := t.vertical, t.horizontal, g.step
	tiles, vectors := float64(times)*t.tiles, t.vectors(channels)
	units := tiles * float64(h.Outputs)
	if channels < step {
		t.add(shortRows, units*float64(v.Outputs))
		if step > nearPitch {
			t.add(shortRows, 4*units*float64(v.Outputs))
		}
	}
	if inPlace {
		return
	}
	runs, twoPasses := tiles/float64(t.stripRun(t.channels))+float64(times*t.tileBlocks), t.needsStrip(g, channels)
	t.moved += tiles * float64(t.points()) * vectors
	if twoPasses {
		t.add(transformStores, tiles*float64(t.points())*vectors)
		t.add(transformRows, tiles*float64(v.Points))
		t.add(transformCalls, runs)
		units += runs * float64(h.Taps-1)
	}
	if twoPasses && channels >= step {
		vectors = float64(step) / float64(t.lanes())
	} else {
		t.add(transformRows, units)
	}
	t.add(transformStores, units*float64(v.Points)*vectors)
	t.add(transformCalls, runs)
}

func (t *tally) countWeights() {
	passes, count, h := float64(t.tileBlocks), float64(t.weightCount()), t.horizontal
	switch {
	case t.gradient:
		passes = float64(t.slices)
	case t.prepares && t.frozen:
		return
	case t.prepares: // a block that two workers share is prepared by both
		passes = 1 + (0.5+float64(t.outBlocks%2))/float64(t.outBlocks)
	}
	row, whole := t.width, t.out
	if t.problem.weights.transposed {
		row, whole = t.channels, t.in
		t.add(turnedVectors, passes*count/float64(t.lanes()))
		if min(t.in, t.out) < t.lanes() {
			t.add(foldedWeights, passes*count)
		}
	}
	if row < whole {
		t.add(weightRows, passes*count/float64(row)*missing(t.weightCount(), secondCache))
	}
	if t.folded() {
		t.add(foldedWeights, count)
	}
	if !t.readsWeightsInPlace() {
		t.add(weightStores, passes*t.weights*(1+float64(h.Taps-1)/float64(h.Points)))
		t.moved += passes * t.weights
	}
	t.add(imageFar, passes*count/float64(t.lanes())*missing(t.weightCount(), secondCache))
}

func (t *tally) countCaches() {
	held, weights := t.points()*t.height*(t.chunkDepth+t.width), t.points()*t.chunkDepth*t.width
	if t.chunks == 1 && !t.gradient {
		held = t.points() * t.height * max(t.chunkDepth, t.width)
	}
	t.add(secondLevel, t.moved*missing(held+weights, firstCache))
	if t.prepares {
		t.add(streamed, float64(t.tileBlocks)*t.weights*missing(held+weights*t.chunks, secondCache))
		weights = min(weights, held)
	}
	t.add(spilled, t.moved*missing(held+weights, secondCache))
}
