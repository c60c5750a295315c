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
	return fourierMeasure{"spectral_slope", img.Picture, func(grey *img.Image) (float64, error) {
		return spectralSlope(grey, int(rings[0]), int(rings[1]))
	}}
}

// maxFourierPixels keeps sharpness, which needs the most, to 3 GB.
const maxFourierPixels = 1 << 26

// A fourierMeasure measures the picture in grey as it is, or another pass in grey as a screen shows it.
type fourierMeasure struct {
	name    string
	pass    img.Pass
	compute func(grey *img.Image) (float64, error)
}

func (f fourierMeasure) Apply(frame *img.Frame) ([]string, []float64, error) {
	value, err := f.value(frame)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return []string{f.name}, []float64{value}, nil
}

func (f fourierMeasure) value(frame *img.Frame) (float64, error) {
	m, err := passOf(frame, f.pass)
	if err != nil {
		return 0, err
	}
	if err := fft.CheckSize(m.Width, m.Height, maxFourierPixels); err != nil {
		return 0, err
	}
	var memory fft.Memory
	defer memory.Release()
	return f.compute(lendGrey(&memory, m, f.pass))
}

func (f fourierMeasure) String() string { return "measure of " + f.name }

// A quadrant lays out the power at the frequencies from 0 up on both axes, in rows as [fft.Forward]
// does. Each stands for those that differ from it only in sign.
type quadrant struct{ width, height, columns int }

// quadrantOf has room for the frequencies up to so many cycles across the shorter side.
func quadrantOf(grey *img.Image, cycles float64) quadrant {
	down := int(min(cycles/float64(min(grey.Width, grey.Height)), 0.5) * float64(grey.Height))
	return quadrant{grey.Width, grey.Height, fft.HalfColumns(grey.Height, min(down+1, grey.Height/2))}
}

func (q quadrant) size() int { return (q.width/2 + 1) * q.columns }

// power lends |F(u, v)|² + |F(−u, v)|².
func (q quadrant) power(memory *fft.Memory, pixels []float32) []float32 {
	spectrum, power := memory.Plane(q.width, q.columns), memory.Floats(q.size())
	fft.Forward(spectrum, pixels)
	row := func(u int) lanes.Complex { return spectrum.Slice(u*q.columns, (u+1)*q.columns) }
	for u := range q.width/2 + 1 {
		lanes.Power(power[u*q.columns:][:q.columns], row(u), row((q.width-u)%q.width))
	}
	return power
}

// each visits every frequency but 0, with its cycles across the shorter side, and the number of
// frequencies of the whole spectrum that it stands for.
func (q quadrant) each(visit func(index int, cycles, copies float64)) {
	shorter := float64(min(q.width, q.height))
	signs := func(frequency, side int) float64 {
		if 2*frequency%side == 0 {
			return 1
		}
		return 2
	}
	for u := range q.width/2 + 1 {
		for v := range min(q.columns, q.height/2+1) {
			if u > 0 || v > 0 {
				cycles := math.Hypot(float64(u)*shorter/float64(q.width), float64(v)*shorter/float64(q.height))
				visit(u*q.columns+v, cycles, signs(u, q.width)*signs(v, q.height))
			}
		}
	}
}

// A ringMember is one frequency's share in the mean of a ring.
type ringMember struct {
	index, ring int32
	share       float32
}

func (q quadrant) ringMembers(highest int) []ringMember {
	type key struct {
		quadrant
		highest int
	}
	return fft.Cached(key{q, highest}, func() ([]ringMember, int) {
		var members []ringMember
		counts := make([]float32, highest+1)
		q.each(func(index int, cycles, copies float64) {
			if ring := int(cycles + 0.5); ring <= highest {
				members = append(members, ringMember{int32(index), int32(ring), float32(copies)})
				counts[ring] += float32(copies)
			}
		})
		for i, member := range members {
			members[i].share /= 2 * counts[member.ring]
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
	q, centered := quadrantOf(grey, float64(highest)+0.5), memory.Floats(len(grey.Pix))
	fft.Center(centered, grey.Pix)
	power, rings := q.power(&memory, centered), make([]float64, highest+1)
	for _, member := range q.ringMembers(highest) {
		rings[member.ring] += float64(member.share * power[member.index])
	}
	// The centred values are below 1, so rounding adds a power of under 1e-14 for each pixel.
	rounding := 1e-14 * float64(len(grey.Pix))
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
