package conv

import (
	"github.com/sheen-lab/sheen/stdlib/internal/conv/recipe"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
)

// A method is one way to solve a problem. The result is cut into tiles, and at each point of the two
// schemes there is one product of matrices: tiles × depth by depth × out.
type method struct {
	problem
	set      simd.Set
	gradient bool // of the weights
	frozen   bool
	// shortSums cuts each product's depth into stretches of shortSum. That halves its rounding error, which
	// is what leaks across a causal window.
	shortSums bool
	bfloat16  bool

	vertical, horizontal *recipe.Scheme
	parts, products      int // of the kernel, and the live points of them all
	height, depth, width int // the most tiles, depth and outputs in a block
	slices               int // of the sum over tiles or depth, each with its own copy of the target: 1 or even
}

func (m *method) lanes() int       { return recipe.Lanes(m.set) }
func (m *method) points() int      { return m.vertical.Points * m.horizontal.Points }
func (m *method) tilesAcross() int { return ceilDiv(m.columns.results, m.horizontal.Outputs) }
func (m *method) tilesDown() int   { return ceilDiv(m.rows.results, m.vertical.Outputs) }
func (m *method) tileCount() int   { return m.batch * m.tilesDown() * m.tilesAcross() }

// pitch pads a row to whole vectors, and so that rows do not crowd into a few sets of the cache.
func (m *method) pitch(values int) int {
	values = roundUp(values, m.lanes())
	if values%128 == 0 {
		values += lineValues
	}
	return values
}

const (
	lineValues = 16 // in a cache line
	shortSum   = 32 // see method.shortSums
	// These bound the transformed weights or partial sums that workers share, and one worker's own weights.
	sharedLimit  = 2 << 20
	privateLimit = 640 << 10
	// stripValues is about how many values a transform keeps between its two passes, in the first cache.
	stripValues = 6 << 10
)

// A part is the taps along one axis that a scheme takes at once: all of one phase of the stride.
type part struct{ first, taps int }

func (e extent) parts(s *recipe.Scheme) (parts []part) {
	for block := 0; block < e.taps; block += s.Taps * e.stride {
		for first := block; first < min(block+e.stride, e.taps); first++ {
			parts = append(parts, part{first, min(s.Taps, ceilDiv(e.taps-first, e.stride))})
		}
	}
	return parts
}

// A piece is a stretch of the depth: some channels of one part of each axis.
type piece struct {
	row, column    part
	channel, width int
	at             int // in its chunk
}

// A span is a range of a chunk's depth.
type span struct{ at, length int }

// A chunk is the pieces of one block of depth.
type chunk struct {
	pieces []piece
	depth  int
	offset int // the depth of the chunks before it
	// live is where the weights are not zero, by whether a point is the last of each axis. The last
	// point sees only a scheme's last tap, which some parts lack.
	live [2][2][]span
}

// A plan is a method, ready to run.
type plan struct {
	method
	chunks                []chunk
	tiles, across, down   int
	tileBlocks, outBlocks int
	run, channels         int // the most tiles, and channels of weights, in a strip
	evenPoint             int // which adds itself to every output of a tile, or −1
	blocks                []recipe.Block
	origins               []int32
	zeros                 []float32 // stands in for missing rows and taps

	prepares, strips, sourceInPlace, weightsInPlace, resultInPlace bool

	// The places in a worker's memory.
	sources, weightStack, results stack
	pairedSources, pairedOthers   stack
	strip, spare, turned          address
	held                          address // the block whose private weights follow, plus 1
	workerSize                    int
}

// pieceWidth returns how many channels go in a piece, and how many pieces in a chunk.
func (m *method) pieceWidth(parts int) (width, perChunk int) {
	if m.in > m.depth && !m.folded() {
		return roundUp(ceilDiv(m.in, ceilDiv(m.in, m.depth)), lineValues), 1
	}
	return m.in, ceilDiv(parts, ceilDiv(parts, max(m.depth/m.in, 1)))
}

func (m *method) chunkCount() int {
	width, perChunk := m.pieceWidth(m.parts)
	return ceilDiv(m.parts*ceilDiv(m.in, width), perChunk)
}

func (m *method) chunks() (chunks []chunk) {
	rows, columns := m.rows.parts(m.vertical), m.columns.parts(m.horizontal)
	width, perChunk := m.pieceWidth(len(rows) * len(columns))
	offset := 0
	for _, row := range rows {
		for _, column := range columns {
			for channel := 0; channel < m.in; channel += width {
				if len(chunks) == 0 || len(chunks[len(chunks)-1].pieces) == perChunk {
					chunks = append(chunks, chunk{offset: offset})
				}
				p := piece{row: row, column: column, channel: channel, width: min(width, m.in-channel)}
				chunks[len(chunks)-1].add(p, row.taps < m.vertical.Taps, column.taps < m.horizontal.Taps)
				offset += p.width
			}
		}
	}
	if m.shortSums {
		for i := range chunks {
			chunks[i].shorten()
		}
	}
	return chunks
}

