package fruend

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Paths holds the settings of Experiment 2.
type Paths struct {
	Angles            []float64 // in degrees
	ControlAngle      float64   // (ours)
	Trials            int       // in a block (ours)
	Frames, TurnAfter int
	Step              float64 // from frame to frame in latent space (ours)

	// A Fourier path is a pixel path with its amplitudes divided by Offset + f.
	Offset   float64 // f is in cycles per image (ours); 3.2 here is 0.1 in cycles per pixel
	KeepMean bool    // the term at f = 0 is filtered like the rest, and not removed (ours)
	Contrast float64 // of a control's first frame; 0 for the latent videos' mean (ours)
	Seed     int
}

// A course is a start, and unit vectors for the directions before and after the turn.
type course struct{ start, before, after []float64 }

func (p Paths) course(dimensions, number int, degrees float64) course {
	random := stream(p.Seed, forPaths, number)
	start, before, aside := normals(random, dimensions, 1), normals(random, dimensions, 1), normals(random, dimensions, 1)
	floats.Scale(1/floats.Norm(before, 2), before)
	floats.AddScaled(aside, -floats.Dot(aside, before), before)
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	floats.Scale(sin/floats.Norm(aside, 2), aside)
	floats.AddScaled(aside, cos, before)
	return course{start, before, aside}
}

// travelled gives how far a frame, counted from 0, has come before the turn and after it.
func (p Paths) travelled(frame int, step float64) (before, after float64) {
	early := min(frame, p.TurnAfter-1)
	return step * float64(early), step * float64(frame-early)
}

func (p Paths) follow(c course) (points [][]float64) {
	for frame := range p.Frames {
		point := slices.Clone(c.start)
		before, after := p.travelled(frame, p.Step)
		floats.AddScaled(point, before, c.before)
		floats.AddScaled(point, after, c.after)
		points = append(points, point)
	}
	return points
}

// Points returns the latent vector of each frame on the path of some number, which turns by so many degrees.
// It starts at a standard normal vector, and goes in equal steps in a random direction.
func (p Paths) Points(dimensions, number int, degrees float64) [][]float64 {
	return p.follow(p.course(dimensions, number, degrees))
}

// falloff is the gain of the Fourier paths' filter, laid out as a spectrum's amplitude is.
func (p Paths) falloff(shape imageset.Shape) *img.Image {
	gains := img.New(shape.Width, shape.Height, shape.Channels, img.Data)
	for i := range gains.Pix {
		u, v := i/shape.Channels%shape.Width, i/shape.Channels/shape.Width
		if f := math.Hypot(float64(min(u, shape.Width-u)), float64(min(v, shape.Height-v))); f > 0 || p.KeepMean {
			gains.Pix[i] = float32(1 / (p.Offset + f))
		}
	}
	return gains
}

// Videos makes a video for each row of a plan, in the "space" (see [Spaces]) that it names. Rows with the
// same whole number in "path" set out alike. Where "turned" is true the path turns by "angle" degrees.
//
// The pixel paths share one step, and the Fourier paths another. Each is such that, after clipping to the
// screen's range, their mean change is that of the plan's latent videos. A frame's factors are the plan's,
// and "video", "frame", and its video's "change", the mean RMS difference from one frame to the next.
func (s Scale) Videos(ctx context.Context, gan *models.Model, plan *table.Table) (*imageset.Set, error) {
	return guarded(func() (*imageset.Set, error) {
		p := s.Paths
		if p.TurnAfter < 2 || p.TurnAfter >= p.Frames || !(p.Step > 0 && p.Offset > 0 && p.Contrast >= 0) {
			return nil, fmt.Errorf("the Paths need a step before and after the turn, a Step and an Offset above 0, and no negative Contrast: %+v", p)
		}
		if err := checkPlan(plan, p.Frames, "space", "path", "turned", "angle"); err != nil {
			return nil, err
		}
		g, err := generatorOf(ctx, gan)
		if err != nil {
			return nil, err
		}
		f := filming{Paths: p, generator: g, grey: s.Screen.Grey(), plan: plan, videos: make([][]*img.Image, plan.Len())}
		if err := f.film(ctx); err != nil {
			return nil, err
		}
		changes := make([]float64, plan.Len())
		for i, video := range f.videos {
			changes[i] = changeIn(video)
		}
		return setOf(slices.Concat(f.videos...), plan.Put(table.Range("video", plan.Len()), table.Numbers("change", changes...)).
			Cross(table.New(table.Range("frame", p.Frames))))
	})
}

