package nn

import "github.com/sheen-lab/sheen/stdlib/internal/conv"

// PeakSpeed measures the most float32 operations that one core can do in a second.
func PeakSpeed() float64 { return conv.Peak() }
