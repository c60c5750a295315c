package measure

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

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
	runs          []run
	sizes         []int
	pairs         int // of pixels that share a region
}

// A run is the pixels of one region from the end of the run before up to the index end.
type run struct{ region, end int32 }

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
	s := &Segmentation{width: width, height: height}
	numbers := make([]int32, len(labels)) // from 1, so that 0 is a label not yet seen
	start := 0
	for pixel, label := range labels {
		if end := pixel + 1; end == len(labels) || labels[end] != label {
			if numbers[label] == 0 {
				s.sizes = append(s.sizes, 0)
				numbers[label] = int32(len(s.sizes))
			}
			s.runs = append(s.runs, run{numbers[label] - 1, int32(end)})
			s.sizes[numbers[label]-1] += end - start
			start = end
		}
	}
	for _, size := range s.sizes {
		s.pairs += pairsAmong(size)
	}
	return s
}

func pairsAmong(count int) int { return count * (count - 1) / 2 }

// Count returns the number of regions.
func (s *Segmentation) Count() int { return len(s.sizes) }

// Sizes returns the number of pixels in each region.
func (s *Segmentation) Sizes() []int { return slices.Clone(s.sizes) }

// Labels returns the region of each pixel, that of (x, y) at y*width + x.
func (s *Segmentation) Labels() []int {
	labels := make([]int, 0, s.width*s.height)
	for _, r := range s.runs {
		for len(labels) < int(r.end) {
			labels = append(labels, int(r.region))
		}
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
	return s.distance(other), nil
}

func (s *Segmentation) distance(other *Segmentation) float64 {
	for slots := 8 << bits.Len(uint(s.Count()+other.Count())); ; slots *= 4 {
		if shared, fitted := sharedPairs(s.runs, other.runs, slots); fitted {
			return float64(s.pairs+other.pairs-2*shared) / float64(max(pairsAmong(s.width*s.height), 1))
		}
	}
}

// An overlap counts the pixels that two regions share.
type overlap struct{ a, b, pixels int32 }

var overlapTables scratch[overlap]

// sharedPairs counts the pairs of pixels that both lists of runs put in one region. It keeps the
// overlaps in a hash table, several times as fast as a map, and gives up once that is half full.
// slots is a power of two.
func sharedPairs(first, second []run, slots int) (pairs int, fitted bool) {
	table := overlapTables.get(slots)
	defer overlapTables.put(table)
	clear(table)
	room, start := slots/2, int32(0)
	for i, j := 0, 0; i < len(first) && j < len(second); {
		a, b := first[i], second[j]
		slot := int((uint64(a.region)*0x9e3779b97f4a7c15+uint64(b.region)*0xc2b2ae3d27d4eb4f)>>32) & (slots - 1)
		for table[slot].a != a.region || table[slot].b != b.region {
			if table[slot].pixels == 0 {
				if room--; room < 0 {
					return 0, false
				}
				table[slot].a, table[slot].b = a.region, b.region
				break
			}
			slot = (slot + 1) & (slots - 1)
		}
		end := min(a.end, b.end)
		length := end - start
		pairs += int(length)*int(table[slot].pixels) + pairsAmong(int(length))
		table[slot].pixels += length
		// Step past whichever run has ended, without a branch that could not be foreseen.
		start, i, j = end, i+1+int((end-a.end)>>31), j+1+int((end-b.end)>>31)
	}
	return pairs, true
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
		for j := i + 1; j < n && ctx.Err() == nil; j++ {
			distances.SetSym(i, j, all[i].distance(all[j]))
		}
		bar.Add(n - 1 - i)
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return distances, nil
}
