package models

import (
	"context"
	"math/rand/v2"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

// A CompactVAE has never seen an edge. It starts from a flat field of the mean colour this far
// outside the image, and the margin is thrown away.
const runUp = 16

// A localSampler draws batches of images from a CompactVAE in raster order.
type localSampler struct {
	*settings
	batch         int
	colour, pixel *nn.Function
}

func (m *Model) newLocalSampler(batch int) (_ *localSampler, err error) {
	s := &localSampler{settings: &m.settings, batch: batch}
	s.colour, err = m.Compile(func(g *nn.Graph) { g.Set("mixture", s.predictColour(g.Array("code", batch, s.Latent))) })
	if err != nil {
		return nil, err
	}
	s.pixel, err = m.Compile(func(g *nn.Graph) {
		windows := g.Array("windows", batch, windowRows, windowColumns, s.Shape.Channels)
		g.Set("mixture", s.predictLocally(windows, g.Array("colour", batch, 1, 1, s.Shape.Channels), g.Array("code", batch, s.Latent), 1))
	})
	if err != nil {
		s.colour.Close()
		return nil, err
	}
	return s, nil
}

func (s *localSampler) close() {
	s.colour.Close()
	s.pixel.Close()
}

// mixturesOf runs one of the two functions on new values of an array.
func mixturesOf(ctx context.Context, f *nn.Function, array string, values, mixtures []float32) error {
	if err := f.Write(array, values); err != nil {
		return err
	}
	if err := f.Run(ctx); err != nil {
		return err
	}
	return f.Read("mixture", mixtures)
}

// drawColours also tells the function for pixels the colours and the codes.
func (s *localSampler) drawColours(ctx context.Context, codes []float32, random []*rand.Rand) ([]float32, error) {
	channels, blocks := s.Shape.Channels, s.mixtureBlocks()
	colours, mixtures := make([]float32, s.batch*channels), make([]float32, s.batch*blocks)
	if err := mixturesOf(ctx, s.colour, "code", codes, mixtures); err != nil {
		return nil, err
	}
	for i := range random {
		drawPixel(colours[i*channels:][:channels], mixtures[i*blocks:], 1, random[i])
	}
	if err := s.pixel.Write("code", codes); err != nil {
		return nil, err
	}
	return colours, s.pixel.Write("colour", colours)
}

func (s *localSampler) draw(ctx context.Context, images []*img.Image, codes []float32, random []*rand.Rand, afterRow func()) error {
	colours, err := s.drawColours(ctx, codes, random)
	if err != nil {
		return err
	}
	channels, width, perPixel := s.Shape.Channels, s.Shape.Width+2*runUp, s.mixtureBlocks()*s.Components
	canvas := make([]float32, len(images)*windowRows*width*channels) // each image's latest rows
	at := func(image, y, x int) []float32 { return canvas[((image*windowRows+y%windowRows)*width+x)*channels:] }
	for k := range canvas {
		canvas[k] = colours[k/(windowRows*width*channels)*channels+k%channels]
	}
	span := windowColumns * channels
	windows, mixtures := make([]float32, s.batch*windowRows*span), make([]float32, s.batch*perPixel)
	for y := reach; y < runUp+s.Shape.Height; y++ {
		for x := reach; x < width-reach; x++ {
			for k := range len(images) * windowRows {
				copy(windows[k*span:][:span], at(k/windowRows, y-reach+k%windowRows, x-reach))
			}
			if err := mixturesOf(ctx, s.pixel, "windows", windows, mixtures); err != nil {
				return err
			}
			for i := range images {
				drawPixel(at(i, y, x)[:channels], mixtures[i*perPixel:], s.Components, random[i])
			}
		}
		if y < runUp {
			continue
		}
		for i, image := range images {
			for k, value := range at(i, y, runUp)[:image.Width*channels] {
				image.Pix[(y-runUp)*image.Width*channels+k] = (value + 1) / 2
			}
		}
		afterRow()
	}
	return nil
}
