// Package texture has the steerable pyramid, and the texture statistics of Portilla and Simoncelli.
//
//	pyramid := must(texture.ComplexPyramid(photo, 3, 4))
//	statistics := must(texture.Grey(4, 4, 7).Of(photo))
//	features := must(measure.Matrix(ctx, set, texture.Color(4, 4, 7)))
//
// All filtering is in the Fourier domain, so an image's opposite edges are neighbours. Values are
// taken as they are, in the image's own space.
package texture

import (
	"errors"
	"fmt"
	"math"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/fft"
	"github.com/sheen-lab/sheen/stdlib/internal/lanes"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

const (
	maxScales       = 10
	maxOrientations = 16
	// maxBandPixels bounds pixels × orientations × channels, and with it the memory. It allows
	// 4,096 × 4,096 in colour with 4 orientations.
	maxBandPixels = 12 << 24
	// maxValue leaves room in float32 for the growth of values towards the coarser scales.
	maxValue = 1e24
)

// A Pyramid splits a grey image by scale and orientation. Its images are in [img.Data], and may be
// changed, or set to nil, before [Pyramid.Reconstruct].
type Pyramid struct {
	High *img.Image // the residual above the finest scale
	// Bands is indexed by scale and orientation. Scale 0 has the image's size; each next one has
	// half the sides, rounded up, and values four times as large. Orientation k of K responds to
	// change along the direction 180° × k / K clockwise from the x axis: 0 to vertical edges.
	Bands [][]Band
	Low   *img.Image // the residual below the coarsest scale, with the image's mean

	width, height int
	space         img.Space
}

// A Band is the response to one filter. Imag is nil in a real pyramid.
type Band struct{ Real, Imag *img.Image }

// RealPyramid builds a steerable pyramid with 1 to 10 scales and 1 to 16 orientations. A colour
// image is made grey. The sides may have any length of at least 4 × 2^scales.
//
// With r the frequency (Nyquist is 1), H(r) = cos(π/2 log₂ r) from ½ to 1, and L = √(1 − H²), the
// high residual has the gain H(r), and band k of K has, on its own grid,
//
//	L(r) H(2r) (−i)^(K−1) √q cos^(K−1)(θ − πk/K),  q = 4^(K−1) ((K−1)!)² / (K (2K−2)!).
//
// Reference: Simoncelli & Freeman (1995), Proceedings of the 2nd IEEE International Conference on
// Image Processing 3, 444–447.
func RealPyramid(image *img.Image, scales, orientations int) (*Pyramid, error) {
	return newPyramid(image, scales, orientations, false)
}

// ComplexPyramid is [RealPyramid] with the quadrature pair of each band as its imaginary part, which
// gives local amplitude and phase. It needs at least 2 orientations.
func ComplexPyramid(image *img.Image, scales, orientations int) (*Pyramid, error) {
	return newPyramid(image, scales, orientations, true)
}

func checkSettings(scales, orientations int, isComplex bool) error {
	fewest := 1
	if isComplex {
		fewest = 2
	}
	if scales < 1 || scales > maxScales {
		return fmt.Errorf("there must be 1 to %d scales, not %d", maxScales, scales)
	}
	if orientations < fewest || orientations > maxOrientations {
		return fmt.Errorf("there must be %d to %d orientations, not %d", fewest, maxOrientations, orientations)
	}
	return nil
}

func checkImage(image *img.Image, scales, bandsPerScale int) error {
	if err := image.Check(); err != nil {
		return err
	}
	if least := 4 << scales; min(image.Width, image.Height) < least {
		return fmt.Errorf("an image of %d × %d pixels is too small for %d scales, which need %d a side", image.Width, image.Height, scales, least)
	}
	return fft.CheckSize(image.Width, image.Height, maxBandPixels/max(bandsPerScale, 4))
}

func greyPixels(image *img.Image) []float32 {
	if image.Channels == 1 {
		return image.Pix
	}
	return image.Grey().Pix
}

func newPyramid(image *img.Image, scales, orientations int, isComplex bool) (*Pyramid, error) {
	if err := checkSettings(scales, orientations, isComplex); err != nil {
		return nil, fmt.Errorf("steerable pyramid: %w", err)
	}
	if err := checkImage(image, scales, orientations); err != nil {
		return nil, fmt.Errorf("steerable pyramid: %w", err)
	}
	var memory fft.Memory
	defer memory.Release()
	centered, whole := memory.Floats(image.Width*image.Height), memory.Plane(image.Width, image.Height)
	mean, unit := fft.Center(centered, greyPixels(image))
	if !(max(math.Abs(mean), unit) <= maxValue) {
		return nil, fmt.Errorf("steerable pyramid: the image's values must be smaller than %g", maxValue)
	}
	fft.Forward(whole, centered)
	whole.Re[0] += float32(mean / unit * float64(len(centered)))

	p := &Pyramid{Bands: make([][]Band, scales), width: image.Width, height: image.Height, space: image.Space}
	first, last := p.level(0), p.level(scales)
	p.High = first.band(first.spectrum(&memory, whole, unit, 0), false, first.radial(highRing)).Real
	p.Low = last.band(last.spectrum(&memory, whole, unit, 0), false, last.radial(lowRing)).Real
	turned := make([]fft.Plane, scales)
	for scale := range scales {
		p.Bands[scale] = make([]Band, orientations)
		turned[scale] = p.level(scale).spectrum(&memory, whole, unit, orientations-1)
	}
	parallel.Spans(scales*orientations, 1, func(i, _ int) {
		l, k := p.level(i/orientations), i%orientations
		p.Bands[l.scale][k] = l.band(turned[l.scale], isComplex, l.radial(bandRing), l.angular(k, orientations, isComplex))
	})
	return p, nil
}

func (p *Pyramid) level(scale int) level { return level{p.width, p.height, scale} }

func (l level) band(spectrum fft.Plane, isComplex bool, gains ...*fft.Gain) Band {
	var memory fft.Memory
	defer memory.Release()
	width, height := l.size()
	band, plane := Band{Real: img.New(width, height, 1, img.Data)}, fft.Plane{Rows: height, Columns: width}
	if plane.Re = band.Real.Pix; isComplex {
		band.Imag = img.New(width, height, 1, img.Data)
		plane.Im = band.Imag.Pix
	} else {
		plane.Im = memory.Floats(len(plane.Re))
	}
	fft.Inverse(plane, spectrum, gains...)
	return band
}

// Reconstruct returns the grey image that the residuals and the real parts of the bands add up to.
// One that is nil counts as zero.
func (p *Pyramid) Reconstruct() (*img.Image, error) {
	if p == nil || p.width == 0 {
		return nil, errors.New("the pyramid is empty; make one with RealPyramid or ComplexPyramid")
	}
	sum := fft.NewPlane(p.width, p.height)
	first, last := p.level(0), p.level(len(p.Bands))
	if err := first.addTo(sum, p.High, 1, first.radial(highRing)); err != nil {
		return nil, fmt.Errorf("the high residual: %w", err)
	}
	for scale, bands := range p.Bands {
		l, turnBack := p.level(scale), [...]complex64{-1i, 1, 1i, -1}[len(bands)%4]
		for k, band := range bands {
			if err := l.addTo(sum, band.Real, turnBack, l.radial(bandRing), l.angular(k, len(bands), false)); err != nil {
				return nil, fmt.Errorf("the band of scale %d and orientation %d: %w", scale, k, err)
			}
		}
	}
	if err := last.addTo(sum, p.Low, 1, last.radial(lowRing)); err != nil {
		return nil, fmt.Errorf("the low residual: %w", err)
	}
	image := first.band(sum, false).Real
	image.Space = p.space
	lanes.Affine(image.Pix, image.Pix, float32(1/float64(len(image.Pix))), 0)
	return image, image.Check()
}

// addTo filters a part of a pyramid once more, and adds it to the spectrum of a reconstruction.
func (l level) addTo(sum fft.Plane, part *img.Image, factor complex64, gains ...*fft.Gain) error {
	if part == nil {
		return nil
	}
	if err := part.Check(); err != nil {
		return err
	}
	width, height := l.size()
	if part.Width != width || part.Height != height || part.Channels != 1 {
		return fmt.Errorf("it must be a grey image of %d × %d pixels, not a %v", width, height, part)
	}
	var memory fft.Memory
	defer memory.Release()
	spectrum := memory.Plane(width, height)
	fft.Forward(spectrum, part.Pix)
	sum.AddFiltered(spectrum, factor, gains...)
	return nil
}

// Magnitude returns the band's local amplitude: for a real band, its absolute value.
func (b Band) Magnitude() *img.Image { return b.polar(math.Hypot) }

// Phase returns the band's local phase in radians, from −π to π.
func (b Band) Phase() *img.Image { return b.polar(math.Atan2) }

func (b Band) polar(of func(im, re float64) float64) *img.Image {
	if err := b.Real.Check(); err != nil {
		panic(fmt.Errorf("the band's real part: %w", err))
	}
	result := img.New(b.Real.Width, b.Real.Height, b.Real.Channels, img.Data)
	if b.Imag != nil {
		result = result.Add(b.Imag)
	}
	for i, re := range b.Real.Pix {
		result.Pix[i] = float32(of(float64(result.Pix[i]), float64(re)))
	}
	return result
}
