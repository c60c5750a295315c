package texture

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/fft"
	"github.com/sheen-lab/sheen/stdlib/internal/lanes"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// momentsOf returns what momentNames lists. As in the authors' programs, the variance divides by
// n − 1, and the third and fourth moments by n.
func momentsOf(values []float32) [len(momentNames)]float64 {
	n := float64(len(values))
	mean := vec.Sum(values) / n
	squares, cubes, fourths := vec.Powers(values, mean)
	variance := squares / (n - 1)
	skewness, kurtosis := shapeOf(variance, cubes/n, fourths/n, 0)
	least, greatest := lanes.Extremes(values)
	return [...]float64{mean, variance, skewness, kurtosis, float64(least), float64(greatest)}
}

// shapeOf gives skewness and kurtosis: those of a normal distribution unless the variance is above a floor.
func shapeOf(variance, third, fourth, floor float64) (skewness, kurtosis float64) {
	if variance > floor {
		return third / (variance * math.Sqrt(variance)), fourth / (variance * variance)
	}
	return 0, 3
}

// prepareGrey records the pixel statistics, and returns the one channel to analyse.
func (a *analysis) prepareGrey(memory *fft.Memory, image *img.Image) [][]float32 {
	pixels := greyPixels(image)
	moments := momentsOf(pixels)
	copy(a.from(Pixels), moments[:])
	centered := memory.Floats(len(pixels))
	_, a.unit = fft.Center(centered, pixels)
	a.variance = moments[1] / (a.unit * a.unit)
	return [][]float32{centered}
}

// prepareColor records the statistics of the colours and of their whitened principal components,
// and returns those.
func (a *analysis) prepareColor(memory *fft.Memory, image *img.Image) [][]float32 {
	if image.Channels == 1 {
		image = img.RGB(image, image, image)
	}
	planes := memory.Channels(image.Pix)
	var means [3]float64
	for c, plane := range planes {
		moments := momentsOf(plane)
		for i, moment := range moments {
			a.from(Pixels, c, i)[0] = moment
		}
		means[c] = moments[0]
	}
	covariance := covarianceOf(planes, means)
	copy(a.from(ColorCovariance), covariance)
	project(planes, means, whitening(covariance, means))
	a.unit, a.variance = 1, 1
	parallel.Spans(3, 1, func(c, _ int) {
		moments := momentsOf(planes[c])
		for i, moment := range moments[2:] {
			a.from(Components, c, i)[0] = moment
		}
		a.autocorrelate(a.from(PartialAutocorrelation, 0, 0, a.scales+1, c), planes[c], image.Width)
	})
	return planes
}

// covarianceOf works in float64, like project, since the third component may be a minute part of
// an image's variance.
func covarianceOf(planes [][]float32, means [3]float64) []float64 {
	red := planes[0]
	green, blue := planes[1][:len(red)], planes[2][:len(red)]
	var rr, rg, rb, gg, gb, bb float64
	for i := range red {
		r, g, b := float64(red[i])-means[0], float64(green[i])-means[1], float64(blue[i])-means[2]
		rr, rg, rb, gg, gb, bb = rr+r*r, rg+r*g, rb+r*b, gg+g*g, gb+g*b, bb+b*b
	}
	n := float64(len(red))
	return []float64{rr / n, rg / n, rb / n, rg / n, gg / n, gb / n, rb / n, gb / n, bb / n}
}

// whitening returns the weights of red, green and blue in each component.
func whitening(covariance []float64, means [3]float64) (weights [3][3]float64) {
	// Rounding to float32 gives a variance of about 1e-15 of the mean square.
	floor := 0.0
	for c, mean := range means {
		floor += 1e-13 * (mean*mean + covariance[4*c])
	}
	var eigen mat.EigenSym
	eigen.Factorize(mat.NewSymDense(3, covariance), true) // it converges for any finite 3 × 3 matrix
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	for rank, variance := range eigen.RawValues() { // rising
		if variance > floor {
			r, g, b := vectors.At(0, rank), vectors.At(1, rank), vectors.At(2, rank)
			scale := math.Copysign(1/math.Sqrt(variance), 0.299*r+0.587*g+0.114*b)
			weights[2-rank] = [3]float64{scale * r, scale * g, scale * b}
		}
	}
	return weights
}

// project replaces colours by components.
func project(planes [][]float32, means [3]float64, w [3][3]float64) {
	parallel.Spans(len(planes[0]), 1<<15, func(from, to int) {
		red, green, blue := planes[0][from:to], planes[1][from:to], planes[2][from:to]
		for i := range red {
			r, g, b := float64(red[i])-means[0], float64(green[i])-means[1], float64(blue[i])-means[2]
			red[i] = float32(w[0][0]*r + w[0][1]*g + w[0][2]*b)
			green[i] = float32(w[1][0]*r + w[1][1]*g + w[1][2]*b)
			blue[i] = float32(w[2][0]*r + w[2][1]*g + w[2][2]*b)
		}
	})
}
