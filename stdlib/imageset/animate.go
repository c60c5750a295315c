package imageset

import (
	"context"
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Animate makes the sheet one of videos, which play side by side. The images that agree in the named
// factors are the frames of a video, in the set's order; with no names, all are. Each video is
// labelled as its first frame would be.
//
//	frames.Sheet().Labels("angle").Animate(ctx, "video")
func (s *Sheet) Animate(ctx context.Context, by ...string) (*img.Animation, error) {
	if err := s.set.checkFilled(); err != nil {
		return nil, err
	}
	var videos [][]float64
	err := table.Try(func() error {
		position := unusedName(s.set.Factors, "row")
		for _, video := range s.set.Factors.Put(table.Range(position, s.set.count)).GroupBy(by...).Tables() {
			if videos = append(videos, video.Col(position).Floats()); video.Len() != len(videos[0]) {
				return fmt.Errorf("videos that play together have one length, but the factors %q make one of %d frames and one of %d", by, len(videos[0]), video.Len())
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if shown := min(len(videos), s.count); shown*len(videos[0]) > img.MaxPixels/4/(s.size*s.size) {
		return nil, fmt.Errorf("%d videos of %d frames and %d pixels are too much to play at once; lower the sheet's Count or Size", shown, len(videos[0]), s.size)
	}
	atFrame := func(frame int) *Set {
		images := make([]int, len(videos))
		for i, video := range videos {
			images[i] = int(video[frame])
		}
		return s.set.Take(images...)
	}
	frames, labels := make([]*img.Image, len(videos[0])), atFrame(0).Factors
	err = parallel.For(ctx, len(frames), func(frame int) (err error) {
		sheet := *s
		sheet.set = atFrame(frame)
		sheet.set.Factors = labels
		frames[frame], err = sheet.Image()
		return err
	})
	if err != nil {
		return nil, err
	}
	return img.Animate(frames...), nil
}
