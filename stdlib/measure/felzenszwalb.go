package measure

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/blur"
	"github.com/sheen-lab/sheen/stdlib/internal/fft"
)

// MaxSegmentPixels is the most pixels that [Segment] takes. It needs about 100 bytes for each.
const MaxSegmentPixels = 1 << 26

// Segment divides an image, grey or colour, into regions. After a blur by [Sigma] (0.8), it takes
// the pairs of neighbouring pixels from the most alike to the least, and merges their regions if the
// difference is, for both, below
//
//	the difference of the region's last merge + (scale / 255) / its pixels,
//
// with a [Scale] of 100. Then it merges away regions under [MinSize] (20). It is scikit-image's
// felzenszwalb, whose own default scale is 1, except that equal differences are always taken in the
// same order.
//
// Reference: Felzenszwalb & Huttenlocher (2004), International Journal of Computer Vision 59, 167–181.
func Segment(m *img.Image, options ...Option) (*Segmentation, error) {
	s, err := newSegmenter("Segment", options)
	if err != nil {
		return nil, err
	}
	return s.segment(m)
}

// SegmentCount gives segment_count, the number of regions that [Segment] finds with the same options.
func SegmentCount(options ...Option) Measure {
	s, mistake := newSegmenter("SegmentCount", options)
	return FrameFunc(func(frame *img.Frame) ([]string, []float64, error) {
		picture, err := passOf(frame, img.Picture)
		if err := cmp.Or(mistake, err); err != nil {
			return nil, nil, err
		}
		regions, err := s.segment(picture)
		if err != nil {
			return nil, nil, err
		}
		return []string{"segment_count"}, []float64{float64(regions.Count())}, nil
	})
}

type segmenter struct {
	weights []float64
	scale   float64
	minSize int32
}

func newSegmenter(caller string, options []Option) (segmenter, error) {
	settings, err := settle(caller, options, Sigma(0.8), Scale(100), MinSize(20))
	if err != nil {
		return segmenter{}, err
	}
	return segmenter{blur.Weights[float64](settings[0]), settings[1] / 255, int32(settings[2])}, nil
}

func (s segmenter) segment(m *img.Image) (*Segmentation, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	if m.Width*m.Height > MaxSegmentPixels {
		return nil, fmt.Errorf("an image of %d × %d pixels is over the limit of %d for segmenting", m.Width, m.Height, MaxSegmentPixels)
	}
	var memory fft.Memory
	defer memory.Release()
	memory.Reserve(25 * m.Width * m.Height)
	g := graph{
		width: m.Width, height: m.Height, channels: m.Channels,
		values: blurDoubles(m, s.weights, blur.Mirror), steps: [4]int32{1, int32(m.Width), int32(m.Width + 1), int32(m.Width - 1)},
	}
	defer doubles.put(g.values)
	links := g.sortedLinks()
	defer linkLists.put(links)
	regions := make(forest, m.Width*m.Height)
	for i := range regions {
		regions[i] = node{parent: -1, limit: float32(s.scale)}
	}
	// Regions only grow, so a link can matter to the second round only if it touches a small one now.
	deferred := links[:0]
	for _, l := range links {
		from, to := g.ends(l)
		a, b := regions.root(from), regions.root(to)
		switch {
		case a == b:
		case l.below(regions[a].limit) && l.below(regions[b].limit):
			merged := &regions[regions.merge(a, b)]
			merged.limit = float32(g.difference(from, to) + s.scale/float64(-merged.parent))
		case min(regions.size(a), regions.size(b)) < s.minSize:
			deferred = append(deferred, l)
		}
	}
	for _, l := range deferred {
		from, to := g.ends(l)
		if a, b := regions.root(from), regions.root(to); a != b && min(regions.size(a), regions.size(b)) < s.minSize {
			regions.merge(a, b)
		}
	}
	return newSegmentation(m.Width, m.Height, regions.labels()), nil
}

// A link joins two neighbouring pixels. From the top, it holds their difference as a float32 that
// is rounded down, the direction, and the earlier pixel, so that links sort as plain numbers.
type link uint64

const pixelBits = 30

var linkLists scratch[link]

