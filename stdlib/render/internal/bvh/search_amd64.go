package bvh

import "golang.org/x/sys/cpu"

var vectorized = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI2

// packings lists, for each set of lanes, its members in order, a byte each.
var packings = func() (lists [1 << width]uint64) {
	for set := range lists {
		for lane := width - 1; lane >= 0; lane-- {
			if set>>lane&1 == 1 {
				lists[set] = lists[set]<<8 | uint64(lane)
			}
		}
	}
	return lists
}()

func (t *Tree) search(q *query) {
	if vectorized {
		searchAVX2(&t.nodes[0], &t.leaves[0], &packings, q)
	} else {
		t.searchPortably(q)
	}
}

//go:noescape
func searchAVX2(nodes *node, leaves *leaf, packings *[1 << width]uint64, q *query)
