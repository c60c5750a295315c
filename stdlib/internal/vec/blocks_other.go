//go:build !amd64

package vec

// Without assembly no blocks are done, and the loops in vec.go do all the work.

func mixBlocks(_, _ []float32, _ [][]float32) int          { return 0 }
func foldBlocks[T Float](_, _ []T, _ [][]T) int            { return 0 }
func minBlocks(_ []float32, _ [][]float32) int             { return 0 }
func maxBlocks(_ []float32, _ [][]float32) int             { return 0 }
func mulBlocks(_, _, _ []float32) int                      { return 0 }
func aboveBlocks(_, _ []float32, _ float32) int            { return 0 }
func clampBlocks(_, _ []float32, _, _ float32) int         { return 0 }
func fromBytesBlocks(_ []float32, _ []byte) int            { return 0 }
func greyBlocks(_, _ []float32, _, _ float32) int          { return 0 }
func greyExcessBlocks(_, _, _ []float32, _, _ float32) int { return 0 }
func finiteBlocks(_ []float32) (int, float32)              { return 0, 0 }
func saturationBlocks(_, _ []float32) int                  { return 0 }
func sobelBlocks(_, _, _, _, _, _ []float64) int           { return 0 }
func divideBlocks(_, _ []float64) int                      { return 0 }
func widenBlocks(_ []float64, _ []float32) int             { return 0 }
func whereBlocks(_ []uint64, _ []byte, _ byte) int         { return 0 }
func sumBlocks(_ []float32) (int, float64)                 { return 0, 0 }

func powersBlocks(_ []float32, _ float64) (done int, squares, cubes, fourths float64) { return }
