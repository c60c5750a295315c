package hdf5

import (
	"context"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

type chunk struct {
	corner        []int
	address, size int
	skipped       int // a bit for each filter that was not applied
}

// A chunkGrid is a dataset that is stored in blocks of one shape.
type chunkGrid struct {
	*Data
	limits, chunkShape []int
	chunkSize          int // in bytes
	filters            []int
	edgesUnfiltered    bool
	chunks             []chunk
}

// list reads the rest of a layout message, and the index of chunks to which it points.
func (g *chunkGrid) list(c *cursor, version, rank int) {
	if version >= 4 {
		flags, rank := c.number(1), c.number(1)
		g.edgesUnfiltered = flags&1 != 0
		g.readShape(c, rank, c.number(1))
		g.listModern(c, flags&2 != 0)
		return
	} else if version == 3 {
		rank = c.number(1)
	}
	tree := c.address()
	if g.readShape(c, rank, 4); tree == undefined {
		return
	}
	g.file.walkTree1(tree, 8+8*rank, anyLevel, func(key *cursor, address int) {
		g.add(chunk{address: address, size: key.number(4), skipped: key.number(4), corner: key.numbers(rank-1, 8)})
	})
}

func (c *cursor) numbers(count, size int) []int {
	values := make([]int, count)
	for i := range values {
		values[i] = c.number(size)
	}
	return values
}

// readShape reads the lengths of a chunk's axes, which the size of an element follows.
func (g *chunkGrid) readShape(c *cursor, rank, fieldSize int) {
	lengths := c.numbers(rank, fieldSize)
	if rank < 2 || rank != len(g.Shape)+1 || slices.Min(lengths) < 1 || lengths[rank-1] != g.Type.size {
		damaged("layout")
	}
	g.chunkShape, g.chunkSize = lengths[:rank-1], g.file.spend(1, lengths...)
}

func (g *chunkGrid) listModern(c *cursor, singleIsFiltered bool) {
	const single, implicit, fixedArray, extensibleArray, tree = 1, 2, 3, 4, 5
	f, rank := g.file, len(g.Shape)
	index, only := c.number(1), chunk{corner: make([]int, rank), size: g.chunkSize}
	if index == single && singleIsFiltered {
		only.size, only.skipped = c.length(), c.number(4)
	}
	if only.address = c.skip(map[int]int{fixedArray: 1, extensibleArray: 5, tree: 6}[index]).address(); only.address == undefined {
		return
	}
	addEntry := func(position int, entry *cursor) {
		if k := g.readEntry(entry, 0); k.address != undefined {
			k.corner = g.cornerOf(position)
			g.add(k)
		}
	}
	switch index {
	case single:
		g.add(only)
	case implicit:
		counts := make([]int, rank)
		for axis := range counts {
			counts[axis] = g.chunksAlong(axis)
		}
		for i := range f.spend(g.chunkSize, counts...) {
			g.add(chunk{corner: g.cornerOf(i), address: only.address + i*g.chunkSize, size: g.chunkSize})
		}
	case fixedArray:
		f.walkFixedArray(only.address, addEntry)
	case extensibleArray:
		f.walkExtensibleArray(only.address, addEntry)
	case tree:
		f.walkTree2(only.address, func(record *cursor) {
			k := g.readEntry(record, 8*rank)
			k.corner = record.numbers(rank, 8)
			for axis := range k.corner {
				k.corner[axis] *= g.chunkShape[axis]
			}
			g.add(k)
		})
	default:
		damaged("layout")
	}
}

// readEntry reads an address and, if there are filters, a size and a mask, leaving the given bytes.
func (g *chunkGrid) readEntry(entry *cursor, leave int) chunk {
	k := chunk{address: entry.address(), size: g.chunkSize}
	if len(entry.rest) > leave {
		k.size, k.skipped = entry.number(len(entry.rest)-leave-4), entry.number(4)
	}
	return k
}

func (g *chunkGrid) chunksAlong(axis int) int {
	return max(1, (g.limits[axis]-1)/g.chunkShape[axis]+1)
}

// cornerOf places a chunk of an array. They are numbered over the greatest extent of the dataset,
// and an unlimited axis changes slowest.
func (g *chunkGrid) cornerOf(position int) []int {
	corner, slowest := make([]int, len(g.Shape)), max(0, slices.Index(g.limits, undefined))
	for axis := len(corner) - 1; axis >= 0; axis-- {
		if axis != slowest {
			corner[axis] = position % g.chunksAlong(axis) * g.chunkShape[axis]
			position /= g.chunksAlong(axis)
		}
	}
	corner[slowest] = position * g.chunkShape[slowest]
	return corner
}

func (g *chunkGrid) add(k chunk) {
	for axis, start := range k.corner {
		switch {
		case start < 0 || start%g.chunkShape[axis] != 0:
			damaged("chunk")
		case start >= g.Shape[axis]:
			return
		case g.edgesUnfiltered && start+g.chunkShape[axis] > g.Shape[axis]:
			k.skipped = -1
		}
	}
	g.file.spend(128, 1)
	g.chunks = append(g.chunks, k)
}

// unpack puts every chunk in its place.
func (g *chunkGrid) unpack() {
	// Each chunk is unpacked in full, even if little of it lies inside the dataset.
	total, ok := packed.Count([]int{len(g.chunks), g.chunkSize}, 1<<50)
	slices.SortFunc(g.chunks, func(a, b chunk) int { return slices.Compare(a.corner, b.corner) })
	if !ok || len(slices.CompactFunc(slices.Clone(g.chunks), func(a, b chunk) bool { return slices.Equal(a.corner, b.corner) })) < len(g.chunks) {
		damaged("index of chunks")
	}
	g.file.spend(1, max(0, total-len(g.bytes)))
	batches := slices.Collect(slices.Chunk(g.chunks, max(8, (1<<20)/g.chunkSize)))
	check(parallel.For(context.Background(), len(batches), func(i int) error {
		var room workspace
		for _, k := range batches[i] {
			g.place(g.bytes, g.unfilter(k, &room), k.corner, 0)
		}
		return nil
	}))
}

// place copies the part of a chunk that lies inside the dataset.
func (g *chunkGrid) place(whole, part []byte, corner []int, axis int) {
	wholeStep, partStep := len(whole)/g.Shape[axis], len(part)/g.chunkShape[axis]
	count := min(g.chunkShape[axis], g.Shape[axis]-corner[axis])
	whole = whole[corner[axis]*wholeStep:]
	if axis == len(corner)-1 {
		copy(whole, part[:count*partStep])
		return
	}
	for i := range count {
		g.place(whole[i*wholeStep:][:wholeStep], part[i*partStep:][:partStep], corner, axis+1)
	}
}
