// Package lists has the few functions of slices that package slices lacks.
package lists

// UpTo returns 0, 1, … n − 1.
func UpTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// Map returns what f makes of each value.
func Map[From, To any](values []From, f func(From) To) []To {
	mapped := make([]To, len(values))
	for i, value := range values {
		mapped[i] = f(value)
	}
	return mapped
}

// Pick returns the values at the indices.
func Pick[T any, I int | int32](values []T, indices []I) []T {
	picked := make([]T, len(indices))
	for k, i := range indices {
		picked[k] = values[i]
	}
	return picked
}
