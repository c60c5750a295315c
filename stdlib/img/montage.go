package img

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/display"
)

// A Montage is a grid of images with captions. Its methods return a changed copy.
//
//	img.Row(photo, photo.Blur(4)).Captions("sharp", "blurred")
type Montage struct {
	images        []*Image
	captions      []string
	title         string
	columns, size int // 0 for the default
	compact       bool
}

// Row puts images side by side, on further rows if there are many. Each is shown as
// [Image.Display] shows it.
func Row(images ...*Image) *Montage { return &Montage{images: slices.Clone(images)} }

// Captions gives each image a caption, which may have several lines.
func (m *Montage) Captions(captions ...string) *Montage {
	if len(captions) != len(m.images) {
		panic(fmt.Errorf("there are %d captions for %d images", len(captions), len(m.images)))
	}
	changed := *m
	changed.captions = slices.Clone(captions)
	return &changed
}

// Title puts text above the images.
func (m *Montage) Title(title string) *Montage {
	changed := *m
	changed.title = title
	return &changed
}

// Columns sets the number of images in a row. By default it is 8.
func (m *Montage) Columns(columns int) *Montage {
	if columns < 1 {
		panic(fmt.Errorf("there cannot be %d columns", columns))
	}
	changed := *m
	changed.columns = columns
	return &changed
}

// Size sets the longer side of each image, in pixels. By default it is that of the largest image,
// made at least 96 and at most what lets a row fit a notebook's width.
func (m *Montage) Size(pixels int) *Montage {
	if pixels < 1 || pixels > maxMontageSide {
		panic(fmt.Errorf("the size must be from 1 to %d pixels, not %d", maxMontageSide, pixels))
	}
	changed := *m
	changed.size = pixels
	return &changed
}

// Compact makes the montage display as a JPEG, which takes a fraction of a PNG's room in a notebook
// and slightly changes the pixels.
func (m *Montage) Compact() *Montage {
	changed := *m
	changed.compact = true
	return &changed
}

// Thumbnail returns the image as a montage of that size shows it, so that many large images need
// not be kept in order to be shown.
func (m *Image) Thumbnail(size int) *Image {
	m.mustFit()
	shown := m.visible()
	if shown.Space == Linear { // a highlight must not bleed into its surroundings
		shown = shown.Clip().To(SRGB)
	}
	return shown.scaledTo(size)
}

const (
	maxMontageSide = 1 << 14
	gap            = 4 // pixels around each image
)

// Image draws the montage.
func (m *Montage) Image() (*Image, error) {
	page, err := m.draw()
	if err != nil {
		return nil, err
	}
	return From(page), nil
}

// Save writes the montage to a file, as [Image.Write] does.
func (m *Montage) Save(path string) error {
	drawn, err := m.Image()
	if err != nil {
		return err
	}
	return drawn.Write(path)
}

// Display shows the montage as one picture.
func (m *Montage) Display() (display.Content, error) {
	page, err := m.draw()
	if err != nil {
		return display.Content{}, err
	}
	if !m.compact {
		return displayAs(page, m.String())
	}
	var encoded bytes.Buffer
	if err := jpeg.Encode(&encoded, page, &jpeg.Options{Quality: 90}); err != nil {
		return display.Content{}, err
	}
	content := display.Text(m.String())
	content.Data["image/jpeg"] = base64.StdEncoding.EncodeToString(encoded.Bytes())
	return content, nil
}

// String gives the title and the captions.
func (m *Montage) String() string {
	lines := []string{cmp.Or(m.title, fmt.Sprintf("montage of %d images", len(m.images)))}
	for _, caption := range m.captions {
		if caption != "" {
			lines = append(lines, "  "+strings.ReplaceAll(strings.TrimSpace(caption), "\n", ", "))
		}
	}
	return strings.Join(lines, "\n")
}

// grid returns the number of columns, and the room for each image.
func (m *Montage) grid() (columns, size int, cell image.Point, err error) {
	const smallest, notebookWidth = 96, 1060
	if len(m.images) == 0 {
		return 0, 0, cell, errors.New("there are no images to show")
	}
	for i, picture := range m.images {
		if err := picture.Check(); err != nil {
			return 0, 0, cell, fmt.Errorf("image %d: %w", i, err)
		}
		size = max(size, picture.Width, picture.Height)
	}
	columns = min(cmp.Or(m.columns, 8), len(m.images))
	size *= (smallest + size - 1) / size
	size = cmp.Or(m.size, min(size, max(notebookWidth/max(columns, 2)-gap, smallest)))
	for _, picture := range m.images {
		longer := max(picture.Width, picture.Height)
		cell.X = max(cell.X, (picture.Width*size+longer-1)/longer)
		cell.Y = max(cell.Y, (picture.Height*size+longer-1)/longer)
	}
	if m.captions != nil {
		cell.X = max(cell.X, min(size, smallest))
	}
	return columns, size, cell, nil
}

func (m *Montage) draw() (*image.RGBA, error) {
	columns, size, cell, err := m.grid()
	if err != nil {
		return nil, err
	}
	small, large := newLettering(min(max(cell.X/12, 11), 14)), newLettering(14)
	width := gap + columns*(cell.X+gap)
	width = max(width, min(large.width(m.title)+2*gap, 480))
	title := large.wrap(m.title, width-2*gap)
	captions, captionLines := make([][]string, len(m.images)), 0
	for i, caption := range m.captions {
		captions[i] = small.wrap(caption, cell.X)
		captionLines = max(captionLines, len(captions[i]))
	}
	top, rowHeight := gap+large.height(len(title)), cell.Y+small.height(captionLines)+gap
	height := top + (len(m.images)+columns-1)/columns*rowHeight
	if width > MaxPixels/height {
		return nil, fmt.Errorf("a montage of %d × %d pixels is over the limit of %d pixels; show fewer images, or smaller", width, height, MaxPixels)
	}
	page := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(page, page.Rect, image.NewUniform(color.White), image.Point{}, draw.Src)
	large.write(page, title, image.Pt(gap, gap), 0)
	for i, picture := range m.images {
		corner := image.Pt(gap+i%columns*(cell.X+gap), top+i/columns*rowHeight)
		tile := picture.Thumbnail(size)
		place := tile.Bounds().Add(corner).Add(cell.Sub(tile.Bounds().Size()).Div(2))
		draw.Draw(page, place, tile.screen(), image.Point{}, draw.Src)
		small.write(page, captions[i], corner.Add(image.Pt(0, cell.Y)), cell.X)
	}
	return page, nil
}
