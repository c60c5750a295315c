package models

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/progress"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

const (
	// Every pixel reads most of the decoder's weights, a cost that a batch shares.
	samplingBatch    = 32
	maxSampledValues = 1 << 30
)

// A sampler draws batches of images from a PixelVAE in raster order. The upper stream advances a row
// at a time and the other a pixel at a time, each with a step for every scale that may begin there.
type sampler struct {
	*settings
	batch           int
	rows, pixels    [scales]*rasterStep
	canvas, mixture *strip
}

func (m *Model) newSampler(batch int) (*sampler, error) {
	s, strips := &sampler{settings: &m.settings, batch: batch}, map[string]*strip{}
	compile := func(deepest int, wholeRow bool) (r *rasterStep, err error) {
		r = &rasterStep{strips: strips, batch: batch, width: s.Shape.Width, wholeRow: wholeRow, deepest: deepest}
		r.Function, err = m.Compile(func(g *nn.Graph) {
			r.graph, s.canvas = g, r.strip(0, "canvas", s.Shape.Channels+1)
			d := decoder{s.settings, r, g.Array("code", batch, s.Latent)}
			if wholeRow {
				d.lookUp(r.recall(s.canvas, 0, -1, 0, s.Shape.Width))
			} else {
				r.lend(0, "mixture", d.lookLeft(r.recall(s.canvas, 0, 0, -1, 1)))
			}
		})
		return r, err
	}
	for deepest := scales - 1; deepest >= 0; deepest-- { // the deepest steps make every strip
		var err error
		if s.rows[deepest], err = compile(deepest, true); err == nil {
			s.pixels[deepest], err = compile(deepest, false)
		}
		if err != nil {
			s.close()
			return nil, err
		}
	}
	s.mixture = strips["mixture"]
	return s, nil
}

func (s *sampler) steps() []*rasterStep { return slices.Concat(s.rows[:], s.pixels[:]) }

func (s *sampler) close() {
	for _, step := range s.steps() {
		if step != nil && step.Function != nil {
			step.Close()
		}
	}
}

// deepestAt returns the coarsest scale at which a row or column begins.
func deepestAt(place int) int { return min(bits.TrailingZeros(uint(place)), scales-1) }

func (s *sampler) draw(ctx context.Context, images []*img.Image, codes []float32, random []*rand.Rand, afterRow func()) error {
	for _, step := range s.steps() {
		if err := step.Write("code", codes); err != nil {
			return err
		}
	}
	channels := s.Shape.Channels
	for y := range s.Shape.Height {
		if err := s.rows[deepestAt(y)].runAt(ctx, y, 0); err != nil {
			return err
		}
		for x := range s.Shape.Width {
			if err := s.pixels[deepestAt(y|x)].runAt(ctx, y, x); err != nil {
				return err
			}
			for i, image := range images {
				pixel := s.canvas.at(i, y, x)
				drawPixel(pixel[:channels], s.mixture.at(i, y, x), s.Components, random[i])
				pixel[channels] = 1
				for c, value := range pixel[:channels] {
					image.Pix[(y*image.Width+x)*channels+c] = (value + 1) / 2
				}
			}
		}
		afterRow()
	}
	return nil
}

// drawPixel picks a component, and then draws each channel given those before it, from −1 to 1. The
// mixture is laid out as for [nn.MixtureLogLikelihood].
func drawPixel(pixel, mixture []float32, components int, random *rand.Rand) {
	uniform := func() float64 { return 1e-5 + (1-2e-5)*random.Float64() }
	chosen, greatest := 0, math.Inf(-1)
	for k, logit := range mixture[:components] {
		if noisy := float64(logit) - math.Log(-math.Log(uniform())); noisy > greatest { // the Gumbel-max trick
			chosen, greatest = k, noisy
		}
	}
	block := func(index int) float64 { return float64(mixture[index*components+chosen]) }
	coupling := 3
	for c := range pixel {
		mean := block(1 + 3*c)
		for _, earlier := range pixel[:c] {
			mean += math.Tanh(block(coupling)) * float64(earlier)
			coupling += 3
		}
		u := uniform()
		pixel[c] = float32(min(max(mean+math.Exp(max(block(2+3*c), -7))*math.Log(u/(1-u)), -1), 1))
	}
}

func pixelRandom(seed, image int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(seed), uint64(image)))
}

func (s *settings) checkCodes(codes mat.Matrix) error {
	if v := reflect.ValueOf(codes); codes == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return errors.New("the codes are nil")
	}
	count, length := codes.Dims()
	if count == 0 || length != s.Latent {
		return fmt.Errorf("codes are rows of %d numbers, not a matrix of %d × %d", s.Latent, count, length)
	}
	if most := maxSampledValues / s.Shape.Len(); count > most {
		return fmt.Errorf("at most %d images of this size can be sampled in one call, not %d", most, count)
	}
	for i := range count {
		if code := mat.Row(nil, i, codes); !allFinite(code) {
			return fmt.Errorf("code %d is not finite: %v", i, code)
		}
	}
	return nil
}

// A pixelDrawer fills in up to a batch of images, each with its code and its own random numbers.
type pixelDrawer interface {
	draw(ctx context.Context, images []*img.Image, codes []float32, random []*rand.Rand, afterRow func()) error
	close()
}

func (m *Model) newPixelDrawer(batch int) (pixelDrawer, error) {
	if m.settings.Kind == compactVAE {
		return m.newLocalSampler(batch)
	}
	return m.newSampler(batch)
}

func (m *Model) samplePixels(ctx context.Context, codes mat.Matrix, seed int) (*imageset.Set, error) {
	if err := m.settings.checkCodes(codes); err != nil {
		return nil, err
	}
	count, length := codes.Dims()
	shape := m.settings.Shape
	batches := (count + samplingBatch - 1) / samplingBatch
	batch := (count + batches - 1) / batches
	s, err := m.newPixelDrawer(batch)
	if err != nil {
		return nil, err
	}
	defer s.close()
	bar := progress.New("Sampling rows of pixels", count*shape.Height)
	defer bar.Finish()
	var images []*img.Image
	for first := 0; first < count; first += batch {
		var random []*rand.Rand
		values := make([]float32, batch*length)
		for i := range min(batch, count-first) {
			images = append(images, img.New(shape.Width, shape.Height, shape.Channels, m.Space()))
			random = append(random, pixelRandom(seed, first+i))
			for j := range length {
				values[i*length+j] = float32(codes.At(first+i, j))
			}
		}
		if err := s.draw(ctx, images[first:], values, random, func() { bar.Add(len(random)) }); err != nil {
			return nil, err
		}
	}
	for i, image := range images {
		if slices.ContainsFunc(image.Pix, func(value float32) bool { return math.IsNaN(float64(value)) }) {
			return nil, fmt.Errorf("the decoder overflowed on code %d, which is far from any that the model has learned", i)
		}
	}
	return imageset.Of(images...)
}
