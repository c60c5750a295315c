// Package pages allocates large slices.
package pages

import "unsafe"

// Huge is the bytes in a huge page.
const Huge = 2 << 20

// Make is make for a slice that may be large. Touching fresh memory a small page at a time often
// takes longer than the work that fills it.
func Make[T any](n int) []T {
	values := make([]T, n)
	if start, end := extent(values); end-start >= Huge {
		// The huge pages that it shares with its neighbours in the heap hold half of a slice of a few megabytes.
		adviseHuge(start&^(Huge-1), (end+Huge-1)&^(Huge-1))
	}
	return values
}

// PreferHuge asks for huge pages under a fresh mapping, if it would fill one.
func PreferHuge(mapping []byte) {
	if len(mapping) >= Huge {
		adviseHuge(extent(mapping))
	}
}

func extent[T any](values []T) (start, end uintptr) {
	start = uintptr(unsafe.Pointer(unsafe.SliceData(values)))
	return start, start + uintptr(len(values))*unsafe.Sizeof(*new(T))
}
