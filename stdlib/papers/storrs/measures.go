package storrs

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/decode"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/measure"
	"github.com/sheen-lab/sheen/stdlib/texture"
)

// HighlightCues measures the coverage, contrast and sharpness of a sheet's highlights. A probe
// brightens every pixel of a sheet by more than the usual margin of coverage, which would then always
// be 1; here a highlight must add 0.2.
func HighlightCues() measure.Measure { return measure.Highlights(measure.Margin(0.2)) }

// TextureStatistics returns the Portilla–Simoncelli model that the paper applies at 256 pixels. The
// paper gives only its settings and its count, 1,350, which this choice of classes has.
func TextureStatistics() *texture.Model {
	return texture.Grey(3, 4, 7).Stored().Without(texture.PartialMoments, texture.MagnitudeMeans, texture.HighVariance)
}

// Skewness is that of the grey image alone.
func Skewness() measure.Measure {
	return measure.Func("skewness", func(m *img.Image) float64 {
		moments, err := measure.Values(m, measure.Luminance())
		if err != nil {
			return math.NaN()
		}
		return moments[2]
	})
}

// PixelStatistics are what a trained code has to beat: the mean, variance, skewness and kurtosis of the
// grey image, its contrast, and its sharpness.
func PixelStatistics() measure.Measure {
	return measure.All(measure.Luminance(), measure.RMSContrast(), measure.Sharpness())
}

// LLE is [decode.LLE] with the paper's five neighbours, doubled for as long as they leave some images
// unlinked from the rest, as they may the dark ones of Experiment 4.
func LLE(ctx context.Context, features any, options ...decode.Option) (*decode.Embedding, error) {
	for neighbours := 5; ; neighbours *= 2 {
		embedding, err := decode.LLE(ctx, features, append(slices.Clip(options), decode.Neighbors(neighbours))...)
		if !errors.Is(err, decode.ErrUnlinked) {
			return embedding, err
		}
	}
}
