package img

import (
	"fmt"
	"math"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/internal/fft"
	"github.com/sheen-lab/sheen/stdlib/internal/lanes"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// A Spectrum is the Fourier transform of each channel of an image. Its parts are images of the same
// shape, in [Data], laid out as by numpy.fft.fft2: frequency 0 is at the top left, and the negative
// frequencies fill the right and lower halves.
type Spectrum struct {
	width, height int
	space         Space
	channels      []fft.Plane
}

// FFT returns the Fourier transform, in single precision. With w and h the width and the height,
//
//	F(u, v) = Σ f(x, y) exp(−2πi (ux/w + vy/h)).
//
// Each side may have any length up to 65,536.
func (m *Image) FFT() *Spectrum {
	m.mustFit()
	s := newSpectrum(m)
	// By Parseval's theorem, this is the power summed over all frequencies.
	if squares, _, _ := vec.Powers(m.Pix, 0); !(squares*float64(m.Width*m.Height) < math.MaxFloat32) {
		if err := m.Check(); err != nil {
			panic(err)
		}
		panic(fmt.Errorf("the values of the %v are too large for a Fourier transform in single precision", m))
	}
	planes := [][]float32{m.Pix}
	if m.Channels == 3 {
		var memory fft.Memory
		defer memory.Release()
		planes = memory.Channels(m.Pix)
	}
	for c, pixels := range planes {
		fft.Forward(s.channels[c], pixels)
	}
	return s
}

func newSpectrum(like *Image) *Spectrum {
	if err := fft.CheckSize(like.Width, like.Height, MaxPixels); err != nil {
		panic(err)
	}
	s := &Spectrum{width: like.Width, height: like.Height, space: like.Space}
	for range like.Channels {
		s.channels = append(s.channels, fft.NewPlane(like.Width, like.Height))
	}
	return s
}

// FromPolar makes a spectrum from its amplitude, and its phase in radians. A grey phase serves for
// every channel. The inverse is in [Data]. This gives noise with the amplitudes of a photograph:
//
//	img.FromPolar(photo.FFT().Amplitude(), whiteNoise.FFT().Phase()).Inverse()
func FromPolar(amplitude, phase *Image) *Spectrum {
	if err := amplitude.Check(); err != nil {
		panic(fmt.Errorf("the amplitude: %w", err))
	}
	if err := phase.Check(); err != nil {
		panic(fmt.Errorf("the phase: %w", err))
	}
	if phase.Bounds() != amplitude.Bounds() || phase.Channels > amplitude.Channels {
		panic(fmt.Errorf("the phase (%v) does not fit the amplitude (%v)", phase, amplitude))
	}
	s := newSpectrum(amplitude)
	s.space = Data
	s.eachValue(func(x, y, c int, re, im *float32) {
		sin, cos := math.Sincos(float64(phase.Pixel(x, y)[c%phase.Channels]))
		size := float64(amplitude.Pixel(x, y)[c])
		*re, *im = float32(size*cos), float32(size*sin)
	})
	return s
}

// eachValue visits the spectrum in bands, because it is stored transposed.
func (s *Spectrum) eachValue(visit func(x, y, c int, re, im *float32)) {
	parallel.Spans(s.width, 64, func(from, to int) {
		for c, plane := range s.channels {
			for y := range s.height {
				for x := from; x < to; x++ {
					visit(x, y, c, &plane.Re[x*s.height+y], &plane.Im[x*s.height+y])
				}
			}
		}
	})
}

// At returns the value of a channel at u cycles across the image and v cycles down it. Either may
// be negative.
func (s *Spectrum) At(u, v, channel int) complex128 {
	if channel < 0 || channel >= len(s.channels) {
		panic(fmt.Errorf("there is no channel %d in the %v", channel, s))
	}
	i := (u%s.width+s.width)%s.width*s.height + (v%s.height+s.height)%s.height
	return complex128(complex(s.channels[channel].Re[i], s.channels[channel].Im[i]))
}

// Real returns the real part.
func (s *Spectrum) Real() *Image { return s.part(func(re, _ float64) float64 { return re }) }

// Imag returns the imaginary part.
func (s *Spectrum) Imag() *Image { return s.part(func(_, im float64) float64 { return im }) }

// Amplitude returns |F|.
func (s *Spectrum) Amplitude() *Image {
	return s.part(func(re, im float64) float64 { return math.Sqrt(re*re + im*im) })
}

// Power returns |F|².
func (s *Spectrum) Power() *Image {
	return s.part(func(re, im float64) float64 { return re*re + im*im })
}

// Phase returns the angle of F in radians, from −π to π.
func (s *Spectrum) Phase() *Image {
	return s.part(func(re, im float64) float64 { return math.Atan2(im, re) })
}

func (s *Spectrum) part(of func(re, im float64) float64) *Image {
	m := New(s.width, s.height, len(s.channels), Data)
	s.eachValue(func(x, y, c int, re, im *float32) {
		m.Pix[(y*m.Width+x)*m.Channels+c] = float32(of(float64(*re), float64(*im)))
	})
	return m
}

// Inverse returns the real part of the inverse transform, in the space of the image that was
// transformed. There is no imaginary part if the amplitudes and the phases came from images.
func (s *Spectrum) Inverse() *Image {
	var memory fft.Memory
	defer memory.Release()
	complete := memory.Plane(s.height, s.width)
	var channels []*Image
	for _, spectrum := range s.channels {
		fft.Inverse(complete, spectrum)
		channel := New(s.width, s.height, 1, s.space)
		lanes.Affine(channel.Pix, complete.Re, float32(1/float64(len(channel.Pix))), 0)
		channels = append(channels, channel)
	}
	if len(channels) == 3 {
		return RGB(channels[0], channels[1], channels[2])
	}
	return channels[0]
}

// Picture returns the logarithm of the amplitude, with frequency 0 in the middle. White is the
// greatest amplitude, and black 100,000 times less.
func (s *Spectrum) Picture() *Image {
	const decades = 5
	picture := s.Amplitude().ShiftWith(s.width/2, s.height/2, Wrap)
	_, greatest := picture.Range()
	for i, amplitude := range picture.Pix {
		if amplitude > 0 {
			picture.Pix[i] = float32(max(0, 1+math.Log10(float64(amplitude)/greatest)/decades))
		}
	}
	return picture
}

// Display shows [Spectrum.Picture].
func (s *Spectrum) Display() (display.Content, error) {
	content, err := s.Picture().Display()
	if err == nil {
		content.Data["text/plain"] = s.String()
	}
	return content, err
}

// String describes the spectrum.
func (s *Spectrum) String() string {
	return fmt.Sprint("spectrum of a ", &Image{Width: s.width, Height: s.height, Channels: len(s.channels), Space: s.space})
}
