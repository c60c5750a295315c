package img_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/img"
)

func whiteNoise(width, height, channels int, seed uint64) *img.Image {
	m, random := img.New(width, height, channels, img.SRGB), rand.New(rand.NewPCG(seed, 7))
	for i := range m.Pix {
		m.Pix[i] = random.Float32()
	}
	return m
}

func largestGap(a, b *img.Image) float64 {
	least, greatest := a.Sub(b).Range()
	return max(-least, greatest)
}

func TestSpectrumFollowsItsFormula(t *testing.T) {
	for _, m := range []*img.Image{whiteNoise(1, 1, 1, 0), whiteNoise(11, 6, 3, 1), whiteNoise(9, 34, 1, 2), whiteNoise(4, 17, 1, 6)} {
		s := m.FFT()
		re, im, amplitude, phase, power := s.Real(), s.Imag(), s.Amplitude(), s.Phase(), s.Power()
		for i := range m.Pix {
			c, u, v := i%m.Channels, i/m.Channels%m.Width, i/m.Channels/m.Width
			var want complex128
			for p := range m.Width * m.Height {
				turns := float64(u*(p%m.Width))/float64(m.Width) + float64(v*(p/m.Width))/float64(m.Height)
				want += cmplx.Rect(float64(m.Pix[p*m.Channels+c]), -2*math.Pi*turns)
			}
			for _, got := range []complex128{
				s.At(u, v, c), s.At(u-m.Width, v-m.Height, c), complex128(complex(re.Pix[i], im.Pix[i])),
				cmplx.Rect(float64(amplitude.Pix[i]), float64(phase.Pix[i])), cmplx.Rect(math.Sqrt(float64(power.Pix[i])), float64(phase.Pix[i])),
			} {
				if !(cmplx.Abs(got-want) < 2e-7*float64(m.Width*m.Height)) {
					t.Fatalf("%v: at %d, %d, %d it is %v, want %v", s, u, v, c, got, want)
				}
			}
		}
		if back := s.Inverse(); back.Space != m.Space || !(largestGap(back, m) < 1e-6) {
			t.Errorf("the inverse of the %v is a %v, out by %g", s, back, largestGap(back, m))
		}
	}
}

func TestScramblingPhaseKeepsAmplitude(t *testing.T) {
	photo := whiteNoise(32, 27, 3, 3).Blur(1)
	amplitude := photo.FFT().Amplitude()
	scrambled := img.FromPolar(amplitude, whiteNoise(32, 27, 1, 4).FFT().Phase()).Inverse()
	if gap := largestGap(scrambled.FFT().Amplitude(), amplitude); !(gap < 2e-4) {
		t.Errorf("the amplitudes changed by %g", gap)
	}
	if gap := largestGap(scrambled, photo.To(img.Data)); gap < 0.1 {
		t.Errorf("the image changed by only %g", gap)
	}
}

func TestSpectrumIsShownCentered(t *testing.T) {
	grating := img.New(16, 9, 1, img.Data)
	for i := range grating.Pix {
		grating.Pix[i] = float32(1 + 0.2*math.Cos(2*math.Pi*3*float64(i%16)/16))
	}
	want := img.New(16, 9, 1, img.Data)
	want.Pixel(8, 4)[0], want.Pixel(5, 4)[0], want.Pixel(11, 4)[0] = 1, 0.8, 0.8
	if gap := largestGap(grating.FFT().Picture(), want); !(gap < 1e-6) {
		t.Errorf("the picture is out by %g", gap)
	}
	if content, err := grating.Scale(0).FFT().Display(); err != nil || content.Data["image/png"] == nil {
		t.Errorf("an empty spectrum shows as %v, %v", content, err)
	}
}

func TestSpectrumMistakes(t *testing.T) {
	m, holed := whiteNoise(4, 4, 1, 5), whiteNoise(4, 4, 1, 5)
	holed.Pix[5] = float32(math.Inf(1))
	for want, mistake := range map[string]func(){
		"nil":                  func() { (*img.Image)(nil).FFT() },
		"x = 1, y = 1 is +Inf": func() { holed.FFT() },
		"too large":            func() { m.Scale(1e30).FFT() },
		"over the limit":       func() { img.New(70000, 1, 1, img.Data).FFT() },
		"does not fit":         func() { img.FromPolar(m, whiteNoise(4, 5, 1, 5)) },
		"the phase: ":          func() { img.FromPolar(m, nil) },
		"no channel 1":         func() { m.FFT().At(0, 0, 1) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) || got == "<nil>" {
					t.Errorf("got the panic %s, want one with %q", got, want)
				}
			}()
			mistake()
		}()
	}
}
