package imageset

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"path/filepath"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// An Option changes how [Open] reads a folder.
type Option func(*openSettings)

type openSettings struct {
	size        *image.Point
	factors     *string // nil to look for a table, "" for none
	readOptions []table.ReadOption
}

// Size makes each image a square: its centre, as large as it can be, resized to that many pixels.
func Size(pixels int) Option { return Fit(pixels, pixels) }

// Fit is like [Size] for any width and height.
func Fit(width, height int) Option {
	return func(s *openSettings) { s.size = &image.Point{width, height} }
}

// FactorsFrom names the table that describes a folder's images, and any options for reading it. A
// bare file name is looked for in the folder first.
func FactorsFrom(path string, options ...table.ReadOption) Option {
	return func(s *openSettings) { s.factors, s.readOptions = &path, options }
}

// NoFactors leaves the tables in a folder unread.
func NoFactors() Option { return FactorsFrom("") }

// Open returns the set in a folder, which was written by [Set.Save] or [Set.Export], or holds your
// own PNG and JPEG files.
//
// Files are taken from subfolders too, in natural order (2.png before 10.png), leaving out hidden
// ones. They must be of one size, unless [Size] or [Fit] is given. Among colour images a grey one
// becomes colour, and transparency becomes the Alpha pass. The factors are "image", "file", "folder"
// if there are subfolders, and the columns of a CSV, TSV or Excel file in the folder that names the images.
//
// The decoded images are cached under the content of their files, so an edit always shows.
func Open(ctx context.Context, path string, options ...Option) (*Set, error) {
	var settings openSettings
	for _, option := range options {
		option(&settings)
	}
	set, err := settings.open(ctx, path)
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("cannot open the image set %s: %w", path, err)
	}
	return set, err
}

func (o openSettings) open(ctx context.Context, dir string) (*Set, error) {
	if o.size != nil {
		if err := checkSize(*o.size); err != nil {
			return nil, err
		}
	}
	info, err := os.Stat(dir)
	switch {
	case err != nil:
		return nil, errors.Unwrap(err)
	case !info.IsDir() && endsIn(dir, ".zip"):
		return nil, errors.New(`it is a zip; unpack it, or ask a record for what it holds with Download(ctx, "name.zip/")`)
	case !info.IsDir():
		return nil, errors.New("it is not a folder (img.Read reads one image)")
	case !isStored(dir):
		return o.openFolder(ctx, dir)
	case o.factors != nil && *o.factors != "":
		return nil, errors.New("a stored set has its own factors; add to them with Join")
	}
	set, err := openStored(dir)
	if err != nil || o.size == nil {
		return set, err
	}
	return set.Resize(ctx, o.size.X, o.size.Y)
}

func checkSize(size image.Point) error {
	if size.X < 1 || size.Y < 1 || size.X > img.MaxPixels/size.Y {
		return fmt.Errorf("an image cannot be %d × %d pixels", size.X, size.Y)
	}
	return nil
}

// pixelsVersion is part of the key of resized sets. Raise it when reading or resizing changes its results.
const pixelsVersion = 1

// Resize returns the set with its images and passes at another size. Where the shape differs, the
// centre is cut out first, so nothing is stretched. The result is cached.
func (s *Set) Resize(ctx context.Context, width, height int) (*Set, error) {
	size := image.Pt(width, height)
	if err := errors.Join(s.checkFilled(), checkSize(size)); err != nil {
		return nil, err
	}
	if s.Shape().Width == width && s.Shape().Height == height {
		return s, nil
	}
	recipe := Recipe{Key: digestOf("resize", pixelsVersion, s.PixelDigest(), size), Keep: s.Passes(), bytes: []img.Pass{}}
	for _, l := range s.layers {
		if l.Type == bytesType {
			recipe.bytes = append(recipe.bytes, l.Pass)
		}
	}
	return s.derive(ctx, recipe, func(frame *img.Frame) (*img.Frame, error) { return fitFrame(frame, size), nil })
}

// cropInPlace is [img.Image.Crop] without a second photograph in memory.
func cropInPlace(m *img.Image, kept image.Rectangle) {
	stride := kept.Dx() * m.Channels
	for y := range kept.Dy() {
		copy(m.Pix[y*stride:][:stride], m.Row(kept.Min.Y + y)[kept.Min.X*m.Channels:])
	}
	m.Width, m.Height, m.Pix = kept.Dx(), kept.Dy(), m.Pix[:stride*kept.Dy()]
}

// fitFrame changes the frame and its images.
func fitFrame(frame *img.Frame, size image.Point) *img.Frame {
	whole := frame.Image.Bounds().Size()
	if whole == size {
		return frame
	}
	kept := image.Pt(min(whole.X, (whole.Y*size.X+size.Y/2)/size.Y), min(whole.Y, (whole.X*size.Y+size.X/2)/size.X))
	kept = image.Pt(max(kept.X, 1), max(kept.Y, 1))
	center := image.Rectangle{Max: kept}.Add(whole.Sub(kept).Div(2))
	for _, pass := range img.Passes() {
		field := frame.Field(pass)
		if *field == nil {
			continue
		}
		if kept != whole {
			cropInPlace(*field, center)
		}
		resampling := img.Antialiased
		if pass == img.Normals || pass == img.Depth { // a blend would be no unit vector, and no surface's depth
			resampling = img.Nearest
		}
		*field = (*field).ResizeWith(size.X, size.Y, resampling)
	}
	return frame
}

// nameOf returns a folder's own name, even if its path is ".".
func nameOf(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return filepath.Base(dir)
}
