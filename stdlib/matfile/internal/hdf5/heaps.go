package hdf5

import "math/bits"

// fromGlobalHeap follows a length, the address of a collection, and an index in that.
func (f *File) fromGlobalHeap(id *cursor) []byte {
	length, address, index := id.number(4), id.address(), id.number(4)
	if length == 0 {
		return nil
	}
	if f.collections[address] == nil {
		objects := map[int][]byte{}
		size := f.structure("GCOL", address, 16).skip(4).length()
		for c := f.over(f.read(address, size)).skip(16); len(c.rest) >= 16; {
			head := f.over(c.bytes(16))
			index, length := head.number(2), head.skip(6).length()
			if index == 0 { // the free space
				break
			}
			objects[index] = c.bytes(roundUp(length, 8))
		}
		f.collections[address] = objects
	}
	return f.over(f.collections[address][index]).bytes(f.spend(1, length))
}

// A fractalHeap keeps objects in a table of blocks. The first two rows have blocks of the starting
// size, each later row doubles that, and a block beyond the largest direct size is such a table itself.
type fractalHeap struct {
	file                             *File
	width, startingSize, largestSize int
	root, rootRows, hugeTree         int
	idSize, offsetSize, lengthSize   int
}

func (f *File) fractalHeap(address int) *fractalHeap {
	c := f.structure("FRHP", address, 160).skip(1)
	h := &fractalHeap{file: f, idSize: c.number(2)}
	if c.number(2) != 0 {
		unsupported("a compressed heap")
	}
	largestObject := c.skip(1).number(4)
	h.hugeTree = c.skip(f.lengthSize).address()
	c.skip(9*f.lengthSize + f.offsetSize)
	h.width, h.startingSize, h.largestSize = c.number(2), c.length(), c.length()
	h.offsetSize = (c.number(2) + 7) / 8
	h.root, h.rootRows = c.skip(2).address(), c.number(2)
	h.lengthSize = min(bytesFor(h.largestSize-1), bytesFor(largestObject))
	if h.width < 1 || h.startingSize < 1 || h.largestSize < h.startingSize || h.largestSize > 1<<32 || h.offsetSize > 6 {
		damaged("FRHP")
	}
	return h
}

func (h *fractalHeap) get(id *cursor) []byte {
	const managed, huge = 0, 1
	switch first := id.number(1); first >> 4 & 3 {
	case managed:
		offset := id.number(h.offsetSize)
		return h.file.read(h.locate(offset), id.number(h.lengthSize))
	case huge:
		var found []byte
		wanted := id.number(h.idSize - 1)
		h.file.walkTree2(h.hugeTree, func(record *cursor) {
			if address, length := record.address(), record.length(); record.length() == wanted {
				found = h.file.read(address, length)
			}
		})
		return found
	default:
		return id.bytes(first&0xf + 1)
	}
}

// locate turns an offset in the heap into an address.
func (h *fractalHeap) locate(offset int) int {
	f, block := h.file, h.root
	for indirect := h.rootRows > 0; indirect; {
		row, size := bits.Len(uint(offset/(h.width*h.startingSize))), h.startingSize
		if row > 0 {
			size <<= row - 1
			offset -= h.width * size
		}
		entry := 5 + f.offsetSize + h.offsetSize + (row*h.width+offset/size)*f.offsetSize
		f.structure("FHIB", block, 4)
		block, offset, indirect = f.upTo(block+entry, f.offsetSize).address(), offset%size, size > h.largestSize
	}
	f.structure("FHDB", block, 4)
	return block + offset
}

// bytesFor returns the size of a field that holds numbers up to most.
func bytesFor(most int) int { return max(1, (bits.Len(uint(most))+7)/8) }
