package img

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/internal/fft"
	"github.com/sheen-lab/sheen/stdlib/internal/lanes"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// A Spectrum is the Fourier transform of each channel of an image. Its parts are images of the same
// shape, in [Data], laid out as by numpy.fft.fft2: frequency 0 is at the top left, and the negative
// frequencies fill the right and lower halves.
type Spectrum struct {
	width, height int
	space         Space
	// That of an image holds only the vertical frequencies from 0 up, since F(−u, −v) is the
	// conjugate of F(u, v).
	channels []fft.Plane
}

// maxAmplitude lets the power fit in a pixel.
const maxAmplitude = 1e19

var errTooLargeToTransform = errors.New("the values are too large for a Fourier transform in single precision")

// FFT returns the Fourier transform, in single precision. With w and h the width and the height,
//
//	F(u, v) = Σ f(x, y) exp(−2πi (ux/w + vy/h)).
//
// Each side may have any length up to 65,536.
func (m *Image) FFT() *Spectrum {
	m.mustFit()
	s := newSpectrum(m, fft.HalfColumns(m.Height, m.Height/2))
	planes := [][]float32{m.Pix}
	if m.Channels == 3 {
		var memory fft.Memory
		defer memory.Release()
		planes = memory.Channels(m.Pix)
	}
	for c, pixels := range planes {
		fft.Forward(s.channels[c], pixels)
		if sum := s.channels[c].Re[0]; sum*0 != 0 {
			panic(cmp.Or(m.Check(), errTooLargeToTransform))
		}
	}
	if least, greatest := lanes.Extremes(m.Pix); float64(max(-least, greatest))*float64(m.Width*m.Height) > maxAmplitude {
		panic(errTooLargeToTransform)
	}
	return s
}

func newSpectrum(like *Image, columns int) *Spectrum {
	if err := fft.CheckSize(like.Width, like.Height, MaxPixels); err != nil {
		panic(err)
	}
	s := &Spectrum{width: like.Width, height: like.Height, space: like.Space}
	for range like.Channels {
		s.channels = append(s.channels, fft.NewPlane(like.Width, columns))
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
	if least, greatest := lanes.Extremes(amplitude.Pix); max(-least, greatest) > maxAmplitude {
		panic(errTooLargeToTransform)
	}
	s := newSpectrum(amplitude, amplitude.Height)
	s.space = Data
	s.eachValue(func(x, y, c int) {
		sin, cos := math.Sincos(float64(phase.Pixel(x, y)[c%phase.Channels]))
		size := float64(amplitude.Pixel(x, y)[c])
		s.channels[c].Re[x*s.height+y], s.channels[c].Im[x*s.height+y] = float32(size*cos), float32(size*sin)
	})
	return s
}

// eachValue visits the spectrum in bands, because it is stored transposed.
func (s *Spectrum) eachValue(visit func(x, y, c int)) {
	parallel.Spans(s.width, 64, func(from, to int) {
		for c := range s.channels {
			for y := range s.height {
				for x := from; x < to; x++ {
					visit(x, y, c)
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
	return complex(s.at((u%s.width+s.width)%s.width, (v%s.height+s.height)%s.height, channel))
}

func (s *Spectrum) at(x, y, c int) (re, im float64) {
	plane := &s.channels[c]
	if y < plane.Columns {
		return float64(plane.Re[x*plane.Columns+y]), float64(plane.Im[x*plane.Columns+y])
	}
	opposite := (s.width-x)%s.width*plane.Columns + s.height - y
	return float64(plane.Re[opposite]), -float64(plane.Im[opposite])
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
	s.eachValue(func(x, y, c int) { m.Pix[(y*m.Width+x)*m.Channels+c] = float32(of(s.at(x, y, c))) })
	return m
}

// Inverse returns the real part of the inverse transform, in the space of the image that was
// transformed. There is no imaginary part if the amplitudes and the phases came from images.
func (s *Spectrum) Inverse() *Image {
	var memory fft.Memory
	defer memory.Release()
	whole, complete := memory.Plane(s.width, s.height), memory.Plane(s.height, s.width)
	var channels []*Image
	for _, spectrum := range s.channels {
		whole.Complete(spectrum)
		fft.Inverse(complete, whole)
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
