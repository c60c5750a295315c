package fig

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sheen-lab/sheen/stdlib/fig/internal/raster"
	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/align"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// An album gives images one at a time, so that those which are not shown are never read.
type album struct {
	count   int
	at      func(i int) (image.Image, error)
	factors *table.Table // of an image set, or nil
}

// imagesOf returns the image of each row.
func (a album) imagesOf(data *table.Table) ([]int, error) {
	images, err := align.Rows(data, a.factors)
	switch {
	case err != nil:
		return nil, fmt.Errorf("matching the table to the images: %w", err)
	case images != nil:
		return images, nil
	case a.count != data.Len():
		return nil, fmt.Errorf("there are %d images for %d rows; each row needs one", a.count, data.Len())
	}
	images = make([]int, a.count)
	for i := range images {
		images[i] = i
	}
	return images, nil
}

func albumOf(images any) (album, error) {
	var a album
	switch list := images.(type) {
	case *imageset.Set:
		if list != nil {
			a = album{list.Len(), func(i int) (image.Image, error) { return list.At(i) }, list.Factors}
		}
	case []*img.Image:
		a = albumOfSlice(list)
	case []image.Image:
		a = albumOfSlice(list)
	case image.Image:
		a = albumOfSlice([]image.Image{list})
	default:
		return a, fmt.Errorf("a %T is not an image set, an image or a slice of images", images)
	}
	if a.count == 0 {
		return a, errors.New("there are no images")
	}
	return a, nil
}

func albumOfSlice[T image.Image](images []T) album {
	images = slices.Clone(images)
	return album{len(images), func(i int) (image.Image, error) { return images[i], nil }, nil}
}

func (a album) picture(i int) (image.Image, error) {
	picture, err := a.at(i)
	if m, ok := picture.(*img.Image); ok && err == nil {
		if err = m.CheckShape(); err == nil {
			return bytesOf(m), nil
		}
	}
	if err == nil && (isNil(picture) || picture.Bounds().Empty()) {
		err = errors.New("it is nil or empty")
	}
	if err != nil {
		return nil, fmt.Errorf("image %d: %w", i, err)
	}
	return picture, nil
}

// bytesOf converts many times faster than asking for each pixel's colour.
func bytesOf(m *img.Image) *image.RGBA {
	if m.Space == img.Linear {
		m = m.To(img.SRGB)
	}
	picture, step := image.NewRGBA(m.Bounds()), m.Channels/3
	for i := range m.Width * m.Height {
		p := m.Pix[i*m.Channels:]
		*(*[4]byte)(picture.Pix[4*i:]) = [4]byte{img.Byte(p[0]), img.Byte(p[step]), img.Byte(p[2*step]), 255}
	}
	return picture
}

// fitted returns the largest box in the middle of an area that has a picture's proportions.
func fitted(picture image.Image, area vg.Rectangle) vg.Rectangle {
	size := vg.Point{X: vg.Length(picture.Bounds().Dx()), Y: vg.Length(picture.Bounds().Dy())}
	return centredOn(area.Min.Add(area.Max).Scale(0.5), size.Scale(min(area.Size().X/size.X, area.Size().Y/size.Y)))
}

// drawPicture gives a vector file no more pixels than print needs, and enlarges small pictures by
// a whole factor, because viewers would blur them.
func drawPicture(c draw.Canvas, area vg.Rectangle, picture image.Image) {
	if size := picture.Bounds().Size(); rasterOf(c) == nil {
		factor := area.Size().X.Dots(embeddedDPI) / float64(size.X)
		if factor > 1 {
			factor = max(1, math.Floor(factor/2))
		}
		picture = raster.Resample(picture, image.Pt(max(1, int(float64(size.X)*factor)), max(1, int(float64(size.Y)*factor))))
	}
	c.DrawImage(area, picture)
}

// pictureShare is the side of an image as a part of the panel's shorter side.
func (l layer) pictureShare() float64 {
	return min(0.5, l.scale*min(0.18, max(0.09, 0.7/math.Sqrt(float64(l.data.Len())))))
}

func markPictures(s *sketch) error {
	for _, series := range s.series {
		points := series.points()
		if !s.has(rawPoints) {
			s.emit(series.color, shape{kind: dotShape, points: points, tones: series.tones, size: 0.8, transparency: 0.4})
		}
		s.emit(series.color, shape{
			kind: pictureShape, points: points, tones: series.tones, rows: series.rows,
			album: s.layer.album, share: s.layer.pictureShare(),
		})
	}
	return nil
}

// drawPictures takes the images in order, and skips an image that would touch one already drawn.
func (v view) drawPictures(shapes []shape) error {
	type candidate struct {
		*shape
		index int
	}
	var candidates []candidate
	for k := range shapes {
		for i := range shapes[k].rows {
			candidates = append(candidates, candidate{&shapes[k], i})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return int(a.rows[a.index] - b.rows[b.index]) })
	var taken []vg.Rectangle
	for _, c := range candidates {
		side, at := vg.Length(c.share)*min(v.Size().X, v.Size().Y), v.project(c.points[c.index])
		area := centredOn(at, vg.Point{X: side, Y: side})
		if !(overlap(area, v.Rectangle) >= 0.999*side*side) || slices.ContainsFunc(taken, func(other vg.Rectangle) bool { return overlap(area, other) > 0 }) {
			continue
		}
		picture, err := c.album.picture(int(c.rows[c.index]))
		if err != nil {
			return err
		}
		taken = append(taken, area)
		frame := fitted(picture, grown(area, -0.02*side))
		if c.level != noColor || c.tones != nil {
			v.FillPolygon(v.inkOf(c.shape, c.index), corners(frame))
			frame = fitted(picture, grown(frame, -0.05*min(frame.Size().X, frame.Size().Y)))
		}
		drawPicture(v.Canvas, frame, picture)
	}
	return nil
}
