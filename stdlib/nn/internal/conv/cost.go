package conv

import "github.com/sheen-lab/sheen/stdlib/nn/internal/conv/recipe"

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

// The kinds of work that the model counts. Most are numbers of vectors.
const (
	multiplyAdds = iota
	blockLoads
	blockStores
	productCalls
	transformStores
	transformRows
	transformCalls
	weightStores
	turnedVectors
	secondLevel
	spilled
	streamed
	reread
	rereadWeights
	foldedWeights
	sliceSums
	weightRows
	blockCount
	taskCount
	shortRows
	turnedRows
	narrowAdds
	rereadNear
	overlaid
	pairs
	workKinds
)

// cycles is the price of each kind of work, fitted to one core of a Zen 5 with AVX-512.
var cycles = [workKinds]float64{0.48, 0.03, 0.3, 50, 2, 1.8, 25, 2, 4.5, 0.3, 1.3, 0.7, 1, 6, 2, 9, 35, 2, 170, 2.4, 22, 0.09, 4, 8, 4}

// cost estimates the cycles that a method takes, with a charge for tasks too few to share out.
func (m *method) cost() float64 {
	work, tasks := m.work()
	total := 0.0
	for kind, amount := range work {
		total += amount * cycles[kind]
	}
	idle := func(threads int) float64 { return float64(roundUp(tasks, threads))/float64(tasks) - 1 }
	return total + max(total-20e3, 0)*(0.9*idle(2)+0.04*idle(8)+0.002*idle(64))
}

