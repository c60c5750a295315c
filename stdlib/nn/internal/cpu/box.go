package cpu

import (
	"slices"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/compiler"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm/opcode"
)

// An axis has a stride in an array, and one in a tile.
type axis struct{ length, stride, tileStride int }

// A box says where the values of a tile are in an array, with as few axes as it can, innermost first.
type box []axis

func newBox(shape ir.Shape, strides []int) box {
	var b box
	tileStride := 1
	for i, length := range slices.Backward(shape) {
		switch n := len(b) - 1; {
		case length == 1:
		case n >= 0 && strides[i] == b[n].length*b[n].stride:
			b[n].length *= length
		default:
			b = append(b, axis{length, strides[i], tileStride})
		}
		tileStride *= length
	}
	if b == nil {
		return box{{1, 1, 1}}
	}
	return b
}

func (b box) len() int { return b[len(b)-1].length * b[len(b)-1].tileStride }

func (b box) scalar() bool { return len(b) == 1 && b[0].stride == 0 }

func (b box) dense() bool { return len(b) == 1 && b[0].stride == 1 }

// inRuns says whether a table can list the values.
func (b box) inRuns() bool { return b[0].stride == 1 && b[0].length%opcode.Run == 0 }

func (b box) offset(index int) (offset int) {
	for _, a := range b {
		offset, index = offset+index%a.length*a.stride, index/a.length
	}
	return offset
}

// period shortens a box that repeats itself, such as a bias, to a whole number of runs.
func (b box) period() box {
	outer := b[len(b)-1]
	if outer.stride != 0 {
		return b
	}
	outer.length = min(outer.length, opcode.Run/gcd(opcode.Run, outer.tileStride))
	return append(slices.Clone(b[:len(b)-1]), outer)
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// transfer copies the box from an array to a tile, or back.
func (b box) transfer(set simd.Set, array, tile unsafe.Pointer, back bool) {
	op, columns, rest := opcode.CopyRows, b[0].length, b[1:]
	switch b[0].stride {
	case 0:
		op = opcode.SpreadRows
	case 1:
	default:
		columns, rest = 1, b
	}
	rows := axis{length: 1}
	if len(rest) > 0 {
		rows, rest = rest[0], rest[1:]
	}
	for i, n := 0, b.len()/columns/rows.length; i < n; i++ {
		inArray, inTile := advance(array, rest.offset(i)), advance(tile, i*columns*rows.length)
		if back {
			vm.Rows(set, op, inArray, rows.stride, inTile, columns, rows.length, columns)
		} else {
			vm.Rows(set, op, inTile, columns, inArray, rows.stride, rows.length, columns)
		}
	}
}

// shared makes each of a plan's tables once, which also keeps them in the cache.
type shared struct {
	tables  map[tableKey]*vm.Table
	cycles  map[[2]int]*vm.Table
	offsets map[tableKey]*uint32
}

func newShared() shared {
	return shared{map[tableKey]*vm.Table{}, map[[2]int]*vm.Table{}, map[tableKey]*uint32{}}
}

type tableKey struct {
	box    [compiler.MaxRank]axis
	length int
}

func (b box) key(length int) tableKey {
	key := tableKey{length: length}
	copy(key.box[:], b)
	return key
}

// table lists the first length values of a box, starting again at its end.
func (s shared) table(of box, length int) *vm.Table {
	key := of.key(length)
	if s.tables[key] == nil {
		s.tables[key] = vm.NewTable(length, of.offset)
	}
	return s.tables[key]
}

// cycle goes round an array of running totals. The run after it takes the overrun.
func (s shared) cycle(totals, length int) *vm.Table {
	key := [2]int{totals, length}
	if s.cycles[key] == nil {
		s.cycles[key] = vm.NewTable(roundUp(length, vm.Overrun), func(index int) int {
			if index >= length {
				return totals
			}
			return index % totals
		})
	}
	return s.cycles[key]
}

// indices holds the offset of every value of a box.
func (s shared) indices(of box) *uint32 {
	key := of.key(0)
	if s.offsets[key] == nil {
		offsets := make([]uint32, roundUp(of.len(), vm.Overrun))
		for i := range offsets {
			offsets[i] = uint32(of.offset(i))
		}
		s.offsets[key] = &offsets[0]
	}
	return s.offsets[key]
}
