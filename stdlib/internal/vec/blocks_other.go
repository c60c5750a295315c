//go:build !amd64

package vec

// Without assembly no blocks are done, and the loops in vec.go do all the work.

func mixBlocks(_, _ []float32, _ [][]float32) int  { return 0 }
func foldBlocks[T Float](_, _ []T, _ [][]T) int    { return 0 }
func minBlocks(_ []float32, _ [][]float32) int     { return 0 }
func maxBlocks(_ []float32, _ [][]float32) int     { return 0 }
func mulBlocks(_, _, _ []float32) int              { return 0 }
func ratioBlocks(_, _, _ []float32) int            { return 0 }
func clampBlocks(_, _ []float32, _, _ float32) int { return 0 }
func splitBlocks(_, _, _, _ []float32) int         { return 0 }
func sumBlocks(_ []float32) (int, float64)         { return 0, 0 }

func powersBlocks(_ []float32, _ float64) (done int, squares, cubes, fourths float64) { return }
