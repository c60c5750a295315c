package render

import (
	"context"
	"math"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

const (
	maxSamples = 1 << 16
	maxBounces = 1000
)

func (s *stage) render(ctx context.Context, size int) (*img.Frame, error) {
	light := func() *img.Image { return img.New(size, size, 3, img.Linear) }
	frame := &img.Frame{
		Specular: light(), Diffuse: light(), Texture: light(), Background: light(),
		Alpha: img.New(size, size, 1, img.Data), Depth: img.New(size, size, 1, img.Data), Normals: img.New(size, size, 3, img.Data),
	}
	outline, variance := s.outline(size), img.New(size, size, 1, img.Data)
	// A span is short enough to be interrupted promptly.
	span := min(max(1<<14/s.samples, 1), 256)
	err := parallel.For(ctx, (len(outline)+span-1)/span, func(part int) error {
		w := walker{stage: s, sampler: sampler{table: sequences()}}
		for i := part * span; i < min((part+1)*span, len(outline)); i++ {
			if s.backdrop {
				s.background(i%size, i/size, size).store(frame.Background.Pix, i)
			}
			if outline[i] {
				variance.Pix[i] = w.tracePixel(frame, i)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if s.denoise {
		if frame.Diffuse, err = denoised(ctx, frame, variance, 2*s.reach/float32(size)); err != nil {
			return nil, err
		}
	}
	for i, alpha := range frame.Alpha.Pix {
		if alpha > 0 {
			colorAt(frame.Diffuse.Pix, i).mul(colorAt(frame.Texture.Pix, i)).scale(alpha).store(frame.Diffuse.Pix, i)
		}
	}
	frame.Image = composite(frame)
	return frame, nil
}

// background averages the probe over a pixel, with at least one look for each of the probe's own.
func (s *stage) background(x, y, size int) (sum Color) {
	panorama := s.light.panorama
	covered := s.reach / float32(size) * float32(panorama.Width) / math.Pi
	side := min(int(1.5*covered)+1, 256)
	step := 1 / float32(side)
	for row := range side {
		for column := range side {
			sideways := s.sideways(float32(x)+(float32(column)+0.5)*step, float32(y)+(float32(row)+0.5)*step, size)
			sum = sum.add(lookUp(panorama, s.toLight.apply(sideways.sub(s.camera.z))))
		}
	}
	return sum.scale(s.exposure * step * step)
}
