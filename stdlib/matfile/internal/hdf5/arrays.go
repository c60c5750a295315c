package hdf5

import "math/bits"

// An entryVisitor is given the entries of an array on disk that have been written.
type entryVisitor func(index int, entry *cursor)

// An arrayBlock is a run of entries. A long one is cut into pages, each with a checksum, and a bit
// of a map says whether a page has been written.
type arrayBlock struct {
	address, first, count int
	entrySize, pageLength int
	written               []byte
	firstBit              int
}

func (b arrayBlock) pages() int {
	if b.count <= b.pageLength {
		return 0
	}
	return (b.count + b.pageLength - 1) / b.pageLength
}

func (f *File) walkBlock(b arrayBlock, visit entryVisitor) {
	const checksum = 4
	run := func(address, first, count int) {
		c := f.over(f.read(address, f.spend(b.entrySize, count)*b.entrySize))
		for i := range count {
			visit(first+i, f.over(c.bytes(b.entrySize)))
		}
	}
	if b.entrySize < f.offsetSize || b.pages() > 0 && b.firstBit+b.pages() > 8*len(b.written) {
		damaged("index of chunks")
	}
	if b.pages() == 0 {
		run(b.address, b.first, b.count)
	}
	for page := range b.pages() {
		if bit, before := b.firstBit+page, page*b.pageLength; b.written[bit/8]&(0x80>>(bit%8)) != 0 {
			run(b.address+checksum+before*b.entrySize+page*checksum, b.first+before, min(b.pageLength, b.count-before))
		}
	}
}

func (f *File) walkFixedArray(address int, visit entryVisitor) {
	head := f.structure("FAHD", address, 24).skip(2)
	b := arrayBlock{entrySize: head.number(1), pageLength: 1 << min(head.number(1), 32), count: f.spend(1, head.length())}
	if b.address = head.address(); b.address == undefined {
		return
	}
	prefix := 6 + f.offsetSize
	b.written = f.structure("FADB", b.address, prefix+(b.pages()+7)/8).skip(prefix - 4).rest
	b.address += prefix + len(b.written)
	f.walkBlock(b, visit)
}

// walkExtensibleArray reads the first entries from the index block. Later ones are in groups of
// data blocks, whose number and length double in turn. The index block points to the data blocks of
// the first groups, and to a secondary block for each of the others.
func (f *File) walkExtensibleArray(address int, visit entryVisitor) {
	head := f.structure("EAHD", address, 72).skip(2)
	entrySize, indexBits, inline, leastLength, leastPointers := head.number(1), head.number(1), head.number(1), head.number(1), head.number(1)
	b := arrayBlock{entrySize: entrySize, pageLength: 1 << min(head.number(1), 32), count: inline}
	end := head.skip(4 * f.lengthSize).length()
	index := head.skip(f.lengthSize).address()
	if index == undefined {
		return
	} else if leastLength == 0 || leastPointers == 0 || end > 1<<40 {
		damaged("EAHD")
	}
	b.address = index + 6 + f.offsetSize
	f.walkBlock(b, visit)
	pointers := f.structure("EAIB", index, 1<<17).skip(2 + f.offsetSize + inline*entrySize)
	prefix := 6 + f.offsetSize + (indexBits+7)/8
	for group, first := 0, inline; first < end; group++ {
		blocks, source := 1<<(group/2), pointers
		b.count, b.written = leastLength<<((group+1)/2), nil
		if group >= 2*(bits.Len(uint(leastPointers))-1) {
			secondary, mapSize := pointers.address(), blocks*((b.pages()+7)/8)
			if secondary == undefined {
				first += blocks * b.count
				continue
			}
			source = f.structure("EASB", secondary, prefix+mapSize+blocks*f.offsetSize).skip(prefix - 4)
			b.written = source.bytes(mapSize)
		}
		for i := range blocks {
			if block := source.address(); block != undefined {
				b.address, b.first, b.firstBit = block+prefix, first, i*b.pages()
				f.walkBlock(b, visit)
			}
			first += b.count
		}
	}
}
