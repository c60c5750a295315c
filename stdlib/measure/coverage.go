package measure

import (
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// Coverage gives highlight_coverage: the share of the surface on which the picture is brighter than
// it would be with no specular light, by more than a [Margin] (4/255). It needs the diffuse pass.
//
// Reference: Marlow, Kim & Anderson (2012), Current Biology 22, 1909–1913.
func Coverage(options ...Option) Measure {
	settings, mistake := settle("Coverage", options, Margin(4.0/255))
	return FrameFunc(func(frame *img.Frame) ([]string, []float64, error) {
		if mistake != nil {
			return nil, nil, mistake
		}
		share, err := coverage(frame, settings[0])
		if err != nil {
			return nil, nil, fmt.Errorf("highlight coverage: %w", err)
		}
		return []string{"highlight_coverage"}, []float64{share}, nil
	})
}

func coverage(frame *img.Frame, margin float64) (float64, error) {
	picture, err := passOf(frame, img.Picture)
	if err != nil {
		return 0, err
	}
	diffuse, err := passOf(frame, img.Diffuse)
	if err != nil {
		return 0, err
	}
	if frame.Texture != nil {
		diffuse = diffuse.Mul(frame.Texture)
	}
	highlights := picture.Grey().Sub(diffuse.To(img.SRGB).Clip().Grey()).Above(margin)
	if frame.Alpha == nil {
		return highlights.Mean(), nil
	}
	return vec.Sum(highlights.Mul(frame.Alpha).Pix) / vec.Sum(frame.Alpha.Pix), nil
}
