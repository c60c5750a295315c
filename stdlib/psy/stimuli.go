package psy

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/progress"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// maxStimulusBytes is as much as a laptop's browser can be asked to preload.
const maxStimulusBytes = 2 << 30

// forScreen gives the values that a screen is sent, from 0 to 1.
func (s *settings) forScreen(image *img.Image) *img.Image {
	space := img.SRGB
	if s.Gamma > 0 {
		space = img.Linear
	}
	sent := image.To(space).Clip()
	sent.Space = img.SRGB
	if s.Gamma > 0 {
		for i, value := range sent.Pix {
			sent.Pix[i] = float32(math.Pow(float64(value), 1/s.Gamma))
		}
	}
	return sent
}

func (s *settings) screenGrey(space img.Space) int {
	pixel := img.New(1, 1, 1, space)
	pixel.Pix[0] = float32(s.Background)
	return int(img.Byte(s.forScreen(pixel).Pix[0]))
}

// planes gives the picture and, for dithering, each pixel's further fraction of a level in 256ths.
func (s *settings) planes(image *img.Image) []*img.Image {
	levels := s.forScreen(image)
	if !s.Dither {
		return []*img.Image{levels}
	}
	fractions := levels.Clone()
	for i, value := range levels.Pix {
		fine := int(math.Round(float64(value) * 255 * 256))
		levels.Pix[i], fractions.Pix[i] = float32(fine>>8)/255, float32(fine&255)/255
	}
	return []*img.Image{levels, fractions}
}

// stimulusFiles gives the paths of an image's planes.
func (d *design) stimulusFiles(folder string, image int) []string {
	stem := filepath.Join(folder, stimuliName, fmt.Sprint(image))
	if d.Settings.Dither {
		return []string{stem + ".png", stem + "-fraction.png"}
	}
	return []string{stem + ".png"}
}

func (d *design) image(number int) (*img.Image, error) {
	set := 0
	for ; number >= d.sets[set].Len(); set++ {
		number -= d.sets[set].Len()
	}
	return d.sets[set].At(number)
}

func (d *design) writeStimuli(ctx context.Context, folder string) error {
	if err := os.Mkdir(filepath.Join(folder, stimuliName), 0o777); err != nil {
		return err
	}
	count := len(d.Clips) * len(d.Clips[0])
	bar := progress.New("Saving stimuli", count)
	defer bar.Finish()
	return parallel.For(ctx, count, func(number int) error {
		defer bar.Add(1)
		image, err := d.image(number)
		if err != nil {
			return err
		}
		paths := d.stimulusFiles(folder, number)
		for i, plane := range d.Settings.planes(image) {
			if err := wholefile.Stream(paths[i], plane.WritePNG); err != nil {
				return err
			}
		}
		return nil
	})
}

// A pack is all the stimuli as one download: clip by clip in order of alias, each frame, each plane.
type pack struct {
	paths []string
	sizes []int64
	bytes int64
}

func (p *plan) pack(folder string) (*pack, error) {
	clips := make([][]int, len(p.Clips))
	for clip, alias := range p.aliases {
		clips[alias] = p.Clips[clip]
	}
	var all pack
	for _, clip := range clips {
		for _, image := range clip {
			for _, path := range p.stimulusFiles(folder, image) {
				info, err := os.Stat(path)
				if err != nil {
					return nil, err
				}
				all.paths, all.sizes, all.bytes = append(all.paths, path), append(all.sizes, info.Size()), all.bytes+info.Size()
			}
		}
	}
	if all.bytes > maxStimulusBytes {
		return nil, fmt.Errorf("the stimuli take %s, and a browser can preload %s", display.Bytes(all.bytes), display.Bytes(maxStimulusBytes))
	}
	return &all, nil
}

func (p *pack) write(w io.Writer) error {
	for _, path := range p.paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(w, file)
		_ = file.Close() // it was only read
		if err != nil {
			return err
		}
	}
	return nil
}
