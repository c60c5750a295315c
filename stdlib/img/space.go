package img

import (
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// A Space says what an image's values stand for.
type Space uint8

const (
	// SRGB values are what a screen is sent and a PNG holds, from 0 to 1.
	SRGB Space = iota
	// Linear values are proportional to light. 1 is the screen's white, and they may be higher.
	Linear
	// Data values are not colours: coverage, depth, normals, a filter's response.
	Data
)

func (s Space) String() string {
	if s > Data {
		return fmt.Sprintf("Space(%d)", uint8(s))
	}
	return [...]string{"sRGB", "linear", "data"}[s]
}

var encodingPower, decodingPower = newPower(1 / 2.4), newPower(2.4)

// EncodeSRGB turns light into the value that a screen is sent (IEC 61966-2-1). It does not clip.
func EncodeSRGB(v float32) float32 {
	if v <= 0.0031308 {
		return 12.92 * v
	}
	return float32(1.055*encodingPower.of(float64(v)) - 0.055)
}

// DecodeSRGB undoes [EncodeSRGB].
func DecodeSRGB(v float32) float32 {
	if v <= 0.04045 {
		return v / 12.92
	}
	return float32(decodingPower.of((float64(v) + 0.055) * (1 / 1.055)))
}

// To converts between [SRGB] and [Linear], without clipping. To or from [Data], the values stay.
func (m *Image) To(space Space) *Image {
	m.mustFit()
	convert := func(dst, src []float32) { copy(dst, src) }
	switch {
	case space > Data:
		panic(fmt.Errorf("there is no %v; the spaces are img.SRGB, img.Linear and img.Data", space))
	case m.Space == Linear && space == SRGB:
		convert = func(dst, src []float32) {
			for i, v := range src {
				dst[i] = EncodeSRGB(v)
			}
		}
	case m.Space == SRGB && space == Linear:
		convert = func(dst, src []float32) {
			for i, v := range src {
				dst[i] = DecodeSRGB(v)
			}
		}
	}
	converted := m.mapValues(16, convert)
	converted.Space = space
	return converted
}

// GreyWeights returns the shares of the channels in grey: those of luminance for [Linear], and for
// any other space those of luma, which is what the papers and MATLAB's rgb2gray call luminance.
func (s Space) GreyWeights() (red, green, blue float32) {
	if s == Linear {
		return 0.2126, 0.7152, 0.0722
	}
	return 0.299, 0.587, 0.114
}

// Grey returns one channel in the same space: 0.2126 R + 0.7152 G + 0.0722 B for a [Linear] image,
// and 0.299 R + 0.587 G + 0.114 B for any other.
func (m *Image) Grey() *Image {
	m.mustFit()
	if m.Channels == 1 {
		return m.Clone()
	}
	red, _, blue := m.Space.GreyWeights()
	return m.mapColors(m.Space, func(dst, colors []float32) { vec.Grey(dst, colors, red, blue) })
}
