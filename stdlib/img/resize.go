package img

import (
	"fmt"
	"math"

	"github.com/sheen-lab/sheen/stdlib/internal/blur"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// A Resampling is a way of resizing. In all of them pixels are squares, and the outer corners of
// the two images coincide.
type Resampling uint8

const (
	// Antialiased is scikit-image's resize: where a side shrinks by a factor f, a Gaussian blur with
	// sigma (f − 1) / 2, and then bilinear interpolation.
	Antialiased Resampling = iota
	// Bilinear interpolates with no blur first, as OpenCV and PyTorch do by default. Fine detail
	// aliases when an image shrinks to under half its size.
	Bilinear
	// Area takes the mean of all that the new pixel covers.
	Area
	// Nearest takes the pixel under the new pixel's centre.
	Nearest
)

// Resize is [Image.ResizeWith] with [Antialiased].
func (m *Image) Resize(width, height int) *Image { return m.ResizeWith(width, height, Antialiased) }

// ResizeWith returns the image at another size.
func (m *Image) ResizeWith(width, height int, resampling Resampling) *Image {
	m.mustBeFinite()
	if resampling > Nearest {
		panic(fmt.Errorf("there is no resampling %d; there are img.Antialiased, img.Bilinear, img.Area and img.Nearest", resampling))
	}
	resized := New(width, height, m.Channels, m.Space)
	across := resampling.taps(m.Width, width)
	down := across
	if m.Height != m.Width || height != width {
		down = resampling.taps(m.Height, height)
	}
	resized.inBands(8*len(across[width/2].weights), func(from, to int) {
		mixed := make([]float32, m.Width*m.Channels)
		var rows [][]float32
		for y := from; y < to; y++ {
			rows = rows[:0]
			for k := range down[y].weights {
				rows = append(rows, m.Row(down[y].first+k))
			}
			vec.Mix(mixed, down[y].weights, rows...)
			if m.Channels == 1 {
				resampleGrey(resized.Row(y), mixed, across)
			} else {
				resampleColor(resized.Row(y), mixed, across)
			}
		}
	})
	return resized
}

func resampleGrey(dst, src []float32, across []taps) {
	for x, t := range across {
		var sum float32
		for k, v := range src[t.first:][:len(t.weights)] {
			sum += t.weights[k] * v
		}
		dst[x] = sum
	}
}

func resampleColor(dst, src []float32, across []taps) {
	for x, t := range across {
		var red, green, blue float32
		for k, weight := range t.weights {
			p := (*[3]float32)(src[3*(t.first+k):])
			red, green, blue = red+weight*p[0], green+weight*p[1], blue+weight*p[2]
		}
		p := (*[3]float32)(dst[3*x:])
		p[0], p[1], p[2] = red, green, blue
	}
}

// taps are the weights of the neighbouring old pixels that make one new pixel.
type taps struct {
	first   int
	weights []float32
}

// taps says how each of count new pixels comes from the old ones along one side.
func (r Resampling) taps(old, count int) []taps {
	factor := float64(old) / float64(count)
	kernel, edge := []float64{1}, blur.Extend
	if r == Antialiased {
		kernel, edge = blur.Weights[float64](max(factor-1, 0)/2), mirrorAboutPixel
	}
	radius := len(kernel) - 1
	all := make([]taps, count)
	store := make([]float32, 0, count*(2*radius+2))
	sums := make([]float64, old)
	for i := range all {
		first, last := old, 0
		add := func(position int, weight float64) {
			if weight > 0 {
				position = edge(position, old)
				sums[position] += weight
				first, last = min(first, position), max(last, position)
			}
		}
		switch r {
		case Nearest:
			add((2*i+1)*old/(2*count), 1)
		case Area: // in units of 1/count of an old pixel, where the borders are whole numbers
			for p := i * old / count; p*count < (i+1)*old; p++ {
				add(p, float64(min((p+1)*count, (i+1)*old)-max(p*count, i*old))/float64(old))
			}
		default:
			center := (float64(i)+0.5)*factor - 0.5
			left := math.Floor(center)
			for k := -radius; k <= radius; k++ {
				weight := kernel[radius-max(k, -k)]
				add(int(left)+k, weight*(1-(center-left)))
				add(int(left)+k+1, weight*(center-left))
			}
		}
		start := len(store)
		for p := first; p <= last; p++ {
			store, sums[p] = append(store, float32(sums[p])), 0
		}
		all[i] = taps{first, store[start:]}
	}
	return all
}

// mirrorAboutPixel is the edge d c b | a b c d.
func mirrorAboutPixel(i, n int) int {
	if i >= 0 && i < n {
		return i
	}
	period := max(2*n-2, 1)
	i = blur.Wrap(i, period)
	return min(i, period-i)
}
