package texture

import (
	"fmt"
	"math"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// Montage lays the pyramid out with a row for each scale, and then the residuals. Real bands have
// zero at mid-grey; of complex bands it shows the magnitudes. The bands of a scale share one range,
// which leaves out the highest values.
func (p *Pyramid) Montage() *img.Montage {
	var images []*img.Image
	var captions []string
	columns := 2
	for scale, bands := range p.Bands {
		columns = max(columns, len(bands))
		images = append(images, shown(bands...)...)
		for k := range bands {
			captions = append(captions, fmt.Sprintf("scale %d, %.4g°", scale, 180*float64(k)/float64(len(bands))))
		}
	}
	images = append(images, shown(Band{Real: p.High})[0], orBlack(p.Low).Normalize())
	size := min(256, 1024/columns)
	for i, image := range images {
		if longer := max(image.Width, image.Height); longer > size { // averaging would turn a fine band plain grey
			images[i] = image.ResizeWith(max(1, image.Width*size/longer), max(1, image.Height*size/longer), img.Nearest)
		}
	}
	return img.Row(images...).Captions(append(captions, "high residual", "low residual")...).Columns(columns).Size(size).Title(p.String())
}

func orBlack(image *img.Image) *img.Image {
	if image == nil {
		return img.New(1, 1, 1, img.Data)
	}
	return image
}

// shown brings bands to the range of a screen.
func shown(bands ...Band) []*img.Image {
	images, peak := make([]*img.Image, len(bands)), 1e-30
	for k, band := range bands {
		if images[k] = orBlack(band.Real); band.Real != nil && band.Imag != nil {
			images[k] = band.Magnitude()
		}
		squares, _, _ := vec.Powers(images[k].Pix, 0)
		peak = max(peak, 4*math.Sqrt(squares/float64(len(images[k].Pix))))
	}
	for k, band := range bands {
		if band.Imag != nil {
			images[k] = images[k].Scale(1 / peak).Clip()
		} else {
			images[k] = images[k].Scale(0.5 / peak).Offset(0.5).Clip()
		}
	}
	return images
}

// Display shows [Pyramid.Montage].
func (p *Pyramid) Display() (display.Content, error) { return p.Montage().Display() }

// String describes the pyramid.
func (p *Pyramid) String() string {
	return fmt.Sprintf("steerable pyramid of %d × %d pixels, %d scales", p.width, p.height, len(p.Bands))
}

// Display shows a real band, or the real part, imaginary part and magnitude of a complex one.
func (b Band) Display() (display.Content, error) {
	if b.Real == nil || b.Imag == nil {
		return shown(b)[0].Display()
	}
	parts := append(shown(Band{Real: b.Real}, Band{Real: b.Imag}), shown(b)...)
	return img.Row(parts...).Captions("real", "imaginary", "magnitude").Display()
}
