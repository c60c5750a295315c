package conv

import (
	"sync"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/conv/recipe"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
)

// The kernels' arguments, and their twins in plain Go. Steps, pitches and lengths here are in bytes.

//go:generate go run ./generate

// An address points into an operand, which [Kernel.Run] keeps alive. It is an integer because kernels
// move theirs past the ends of arrays, where the collector allows no pointer.
type address uintptr

func addressOf[T Float](values []T) address { return address(unsafe.Pointer(unsafe.SliceData(values))) }

// plus moves by a number of values.
func (a address) plus(values int) address { return a + address(4*values) }

func (a address) value(bytes int) *float32 { return valueAt[float32](a, bytes) }

//go:nocheckptr
func valueAt[T any](a address, bytes int) *T {
	return (*T)(unsafe.Add(*(*unsafe.Pointer)(unsafe.Pointer(&a)), bytes))
}

// factors describe c = a·b + addend, for one block's width of columns. The kernel takes as many whole
// blocks of rows as there are, at least one, and leaves a, c, addend and rows at what remains.
type factors struct {
	a, b, c, addend       address // addend may be 0
	aRow, cRow, addendRow int
	aStep, bStep          int // along the depth
	rows, depth           int

	// One line is prefetched at each step along the depth.
	soon     address
	soonStep int
	// The regions between these two offsets are prefetched in turn, a little before each block.
	nextRegion, endRegion int
	regions               [32]region
}

// A region is rows of cache lines, of which rate are prefetched at a time.
type region struct {
	start                    address
	pitch, rows, lines, rate int
}

func productPlain(variant int, f *factors) { multiplyPlain[float32](variant, f) }

func doubleProductPlain(variant int, f *factors) { multiplyPlain[float64](variant, f) }

func multiplyPlain[T Float](variant int, f *factors) {
	block, size := plainBlocks()[variant], int(unsafe.Sizeof(T(0)))
	for whole := f.rows / block.Rows * block.Rows; whole > 0; whole-- {
		for column := 0; column < 16*block.Vectors; column += 4 * size {
			// A vector of 16 bytes holds only two float64 values, so the last two sums may repeat the first.
			var s0, s1, s2, s3 T
			count := min(4, (16*block.Vectors-column)/size)
			for k := range f.depth {
				a, at := *valueAt[T](f.a, k*f.aStep), k*f.bStep+column
				low, high := valueAt[[2]T](f.b, at), valueAt[[2]T](f.b, at+(count-2)*size)
				s0, s1, s2, s3 = s0+a*low[0], s1+a*low[1], s2+a*high[0], s3+a*high[1]
			}
			sums := [4]T{s0, s1, s2, s3}
			for i, s := range sums[:count] {
				if f.addend != 0 {
					s += *valueAt[T](f.addend, column+size*i)
				}
				*valueAt[T](f.c, column+size*i) = s
			}
		}
		f.a, f.c, f.rows = f.a+address(f.aRow), f.c+address(f.cRow), f.rows-1
		if f.addend != 0 {
			f.addend += address(f.addendRow)
		}
	}
}

var plainBlocks = sync.OnceValue(func() []recipe.Block { return recipe.Blocks(simd.Plain) })

// steps are how far an address moves after each turn of a box's outer and inner loops. The outer step
// comes on top of the inner ones.
type steps [2]int

// stepsFor converts pitches, in values, for a box whose inner loop has so many turns.
func stepsFor(outer, inner, turns int) steps { return steps{4 * (outer - turns*inner), 4 * inner} }

func (s steps) offset(outer, inner, turns int) int { return outer*(s[0]+turns*s[1]) + inner*s[1] }

// lines describe to[i] = Σ matrix[i][j]·from[j], at every place of a box of counts[0] × counts[1] rows.
type lines struct {
	from               [recipe.MaxPoints]address
	to                 address
	toPitch            int // from to[i] to to[i+1]
	fromSteps, toSteps steps
	counts             [2]int
	bytes              int
}

func transformPlain(variant int, l *lines) {
	matrix := recipe.Toom().Matrices[variant]
	for row := range l.counts[0] * l.counts[1] {
		outer, inner := row/l.counts[1], row%l.counts[1]
		from, to := l.fromSteps.offset(outer, inner, l.counts[1]), l.toSteps.offset(outer, inner, l.counts[1])
		for i, weights := range matrix.Rows {
			for at := 0; at < l.bytes; at += 4 {
				var total float32
				for j, weight := range weights {
					if weight != 0 {
						total += weight * *l.from[j].value(from + at)
					}
				}
				*l.to.value(i*l.toPitch + to + at) = total
			}
		}
	}
}

// terms describe to = x + y + z over such a box.
type terms struct {
	to, x, y, z                     address
	toSteps, xSteps, ySteps, zSteps steps
	counts                          [2]int
	bytes                           int
}

// The variants of combine. Pairing takes only x and y, and needs [simd.Set.BFloat16].
const (
	adding = iota
	pairing
)

func combinePlain(_ int, t *terms) {
	for row := range t.counts[0] * t.counts[1] {
		for at := 0; at < t.bytes; at += 4 {
			value := func(a address, s steps) *float32 {
				return a.value(s.offset(row/t.counts[1], row%t.counts[1], t.counts[1]) + at)
			}
			*value(t.to, t.toSteps) = *value(t.x, t.xSteps) + *value(t.y, t.ySteps) + *value(t.z, t.zSteps)
		}
	}
}

// squares describe the transposition of count squares of a vector's side, which lie side by side in from.
type squares struct {
	from, to              address
	fromRow, toRow, count int
}

func transposePlain(s *squares) {
	for i := range s.count {
		*s.to.value(i * s.toRow) = *s.from.value(4 * i)
	}
}
