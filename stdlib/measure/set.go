package measure

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/fft"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/progress"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// MaxValues is the most numbers that measuring a set may give: 8 GB of them.
const MaxValues = 1 << 30

// Table measures every image of a set, on all cores. The result has the set's factors, and then a
// column for each value. The images are read a few at a time, so only the result grows with the set.
func Table(ctx context.Context, set *imageset.Set, measures ...Measure) (*table.Table, error) {
	job, err := startJob(ctx, set, measures)
	if err != nil {
		return nil, err
	}
	if err := checkDistinct(append(set.Factors.Names(), job.names...)); err != nil {
		return nil, err
	}
	values, err := job.finish(ctx)
	if err != nil {
		return nil, err
	}
	columns, column := set.Factors.Columns(), make([]float64, set.Len())
	for j, name := range job.names {
		columns = append(columns, table.Numbers(name, mat.Col(column, j, values)...))
	}
	return table.New(columns...), nil
}

// Matrix is like [Table], but gives the values alone, with a row for each image. [Columns] names
// the columns.
func Matrix(ctx context.Context, set *imageset.Set, measures ...Measure) (*mat.Dense, error) {
	job, err := startJob(ctx, set, measures)
	if err != nil {
		return nil, err
	}
	return job.finish(ctx)
}

// Columns returns the names of the columns of [Matrix]. It measures only the first image.
func Columns(set *imageset.Set, measures ...Measure) ([]string, error) {
	job, err := startJob(context.Background(), set, measures)
	if err != nil {
		return nil, err
	}
	return job.names, nil
}

// A job has measured the first image of a set, which settles the columns.
type job struct {
	set     *imageset.Set
	measure Measure
	loan    loan // of the pass that set holds, or none
	names   []string
	first   []float64
}

func startJob(ctx context.Context, set *imageset.Set, measures []Measure) (*job, error) {
	if err := errors.Join(ctx.Err(), checkSet(set)); err != nil {
		return nil, err
	}
	j := &job{set: set, measure: All(measures...)}
	if loan := loanFor(j.measure); slices.Contains(set.Passes(), loan.pass) {
		j.set, j.loan = set.Pass(loan.pass), loan
	}
	var err error
	if j.names, j.first, err = j.apply(0); err != nil {
		return nil, imageError(set, 0, err)
	}
	return j, nil
}

// A loan is the one pass that a measure reads and does not keep, which a set can therefore read
// into borrowed memory. It is empty for any other measure.
type loan struct {
	pass img.Pass
	grey bool // whether the pass in grey is enough
}

func loanFor(measure Measure) (shared loan) {
	switch measure := measure.(type) {
	case pictureMeasure:
		return loan{img.Picture, measure.grey}
	case fourierMeasure:
		return loan{measure.pass, true}
	case joined:
		for i, part := range measure {
			next := loanFor(part)
			if i > 0 && next.pass != shared.pass {
				return loan{}
			}
			shared = loan{next.pass, next.grey && (i == 0 || shared.grey)}
		}
	}
	return shared
}

func (j *job) apply(i int) ([]string, []float64, error) {
	var memory fft.Memory
	defer memory.Release()
	frame, err := j.read(&memory, i)
	if err != nil {
		return nil, nil, err
	}
	return j.measure.Apply(frame)
}

func (j *job) read(memory *fft.Memory, i int) (frame *img.Frame, err error) {
	if j.loan.pass == "" {
		return j.set.Frame(i)
	}
	frame = &img.Frame{}
	if j.loan.grey {
		*frame.Field(j.loan.pass), err = readGrey(memory, j.set, i, j.loan.pass)
		return frame, err
	}
	shape := j.set.Shape()
	frame.Image = &img.Image{Width: shape.Width, Height: shape.Height, Channels: shape.Channels, Space: j.set.Space(), Pix: memory.Floats(shape.Len())}
	return frame, j.set.CopyFloats(frame.Image.Pix, i)
}

func (j *job) finish(ctx context.Context) (*mat.Dense, error) {
	if j.set.Len() > MaxValues/len(j.names) {
		return nil, fmt.Errorf("%d values for each of %d images are over the limit of %d in all", len(j.names), j.set.Len(), MaxValues)
	}
	result := mat.NewDense(j.set.Len(), len(j.names), nil)
	result.SetRow(0, j.first)
	err := eachImage(ctx, "Measuring", j.set, func(i int) error {
		if i == 0 {
			return nil
		}
		names, values, err := j.apply(i)
		if err != nil {
			return err
		}
		if !slices.Equal(names, j.names) {
			return errors.New("a measure gave other names than it did for the first image")
		}
		result.SetRow(i, values)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

func checkSet(set *imageset.Set) error {
	if err := set.Check(); err != nil {
		return err
	}
	if set.Len() == 0 {
		return errors.New("the set has no images to measure")
	}
	return nil
}

func imageError(set *imageset.Set, i int, err error) error {
	if set.Factors.Has("file") {
		return fmt.Errorf("image %d of the set (%s): %w", i, set.Factors.Col("file").Text(i), err)
	}
	return fmt.Errorf("image %d of the set: %w", i, err)
}

// eachImage calls do for every image on all cores, and adds to an error which image it was.
func eachImage(ctx context.Context, label string, set *imageset.Set, do func(i int) error) error {
	bar := progress.New(label, set.Len())
	defer bar.Finish()
	return parallel.For(ctx, set.Len(), func(i int) error {
		if err := do(i); err != nil {
			return imageError(set, i, err)
		}
		bar.Add(1)
		return nil
	})
}
