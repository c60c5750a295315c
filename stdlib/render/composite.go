package render

import (
	"errors"
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// Composite makes the image of a traced frame anew from its passes, after they have been changed:
// specular + diffuse + (1 − alpha) × background, in linear light, then clipped and encoded as sRGB.
func Composite(frame *img.Frame) (*img.Image, error) {
	if err := CheckTraced(frame); err != nil {
		return nil, err
	}
	return composite(frame), nil
}

// CheckTraced reports what keeps [Composite] from using a frame.
func CheckTraced(frame *img.Frame) error {
	if frame == nil {
		return errors.New("the frame is nil")
	}
	for _, pass := range []img.Pass{img.Alpha, img.Specular, img.Diffuse, img.Background} {
		m, err := frame.Get(pass)
		if err != nil {
			return err
		}
		if err := m.Check(); err != nil {
			return fmt.Errorf("the %s pass: %w", pass, err)
		}
		switch {
		case m.Bounds() != frame.Alpha.Bounds():
			return fmt.Errorf("the %s pass is a %v, but alpha is a %v", pass, m, frame.Alpha)
		case pass == img.Alpha && m.Channels != 1:
			return fmt.Errorf("the alpha pass must be grey, but is a %v", m)
		case pass != img.Alpha && (m.Channels != 3 || m.Space != img.Linear):
			return fmt.Errorf("the %s pass must be linear light in colour, but is a %v", pass, m)
		}
	}
	return nil
}

func composite(frame *img.Frame) *img.Image {
	picture := img.New(frame.Alpha.Width, frame.Alpha.Height, 3, img.SRGB)
	parallel.Spans(len(frame.Alpha.Pix), 1<<12, func(from, to int) {
		for i := 3 * from; i < 3*to; i++ {
			light := frame.Specular.Pix[i] + frame.Diffuse.Pix[i] + (1-frame.Alpha.Pix[i/3])*frame.Background.Pix[i]
			picture.Pix[i] = img.EncodeSRGB(clamp(light, 0, 1))
		}
	})
	return picture
}
