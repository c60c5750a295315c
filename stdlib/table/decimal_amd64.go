package table

import (
	"math"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/simd"
)

var hasAVX2 = simd.Level() != simd.Plain

// A decimal is a number as it is written.
type decimal struct {
	eights                     [3]uint32 // its digits, eight in each
	length, decimals, negative uint8
}

// decimalsAVX2 fills found from cells that are width apart, and returns how many were plain.
//
//go:noescape
func decimalsAVX2(found []decimal, text *byte, cells *span, width int, mark byte) int

// plainRun is [plainNumber] down a column, for whole numbers and those with the given mark. It
// returns the row at which it met any other.
func (b *batch) plainRun(numbers []float64, row, column int, mark byte) int {
	var room [32]decimal
	for count := len(room); hasAVX2 && count == len(room) && row < len(numbers); row += count {
		count = decimalsAVX2(room[:min(len(room), len(numbers)-row)], unsafe.StringData(b.text), &b.cells[row*b.width+column], b.width, mark)
		for i := range room[:count] {
			d := &room[i]
			digits := uint64(d.eights[0])*1e16 + uint64(d.eights[1])*1e8 + uint64(d.eights[2])
			var size float64
			if d.length > 15 {
				size = shiftLong(digits, int(d.decimals))
			} else {
				size = shiftShort(digits, int(d.decimals))
			}
			numbers[row+i] = math.Float64frombits(math.Float64bits(size) | uint64(d.negative)<<63)
		}
	}
	return row
}
