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

func addressOf(values []float32) address { return address(unsafe.Pointer(unsafe.SliceData(values))) }

// plus moves by a number of values.
func (a address) plus(values int) address { return a + address(4*values) }

//go:nocheckptr
func (a address) value(bytes int) *float32 {
	return (*float32)(unsafe.Add(*(*unsafe.Pointer)(unsafe.Pointer(&a)), bytes))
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

func productPlain(variant int, f *factors) {
	block := plainBlocks()[variant]
	for whole := f.rows / block.Rows * block.Rows; whole > 0; whole-- {
		for column := 0; column < 16*block.Vectors; column += 16 {
			var s0, s1, s2, s3 float32
			for k := range f.depth {
				a, b := *f.a.value(k * f.aStep), (*[4]float32)(unsafe.Pointer(f.b.value(k*f.bStep+column)))
				s0, s1, s2, s3 = s0+a*b[0], s1+a*b[1], s2+a*b[2], s3+a*b[3]
			}
			for i, s := range [4]float32{s0, s1, s2, s3} {
				if f.addend != 0 {
					s += *f.addend.value(column + 4*i)
				}
				*f.c.value(column + 4*i) = s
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
