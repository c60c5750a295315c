package fruend

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// maxImages is as many as an experiment can show.
const maxImages = 200_000

// A generator is a GAN's, with its weights and the statistics of its normalisation frozen. Its images
// are in [img.Data], which keeps their values exactly and leaves their luminance to the [Screen].
type generator struct {
	gan        *models.Model
	dimensions int
	shape      imageset.Shape
}

func generatorOf(ctx context.Context, gan *models.Model) (generator, error) {
	z, err := gan.Latents(1, 0)
	if err != nil {
		return generator{}, err
	}
	sample, err := gan.Images(ctx, z)
	if err != nil {
		return generator{}, err
	}
	return generator{gan, z.RawMatrix().Cols, sample.Shape()}, nil
}

func (g generator) image(values []float32) *img.Image {
	return &img.Image{Width: g.shape.Width, Height: g.shape.Height, Channels: g.shape.Channels, Space: img.Data, Pix: values}
}

func (g generator) paint(ctx context.Context, latents [][]float64) (images []*img.Image, err error) {
	for some := range slices.Chunk(latents, 4096) {
		values, err := g.gan.Predict(ctx, some, nn.BatchSize(64))
		if err != nil {
			return nil, err
		}
		for i := range some {
			images = append(images, g.image(converted[float32](values.RawRowView(i))))
		}
	}
	return images, nil
}

func converted[To, From float32 | float64](values []From) []To {
	result := make([]To, len(values))
	for i, value := range values {
		result[i] = To(value)
	}
	return result
}

// Each use of random numbers has streams of its own.
const (
	forSources = iota
	forNoise
	forPaths
	forNudges
)

func stream(seed int, use, number int) *rand.Rand {
	var key [32]byte
	for i := range 8 {
		key[i], key[8+i], key[16] = byte(seed>>(8*i)), byte(number>>(8*i)), byte(use)
	}
	return rand.New(rand.NewChaCha8(key))
}

func normals(random *rand.Rand, count int, sd float64) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = sd * random.NormFloat64()
	}
	return values
}

// RMS is the root mean square difference of two images of one shape.
func RMS(a, b *img.Image) float64 {
	if len(a.Pix) != len(b.Pix) {
		panic(fmt.Errorf("cannot compare a %v with a %v", a, b))
	}
	squares := 0.0
	for i, value := range a.Pix {
		difference := float64(value - b.Pix[i])
		squares += difference * difference
	}
	return math.Sqrt(squares / float64(len(a.Pix)))
}

func rms(m *img.Image) float64 { return RMS(m, m.Scale(0)) }

// gainFor finds the gain at which a size, which grows with it more and more slowly, is the one wanted.
// It starts from a gain that is not too high, and gives the highest that it tried if none will do.
func gainFor(want, start float64, size func(gain float64) float64) float64 {
	low, high := start/2, start
	for range 10 {
		if size(high) >= want {
			break
		}
		low, high = high, 2*high
	}
	for high-low > 1e-4*high {
		if middle := (low + high) / 2; size(middle) < want {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// checkPlan refuses a table that lacks a value in one of its columns, or would give too many images.
func checkPlan(plan *table.Table, imagesEach int, columns ...string) error {
	if plan == nil || plan.Len() == 0 {
		return errors.New("the plan has no rows")
	}
	if plan.Len() > maxImages/imagesEach {
		return fmt.Errorf("%d rows of %d images each are over the limit of %d images", plan.Len(), imagesEach, maxImages)
	}
	if plan.Select(columns...).DropMissing(columns...).Len() != plan.Len() {
		return fmt.Errorf("every row of the plan needs a value for %q", columns)
	}
	return nil
}

func setOf(images []*img.Image, factors *table.Table) (*imageset.Set, error) {
	set, err := imageset.Of(images...)
	if err != nil {
		return nil, err
	}
	return set.WithFactors(factors), nil
}

// guarded returns the mistakes that the verbs of tables and images panic with.
func guarded[T any](do func() (T, error)) (result T, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			panic(cause)
		case error:
			err = cause
		default:
			panic(cause)
		}
		if err != nil {
			err = fmt.Errorf("fruend: %w", err)
		}
	}()
	return do()
}
