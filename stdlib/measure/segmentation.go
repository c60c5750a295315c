package measure

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/progress"
)

// A Segmentation divides the pixels of an image into regions, numbered from 0 in the order of their
// first pixels. It never changes, and shows with a colour for each region.
type Segmentation struct {
	width, height int
	regions       [][]run
}

// A run is the pixels with indices from start up to end.
type run struct{ start, end int32 }

// SegmentationOf makes a segmentation of your own: pixels with the same label form a region. The
// labels go row by row from the top.
func SegmentationOf(width, height int, labels []int) (*Segmentation, error) {
	if width < 1 || height < 1 || width > img.MaxPixels/height || len(labels) != width*height {
		return nil, fmt.Errorf("%d labels do not make an image of %d × %d pixels", len(labels), width, height)
	}
	numbers, numbered := map[int]int32{}, make([]int32, len(labels))
	for pixel, label := range labels {
		if _, known := numbers[label]; !known {
			numbers[label] = int32(len(numbers))
		}
		numbered[pixel] = numbers[label]
	}
	return newSegmentation(width, height, numbered), nil
}

// newSegmentation takes labels that are below the number of pixels.
func newSegmentation(width, height int, labels []int32) *Segmentation {
	numbers := make([]int32, len(labels)) // from 1, so that 0 is a label not yet seen
	var starts []int32
	var runCounts []int
	for pixel, label := range labels {
		if pixel == 0 || label != labels[pixel-1] {
			if numbers[label] == 0 {
				runCounts = append(runCounts, 0)
				numbers[label] = int32(len(runCounts))
			}
			runCounts[numbers[label]-1]++
			starts = append(starts, int32(pixel))
		}
	}
	s, store := &Segmentation{width, height, make([][]run, len(runCounts))}, make([]run, len(starts))
	for region, count := range runCounts {
		s.regions[region], store = store[:0:count], store[count:]
	}
	starts = append(starts, int32(len(labels)))
	for i, start := range starts[:len(starts)-1] {
		region := &s.regions[numbers[labels[start]]-1]
		*region = append(*region, run{start, starts[i+1]})
	}
	return s
}

// Count returns the number of regions.
func (s *Segmentation) Count() int { return len(s.regions) }

// Sizes returns the number of pixels in each region.
func (s *Segmentation) Sizes() []int {
	sizes := make([]int, len(s.regions))
	for region, runs := range s.regions {
		for _, r := range runs {
			sizes[region] += int(r.end - r.start)
		}
	}
	return sizes
}

// Labels returns the region of each pixel, that of (x, y) at y*width + x.
func (s *Segmentation) Labels() []int {
	labels := make([]int, s.width*s.height)
	for pixel, p := range s.unfold().pixels {
		labels[pixel] = int(p.region)
	}
	return labels
}

// Image paints each region in a colour of its own.
func (s *Segmentation) Image() *img.Image {
	painted := img.New(s.width, s.height, 3, img.SRGB)
	// Steps of these irrational lengths spread any number of points evenly over a cube.
	steps := [3]float64{0.8191725134, 0.6710436067, 0.5497004779}
	for pixel, region := range s.Labels() {
		for c, step := range steps {
			_, place := math.Modf(float64(region+1) * step)
			painted.Pix[3*pixel+c] = float32(0.15 + 0.8*place)
		}
	}
	return painted
}

// String describes the segmentation.
func (s *Segmentation) String() string {
	return fmt.Sprintf("segmentation of %d × %d pixels into %d regions", s.width, s.height, s.Count())
}

// Display shows [Segmentation.Image].
func (s *Segmentation) Display() (display.Content, error) {
	content, err := display.Of(s.Image())
	if err == nil {
		content.Data["text/plain"] = s.String()
	}
	return content, err
}

// Distance returns the share of pairs of pixels that one segmentation joins and the other
// separates, which is 1 minus the Rand index. It is 0 for the same regions, and 1 for one region
// against single pixels. The two must be of one size.
//
// Reference: Rand (1971), Journal of the American Statistical Association 66, 846–850.
func (s *Segmentation) Distance(other *Segmentation) (float64, error) {
	if s == nil || other == nil {
		return 0, errors.New("a segmentation is nil")
	}
	if s.width != other.width || s.height != other.height {
		return 0, fmt.Errorf("cannot compare segmentations of %d × %d and %d × %d pixels", s.width, s.height, other.width, other.height)
	}
	return s.unfold().distance(other), nil
}

// unfolded is a segmentation laid out pixel by pixel, for one goroutine to compare others with.
type unfolded struct {
	pixels   []place
	pairs    int     // of pixels that share a region
	overlaps []int32 // zeros between comparisons
}

// A place is a pixel's region, and the end of its run.
type place struct{ region, end int32 }

func pairsAmong(pixels int) int { return pixels * (pixels - 1) / 2 }

func (s *Segmentation) unfold() unfolded {
	u := unfolded{pixels: make([]place, s.width*s.height), overlaps: make([]int32, s.Count())}
	for region, runs := range s.regions {
		size := 0
		for _, r := range runs {
			pixels := u.pixels[r.start:r.end]
			for i := range pixels {
				pixels[i] = place{int32(region), r.end}
			}
			size += len(pixels)
		}
		u.pairs += pairsAmong(size)
	}
	return u
}

func (u unfolded) distance(other *Segmentation) float64 {
	disagreements := u.pairs
	var touched []int32
	for _, runs := range other.regions {
		for _, r := range runs {
			for at := r.start; at < r.end; {
				p := u.pixels[at]
				if u.overlaps[p.region] == 0 {
					touched = append(touched, p.region)
				}
				u.overlaps[p.region] += min(p.end, r.end) - at
				at = p.end
			}
		}
		size := 0
		for _, region := range touched {
			overlap := int(u.overlaps[region])
			size, disagreements, u.overlaps[region] = size+overlap, disagreements-2*pairsAmong(overlap), 0
		}
		disagreements, touched = disagreements+pairsAmong(size), touched[:0]
	}
	return float64(disagreements) / float64(max(pairsAmong(len(u.pixels)), 1))
}

// Segmentations applies [Segment] to every image of a set, on all cores.
func Segmentations(ctx context.Context, set *imageset.Set, options ...Option) ([]*Segmentation, error) {
	s, err := newSegmenter("Segment", options)
	if err := errors.Join(err, checkSet(set)); err != nil {
		return nil, err
	}
	all := make([]*Segmentation, set.Len())
	err = eachImage(ctx, "Segmenting", set, func(i int) error {
		m, err := set.At(i)
		if err == nil {
			all[i], err = s.segment(m)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// SegmentDistances returns the [Segmentation.Distance] between every two images of a set, each
// divided by [Segment]. The set may have up to 32,768 images.
func SegmentDistances(ctx context.Context, set *imageset.Set, options ...Option) (*mat.SymDense, error) {
	if err := checkSet(set); err != nil {
		return nil, err
	}
	n := set.Len()
	if n > MaxValues/n {
		return nil, fmt.Errorf("the distances between %d images are over the limit of %d values", n, MaxValues)
	}
	all, err := Segmentations(ctx, set, options...)
	if err != nil {
		return nil, err
	}
	distances, bar := mat.NewSymDense(n, nil), progress.New("Comparing", pairsAmong(n))
	defer bar.Finish()
	err = parallel.For(ctx, n-1, func(i int) error {
		u := all[i].unfold()
		for j := i + 1; j < n && ctx.Err() == nil; j++ {
			distances.SetSym(i, j, u.distance(all[j]))
		}
		bar.Add(n - 1 - i)
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return distances, nil
}
