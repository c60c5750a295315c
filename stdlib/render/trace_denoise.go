package render

import (
	"context"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// denoised averages the diffuse light over neighbours that lie on the same surface, and whose
// difference their variance can explain (after Schied et al. 2017). Pitch is a pixel's width at a depth
// of 1.
func denoised(ctx context.Context, frame *img.Frame, variance *img.Image, pitch float32) (*img.Image, error) {
	const radius = 3
	size, light, variances := variance.Width, frame.Diffuse.Pix, variance.Blur(1.5).Pix
	smooth := frame.Diffuse.Clone()
	normalAt := func(i int) Vector { return vectorAt((*[3]float32)(frame.Normals.Pix[3*i:])) }
	return smooth, parallel.For(ctx, size, func(y int) error {
		for x := range size {
			i := y*size + x
			if frame.Alpha.Pix[i] == 0 {
				continue
			}
			sum, total := colorAt(light, i), float32(1)
			own, normal, depth := sum.luminance(), normalAt(i), frame.Depth.Pix[i]
			for row := max(y-radius, 0); row <= min(y+radius, size-1); row++ {
				for column := max(x-radius, 0); column <= min(x+radius, size-1); column++ {
					j := row*size + column
					if j == i || frame.Alpha.Pix[j] == 0 {
						continue
					}
					other, distanceSquared := colorAt(light, j), float32((row-y)*(row-y)+(column-x)*(column-x))
					difference, slope := other.luminance()-own, (frame.Depth.Pix[j]-depth)/(depth*pitch)
					unlike := distanceSquared/16 + 4*(1-normal.dot(normalAt(j))) + slope*slope/(100*distanceSquared) +
						difference*difference/(16*(variances[i]+variances[j])+1e-12)
					if unlike < 1 {
						weight := (1 - unlike) * (1 - unlike) * frame.Alpha.Pix[j]
						sum, total = sum.add(other.scale(weight)), total+weight
					}
				}
			}
			sum.scale(1/total).store(smooth.Pix, i)
		}
		return nil
	})
}
