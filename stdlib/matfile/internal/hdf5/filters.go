package hdf5

import (
	"encoding/binary"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

const (
	deflateFilter  = 1
	shuffleFilter  = 2
	fletcherFilter = 3
)

// filters returns the filters in the order in which they were applied.
func (o *Object) filters() (filters []int) {
	c := o.find(filtersMessage)
	if c == nil {
		return nil
	}
	version, count := c.number(1), c.number(1)
	if version == 1 {
		c.skip(6)
	}
	for range count {
		filter := c.number(2)
		if filter < deflateFilter || filter > fletcherFilter {
			unsupported("compression by filter %d", filter)
		}
		if version == 1 {
			nameLength, values := c.number(2), c.skip(2).number(2)
			c.skip(roundUp(nameLength, 8) + roundUp(4*values, 8))
		} else {
			c.skip(4 * c.skip(2).number(2))
		}
		filters = append(filters, filter)
	}
	return filters
}

// A workspace has two buffers, which filters write to in turn.
type workspace [2][]byte

func (w *workspace) next(size int) []byte {
	w[0], w[1] = slices.Grow(w[1][:0], size)[:size], w[0]
	return w[0]
}

// unfilter returns a chunk's elements, which last until room is used again.
func (g *chunkGrid) unfilter(k chunk, room *workspace) []byte {
	data := g.file.read(k.address, k.size)
	for i, filter := range slices.Backward(g.filters) {
		switch {
		case k.skipped>>i&1 != 0:
		case filter == deflateFilter:
			inflated, more, err := packed.Inflate(room.next(g.chunkSize+4), data) // a checksum may be inside
			if check(err); more {
				damaged("chunk")
			}
			data = inflated
		case filter == shuffleFilter:
			data = unshuffle(room.next(len(data)), data, g.Type.size)
		default:
			c := g.file.over(data)
			data = c.bytes(len(data) - 4)
			// Before 1.6.3 the library swapped the bytes of each half.
			if sum, stored := fletcher32(data), binary.LittleEndian.Uint32(c.rest); stored != sum && stored != sum&0xff00ff<<8|sum>>8&0xff00ff {
				damaged("checksum")
			}
		}
	}
	if len(data) != g.chunkSize {
		damaged("chunk")
	}
	return data
}

// unshuffle reads the first bytes of all elements, then the second bytes, and so on.
func unshuffle(to, from []byte, size int) []byte {
	count := len(from) / size
	for k := range size {
		for i, b := range from[k*count : (k+1)*count] {
			to[i*size+k] = b
		}
	}
	copy(to[count*size:], from[count*size:])
	return to
}

// fletcher32 sums big-endian 16-bit words in ones' complement.
func fletcher32(data []byte) uint32 {
	fold := func(sum uint64) uint64 {
		for sum > 0xffff {
			sum = sum&0xffff + sum>>16
		}
		return sum
	}
	var low, high uint64
	for run := range slices.Chunk(data, 1<<16) {
		for i := 0; i < len(run); i += 2 {
			if low += uint64(run[i]) << 8; i+1 < len(run) {
				low += uint64(run[i+1])
			}
			high += low
		}
		low, high = fold(low), fold(high)
	}
	return uint32(high<<16 | low)
}
