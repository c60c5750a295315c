package render

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/fingerprint"
)

// A Probe is the light that reaches a point from every direction. It never changes, and what a
// renderer derives from it is worked out once, when first needed.
type Probe struct {
	name   string
	digest func() string
	// paint gives the panorama: linear, in colour, and twice as wide as high. It may make it afresh,
	// so that a world of sheets, which needs only the cube, does not keep it.
	paint    func() *img.Image
	panorama func() *img.Image
	mean     func() Color
	cube     func() *environment
	sampler  func() *probeSampler
}

func newProbe(name string, digest func() string, paint func() *img.Image) *Probe {
	p := &Probe{name: name, digest: sync.OnceValue(digest), paint: paint, panorama: sync.OnceValue(paint)}
	p.mean = sync.OnceValue(func() Color { return meanOverSphere(p.panorama()) })
	p.cube = sync.OnceValue(func() *environment { return newEnvironment(paint()) })
	p.sampler = sync.OnceValue(func() *probeSampler { return newProbeSampler(p.panorama()) })
	return p
}

// maxRadiance is far above the sun in any photograph, and leaves room for sums in float32.
const maxRadiance = 1e15

// ProbeOf makes a probe of a copy of an equirectangular panorama: an image twice as wide as it is
// high, with the zenith at the top. An sRGB image is decoded first.
func ProbeOf(name string, panorama *img.Image) (*Probe, error) {
	if err := panorama.Check(); err != nil {
		return nil, fmt.Errorf("probe %s: %w", name, err)
	}
	if panorama.Width != 2*panorama.Height {
		return nil, fmt.Errorf("probe %s is %d × %d pixels, but an equirectangular panorama is twice as wide as it is high "+
			"(render.Unwrap makes one of a square angular map)", name, panorama.Width, panorama.Height)
	}
	light := panorama.To(img.Linear)
	if low, high := slices.Min(light.Pix), slices.Max(light.Pix); low < 0 || high > maxRadiance {
		return nil, fmt.Errorf("probe %s has values from %g to %g, but light must be from 0 to %g", name, low, high, maxRadiance)
	}
	if light.Channels == 1 {
		grey := light
		light = img.New(grey.Width, grey.Height, 3, img.Linear)
		for i, v := range grey.Pix {
			Color{v, v, v}.store(light.Pix, i)
		}
	}
	return newProbe(name, func() string { return fingerprint.Of(name, light) }, func() *img.Image { return light }), nil
}

// UniformProbe returns light that is the same from every direction.
func UniformProbe(light Color) *Probe {
	if err := light.inRange("the light", maxRadiance); err != nil {
		panic(err)
	}
	return newProbe("uniform", func() string { return fingerprint.Of("uniform", light) }, func() *img.Image {
		return paintPanorama(16, func(Vector) Color { return light })
	})
}

// Name returns the name under which the probe appears in a table of factors.
func (p *Probe) Name() string { return p.name }

func (p *Probe) String() string { return "probe " + p.name }

// Display shows the panorama, exposed so that its mean luminance is 0.25.
func (p *Probe) Display() (display.Content, error) {
	if err := p.check(); err != nil {
		return display.Content{}, err
	}
	shown := p.panorama().Scale(0.25/max(p.MeanLuminance(), 1e-20)).Clip().Resize(640, 320)
	content, err := display.Of(shown)
	if err == nil {
		content.Data["text/plain"] = p.String()
	}
	return content, err
}

// Digest identifies the probe's name and content.
func (p *Probe) Digest() string { return p.digest() }

// Panorama returns a copy of the light as an equirectangular image.
func (p *Probe) Panorama() *img.Image { return p.panorama().Clone() }

// MeanLuminance returns the mean of the luminance over all directions.
func (p *Probe) MeanLuminance() float64 { return float64(p.mean().luminance()) }

// Balanced returns the probe white-balanced and exposed, so that the mean of each channel over all
// directions is mean. A channel with no light stays black.
func (p *Probe) Balanced(mean float64) *Probe {
	if err := p.check(); err != nil {
		panic(err)
	}
	if !(mean > 0 && mean <= 1e6) {
		panic(fmt.Errorf("a probe's mean must be above 0 and at most a million, not %g", mean))
	}
	return newProbe(p.name, func() string { return fingerprint.Of(p, "balanced", mean) }, func() *img.Image {
		panorama := p.paint().Clone()
		now := meanOverSphere(panorama)
		gain := func(now float32) float32 { return float32(mean) / max(now, 1e-20) }
		tint(panorama, Color{gain(now.R), gain(now.G), gain(now.B)})
		return panorama
	})
}

// Balance applies [Probe.Balanced] to each probe.
func Balance(mean float64, probes []*Probe) []*Probe {
	balanced := make([]*Probe, len(probes))
	for i, probe := range probes {
		balanced[i] = probe.Balanced(mean)
	}
	return balanced
}

func tint(panorama *img.Image, gain Color) {
	for i := range panorama.Width * panorama.Height {
		colorAt(panorama.Pix, i).mul(gain).store(panorama.Pix, i)
	}
}

func meanOverSphere(panorama *img.Image) Color {
	var sum [3]float64
	band := math.Pi / float64(panorama.Height)
	for y := range panorama.Height {
		share := (math.Cos(float64(y)*band) - math.Cos(float64(y+1)*band)) / float64(2*panorama.Width)
		for row := panorama.Row(y); len(row) >= 3; row = row[3:] {
			sum[0] += share * float64(row[0])
			sum[1] += share * float64(row[1])
			sum[2] += share * float64(row[2])
		}
	}
	return RGB(sum[0], sum[1], sum[2])
}
