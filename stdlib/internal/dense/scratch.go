package dense

import (
	"sync"
	"unsafe"
)

// A scratch is working memory within one call. A fit makes thousands of small products, and collecting
// theirs would take a third of its time.
type scratch struct{ words []float64 }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func newScratch() *scratch { return scratches.Get().(*scratch) }

func (s *scratch) release() {
	if 8*len(s.words) <= largestKept {
		scratches.Put(s)
	}
}

// zerosIn returns a matrix of zeros, which overwrites any made earlier from s.
func zerosIn[T Float](s *scratch, rows, columns, stride int) Matrix[T] {
	if words := ceilDiv(rows*stride*sizeOf[T](), 8); words > len(s.words) {
		s.words = Aligned[float64](words)
	} else {
		clear(s.words[:words])
	}
	return Matrix[T]{rows, columns, stride, unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(s.words))), rows*stride)}
}
