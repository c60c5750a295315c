package compiler

import (
	"cmp"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// A Footprint is the memory that a schedule needs, in values.
type Footprint struct {
	Working, Kept int
	Layer         string // with the most
}

// A block is memory that holds one array, or several that each overwrite the last.
type block struct {
	arrays       []*Array
	first, last  int // steps
	offset, size int
}

// Room is the array's size in values of float32.
func (a *Array) Room() int {
	if a.Narrow {
		return (a.Len + 1) / 2
	}
	return a.Len
}

// Place sets the offset of every array to a multiple of alignment.
func (s *Schedule) Place(alignment int) Footprint {
	aligned := func(n int) int { return (n + alignment - 1) / alignment * alignment }
	last := map[*Array]int{}
	for i, step := range s.Steps {
		for _, array := range slices.Concat(step.Reads(), step.Writes()) {
			last[array] = i
		}
	}
	var footprint Footprint
	var blocks []*block
	blockOf, byLayer := map[*Array]*block{}, map[string]int{}
	for i, step := range s.Steps {
		written := step.Writes()
		if step.Scratch != nil {
			written, last[step.Scratch] = append(written, step.Scratch), i
		}
		dying := slices.DeleteFunc(step.Reads(), func(a *Array) bool { return a.Buffer != nil || a.Kept || last[a] > i })
		for _, array := range written {
			if array.Buffer != nil || blockOf[array] != nil {
				continue
			}
			b := &block{first: i, size: aligned(array.Room())}
			if array.Kept {
				array.Offset, footprint.Kept = footprint.Kept, footprint.Kept+b.size
			} else if old := step.overwritable(array, dying); old != nil {
				b, dying = blockOf[old], slices.DeleteFunc(dying, func(a *Array) bool { return a == old })
			} else {
				blocks = append(blocks, b)
			}
			b.arrays, b.last, blockOf[array] = append(b.arrays, array), last[array], b
			if byLayer[array.Layer] += array.Len; array.Layer != "" && (footprint.Layer == "" || byLayer[array.Layer] > byLayer[footprint.Layer]) {
				footprint.Layer = array.Layer
			}
		}
	}
	footprint.Working = pack(blocks)
	return footprint
}

// overwritable finds a dying array whose memory can take a result as it is computed, and notes that.
func (s *Step) overwritable(result *Array, dying []*Array) *Array {
	if p := s.Product; p != nil {
		if result == p.Result && slices.Contains(dying, p.Addend) && p.Addend != p.A && p.Addend != p.B && p.Addend != p.Bias {
			return p.Addend
		}
		return nil
	}
	// A result may come in pieces, as when a pooling is undone. Then each load must match one of them.
	var pieces []*Output
	for i := range s.Loop.Outputs {
		if output := &s.Loop.Outputs[i]; output.Array == result {
			pieces = append(pieces, output)
		}
	}
	if len(pieces)*s.Loop.Shape.Len() != result.Len || pieces[0].Combine != ir.Identity {
		return nil
	}
	for _, old := range dying {
		if old.Len == result.Len && old.Narrow == result.Narrow && !slices.Contains(s.Writes(), old) && s.Loop.readsOnlyAs(old, pieces...) {
			for _, piece := range pieces {
				piece.Overwrites = old
			}
			return old
		}
	}
	return nil
}

// pack places the largest blocks first, each as low as it fits, and returns the height.
func pack(blocks []*block) (height int) {
	slices.SortStableFunc(blocks, func(a, b *block) int { return cmp.Compare(b.size, a.size) })
	var placed []block // by offset
	for _, b := range blocks {
		for i := range placed {
			if other := &placed[i]; other.first <= b.last && b.first <= other.last {
				if other.offset >= b.offset+b.size {
					break
				}
				b.offset = max(b.offset, other.offset+other.size)
			}
		}
		at, _ := slices.BinarySearchFunc(placed, b.offset+1, func(other block, offset int) int { return cmp.Compare(other.offset, offset) })
		placed, height = slices.Insert(placed, at, *b), max(height, b.offset+b.size)
		for _, array := range b.arrays {
			array.Offset = b.offset
		}
	}
	return height
}
