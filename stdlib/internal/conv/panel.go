package conv

import (
	"runtime"
	"sync"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/conv/recipe"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
)

// Float is what [Multiply] works on.
type Float interface{ float32 | float64 }

// A Panel is a matrix on the heap whose value (i, j) is Values[i·Down + j·Across].
type Panel[T Float] struct {
	Values       []T
	Down, Across int
}

// reach panics unless the panel has so many rows and columns, since the kernels check no bounds.
func (p Panel[T]) reach(rows, columns int) address {
	_ = p.Values[(rows-1)*p.Down+(columns-1)*p.Across]
	return addressOf(p.Values)
}

var blocksOf = sync.OnceValue(func() (blocks [simd.NEON + 1][]recipe.Block) {
	for _, set := range simd.Available() {
		blocks[set] = recipe.Blocks(set)
	}
	return blocks
})

// Multiply sets c = a·b, or adds that to c, on one thread. It gives other libraries the kernels of the layers,
// and leaves it to them to keep the panels small enough for the cache. The rows of b and c must be
// contiguous, and are read and written up to a multiple of 64 bytes.
func Multiply[T Float](set simd.Set, c, a, b Panel[T], rows, depth, columns int, add bool) {
	size := int(unsafe.Sizeof(T(0)))
	columns = roundUp(columns, 64/size)
	f := factors{aRow: size * a.Down, aStep: size * a.Across, bStep: size * b.Down, cRow: size * c.Down, addendRow: size * c.Down, depth: depth}
	to, addend := c.reach(rows, columns), address(0)
	if add {
		addend = to
	}
	f.soon = to // prefetching an address that is not mapped would be slow
	format := 0
	if size == 8 {
		format = doubles
	}
	f.sweep(set, blocksOf()[set], format, a.reach(rows, depth), b.reach(depth, columns), to, addend, rows, size*columns)
	runtime.KeepAlive([3][]T{a.Values, b.Values, c.Values})
}

// doubles is the format of float64 values. Any other is the first of its variants of the product kernel.
const doubles = -1

// sweep covers a product of so many rows and bytes of columns with the largest blocks that fit.
func (f *factors) sweep(set simd.Set, blocks []recipe.Block, format int, a, b, c, addend address, rows, bytes int) {
	vectorBytes := 4 * recipe.Lanes(set)
	for column := 0; column < bytes; {
		variant := 0
		for (blocks[variant].Vectors-1)*vectorBytes >= bytes-column {
			variant++
		}
		f.a, f.b, f.c, f.addend, f.rows = a, b+address(column), c+address(column), 0, rows
		if addend != 0 {
			f.addend = addend + address(column)
		}
		column += blocks[variant].Vectors * vectorBytes
		for ; f.rows > 0; variant++ {
			switch {
			case f.rows < blocks[variant].Rows:
			case format == doubles:
				doubleProduct(set, variant, f)
			default:
				product(set, format+variant, f)
			}
		}
	}
}
