// Package pages allocates large slices.
package pages

import "unsafe"

// Huge is the bytes in a huge page.
const Huge = 2 << 20

// Make is make for a slice that may be large. Touching fresh memory a small page at a time often
// takes longer than the work that fills it.
func Make[T any](n int) []T {
	values := make([]T, n)
	PreferHuge(values)
	return values
}

// PreferHuge asks for huge pages under untouched values that start on a page, if they would fill one.
func PreferHuge[T any](values []T) {
	if size := len(values) * int(unsafe.Sizeof(*new(T))); size >= Huge {
		adviseHuge(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), size))
	}
}
