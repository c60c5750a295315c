package storrs

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/render"
)

// A Manipulation is one of the ways in which Figure 8 changes highlights.
type Manipulation string

// The manipulations, and what level k does to the specular image.
const (
	Contrast  Manipulation = "contrast"  // where its grey is over 4 of 255, deviations from the mean shrink by k tenths
	Sharpness Manipulation = "sharpness" // a Gaussian blur of 0.5 + k/6 pixels
	Coverage  Manipulation = "coverage"  // k erosions by a box of 2 × 2 pixels
	Position  Manipulation = "position"  // a shift of 5k pixels to the right
)

const highlightLevels = 10

// Manipulate changes a frame's specular pass, at a level from 0 (not at all) to 9, and adds it to
// the diffuse pass again. The specular pass is first clipped, as the paper's image files were. The
// paper's distances are for 800 pixels; they are not scaled for a frame of another size.
func Manipulate(frame *img.Frame, manipulation Manipulation, level int) (*img.Frame, error) {
	if level < 0 || level >= highlightLevels {
		return nil, fmt.Errorf("the level of a manipulation is from 0 to %d, not %d", highlightLevels-1, level)
	}
	if err := checkPasses(frame); err != nil {
		return nil, err
	}
	specular := frame.Specular.Clip()
	switch manipulation {
	case Contrast:
		flatten(specular, 0.1*float32(level))
	case Sharpness:
		if level > 0 {
			specular = specular.Blur(0.5 + float64(level)/6)
		}
	case Coverage:
		for range level {
			specular = specular.Erode(img.Box(2, 2))
		}
	case Position:
		specular = specular.ShiftWith(5*level, 0, img.Mirror)
	default:
		return nil, fmt.Errorf("there is no manipulation %q; there are %v", manipulation, manipulations)
	}
	changed := *frame
	changed.Specular, changed.Image = specular, specular.Add(frame.Diffuse).Clip().To(img.SRGB)
	return &changed, nil
}

var manipulations = []Manipulation{Contrast, Sharpness, Coverage, Position}

func checkPasses(frame *img.Frame) error {
	if frame == nil {
		return errors.New("the frame is nil")
	}
	for _, pass := range []img.Pass{img.Specular, img.Diffuse} {
		part, err := frame.Get(pass)
		if err != nil {
			return err
		}
		if err := part.Check(); err != nil {
			return fmt.Errorf("the %s pass: %w", pass, err)
		}
	}
	if frame.Specular.Bounds() != frame.Diffuse.Bounds() || frame.Specular.Space != frame.Diffuse.Space {
		return fmt.Errorf("the specular pass is a %v, but the diffuse pass a %v", frame.Specular, frame.Diffuse)
	}
	if frame.Texture != nil || frame.Background != nil {
		return errors.New("these manipulations are for sheets, whose image is the sum of two passes; see package prokott for objects")
	}
	return nil
}

// flatten moves each highlight pixel a share of the way to the highlights' mean colour.
func flatten(specular *img.Image, share float32) {
	var highlights []int
	for i, grey := range specular.To(img.SRGB).Grey().Pix {
		if img.Byte(grey) > 4 {
			highlights = append(highlights, i*specular.Channels)
		}
	}
	for channel := range specular.Channels {
		var sum float64
		for _, i := range highlights {
			sum += float64(specular.Pix[i+channel])
		}
		mean := float32(sum / float64(len(highlights)))
		for _, i := range highlights {
			specular.Pix[i+channel] += share * (mean - specular.Pix[i+channel])
		}
	}
}

// HighlightSeries is a world in which each scene is 40 images: every [Manipulation] at every level,
// named in the factors "manipulation" and "level". They are made at 800 pixels and then reduced. For
// [Position] the scene is rendered at 1,024 pixels and its lower right is kept, so that no edge shows.
type HighlightSeries struct{ Sheets render.SheetWorld }

// Highlights returns the series of Figure 8, for ten scenes. The paper does not give their
// materials; these are the glossy ones of [Main], with a relief of at least 0.5 cm.
func Highlights() HighlightSeries {
	w := withFinish("highlights", 10, Main().Finishes[1])
	w.Relief.Low = 0.5
	return HighlightSeries{w}
}

// Plan implements [render.World].
func (h HighlightSeries) Plan() (render.Plan, error) {
	if len(h.Sheets.Variations) > 0 {
		return render.Plan{}, errors.New("the sheets of a highlight series cannot have variations as well")
	}
	return h.Sheets.Plan()
}

// Draw implements [render.World].
func (h HighlightSeries) Draw(ctx context.Context, request render.Request) ([]imageset.Item, error) {
	const roomySize = 1024
	if request.Size > renderedSize {
		return nil, fmt.Errorf("a highlight series is made at %d pixels, and cannot have %d", renderedSize, request.Size)
	}
	sheet, gloss := h.Sheets.Sample(request)
	sheet.ReducedFrom = renderedSize
	usual, err := sheet.Render(ctx, renderedSize)
	if err != nil {
		return nil, err
	}
	roomy, err := sheet.Render(ctx, roomySize)
	if err != nil {
		return nil, err
	}
	var items []imageset.Item
	for _, manipulation := range manipulations {
		source := usual
		if manipulation == Position {
			source = roomy
		}
		for level := range highlightLevels {
			frame, err := Manipulate(source, manipulation, level)
			if err = errors.Join(err, ctx.Err()); err != nil {
				return nil, err
			}
			factors := []imageset.Factor{{Name: "manipulation", Value: string(manipulation)}, {Name: "level", Value: level}}
			items = append(items, imageset.Item{Frame: reduce(frame, request), Factors: slices.Concat(factors, h.Sheets.Factors(sheet, gloss))})
		}
	}
	return items, nil
}

// reduce takes the lower right 800 pixels of the passes that are wanted down to the size asked for.
func reduce(frame *img.Frame, request render.Request) *img.Frame {
	var reduced img.Frame
	for _, pass := range append([]img.Pass{img.Picture}, request.Passes...) {
		if part, err := frame.Get(pass); err == nil { // the set reports a pass that sheets lack
			corner := image.Rect(part.Width-renderedSize, part.Height-renderedSize, part.Width, part.Height)
			*reduced.Field(pass) = part.Crop(corner).ResizeWith(request.Size, request.Size, img.Bilinear)
		}
	}
	return &reduced
}
