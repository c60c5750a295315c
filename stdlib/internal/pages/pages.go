// Package pages allocates large slices.
package pages

import "unsafe"

// Make is make for a slice that may be large. Touching fresh memory a small page at a time often
// takes longer than the work that fills it.
func Make[T any](n int) []T {
	values := make([]T, n)
	if size := n * int(unsafe.Sizeof(*new(T))); size >= 2<<20 {
		preferHuge(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), size))
	}
	return values
}
