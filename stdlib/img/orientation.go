package img

import (
	"io"

	"github.com/bep/imagemeta"
)

// An orientation says how a file's pixels are put upright: first transposed, then mirrored.
type orientation struct{ transposed, mirroredX, mirroredY bool }

func (o orientation) upright(m *Image) *Image {
	if o == (orientation{}) {
		return m
	}
	return o.assemble(m.Width, m.Height, m.Channels, m.Space, func(row []float32, y int) { copy(row, m.Row(y)) })
}

// assemble returns the upright image of the rows that fill makes, as they are stored.
func (o orientation) assemble(width, height, channels int, space Space, fill func(row []float32, y int)) *Image {
	const strip = 16 // rows, which make a run of pixels in each row of a transposed image
	if o == (orientation{}) {
		m := New(width, height, channels, space)
		for y := range height {
			fill(m.Row(y), y)
		}
		return m
	}
	turned := New(width, height, channels, space)
	if o.transposed {
		turned.Width, turned.Height = height, width
	}
	origin, stepX, stepY := 0, channels, turned.Width*channels
	if o.mirroredX {
		origin, stepX = origin+(turned.Width-1)*stepX, -stepX
	}
	if o.mirroredY {
		origin, stepY = origin+(turned.Height-1)*stepY, -stepY
	}
	if o.transposed {
		stepX, stepY = stepY, stepX
	}
	stored := New(width, min(strip, height), channels, space)
	for top := 0; top < height; top += strip {
		rows := min(strip, height-top)
		for y := range rows {
			fill(stored.Row(y), top+y)
		}
		for x := range width {
			for y := range rows {
				at := origin + x*stepX + (top+y)*stepY
				for c, v := range stored.Pix[(y*width+x)*channels:][:channels] {
					turned.Pix[at+c] = v
				}
			}
		}
	}
	return turned
}

// exifOrientation returns the orientation of a JPEG file. Like a viewer, it takes a file whose
// metadata are damaged to be upright.
func exifOrientation(content *io.SectionReader) (found orientation) {
	_, _ = imagemeta.Decode(imagemeta.Options{
		R:           io.NewSectionReader(content, 0, content.Size()),
		ImageFormat: imagemeta.JPEG,
		Sources:     imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool {
			return tag.Tag == "Orientation" && tag.Namespace == "IFD0" // IFD1 describes the thumbnail
		},
		HandleTag: func(tag imagemeta.TagInfo) error {
			if code, ok := tag.Value.(uint16); ok && code >= 1 && code <= 8 {
				found = orientation{code > 4, code%4 >= 2, code%4 == 3 || code%4 == 0}
			}
			return imagemeta.ErrStopWalking
		},
	})
	return found
}
