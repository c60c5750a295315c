package vec

import "golang.org/x/sys/cpu"

// accelerated is a variable so that tests can compare the assembly with the plain loops.
var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// Each function here does as many whole vectors as fit, and says how many values that was.

// whole rounds a length down to a multiple of lanes, or to 0 if the assembly cannot run.
func whole(length, lanes int) int {
	if !accelerated {
		return 0
	}
	return length - length%lanes
}

func mixBlocks(dst, weights []float32, rows [][]float32) (done int) {
	if done = whole(len(dst), 8); done > 0 {
		mixAVX2(dst, weights, rows)
	}
	return done
}

func foldBlocks[T Float](dst, weights []T, rows [][]T) int {
	if !accelerated {
		return 0
	}
	if single, isSingle := any(dst).([]float32); isSingle {
		fold32AVX2(single, any(weights).([]float32), any(rows).([][]float32))
		return whole(len(dst), 8)
	}
	fold64AVX2(any(dst).([]float64), any(weights).([]float64), any(rows).([][]float64))
	return whole(len(dst), 4)
}

func minBlocks(dst []float32, rows [][]float32) (done int) {
	if done = whole(len(dst), 8); done > 0 {
		minAVX2(dst, rows)
	}
	return done
}

func maxBlocks(dst []float32, rows [][]float32) (done int) {
	if done = whole(len(dst), 8); done > 0 {
		maxAVX2(dst, rows)
	}
	return done
}

func mulBlocks(dst, a, b []float32) (done int) {
	if done = whole(len(dst), 8); done > 0 {
		mulAVX2(dst, a, b)
	}
	return done
}

func aboveBlocks(dst, src []float32, level float32) (done int) {
	if done = whole(len(dst), 8); done > 0 {
		aboveAVX2(dst, src, level)
	}
	return done
}

func clampBlocks(dst, src []float32, low, high float32) (done int) {
	if done = whole(len(dst), 8); done > 0 {
		clampAVX2(dst, src, low, high)
	}
	return done
}

func fromBytesBlocks(dst []float32, bytes []byte) (done int) {
	if done = whole(len(dst), 8); done > 0 {
		fromBytesAVX2(dst, bytes)
	}
	return done
}

func greyBlocks(dst, colors []float32, red, blue float32) (done int) {
	if done = whole(len(dst), 8); done > 0 {
		greyAVX2(dst, colors, red, blue)
	}
	return done
}

func greyExcessBlocks(dst, colors, base []float32, red, blue float32) (done int) {
	if done = whole(len(dst), 8); done > 0 {
		greyExcessAVX2(dst, colors, base, red, blue)
	}
	return done
}

func saturationBlocks(dst, colors []float32) (done int) {
	if done = whole(len(dst), 8); done > 0 {
		saturationAVX2(dst, colors)
	}
	return done
}

func finiteBlocks(values []float32) (done int, zero float32) {
	if done = whole(len(values), 32); done > 0 {
		zero = finiteAVX2(values)
	}
	return done, zero
}

func sumBlocks(values []float32) (done int, sum float64) {
	if done = whole(len(values), 16); done > 0 {
		sum = sumAVX2(values)
	}
	return done, sum
}

func powersBlocks(values []float32, center float64) (done int, squares, cubes, fourths float64) {
	if done = whole(len(values), 8); done > 0 {
		squares, cubes, fourths = powersAVX2(values, center)
	}
	return done, squares, cubes, fourths
}

func sobelBlocks(size, right, down, above, middle, below []float64) (done int) {
	if done = whole(len(size), 4); done > 0 {
		sobelAVX2(size, right, down, above, middle, below)
	}
	return done
}

func divideBlocks(dst, divisors []float64) (done int) {
	if done = whole(len(dst), 4); done > 0 {
		divideAVX2(dst, divisors)
	}
	return done
}

func widenBlocks(dst []float64, src []float32) (done int) {
	if done = whole(len(dst), 4); done > 0 {
		widenAVX2(dst, src)
	}
	return done
}

func whereBlocks(dst []uint64, text []byte, wanted byte) (done int) {
	if done = whole(len(dst), 4); done > 0 {
		whereAVX2(dst, text, wanted)
	}
	return done
}

//go:noescape
func whereAVX2(dst []uint64, text []byte, wanted byte)

//go:noescape
func mixAVX2(dst, weights []float32, rows [][]float32)

//go:noescape
func fold32AVX2(dst, weights []float32, rows [][]float32)

//go:noescape
func fold64AVX2(dst, weights []float64, rows [][]float64)

//go:noescape
func minAVX2(dst []float32, rows [][]float32)

//go:noescape
func maxAVX2(dst []float32, rows [][]float32)

//go:noescape
func mulAVX2(dst, a, b []float32)

//go:noescape
func aboveAVX2(dst, src []float32, level float32)

//go:noescape
func clampAVX2(dst, src []float32, low, high float32)

//go:noescape
func fromBytesAVX2(dst []float32, bytes []byte)

//go:noescape
func greyAVX2(dst, colors []float32, red, blue float32)

//go:noescape
func greyExcessAVX2(dst, colors, base []float32, red, blue float32)

//go:noescape
func saturationAVX2(dst, colors []float32)

//go:noescape
func finiteAVX2(values []float32) (zero float32)

//go:noescape
func sumAVX2(values []float32) (sum float64)

//go:noescape
func powersAVX2(values []float32, center float64) (squares, cubes, fourths float64)

//go:noescape
func sobelAVX2(size, right, down, above, middle, below []float64)

//go:noescape
func divideAVX2(dst, divisors []float64)

//go:noescape
func widenAVX2(dst []float64, src []float32)
