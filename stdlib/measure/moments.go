package measure

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// Luminance gives the moments of the grey image: luminance_mean, luminance_variance,
// luminance_skewness and luminance_kurtosis. With mₖ the mean kth power of the deviations,
//
//	variance = m₂,  skewness = m₃ / m₂^1.5,  kurtosis = m₄ / m₂²,
//
// so that a normal distribution has a kurtosis of 3. A flat image has a variance of 0, and NaN for
// skewness and kurtosis.
//
// Reference: Motoyoshi, Nishida, Sharan & Adelson (2007), Nature 447, 206–209.
func Luminance() Measure { return momentsOf("luminance", greyOf) }

// Saturation gives the moments of [img.Image.Saturation], as [Luminance] does those of grey:
// saturation_mean and so on. A grey image is flat in saturation.
func Saturation() Measure { return momentsOf("saturation", (*img.Image).Saturation) }

// RMSContrast gives rms_contrast, the standard deviation of the grey image, with white at 1. It is
// not divided by the mean.
//
// Reference: Peli (1990), Journal of the Optical Society of America A 7, 2032–2040.
func RMSContrast() Measure {
	return pictureMeasure{names: []string{"rms_contrast"}, compute: func(m *img.Image) []float64 {
		return []float64{math.Sqrt(moments(greyOf(m).Pix)[1])}
	}}
}

func momentsOf(quantity string, of func(*img.Image) *img.Image) Measure {
	return pictureMeasure{
		names:   []string{quantity + "_mean", quantity + "_variance", quantity + "_skewness", quantity + "_kurtosis"},
		compute: func(m *img.Image) []float64 { return moments(of(m).Pix) },
	}
}

// moments returns the mean, variance, skewness and kurtosis. Equal values add up exactly in double
// precision, so a flat image has no deviations at all, and 0 / 0 makes the NaNs.
func moments(values []float32) []float64 {
	n := float64(len(values))
	mean := vec.Sum(values) / n
	squares, cubes, fourths := vec.Powers(values, mean)
	variance := squares / n
	return []float64{mean, variance, cubes / n / (variance * math.Sqrt(variance)), fourths / n / (variance * variance)}
}