func (c *chunk) shorten() {
	for i := range 4 {
		var short []span
		for _, s := range c.live[i/2][i%2] {
			for at := 0; at < s.length; at += shortSum {
				short = append(short, span{s.at + at, min(shortSum, s.length-at)})
			}
		}
		c.live[i/2][i%2] = short
	}
}

func (c *chunk) add(p piece, fewRows, fewColumns bool) {
	p.at = c.depth
	c.pieces, c.depth = append(c.pieces, p), c.depth+p.width
	for i := range 4 {
		if fewRows && i/2 == 1 || fewColumns && i%2 == 1 {
			continue
		}
		spans := &c.live[i/2][i%2]
		if last := len(*spans) - 1; last >= 0 && (*spans)[last].at+(*spans)[last].length == p.at {
			(*spans)[last].length += p.width
		} else {
			*spans = append(*spans, span{p.at, p.width})
		}
	}
}

// evenly reports whether the tiles are single pixels, which lie a step apart right through an image.
func (m *method) evenly(g *image, width int) bool {
	return m.points() == 1 && g.top == 0 && g.left == 0 && g.rows == m.rows.results && g.rowStride == 1 &&
		g.rowPitch == m.columns.results*g.step && g.imagePitch == g.rows*g.rowPitch && g.rowPitch-g.step+width <= g.rowLength
}

// nearPitch is the longest pitch at which a matrix that is read many times is read where it lies.
const nearPitch = 384

func (m *method) wholeVectors() bool { return m.out%m.lanes() == 0 }

func (m *method) readsSourceInPlace() bool {
	once := m.bfloat16 || !m.gradient && m.width <= 4*m.lanes()
	return m.rows.taps*m.columns.taps == 1 && m.evenly(&m.source, m.in) && (m.source.step <= nearPitch || once)
}

// readsStrips reports whether the products read the overlapping windows of a folded source straight from its
// strip. A block must then lie within one row of tiles.
func (m *method) readsStrips() bool {
	_, perChunk := m.pieceWidth(m.parts)
	return m.folded() && m.horizontal.Points == 1 && perChunk == 1 && m.tilesAcross()%m.height == 0
}

func (m *method) readsWeightsInPlace() bool {
	once, near := m.tileCount() <= 6, m.out <= nearPitch || m.tileCount() <= 24 && m.depth <= 16
	worthwhile := once || near && !m.bfloat16 // which rounds a copy anyway
	return m.points() == 1 && !m.gradient && !m.folded() && !m.weights.transposed && m.wholeVectors() && worthwhile &&
		m.weights.columnPitch*m.columns.taps == m.weights.rowPitch
}

func (m *method) usesResultInPlace() bool {
	return m.evenly(&m.result, m.out) && m.wholeVectors() && (!m.gradient || m.result.step <= nearPitch)
}

// preparesWeights reports whether the weights are transformed ahead of the products, and not a chunk at a
// time. Unless they are frozen, each worker does that for itself, for its current block of outputs: fetching
// freshly written weights from another core's cache can take longer than the whole layer.
func (m *method) preparesWeights() bool {
	switch {
	case m.overlay != nil:
		return true
	case m.gradient || m.empty || m.readsWeightsInPlace():
		return false
	case m.frozen:
		return ceilDiv(m.out, m.width)*m.preparedBlock() <= sharedLimit
	}
	return m.tileCount() > m.height && m.preparedBlock() <= privateLimit
}

// preparedBlock is the room for the transformed weights of a block of outputs, each point of each chunk
// straight after the last.
func (m *method) preparedBlock() int { return m.parts * m.in * m.points() * m.pitch(m.width) }

func (p *plan) private() bool { return p.prepares && !p.frozen }

func newPlan(m method) *plan {
	p := &plan{method: m, chunks: m.chunks(), tiles: m.tileCount(), across: m.tilesAcross(), down: m.tilesDown()}
	p.tileBlocks, p.outBlocks, p.blocks = ceilDiv(p.tiles, m.height), ceilDiv(m.out, m.width), recipe.Blocks(m.set)
	p.sourceInPlace, p.weightsInPlace, p.resultInPlace = m.readsSourceInPlace(), m.readsWeightsInPlace(), m.usesResultInPlace()
	p.prepares, p.strips = m.preparesWeights(), m.readsStrips()
	p.evenPoint = -1
	if e, f := m.vertical.EvenPoint(), m.horizontal.EvenPoint(); min(e, f) >= 0 {
		p.evenPoint = e*m.horizontal.Points + f
	}
	if m.folded() {
		p.origins = m.origins()
	}
	if m.overlay != nil {
		p.layOutOverlay()
	} else {
		p.layOut()
	}
	if p.private() {
		p.held = p.reserve(lineValues + p.preparedBlock())
	}
	return p
}
