package packed

import "slices"

// Count multiplies lengths from outside, which may be negative or overflow, and reports whether
// the product is at most limit.
func Count(lengths []int, limit int) (count int, ok bool) {
	if len(lengths) > 0 && slices.Min(lengths) <= 0 {
		return 0, slices.Min(lengths) == 0
	}
	count = 1
	for _, length := range lengths {
		if count > limit/length {
			return 0, false
		}
		count *= length
	}
	return count, count <= limit
}

// Reversed returns a shape with its axes in the opposite order.
func Reversed(shape []int) []int {
	reversed := slices.Clone(shape)
	slices.Reverse(reversed)
	return reversed
}

// ToRowMajor rearranges values whose first index changes fastest so that the last does. Given the
// reversed shape, it does the opposite. The result may be values itself.
func ToRowMajor[T any](values []T, shape []int) []T {
	if len(values) == 0 || len(shape) < 2 || slices.Max(shape) == len(values) {
		return values
	}
	ordered := make([]T, len(values))
	var spread func(from, to, axis, fromStep, size int)
	spread = func(from, to, axis, fromStep, size int) {
		length := shape[axis]
		size /= length
		for i := range length {
			if size == 1 {
				ordered[to+i] = values[from+i*fromStep]
			} else {
				spread(from+i*fromStep, to+i*size, axis+1, fromStep*length, size)
			}
		}
	}
	spread(0, 0, 0, 1, len(values))
	return ordered
}
