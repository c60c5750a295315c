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
	width, height, stepX, stepY := m.Width, m.Height, m.Channels, m.Width*m.Channels
	if o.transposed {
		width, height, stepX, stepY = height, width, stepY, stepX
	}
	origin := 0
	if o.mirroredX {
		origin, stepX = origin+(width-1)*stepX, -stepX
	}
	if o.mirroredY {
		origin, stepY = origin+(height-1)*stepY, -stepY
	}
	turned := New(width, height, m.Channels, m.Space)
	const strip = 32 // columns, few enough that a transposed source stays in the cache
	for left := 0; left < width; left += strip {
		for y := range height {
			row := turned.Row(y)
			for x := left; x < min(left+strip, width); x++ {
				for c := range m.Channels {
					row[x*m.Channels+c] = m.Pix[origin+y*stepY+x*stepX+c]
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