func (m *method) work() (work [workKinds]float64, tasks int) {
	if m.overlay != nil {
		return m.overlayWork()
	}
	v, h, lanes := m.vertical, m.horizontal, m.lanes()
	pieceWidth, perChunk := m.pieceWidth(m.parts)
	pieces := m.parts * ceilDiv(m.in, pieceWidth)
	tileBlocks, outBlocks, chunks := ceilDiv(m.tileCount(), m.height), ceilDiv(m.out, m.width), ceilDiv(pieces, perChunk)
	depth, points := min(pieceWidth*perChunk, m.parts*m.in), m.points()
	tiles, out := float64(m.tileCount()), float64(ceilDiv(m.out, lanes))
	weights := float64(m.products*m.in) * out // transformed, in vectors
	add := func(kind int, amount float64) { work[kind] += amount }

	// The products.
	rows, blockWidth := m.height, min(ceilDiv(m.width, lanes), 4)
	sums := tiles * float64(m.products*chunks) / float64(m.parts) * out
	if m.gradient {
		rows, sums = depth, weights*float64(tileBlocks)
	}
	blockHeight := float64(rows) / float64(ceilDiv(rows, min(24/blockWidth, 12)))
	products := tiles * weights
	if m.bfloat16 {
		products /= 2
		add(pairs, tiles*float64(m.products*ceilDiv(m.in, 2*lanes)*outBlocks))
		add(transformCalls, float64(2*tileBlocks*chunks*points*outBlocks))
		if m.gradient {
			add(pairs, tiles*float64(points*chunks)*out/2)
		} else if !m.preparesWeights(m.parts * m.in) {
			add(pairs, float64(tileBlocks)*weights/2)
		}
	}
	add(multiplyAdds, products)
	if m.shortSums {
		add(blockStores, sums*float64(ceilDiv(depth, shortSum)-1)/2)
	}
	add(blockLoads, products*(1/float64(blockWidth)+1/blockHeight))
	add(blockStores, sums)
	add(blockCount, sums/blockHeight/float64(blockWidth))
	if blockWidth == 1 {
		add(narrowAdds, products)
	}
	add(productCalls, float64(tileBlocks*chunks*points*ceilDiv(ceilDiv(m.out, lanes), blockWidth)))

	// The transforms of the source and the result.
	runs := tiles/float64(m.stripRun(pieceWidth)) + float64(tileBlocks)
	stacked := 0.0
	side := func(times, width, step int) {
		vectors, units := float64(ceilDiv(width, lanes)), float64(times)*tiles*float64(h.Outputs)
		stacked += float64(times*points) * tiles * vectors
		if h.Points > 1 || m.folded() {
			add(transformStores, float64(times*points)*tiles*vectors)
			add(transformRows, float64(times*v.Points)*tiles)
			add(transformCalls, float64(times)*runs)
			units += float64(times*(h.Taps-1)) * runs
		}
		if width >= step && (h.Points > 1 || m.folded()) {
			vectors = float64(step) / float64(lanes)
		} else {
			add(transformRows, units)
			if width < step {
				add(shortRows, units*float64(v.Outputs))
			}
		}
		add(transformStores, units*float64(v.Points)*vectors)
		add(transformCalls, float64(times)*runs)
	}
	resultPasses := 1
	if m.gradient {
		resultPasses = chunks
	}
	if !m.readsSourceInPlace() {
		side(pieces*outBlocks, pieceWidth, m.source.step)
	}
	if !m.usesResultInPlace() {
		side(resultPasses*outBlocks, m.width, m.result.step)
	}

	// The transforms of the weights.
	prepares, weightPasses := m.preparesWeights(m.parts*m.in), float64(tileBlocks)
	switch {
	case m.gradient:
		weightPasses = float64(m.slices)
	case m.readsWeightsInPlace(), prepares && m.frozen:
		weightPasses = 0
	case prepares:
		weightPasses = 1
	}
	plainWeights := float64(m.weightCount()) / float64(lanes)
	add(weightStores, weightPasses*weights*(1+float64(h.Taps-1)/float64(h.Points)))
	if m.weights.transposed {
		if min(m.in, m.out) < lanes {
			add(foldedWeights, 2*weightPasses*float64(m.weightCount()))
		}
		add(turnedVectors, weightPasses*plainWeights)
	}
	if m.folded() && !m.frozen {
		add(foldedWeights, float64(m.weightCount()))
	}
	if m.slices > 1 {
		add(sliceSums, float64(m.slices)*plainWeights)
	}

	// The caches: what share of a working set of so many values misses one of this size.
	missing := func(values, size int) float64 { return min(max(float64(values)/float64(size)-0.6, 0), 1) }
	const first, second = 12 << 10, 256 << 10
	held := points * m.height * (depth + m.width)
	if chunks == 1 && !m.gradient {
		held = points * m.height * max(depth, m.width)
	}
	moved, heldWeights := stacked+sums, points*depth*m.width
	if !prepares && !m.gradient {
		moved += weightPasses * weights
	}
	add(secondLevel, moved*missing(held+heldWeights, first))
	if prepares {
		add(streamed, float64(tileBlocks)*weights*missing(held+heldWeights*chunks, second))
		heldWeights = min(heldWeights, held)
	}
	add(spilled, moved*missing(held+heldWeights, second))
	source, result := m.batch*m.source.imagePitch, m.tileCount()*v.Outputs*h.Outputs*m.out
	sourcePasses := outBlocks
	if m.gradient {
		sourcePasses *= ceilDiv(ceilDiv(m.parts, m.rows.stride*m.columns.stride), perChunk)
	}
	add(reread, float64(source*sourcePasses+result*resultPasses)/float64(lanes)*missing(source+result, second))
	add(rereadNear, float64(source*sourcePasses+result*resultPasses)/float64(lanes)*missing(source+result, 16*second))
	if !prepares {
		far := max(weightPasses, 1) * missing(m.weightCount(), second)
		add(rereadWeights, far*plainWeights)
		if m.weights.transposed {
			add(turnedRows, far*float64(m.weightCount())/float64(pieceWidth))
		} else {
			add(weightRows, far*float64(m.weightCount())/float64(m.width))
		}
	}
	add(taskCount, float64(tileBlocks*chunks*outBlocks))
	if m.gradient {
		return work, m.slices * chunks * outBlocks
	}
	return work, tileBlocks * outBlocks
}
