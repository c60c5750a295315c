package img

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/display"
)

// Display shows the image as a screen would. [Data] beyond 0..1 is stretched to fit, and an image
// of over 2048 pixels a side is shown smaller.
func (m *Image) Display() (display.Content, error) {
	const longestShown = 2048
	if err := m.Check(); err != nil {
		return display.Content{}, err
	}
	shown := m.visible()
	if max(m.Width, m.Height) > longestShown {
		shown = shown.scaledTo(longestShown)
	}
	return displayAs(shown.screen(), m.String())
}

func displayAs(picture image.Image, text string) (display.Content, error) {
	content, err := display.Of(picture)
	if err == nil {
		content.Data["text/plain"] = text
	}
	return content, err
}

// visible brings data into the range of a screen.
func (m *Image) visible() *Image {
	if m.Space != Data {
		return m
	}
	const rounding = 1e-3
	switch least, greatest := m.Range(); {
	case least >= -rounding && greatest <= 1+rounding:
		return m
	case m.Channels == 3 && least >= -1-rounding && greatest <= 1+rounding:
		return m.asDirections()
	}
	return m.Normalize()
}

func (m *Image) asDirections() *Image { return m.Scale(0.5).Offset(0.5) }

// asNearness makes the nearest depth white and the farthest dark grey. Where there is none it stays black.
func (m *Image) asNearness() *Image {
	shown := m.Clone()
	depths := slices.DeleteFunc(slices.Clone(m.Pix), func(depth float32) bool { return depth == 0 })
	if len(depths) == 0 {
		return shown
	}
	near, far := slices.Min(depths), slices.Max(depths)
	for i, depth := range m.Pix {
		if depth != 0 {
			shown.Pix[i] = 1 - 0.8*(depth-near)/max(far-near, 1e-30)
		}
	}
	return shown
}

// scaledTo gives the longer side a length. Pixels that grow by a whole factor stay sharp.
func (m *Image) scaledTo(side int) *Image {
	longer := max(m.Width, m.Height)
	if longer == side {
		return m
	}
	resampling := Area
	if side > longer && side%longer != 0 {
		resampling = Bilinear
	}
	return m.ResizeWith(max((m.Width*side+longer/2)/longer, 1), max((m.Height*side+longer/2)/longer, 1), resampling)
}

// Montage returns the passes that the frame has, side by side under their names. Normals are shown
// as colours (x red, y green, z blue), and depth with the nearest point white.
func (f *Frame) Montage() *Montage {
	var images []*Image
	var captions []string
	for _, pass := range Passes() {
		m := *f.Field(pass)
		if m == nil {
			continue
		}
		if m.Check() == nil && pass == Normals {
			m = m.asDirections()
		} else if m.Check() == nil && pass == Depth {
			m = m.asNearness()
		}
		images, captions = append(images, m), append(captions, string(pass))
	}
	return Row(images...).Captions(captions...)
}

// Display shows [Frame.Montage].
func (f *Frame) Display() (display.Content, error) {
	if *f == (Frame{}) {
		return display.Content{}, errors.New("the frame has no passes")
	}
	return f.Montage().Display()
}

func (f *Frame) String() string {
	passes := slices.DeleteFunc(Passes(), func(pass Pass) bool { return *f.Field(pass) == nil })
	return fmt.Sprintf("frame with the passes %v", passes)
}
