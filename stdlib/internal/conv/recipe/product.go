package recipe

import "github.com/sheen-lab/sheen/stdlib/internal/simd"

// A Block is the part of a matrix product that a kernel keeps in registers.
type Block struct{ Rows, Vectors int }

// Lanes is the number of columns in one of a block's vectors.
func Lanes(set simd.Set) int { return max(set.Lanes(), 4) }

// Blocks lists the variants of the product kernel, the widest first and then the tallest first. Every width
// up to the greatest is there, and ends with a block of one row.
func Blocks(set simd.Set) []Block {
	heights := [][]int{{6, 4, 3, 2, 1}, {8, 4, 2, 1}, {12, 8, 4, 2, 1}, {12, 8, 4, 1}}
	if set == simd.AVX2 {
		heights = [][]int{{6, 4, 2, 1}, {12, 8, 4, 1}}
	}
	var blocks []Block
	for i, rows := range heights {
		for _, n := range rows {
			blocks = append(blocks, Block{n, len(heights) - i})
		}
	}
	return blocks
}
