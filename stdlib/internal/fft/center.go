package fft

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/internal/lanes"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// Center sets dst to (pixels − mean) / unit, where unit is a power of two near their range. A
// transform's rounding then depends on the contrast, not the brightness, and float32 neither
// overflows nor underflows, whatever the scale of the image. A flat image becomes exactly zero.
func Center(dst, pixels []float32) (mean, unit float64) {
	least, greatest := lanes.Extremes(pixels)
	_, exponent := math.Frexp(float64(greatest) - float64(least))
	mean, unit = float64(float32(vec.Sum(pixels)/float64(len(pixels)))), math.Ldexp(1, min(max(exponent, -126), 126))
	lanes.Affine(dst, pixels, float32(1/unit), float32(-mean/unit))
	return mean, unit
}
