package measure

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/fft"
	"github.com/sheen-lab/sheen/stdlib/internal/lanes"
)

// FromCycles sets the lowest ring of a spectral slope, in cycles per image.
func FromCycles(cycles int) Option { return Option{"FromCycles", float64(cycles), 1, fft.MaxSide / 2} }

// ToCycles sets the highest ring of a spectral slope, in cycles per image.
func ToCycles(cycles int) Option { return Option{"ToCycles", float64(cycles), 1, fft.MaxSide / 2} }

// SpectralSlope gives spectral_slope: that of the least-squares line through log power against log
// frequency, which is near −2 for natural scenes. Power is that of the grey image, with no window,
// averaged over rings at each whole number of cycles across the shorter side, [FromCycles] (1)
// [ToCycles] (16). A frequency belongs to the nearest ring.
//
// The slope is NaN if a ring holds nothing but rounding, as in a flat image or a grating.
//
// Reference: Field (1987), Journal of the Optical Society of America A 4, 2379–2394.
func SpectralSlope(options ...Option) Measure {
	rings, mistake := settle("SpectralSlope", options, FromCycles(1), ToCycles(16))
	if mistake == nil && rings[0] >= rings[1] {
		mistake = fmt.Errorf("SpectralSlope needs at least two rings, not those from %g to %g cycles", rings[0], rings[1])
	}
	if mistake != nil {
		return pictureMeasure{mistake: mistake}
	}
	return fourierMeasure("spectral_slope", img.Picture, func(grey *img.Image) (float64, error) {
		return spectralSlope(grey, int(rings[0]), int(rings[1]))
	})
}

// maxFourierPixels keeps sharpness, which needs the most, to 3 GB.
const maxFourierPixels = 1 << 26

// fourierMeasure measures the picture in grey as it is, or another pass in grey as a screen shows it.
func fourierMeasure(name string, pass img.Pass, compute func(grey *img.Image) (float64, error)) Measure {
	return FrameFunc(func(frame *img.Frame) ([]string, []float64, error) {
		m, err := passOf(frame, pass)
		if err == nil {
			err = fft.CheckSize(m.Width, m.Height, maxFourierPixels)
		}
		var value float64
		if err == nil {
			if pass != img.Picture {
				m = asShown(m)
			}
			value, err = compute(greyOf(m))
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", name, err)
		}
		return []string{name}, []float64{value}, nil
	})
}

func asShown(m *img.Image) *img.Image {
	if least, greatest := lanes.Extremes(m.Pix); least < 0 || greatest > 1 {
		m = m.Clip()
	}
	if m.Space == img.Linear {
		return m.To(img.SRGB)
	}
	return m
}

// A halfSpectrum is the layout of the vertical frequencies from 0 up, whose mirror images are the rest.
type halfSpectrum struct{ width, height, columns int }

// halfSpectrumOf has room for the frequencies up to so many cycles across the shorter side.
func halfSpectrumOf(grey *img.Image, cycles float64) halfSpectrum {
	down := int(min(cycles/float64(min(grey.Width, grey.Height)), 0.5) * float64(grey.Height))
	return halfSpectrum{grey.Width, grey.Height, fft.HalfColumns(grey.Height, min(down+1, grey.Height/2))}
}

// power lends |F|² of an image that has been through [fft.Center].
func (h halfSpectrum) power(memory *fft.Memory, centered []float32) []float32 {
	spectrum := memory.Plane(h.width, h.columns)
	fft.Forward(spectrum, centered)
	lanes.Power(spectrum.Re, spectrum.Complex)
	return spectrum.Re
}

// each visits every frequency but 0, with its cycles across the shorter side, and the number of
// frequencies of the whole spectrum that it stands for.
func (h halfSpectrum) each(visit func(index int, cycles, copies float64)) {
	shorter := float64(min(h.width, h.height))
	for row := range h.width {
		across := float64(fft.Frequency(row, h.width)) * shorter / float64(h.width)
		for column := range min(h.columns, h.height/2+1) {
			copies := 2.0
			if column == 0 || 2*column == h.height {
				copies = 1
			}
			if row > 0 || column > 0 {
				visit(row*h.columns+column, math.Hypot(across, float64(column)*shorter/float64(h.height)), copies)
			}
		}
	}
}

// A ringMember is one frequency's share in the mean of a ring.
type ringMember struct {
	index, ring int32
	share       float32
}

func (h halfSpectrum) ringMembers(highest int) []ringMember {
	type key struct {
		halfSpectrum
		highest int
	}
	return fft.Cached(key{h, highest}, func() ([]ringMember, int) {
		var members []ringMember
		counts := make([]float32, highest+1)
		h.each(func(index int, cycles, copies float64) {
			if ring := int(cycles + 0.5); ring <= highest {
				members = append(members, ringMember{int32(index), int32(ring), float32(copies)})
				counts[ring] += float32(copies)
			}
		})
		for i, member := range members {
			members[i].share /= counts[member.ring]
		}
		return members, 12 * cap(members)
	})
}

func spectralSlope(grey *img.Image, lowest, highest int) (float64, error) {
	if shorter := min(grey.Width, grey.Height); highest > shorter/2 {
		return 0, fmt.Errorf("an image of %d × %d pixels holds no more than %d cycles, not %d; measure.ToCycles sets the highest ring",
			grey.Width, grey.Height, shorter/2, highest)
	}
	var memory fft.Memory
	defer memory.Release()
	centered, half := memory.Floats(len(grey.Pix)), halfSpectrumOf(grey, float64(highest)+0.5)
	fft.Center(centered, grey.Pix)
	power, rings := half.power(&memory, centered), make([]float64, highest+1)
	for _, member := range half.ringMembers(highest) {
		rings[member.ring] += float64(member.share * power[member.index])
	}
	// The centred values are below 1, so rounding adds a power of under 1e-14 for each pixel.
	rounding := 1e-14 * float64(len(centered))
	rings, logCycles := rings[lowest:], make([]float64, highest+1-lowest)
	for i, mean := range rings {
		if mean <= rounding {
			return math.NaN(), nil
		}
		logCycles[i], rings[i] = math.Log(float64(lowest+i)), math.Log(mean)
	}
	_, slope := stat.LinearRegression(logCycles, rings, nil, false)
	return slope, nil
}
