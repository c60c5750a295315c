package measure

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// Coverage gives highlight_coverage: the share of the surface on which the picture is brighter in
// grey, by more than a [Margin] (4/255), than its diffuse pass would be on a screen. A sheet under a
// light probe reflects more than that everywhere; a margin of 0.2 counts only its bright patches.
//
// If there is an alpha pass, the surface is the pixels that the object covers wholly, so that
// neither the background nor the object's size matters; where it covers none the share is NaN. A
// traced object before a background needs that pass.
//
// Reference: Marlow, Kim & Anderson (2012), Current Biology 22, 1909–1913.
func Coverage(options ...Option) Measure {
	settings, mistake := settle("Coverage", options, Margin(4.0/255))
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
	if picture.Space == img.Linear {
		picture = picture.To(img.SRGB).Clip()
	}
	if matte.Space == img.Linear {
		matte = matte.To(img.SRGB)
	}
	surface, brighter := countAbove(inColor(picture), inColor(matte), frame.Alpha, margin)
	if math.IsNaN(brighter) {
		return 0, cmp.Or(checkForCoverage(frame, (*img.Image).Check), errors.New("the values are too large to compare"))
	}
	if frame.Alpha == nil && frame.Diffuse.Space == img.Linear && showsBackground(frame) {
		return 0, errors.New("the picture seems to have a background, which would count as highlight; keep img.Alpha too")
	}
	return brighter / surface, nil
}

// showsBackground reports whether over a hundredth of the picture is lit where the passes are not.
func showsBackground(frame *img.Frame) bool {
	light, lit := frame.Diffuse, 0
	if frame.Specular != nil {
		light = light.Add(frame.Specular.To(light.Space))
	}
	shown := greyOf(frame.Image).Pix
	for i, v := range greyOf(light).Pix {
		if v == 0 && shown[i] > 0 {
			lit++
		}
	}
	return lit > len(shown)/100
}

func inColor(m *img.Image) *img.Image {
	if m.Channels == 1 {
		return img.RGB(m, m, m)
	}
	return m
}

func checkForCoverage(frame *img.Frame, check func(*img.Image) error) error {
	if frame == nil {
		return errNilFrame
	}
	for _, pass := range [...]img.Pass{img.Picture, img.Diffuse, img.Specular, img.Alpha} {
		if optional := pass == img.Specular || pass == img.Alpha; optional && *frame.Field(pass) == nil {
			continue
		}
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

// countAbove counts the pixels that alpha covers wholly, and those of them at which the picture
// exceeds the clipped matte one by more than level. The second is NaN if any value is not finite.
func countAbove(picture, matte, alpha *img.Image, level float32) (surface, above float64) {
	const stretch = 512 // pixels
	var spare [2][stretch]float32
	red, _, blue := img.SRGB.GreyWeights()
	for start, pixels := 0, picture.Width*picture.Height; start < pixels; start += stretch {
		n := min(stretch, pixels-start)
		marks, whole := spare[0][:n], spare[1][:n]
		vec.GreyExcess(marks, picture.Pix[3*start:], matte.Pix[3*start:], red, blue)
		if !vec.Finite(marks) || alpha != nil && !vec.Finite(alpha.Pix[start:][:n]) {
			return surface, math.NaN()
		}
		vec.Above(marks, marks, level)
		if alpha == nil {
			surface += float64(n)
		} else {
			vec.Above(whole, alpha.Pix[start:], 0.999)
			vec.Mul(marks, marks, whole)
			surface += vec.Sum(whole)
		}
		above += vec.Sum(marks)
	}
	return surface, above
}