func changeIn(video []*img.Image) (mean float64) {
	for i, frame := range video[1:] {
		mean += RMS(frame, video[i]) / float64(len(video)-1)
	}
	return mean
}

type filming struct {
	Paths
	generator
	grey   float64
	plan   *table.Table
	videos [][]*img.Image
}

func (f filming) courseOf(row, dimensions int) course {
	r := f.plan.Row(row)
	return f.course(dimensions, int(r.Float("path")), r.Float("turned")*r.Float("angle"))
}

func (f filming) film(ctx context.Context) error {
	rows := map[string][]int{}
	for i, space := range f.plan.Col("space").Texts() {
		if err := checkSpace(space); err != nil {
			return fmt.Errorf("the space %w", err)
		}
		rows[space] = append(rows[space], i)
	}
	if len(rows[latent]) == 0 {
		return errors.New("the plan needs latent videos, to which any others are matched")
	}
	var points [][]float64
	for _, row := range rows[latent] {
		points = append(points, f.follow(f.courseOf(row, f.dimensions))...)
	}
	frames, err := f.paint(ctx, points)
	if err != nil {
		return err
	}
	var changes, contrasts []float64
	for i, row := range rows[latent] {
		video := frames[i*f.Frames:][:f.Frames]
		f.videos[row], changes, contrasts = video, append(changes, changeIn(video)), append(contrasts, rms(video[0].Offset(-video[0].Mean())))
	}
	if f.Contrast == 0 {
		f.Contrast = stat.Mean(contrasts, nil)
	}
	for _, space := range []string{pixel, fourier} {
		if err := f.filmControls(ctx, space, rows[space], stat.Mean(changes, nil)); err != nil {
			return err
		}
	}
	return nil
}

// A control is a course through pixels.
type control struct{ start, before, after *img.Image }

// controlOf filters the course and not its frames, which comes to the same.
func (f filming) controlOf(row int, space string) control {
	c := f.courseOf(row, f.shape.Len())
	picture := func(values []float64) *img.Image {
		m := f.image(converted[float32](values))
		if space == pixel {
			return m
		}
		spectrum := m.FFT()
		return img.FromPolar(spectrum.Amplitude().Mul(f.falloff(f.shape)), spectrum.Phase()).Inverse()
	}
	start := picture(c.start)
	return control{start.Scale(f.Contrast / rms(start.Offset(-start.Mean()))).Offset(f.grey), picture(c.before), picture(c.after)}
}

// fill writes a frame of the control into an image.
func (f filming) fill(into *img.Image, c control, step float64, frame int) {
	early, late := f.travelled(frame, step)
	before, after := float32(early), float32(late)
	for i, start := range c.start.Pix {
		into.Pix[i] = min(max(start+before*c.before.Pix[i]+after*c.after.Pix[i], 0), 1)
	}
}

func (f filming) filmControls(ctx context.Context, space string, rows []int, want float64) error {
	if len(rows) == 0 {
		return nil
	}
	controls, changes := make([]control, len(rows)), make([]float64, len(rows))
	for i, row := range rows {
		controls[i] = f.controlOf(row, space)
		for range f.Frames {
			f.videos[row] = append(f.videos[row], controls[i].start.Clone())
		}
	}
	changeAt := func(step float64) float64 {
		_ = parallel.For(ctx, len(rows), func(i int) error { // only ctx can stop it
			for frame, picture := range f.videos[rows[i]] {
				f.fill(picture, controls[i], step, frame)
			}
			changes[i] = changeIn(f.videos[rows[i]])
			return nil
		})
		return stat.Mean(changes, nil)
	}
	got := changeAt(gainFor(want, want/rms(controls[0].before)/2, changeAt))
	if ctx.Err() == nil && !(math.Abs(got-want) <= 0.01*want) {
		return fmt.Errorf("%s paths leave the screen's range too soon to change by %.2g a frame, as the latent ones do; lower the Step", space, want)
	}
	return ctx.Err()
}
