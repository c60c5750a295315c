// Package measure turns images into numbers.
//
// A [Measure] names what to compute. [Of] applies measures to one image, and [Table] and [Matrix]
// to every image of a set:
//
//	measure.Of(photo, measure.Luminance(), measure.EdgeDensity())
//	measure.Table(ctx, sheets, measure.Luminance(), measure.Coverage())
//
// Measures take an image's values as they are, in its own space, and those of brightness make a
// colour image grey with [img.Image.Grey]. A value that is not defined, such as the skewness of a
// flat image, is NaN, which a table shows as missing.
package measure

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Measure computes named numbers from a frame, which it must not change. The names must be the
// same for every frame of one size, and the caller must not change them. Apply is called from many
// goroutines at once.
type Measure interface {
	Apply(frame *img.Frame) (names []string, values []float64, err error)
}

// Of measures one subject, which is an [*img.Image], any other [image.Image] or an [*img.Frame].
// The table has one row, and a column for each value.
func Of(subject any, measures ...Measure) (*table.Table, error) {
	names, values, err := applyTo(subject, measures)
	if err == nil {
		err = checkDistinct(names)
	}
	if err != nil {
		return nil, err
	}
	columns := make([]*table.Column, len(names))
	for i, name := range names {
		columns[i] = table.Numbers(name, values[i])
	}
	return table.New(columns...), nil
}

// Values is [Of] for a program: it gives the numbers alone, in the order of the columns.
func Values(subject any, measures ...Measure) ([]float64, error) {
	_, values, err := applyTo(subject, measures)
	return values, err
}

func applyTo(subject any, measures []Measure) ([]string, []float64, error) {
	var frame *img.Frame
	switch subject := subject.(type) {
	case *img.Frame:
		frame = subject
	case *img.Image:
		frame = &img.Frame{Image: subject}
	case image.Image:
		if size := subject.Bounds().Size(); subject.Bounds().Empty() || size.X > img.MaxPixels/size.Y {
			return nil, nil, fmt.Errorf("an image cannot be %d × %d pixels", size.X, size.Y)
		}
		frame = &img.Frame{Image: img.From(subject)}
	default:
		return nil, nil, fmt.Errorf("an image or a frame can be measured, not %T; for a set, call measure.Table or measure.Matrix", subject)
	}
	return All(measures...).Apply(frame)
}

func checkDistinct(names []string) error {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if name == "" {
			return errors.New("a measure gives a value with no name")
		}
		if seen[name] {
			return fmt.Errorf("two columns would be named %q; measure.Prefix gives a measure other names", name)
		}
		seen[name] = true
	}
	return nil
}

var errNilFrame = errors.New("the frame is nil")

// passOf returns a pass that is there and holds only finite values.
func passOf(frame *img.Frame, pass img.Pass) (*img.Image, error) {
	return checkedPass(frame, pass, (*img.Image).Check)
}

func checkedPass(frame *img.Frame, pass img.Pass, check func(*img.Image) error) (*img.Image, error) {
	switch {
	case frame == nil:
		return nil, errNilFrame
	case pass == img.Picture:
		return frame.Image, check(frame.Image)
	}
	m, err := frame.Get(pass)
	if err != nil {
		return nil, err
	}
	if err := check(m); err != nil {
		return nil, fmt.Errorf("the %s pass: %w", pass, err)
	}
	return m, nil
}

// greyOf is [img.Image.Grey] without the copy of an image that is grey already.
func greyOf(m *img.Image) *img.Image {
	if m.Channels == 1 {
		return m
	}
	return m.Grey()
}

// A pictureMeasure needs no pass but the picture and does not keep it, so a set can be read into
// borrowed memory.
type pictureMeasure struct {
	names   []string
	compute func(*img.Image) []float64
	grey    bool  // whether the picture in grey gives the same values
	mistake error // in the call that made the measure
}

func (p pictureMeasure) Apply(frame *img.Frame) ([]string, []float64, error) {
	if p.mistake != nil {
		return nil, nil, p.mistake
	}
	picture, err := passOf(frame, img.Picture)
	if err != nil {
		return nil, nil, err
	}
	return p.names, p.compute(picture), nil
}

func (p pictureMeasure) String() string {
	if p.mistake != nil {
		return p.mistake.Error()
	}
	return fmt.Sprint("measure of ", p.names)
}

// Func makes a measure of your own function, which gives one number for an image. It is called from
// many goroutines at once, and must not change the image.
func Func(name string, compute func(*img.Image) float64) Measure {
	if compute == nil {
		return pictureMeasure{mistake: fmt.Errorf("the function of the measure %q is nil", name)}
	}
	// The wrapper hides the type, since the user's function may keep its image.
	return FrameFunc(pictureMeasure{names: []string{name}, compute: func(m *img.Image) []float64 { return []float64{compute(m)} }}.Apply)
}

// A FrameFunc is a function as a [Measure], for one that needs passes, gives several numbers or can fail.
type FrameFunc func(frame *img.Frame) (names []string, values []float64, err error)

// Apply calls the function.
func (f FrameFunc) Apply(frame *img.Frame) ([]string, []float64, error) {
	if f == nil {
		return nil, nil, errors.New("a measure's function is nil")
	}
	return f(frame)
}

// All joins measures into one.
func All(measures ...Measure) Measure { return joined(slices.Clone(measures)) }

type joined []Measure

func (j joined) Apply(frame *img.Frame) (names []string, values []float64, err error) {
	if frame == nil {
		return nil, nil, errNilFrame
	}
	for _, measure := range j {
		if measure == nil {
			return nil, nil, errors.New("a measure is nil")
		}
		moreNames, more, err := measure.Apply(frame)
		if err != nil {
			return nil, nil, err
		}
		if len(moreNames) != len(more) {
			return nil, nil, fmt.Errorf("a measure gave %d names and %d values", len(moreNames), len(more))
		}
		names, values = append(names, moreNames...), append(values, more...)
	}
	if len(names) == 0 {
		return nil, nil, errors.New("there is nothing to measure; name a measure, such as measure.Luminance()")
	}
	return names, values, nil
}

// Prefix puts a word and an underscore before the names of the measures' values, so that one table
// can hold a measure at two settings.
func Prefix(word string, measures ...Measure) Measure {
	all := All(measures...)
	return FrameFunc(func(frame *img.Frame) ([]string, []float64, error) {
		names, values, err := all.Apply(frame)
		for i, name := range names {
			names[i] = word + "_" + name
		}
		return names, values, err
	})
}

// OnPass applies measures to a pass instead of the picture, with the pass's name as a [Prefix].
func OnPass(pass img.Pass, measures ...Measure) Measure {
	prefixed := Prefix(string(pass), measures...)
	return FrameFunc(func(frame *img.Frame) ([]string, []float64, error) {
		m, err := passOf(frame, pass)
		if err != nil {
			return nil, nil, err
		}
		return prefixed.Apply(&img.Frame{Image: m})
	})
}
