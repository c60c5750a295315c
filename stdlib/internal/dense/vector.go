package dense

import (
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/simd"
)

//go:generate go run ./generate

// The kernels take whole steps, and leave the rest to the loops here, which are also their plain twins.
const stepValues = 16

// vectorSet is kept, since it is needed for every short row.
var vectorSet = simd.Level()

// operands are the arguments of every kernel. A variant of 0 has float64 values in x, and 1 has float32.
type operands struct {
	x          unsafe.Pointer
	a, b, c, d *float64
	steps      int
	factors    [3]float64
	sums       [8]float64
}

// vectored returns how many of n values a kernel takes.
func vectored(n int) int {
	if n < stepValues || vectorSet == simd.Plain {
		return 0
	}
	return n &^ (stepValues - 1)
}

func variantOf[T Float]() int { return 8/sizeOf[T]() - 1 }

func (o *operands) total() float64 {
	s := &o.sums
	return s[0] + s[1] + (s[2] + s[3]) + (s[4] + s[5] + (s[6] + s[7]))
}

// Dot returns Σ x·y, summed in float64.
func Dot[T Float](x []T, y []float64) (sum float64) {
	y = y[:len(x)]
	done := vectored(len(x))
	if done > 0 {
		o := operands{x: unsafe.Pointer(&x[0]), a: &y[0], steps: done / stepValues}
		dot(vectorSet, variantOf[T](), &o)
		sum = o.total()
	}
	for i := done; i < len(x); i++ {
		sum += float64(x[i]) * y[i]
	}
	return sum
}

// AddScaled adds factor·x to the start of y.
func AddScaled[T Float](y []float64, factor float64, x []T) {
	y = y[:len(x)]
	done := vectored(len(x))
	if done > 0 {
		addScaled(vectorSet, variantOf[T](), &operands{x: unsafe.Pointer(&x[0]), a: &y[0], steps: done / stepValues, factors: [3]float64{factor}})
	}
	for i := done; i < len(x); i++ {
		y[i] += factor * float64(x[i])
	}
}

// Standardize sets x to (values − means)·scales.
func Standardize[T Float](x []T, values, means, scales []float64) {
	values, means, scales = values[:len(x)], means[:len(x)], scales[:len(x)]
	done := vectored(len(x))
	if done > 0 {
		standardize(vectorSet, variantOf[T](), &operands{x: unsafe.Pointer(&x[0]), a: &values[0], b: &means[0], c: &scales[0], steps: done / stepValues})
	}
	for i := done; i < len(x); i++ {
		x[i] = T((values[i] - means[i]) * scales[i])
	}
}

// AddMoments adds x − origin to sums, and its square to squares.
func AddMoments(sums, squares, x, origin []float64) {
	sums, squares, origin = sums[:len(x)], squares[:len(x)], origin[:len(x)]
	done := vectored(len(x))
	if done > 0 {
		addMoments(vectorSet, &operands{x: unsafe.Pointer(&x[0]), a: &origin[0], b: &sums[0], c: &squares[0], steps: done / stepValues})
	}
	for i := done; i < len(x); i++ {
		d := x[i] - origin[i]
		sums[i] += d
		squares[i] += d * d
	}
}

// reflectRow is the work of [tridiagonalize] on the part of row r left of the diagonal. It subtracts the last
// step's v[r]·w + w[r]·v, adds u[r] times the outcome to p, and returns the outcome's dot product with u.
func reflectRow(row, v, w, u, p []float64) (sum float64) {
	r := len(row)
	vr, wr, ur, done := v[r], w[r], u[r], vectored(r)
	p = p[:r]
	if done > 0 {
		o := operands{x: unsafe.Pointer(&row[0]), a: &w[0], b: &v[0], c: &u[0], d: &p[0], steps: done / stepValues, factors: [3]float64{vr, wr, ur}}
		reflect(vectorSet, &o)
		sum = o.total()
	}
	for i := done; i < r; i++ {
		x := row[i] - (vr*w[i] + wr*v[i])
		row[i] = x
		sum += x * u[i]
		p[i] += ur * x
	}
	return sum
}
