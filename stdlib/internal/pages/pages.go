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

// PreferHuge asks for huge pages under untouched values, if they would fill one. It takes in the pages
// that they share with their neighbours, which are half of an array of a few megabytes.
func PreferHuge[T any](values []T) {
	if size := uintptr(len(values)) * unsafe.Sizeof(*new(T)); size >= Huge {
		start := uintptr(unsafe.Pointer(&values[0]))
		adviseHuge(start&^(Huge-1), (start+size+Huge-1)&^(Huge-1))
	}
}
