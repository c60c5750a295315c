package conv

// A stack is a matrix for each point.
type stack struct {
	address
	pitch, point int
}

// stack lays out a matrix for each point, an odd number of cache lines apart.
func (m *method) stack(rows, columns int) stack {
	pitch := m.pitch(columns)
	return stack{0, pitch, (ceilDiv(rows*pitch, lineValues) | 1) * lineValues}
}

func (s stack) at(point, row, column int) address {
	return s.plus(point*s.point + row*s.pitch + column)
}

func (s stack) matrix(point int) stack { return stack{s.at(point, 0, 0), s.pitch, 0} }

// from moves a stack's corner.
func (s stack) from(row, column int) stack {
	s.address = s.at(0, row, column)
	return s
}

// stripRun returns how many tiles of a row are transformed at a time.
func (m *method) stripRun(pieceWidth int) int {
	unit := roundUp(max(min(pieceWidth, m.source.step), m.width), lineValues)
	longest := min(m.tilesAcross(), m.height)
	most := max(stripValues/(m.vertical.Points*m.horizontal.Outputs*unit), 2)
	return ceilDiv(longest, ceilDiv(longest, most))
}

// reserve returns the offset of so many more values in a worker's memory.
func (p *plan) reserve(values int) address {
	at := address(0).plus(p.workerSize)
	p.workerSize += roundUp(values, lineValues)
	return at
}

// layOut places a worker's arrays.
func (p *plan) layOut() {
	depth := 0
	for i := range p.chunks {
		depth = max(depth, p.chunks[i].depth)
	}
	p.layOutStacks(depth)

	v, h, pieceWidth, row := p.vertical, p.horizontal, p.chunks[0].pieces[0].width, roundUp(p.width, lineValues)
	p.run = p.stripRun(pieceWidth)
	p.channels = min(max(stripValues/(v.Points*h.Taps*row), 2), pieceWidth)
	units := (p.run-1)*h.Outputs + h.Points
	strip := v.Points * (max(units*roundUp(max(pieceWidth, p.width), lineValues), h.Taps*p.channels*row) + 2*lineValues)
	p.strip, p.spare = p.reserve(strip), p.reserve(strip)
	if p.weights.transposed {
		p.turned = p.reserve(v.Taps * h.Taps * pieceWidth * p.pitch(p.width))
	}

	// A missing row or tap is read from the zeros with the same steps as the others.
	longest := max(strip, depth, sumValues)
	if p.strips {
		units = p.height
	}
	if !p.evenly(&p.source, p.in) || !p.evenly(&p.result, p.out) {
		longest = max(longest, units*max(p.source.step, p.result.step)+max(p.in, p.out), p.channels*max(p.out, p.pitch(p.width)))
	}
	p.zeros = zeros(longest)
}

func (p *plan) layOutStacks(depth int) {
	p.sources, p.weightStack, p.results = p.stack(p.height, depth), p.stack(depth, p.width), p.stack(p.height, p.width)
	if len(p.chunks) == 1 && !p.gradient {
		// Each point's product overwrites the source of the point before, which is still in the cache.
		p.sources.point = max(p.sources.point, p.results.point)
		p.results.point = p.sources.point
		p.results.address = p.reserve(p.results.point)
	} else {
		p.results.address = p.reserve(p.points() * p.results.point)
	}
	p.sources.address = p.reserve(p.points() * p.sources.point)
	if !p.prepares && !p.weightsInPlace {
		p.weightStack.address = p.reserve(p.points() * p.weightStack.point)
	}
	if p.bfloat16 {
		p.pairedSources, p.pairedOthers = p.stack(p.height, ceilDiv(depth, 2)), p.stack(ceilDiv(depth, 2), p.width)
		if p.gradient {
			p.pairedSources, p.pairedOthers = p.stack(ceilDiv(p.height, 2), depth), p.stack(ceilDiv(p.height, 2), p.width)
		}
		p.pairedSources.address, p.pairedOthers.address = p.reserve(p.pairedSources.point), p.reserve(p.pairedOthers.point)
	}
}

// commonZeros is never written, so it takes no memory, and hardly any cache.
var commonZeros [64 << 10]float32

func zeros(n int) []float32 {
	if n <= len(commonZeros) {
		return commonZeros[:n]
	}
	return make([]float32, n)
}