// below is exact in spite of the rounding, because the limit is a float32 too, as in scikit-image.
func (l link) below(limit float32) bool { return uint32(l>>32) < math.Float32bits(limit) }

// A graph links each pixel to the right, down, down to the right and down to the left.
type graph struct {
	width, height, channels int
	values                  []float64
	steps                   [4]int32
}

func (g *graph) ends(l link) (from, to int32) {
	from = int32(l & (1<<pixelBits - 1))
	return from, from + g.steps[l>>pixelBits&3]
}

func (g *graph) difference(from, to int32) float64 {
	if g.channels == 1 {
		return math.Abs(g.values[from] - g.values[to])
	}
	return colorDifference((*[3]float64)(g.values[3*from:]), (*[3]float64)(g.values[3*to:]))
}

func colorDifference(a, b *[3]float64) float64 {
	red, green, blue := a[0]-b[0], a[1]-b[1], a[2]-b[2]
	return math.Sqrt(float64(red*red) + float64(green*green) + float64(blue*blue))
}

// sortedLinks lists the links by rising difference. The result is borrowed from linkLists.
func (g *graph) sortedLinks() []link {
	links := linkLists.get(4 * g.width * g.height)[:0]
	for direction, step := range g.steps {
		rows, first, end := g.height-min(direction, 1), [...]int{0, 0, 0, 1}[direction], g.width-[...]int{1, 0, 1, 0}[direction]
		for y := range rows {
			for from := int32(y*g.width + first); from < int32(y*g.width+end); from++ {
				links = append(links, roundDown(g.difference(from, from+step))<<32|link(direction)<<pixelBits|link(from))
			}
		}
	}
	links = radixSort(links)
	// Differences that were rounded to one number are now in the order of their indices.
	exactly := func(a, b link) int {
		return cmp.Or(cmp.Compare(g.difference(g.ends(a)), g.difference(g.ends(b))), cmp.Compare(a, b))
	}
	for start, end := 0, 1; end <= len(links); end++ {
		if end == len(links) || links[end]>>32 != links[start]>>32 {
			if end-start > 1 {
				slices.SortFunc(links[start:end], exactly)
			}
			start = end
		}
	}
	return links
}

// roundDown returns the bits of the greatest float32 that is not above a number that is not negative.
func roundDown(v float64) link {
	const extraBits = 52 - 23
	return link(math.Float32bits(float32(math.Float64frombits(math.Float64bits(v) >> extraBits << extraBits))))
}

// radixSort orders links by their top 32 bits, keeping the order of equal ones. It takes over the
// slice, and returns another.
func radixSort(links []link) []link {
	const digitBits, digits = 11, 3
	const mask = 1<<digitBits - 1
	var places [digits][mask + 1]uint32
	for _, l := range links {
		places[0][l>>32&mask]++
		places[1][l>>(32+digitBits)&mask]++
		places[2][l>>(32+2*digitBits)]++
	}
	spare := linkLists.get(cap(links))[:len(links)]
	for digit := range places {
		next, shift, total := &places[digit], uint(32+digit*digitBits)&63, uint32(0)
		for i, count := range next {
			next[i], total = total, total+count
		}
		for _, l := range links {
			place := &next[l>>shift&mask]
			spare[*place] = l
			*place++
		}
		links, spare = spare, links
	}
	linkLists.put(spare)
	return links
}

// A forest has a tree for each region.
type forest []node

type node struct {
	parent int32   // at a root, minus the region's size
	limit  float32 // at a root, the difference below which the region merges
}

func (f forest) size(root int32) int32 { return -f[root].parent }

// root also hangs the pixel straight from its root, to shorten the next search.
func (f forest) root(pixel int32) int32 {
	root := pixel
	for f[root].parent >= 0 {
		root = f[root].parent
		f[pixel].parent = root
	}
	return root
}

// merge joins two trees by their roots, and returns the root of both.
func (f forest) merge(a, b int32) int32 {
	if f.size(a) < f.size(b) {
		a, b = b, a
	}
	f[a].parent += f[b].parent
	f[b].parent = a
	return a
}

// labels gives each pixel its root.
func (f forest) labels() []int32 {
	labels := make([]int32, len(f))
	for pixel := range labels {
		labels[pixel] = f.root(int32(pixel))
	}
	return labels
}
