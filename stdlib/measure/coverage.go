package measure

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

const visibleStep = 4.0 / 255

// Coverage gives highlight_coverage: the share of the surface on which the picture is brighter in
// grey, by more than a [Margin] (4/255), than it would be with no specular light. That matte picture
// is the diffuse pass, times the texture pass if there is one, as a screen would show it.
//
// If there is an alpha pass, the surface is the pixels that the object covers wholly, so that
// neither the background nor the object's size matters; where it covers none the share is NaN. A
// textured object needs all three passes.
//
// Reference: Marlow, Kim & Anderson (2012), Current Biology 22, 1909–1913.
func Coverage(options ...Option) Measure {
	settings, mistake := settle("Coverage", options, Margin(visibleStep))
	names := []string{"highlight_coverage"}
	return FrameFunc(func(frame *img.Frame) ([]string, []float64, error) {
		if mistake != nil {
			return nil, nil, mistake
		}
		share, err := coverage(frame, float32(settings[0]))
		if err != nil {
			return nil, nil, fmt.Errorf("highlight coverage: %w", err)
		}
		return names, []float64{share}, nil
	})
}

func coverage(frame *img.Frame, margin float32) (float64, error) {
	// Reading the values takes half the time, so they are checked as they are counted.
	if err := checkForCoverage(frame, (*img.Image).CheckShape); err != nil {
		return 0, err
	}
	picture, matte := frame.Image, frame.Diffuse
	if frame.Texture != nil {
		matte = matte.Mul(frame.Texture.To(matte.Space))
	}
	if picture.Space == img.Linear {
		picture = picture.To(img.SRGB).Clip()
	}
	if matte.Space == img.Linear {
		matte = matte.To(img.SRGB)
	}
	if picture.Channels != matte.Channels {
		picture, matte = picture.Grey(), matte.Clip().Grey()
	}
	c, finite := compare(picture, matte, frame.Alpha, margin)
	if !finite {
		return 0, cmp.Or(checkForCoverage(frame, (*img.Image).Check), errors.New("the values are too large to compare"))
	}
	// Specular light cannot darken a render, so its texture must have been left behind.
	if frame.Texture == nil && frame.Diffuse.Space == img.Linear && c.notDarker < 0.99*c.surface {
		return 0, errors.New("the picture is darker than its diffuse pass; for a textured object, keep img.Texture and img.Alpha too")
	}
	return c.brighter / c.surface, nil
}

func checkForCoverage(frame *img.Frame, check func(*img.Image) error) error {
	if frame == nil {
		return errNilFrame
	}
	needed := []img.Pass{img.Picture, img.Diffuse, img.Alpha, img.Texture}
	if frame.Texture == nil {
		needed = needed[:3]
		if frame.Alpha == nil {
			needed = needed[:2]
		}
	}
	for _, pass := range needed {
		m, err := checkedPass(frame, pass, check)
		if err != nil {
			return err
		}
		if m.Bounds() != frame.Image.Bounds() || pass == img.Alpha && m.Channels != 1 {
			return fmt.Errorf("the %s pass (%v) does not fit the picture (%v)", pass, m, frame.Image)
		}
	}
	return nil
}

// A comparison counts the pixels of a surface, and those at which the picture is brighter than the
// matte one, and not visibly darker.
type comparison struct{ surface, brighter, notDarker float64 }

func compare(picture, matte, alpha *img.Image, margin float32) (c comparison, finite bool) {
	const stretch = 512 // pixels
	var spare [6 * stretch]float32
	red, _, blue := img.SRGB.GreyWeights()
	for start, pixels := 0, picture.Width*picture.Height; start < pixels; start += stretch {
		n, at := min(stretch, pixels-start), start*picture.Channels
		excess, marks, whole := spare[:n*picture.Channels], spare[3*stretch:][:n], spare[4*stretch:][:n]
		vec.Clamp(excess, matte.Pix[at:], 0, 1)
		vec.Mix(excess, []float32{1, -1}, picture.Pix[at:], excess)
		if picture.Channels == 3 {
			vec.Grey(spare[5*stretch:][:n], excess, red, blue)
			excess = spare[5*stretch:][:n]
		}
		if !vec.Finite(excess) || !vec.Finite(matte.Pix[at:][:n*matte.Channels]) || alpha != nil && !vec.Finite(alpha.Pix[start:][:n]) {
			return c, false
		}
		countAbove := func(level float32) float64 {
			vec.Above(marks, excess, level)
			if alpha != nil {
				vec.Mul(marks, marks, whole)
			}
			return vec.Sum(marks)
		}
		if alpha == nil {
			c.surface += float64(n)
		} else {
			vec.Above(whole, alpha.Pix[start:], 0.999)
			c.surface += vec.Sum(whole)
		}
		c.brighter += countAbove(margin)
		c.notDarker += countAbove(-visibleStep)
	}
	return c, true
}
