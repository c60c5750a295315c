package hdf5

const anyLevel = -1

// walkTree1 visits each child of the leaves of a version 1 B-tree, with the key before it.
func (f *File) walkTree1(address, keySize, expectedLevel int, visit func(key *cursor, child int)) {
	head := f.structure("TREE", address, 8).skip(1)
	level, count := head.number(1), head.number(2)
	if expectedLevel != anyLevel && level != expectedLevel {
		damaged("TREE")
	}
	for c := f.over(f.read(address+8+2*f.offsetSize, count*(keySize+f.offsetSize))); len(c.rest) > 0; {
		if key, child := f.over(c.bytes(keySize)), c.address(); level == 0 {
			visit(key, child)
		} else {
			f.walkTree1(child, keySize, level-1, visit)
		}
	}
}

// walkTree2 visits each record of a version 2 B-tree.
func (f *File) walkTree2(address int, visit func(record *cursor)) {
	const overhead = 10 // of a node: signature, version, type and checksum
	head := f.structure("BTHD", address, 40).skip(2)
	nodeSize, recordSize, depth := head.number(4), head.number(2), head.number(2)
	root, rootCount := head.skip(2).address(), head.number(2)
	if recordSize == 0 || nodeSize < overhead+recordSize || depth > 16 {
		damaged("BTHD")
	}
	// A pointer to a child has its number of records and, unless it is a leaf, the number in all
	// below it. Each field is just wide enough for the most that there could be.
	most := (nodeSize - overhead) / recordSize
	countSize, totalSizes := bytesFor(most), []int{0}
	for level := range depth {
		pointerSize := f.offsetSize + countSize + totalSizes[level]
		records := (nodeSize - overhead - pointerSize) / (recordSize + pointerSize)
		most = (records+1)*most + records
		totalSizes = append(totalSizes, bytesFor(most))
	}
	var walk func(address, count, level int)
	walk = func(address, count, level int) {
		c := f.structure([]string{"BTLF", "BTIN"}[min(level, 1)], address, nodeSize).skip(2)
		for range count {
			visit(f.over(c.bytes(recordSize)))
		}
		for i := 0; level > 0 && i <= count; i++ {
			walk(c.address(), c.number(countSize), level-1)
			c.skip(totalSizes[level-1])
		}
	}
	if rootCount > 0 {
		walk(root, rootCount, depth)
	}
}
