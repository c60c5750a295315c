//go:build amd64 || arm64

package team

// flushDenormals makes this thread treat denormal numbers as zero, and returns its previous mode.
func flushDenormals() uint64

func setFloatMode(mode uint64)

// pause tells the processor that this thread is spinning.
func pause()
