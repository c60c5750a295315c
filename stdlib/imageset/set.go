// Package imageset holds sets of images of one size, each with a row of factors that describe it.
//
//   - A [Set] never changes, and any goroutine may use it. Its pixels stay on disk until they are
//     asked for, so it may be larger than memory.
//   - [Open] reads a stored set or a folder of PNG and JPEG files, [Of] gathers images that you
//     have, and [Make] draws a set on all cores and caches it.
//   - Verbs such as [Set.Filter] give a view, which copies no pixels. They chain, so they panic on
//     a caller's mistake; a notebook shows that as the cell's error.
package imageset

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// MaxImages is the most images that a set may have.
const MaxImages = 20_000_000

// A Set is a list of images, perhaps with the passes that they were made from.
type Set struct {
	// Factors has a row for each image, in order. To change it, use [Set.WithFactors].
	Factors *table.Table

	name   string
	layers []layer // the picture first
	count  int
	rows   []int       // of the layers; nil for all of them in order
	source os.FileInfo // of the folder of image files that it came from, if any
}

// A Shape is the size of each image of a set.
type Shape struct{ Width, Height, Channels int }

// Len returns the number of values in one image.
func (s Shape) Len() int { return s.Width * s.Height * s.Channels }

func (s Shape) String() string {
	kind := "colour"
	if s.Channels == 1 {
		kind = "grey"
	}
	return fmt.Sprintf("%d × %d pixels, %s", s.Width, s.Height, kind)
}

// Len returns the number of images.
func (s *Set) Len() int {
	if s == nil {
		return 0
	}
	return s.count
}

// Name returns what the set is called.
func (s *Set) Name() string { return s.name }

// Shape returns the size of the images.
func (s *Set) Shape() Shape { return s.layers[0].shape() }

// Space returns what the images' values stand for.
func (s *Set) Space() img.Space { return s.layers[0].space() }

// Passes lists what [Set.Frame] fills in, the picture first.
func (s *Set) Passes() []img.Pass {
	passes := make([]img.Pass, len(s.layers))
	for i, l := range s.layers {
		passes[i] = l.Pass
	}
	return passes
}

// At returns a copy of image i, counted from 0.
func (s *Set) At(i int) (*img.Image, error) {
	row, err := s.row(i)
	if err != nil {
		return nil, err
	}
	return s.layers[0].image(row)
}

// Frame returns a copy of image i with its passes.
func (s *Set) Frame(i int) (*img.Frame, error) {
	row, err := s.row(i)
	if err != nil {
		return nil, err
	}
	frame := &img.Frame{}
	for _, l := range s.layers {
		if *frame.Field(l.Pass), err = l.image(row); err != nil {
			return nil, err
		}
	}
	return frame, nil
}

// CopyFloats puts the values of image i, in the order of [img.Image].Pix, in a slice of
// Shape().Len() values. It allocates nothing, so it suits filling a batch.
func (s *Set) CopyFloats(values []float32, i int) error {
	row, err := s.rowFor(len(values), i)
	if err != nil {
		return err
	}
	return s.layers[0].copyFloats(values, row)
}

// CopyBytes is like [Set.CopyFloats], and gives each value as [img.Byte] does.
func (s *Set) CopyBytes(bytes []byte, i int) error {
	row, err := s.rowFor(len(bytes), i)
	if err != nil {
		return err
	}
	return s.layers[0].copyBytes(bytes, row)
}

// Scan is like [Set.CopyFloats] for a slice of any length. It fills that with one stretch of the
// values after another, and calls use with each stretch and its place among them. A few thousand
// values stay in the processor's cache. After an error, what use was given must be discarded.
func (s *Set) Scan(buffer []float32, i int, use func(offset int, values []float32)) error {
	row, err := s.row(i)
	if err != nil {
		return err
	}
	if len(buffer) == 0 || use == nil {
		return errors.New("scanning an image needs room for at least one value, and a function")
	}
	return s.layers[0].scan(buffer, row, use)
}

func (s *Set) rowFor(length, i int) (int, error) {
	row, err := s.row(i)
	if err == nil && length != s.Shape().Len() {
		err = fmt.Errorf("an image of %v has %d values, but there is room for %d", s.Shape(), s.Shape().Len(), length)
	}
	return row, err
}

func (s *Set) row(i int) (int, error) {
	if err := s.Check(); err != nil {
		return 0, err
	}
	if i < 0 || i >= s.count {
		return 0, fmt.Errorf("there is no image %d in a set of %d; they are counted from 0", i, s.count)
	}
	return s.storedRow(i), nil
}

func (s *Set) storedRow(i int) int {
	if s.rows == nil {
		return i
	}
	return s.rows[i]
}

// Check reports whether the set is nil, or was given Factors that do not fit it.
func (s *Set) Check() error {
	switch {
	case s == nil || s.layers == nil:
		return errors.New("the image set is nil or was never made")
	case s.Factors == nil || s.Factors.Len() != s.count:
		return fmt.Errorf("the set's Factors no longer have a row for each of its %d images; to choose images, use the set's own Filter or Take", s.count)
	}
	return nil
}

// Digest identifies the images, their passes and their factors, in order, as 64 hexadecimal digits.
// It is quick, since it reads the pixels' checksums and not the pixels.
func (s *Set) Digest() string {
	columns, values := encodeFactors(s.view().Factors)
	return digestOf(s.PixelDigest(), fmt.Sprintf("%q", columns), sha256.Sum256(recast[byte](values)))
}

// PixelDigest is like [Set.Digest], but leaves out the factors.
func (s *Set) PixelDigest() string {
	hash := sha256.New()
	for _, l := range s.layers {
		described := fmt.Appendf(nil, "%s %d %v %s %s\n", l.Pass, s.count, l.Shape, l.Space, l.Type)
		described = slices.Grow(described, 8*s.count)
		for i := range s.count {
			described = binary.LittleEndian.AppendUint64(described, l.checksums[s.storedRow(i)])
		}
		hash.Write(described)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// String describes the set.
func (s *Set) String() string {
	if err := s.Check(); err != nil {
		return err.Error()
	}
	text := fmt.Sprintf("%s of %v", spell.Count(s.count, "image"), s.Shape())
	if s.name != "" {
		text = s.name + ": " + text
	}
	if len(s.layers) > 1 {
		text += fmt.Sprintf(", with passes %v", s.Passes()[1:])
	}
	return text
}
