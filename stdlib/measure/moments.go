package measure

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/fft"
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
func Luminance() Measure { return greyMeasure(momentNames("luminance"), moments) }

// Saturation gives the moments of [img.Image.Saturation], as [Luminance] does those of grey:
// saturation_mean and so on. A grey image is flat in saturation.
func Saturation() Measure {
	return pictureMeasure{names: momentNames("saturation"), compute: func(m *img.Image) []float64 {
		var memory fft.Memory
		defer memory.Release()
		plane := lendPlane(&memory, m.Width, m.Height)
		if m.Channels == 3 {
			vec.Saturation(plane.Pix, m.Pix)
		} else {
			clear(plane.Pix)
		}
		return moments(plane)
	}}
}

// RMSContrast gives rms_contrast, the standard deviation of the grey image, with white at 1. It is
// not divided by the mean.
//
// Reference: Peli (1990), Journal of the Optical Society of America A 7, 2032–2040.
func RMSContrast() Measure {
	return greyMeasure([]string{"rms_contrast"}, func(grey *img.Image) []float64 {
		return []float64{math.Sqrt(moments(grey)[1])}
	})
}

func momentNames(quantity string) []string {
	return []string{quantity + "_mean", quantity + "_variance", quantity + "_skewness", quantity + "_kurtosis"}
}

// moments returns the mean, variance, skewness and kurtosis. Equal values add up exactly in double
// precision, so a flat image has no deviations at all, and 0 / 0 makes the NaNs.
func moments(plane *img.Image) []float64 {
	n := float64(len(plane.Pix))
	mean := vec.Sum(plane.Pix) / n
	squares, cubes, fourths := vec.Powers(plane.Pix, mean)
	variance := squares / n
	return []float64{mean, variance, cubes / n / (variance * math.Sqrt(variance)), fourths / n / (variance * variance)}
}
