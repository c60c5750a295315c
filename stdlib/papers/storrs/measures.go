package storrs

import (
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
