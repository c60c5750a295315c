// Package dense holds the linear algebra of packages decode and search, on the product kernels of package conv.
//
// Results do not depend on the number of cores. A function that takes a context returns soon after that
// ends and leaves its result unfinished, so its caller must look at the context.
package dense

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/conv"
	"github.com/sheen-lab/sheen/stdlib/internal/pages"
)

// Float is what a matrix holds.
type Float = conv.Float

// A Matrix is stored by rows, each padded with zeros to whole cache lines.
type Matrix[T Float] struct {
	Rows, Columns, Stride int
	Values                []T
}

const lineBytes = 64

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func strideFor[T Float](columns int) int {
	line := lineBytes / sizeOf[T]()
	lines := ceilDiv(columns, line)
	if lines%8 == 0 { // or the values of a column would compete for a few sets of the cache
		lines++
	}
	return lines * line
}

// New returns a matrix of zeros.
func New[T Float](rows, columns int) Matrix[T] {
	stride := strideFor[T](columns)
	return Matrix[T]{rows, columns, stride, Aligned[T](rows * stride)}
}

// spare keeps the values of a few small released matrices. A [sync.Pool] would lose them whenever
// a goroutine changes cores.
var spare struct {
	sync.Mutex
	values []any
}

// Borrow returns a matrix with any content, in its padding too. For a quick job the collector would otherwise take as
// long as the sums. One without padding cannot be the result of a product.
func Borrow[T Float](rows, columns int, padded bool) Matrix[T] {
	m := Matrix[T]{Rows: rows, Columns: columns, Stride: columns}
	if padded {
		m.Stride = strideFor[T](columns)
	}
	length := rows*m.Stride + lineBytes/sizeOf[T]() // a product reads the last row to the end of a line
	spare.Lock()
	for i, kept := range spare.values {
		if values, ok := kept.([]T); ok && length <= len(values) && len(values) <= 2*length {
			m.Values, spare.values = values, slices.Delete(spare.values, i, i+1)
			break
		}
	}
	spare.Unlock()
	if m.Values == nil {
		m.Values = Aligned[T](length)
	}
	return m
}

func borrowZeros[T Float](rows, columns int, padded bool) Matrix[T] {
	m := Borrow[T](rows, columns, padded)
	clear(m.Values[:rows*m.Stride])
	return m
}

// Release offers a matrix that is no longer used to [Borrow].
func (m Matrix[T]) Release() {
	const most, largest = 4, 12 << 20
	if len(m.Values)*sizeOf[T]() <= largest {
		spare.Lock()
		defer spare.Unlock()
		if spare.values = append(spare.values, m.Values); len(spare.values) > most {
			spare.values = slices.Delete(spare.values, 0, 1)
		}
	}
}

// Aligned returns zeros that start on a cache line.
func Aligned[T Float](n int) []T {
	values := pages.Make[T](n + lineBytes/sizeOf[T]())
	return values[int(-uintptr(unsafe.Pointer(&values[0]))%lineBytes)/sizeOf[T]():][:n]
}

// Row returns row i, without its padding.
func (m Matrix[T]) Row(i int) []T { return m.Values[i*m.Stride:][:m.Columns] }

// Slice returns a view of some rows.
func (m Matrix[T]) Slice(from, to int) Matrix[T] { return m.view(from, to, 0, m.Columns) }

// view returns a part of m. If a product is written to it, its columns must end on a cache line or with m's.
func (m Matrix[T]) view(top, bottom, left, right int) Matrix[T] {
	return Matrix[T]{bottom - top, right - left, m.Stride, m.Values[min(top*m.Stride+left, len(m.Values)):]}
}

// Transpose sets dst to the transpose of src.
func Transpose[To, From Float](dst Matrix[To], src Matrix[From]) {
	i := 0
	for ; i+4 <= src.Rows; i += 4 {
		a, b, c, d := src.Row(i), src.Row(i+1), src.Row(i+2), src.Row(i+3)
		for j := range a {
			to := (*[4]To)(dst.Values[j*dst.Stride+i:])
			to[0], to[1], to[2], to[3] = To(a[j]), To(b[j]), To(c[j]), To(d[j])
		}
	}
	for ; i < src.Rows; i++ {
		for j, v := range src.Row(i) {
			dst.Values[j*dst.Stride+i] = To(v)
		}
	}
}

// Transposed returns the transpose of m.
func Transposed[To, From Float](m Matrix[From]) Matrix[To] {
	t := New[To](m.Columns, m.Rows)
	Transpose(t, m)
	return t
}

// Compact returns a copy of m times a factor, without padding, so it cannot be the right side or result of a product.
func Compact[T Float](m Matrix[T], factor float64) Matrix[float64] {
	compact := Matrix[float64]{m.Rows, m.Columns, m.Columns, Aligned[float64](m.Rows * m.Columns)}
	for i := range m.Rows {
		row := compact.Row(i)
		for j, v := range m.Row(i)[:len(row)] {
			row[j] = factor * float64(v)
		}
	}
	return compact
}

// Converted returns m with another type of value, or else m itself.
func Converted[To, From Float](m Matrix[From]) Matrix[To] {
	if same, ok := any(m).(Matrix[To]); ok {
		return same
	}
	converted := New[To](m.Rows, m.Columns)
	for i := range m.Rows {
		row := converted.Row(i)
		for j, v := range m.Row(i)[:len(row)] {
			row[j] = To(v)
		}
	}
	return converted
}
