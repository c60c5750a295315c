package texture

import (
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/fft"
	"github.com/sheen-lab/sheen/stdlib/internal/lanes"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// An analysis fills in the stored statistics of one image. Each is the result of one inverse
// transform from the image's own spectrum, so no pyramid is kept and nothing is reconstructed.
type analysis struct {
	*layout
	values        []float64
	width, height int
	spectra       []fft.Plane // of the grey image, or of each colour component, without its mean
	unit          float64     // what 1 in those images stands for
	variance      float64     // theirs
}

func analyze(l *layout, image *img.Image) []float64 {
	var memory fft.Memory
	defer memory.Release()
	memory.Reserve(6 * l.channels * l.orientations * image.Width * image.Height)
	a := &analysis{layout: l, values: make([]float64, len(l.entries)), width: image.Width, height: image.Height}
	prepare := a.prepareGrey
	if l.isColor() {
		prepare = a.prepareColor
	}
	for _, pixels := range prepare(&memory, image) {
		spectrum := memory.Plane(a.width, a.height)
		fft.Forward(spectrum, pixels)
		spectrum.Re[0] = 0
		a.spectra = append(a.spectra, spectrum)
	}
	// The bands of the finest scale are half of the work, so they start first.
	parallel.Spans(a.scales+(a.scales+1)*a.channels, 1, func(task, _ int) {
		if rest := task - a.scales; rest < 0 {
			a.measureBands(level{a.width, a.height, task})
		} else {
			a.measureUnoriented(level{a.width, a.height, rest / a.channels}, rest%a.channels)
		}
	})
	return a.values
}

func (a *analysis) from(class Class, index ...int) []float64 {
	return a.arrays[class].from(a.values, index...)
}

// measureUnoriented records the statistics of a component's partial image, and of any residual that
// lies on the same level.
func (a *analysis) measureUnoriented(l level, c int) {
	var memory fft.Memory
	defer memory.Release()
	spectrum, image, n := l.spectrum(&memory, a.spectra[c], 1, 0), l.image(&memory), float64(l.pixels())
	fft.Inverse(image, spectrum, l.radial(reconstructed))
	a.autocorrelate(a.from(PartialAutocorrelation, 0, 0, l.scale, c), image.Re, image.Columns)
	squares, cubes, fourths := vec.Powers(image.Re, 0)
	a.from(PartialMoments, l.scale, 0, c)[0], a.from(PartialMoments, l.scale, 1, c)[0] = shapeOf(squares/n, cubes/n, fourths/n, 1e-6*a.variance)
	switch l.scale {
	case 0:
		fft.Inverse(image, spectrum, l.radial(highRing))
		a.from(HighVariance, c)[0] = a.meanProduct(l, lanes.Gram([][]float32{image.Re}, l.pixels())[0])
		a.from(MagnitudeMeans, 0, c)[0] = a.unit * takeMagnitude(image)
	case a.scales:
		fft.Inverse(image, spectrum, l.radial(lowRing))
		a.from(MagnitudeMeans, 1+a.scales*a.orientations, c)[0] = a.unit * takeMagnitude(image)
	}
}

// takeMagnitude puts the magnitude in the place of the imaginary part, and returns its mean.
func takeMagnitude(image fft.Plane) float64 {
	lanes.Magnitude(image.Im, image.Complex)
	return vec.Sum(image.Im) / float64(len(image.Im))
}

func (a *analysis) meanProduct(l level, sum float64) float64 {
	return sum * a.unit * a.unit / float64(l.pixels())
}

// measureBands records the statistics of the bands of one scale, among themselves and with their parents.
func (a *analysis) measureBands(l level) {
	var memory fft.Memory
	defer memory.Release()
	count := a.channels * a.orientations
	turned, bands := make([]fft.Plane, a.channels), make([]fft.Plane, count)
	reals, magnitudes := make([][]float32, count), make([][]float32, count)
	for c := range turned {
		turned[c] = l.spectrum(&memory, a.spectra[c], 1, a.orientations-1)
	}
	for i := range bands {
		bands[i] = l.image(&memory)
		reals[i], magnitudes[i] = bands[i].Re, bands[i].Im
	}
	parallel.Spans(count, 1, func(i, _ int) {
		c, k := i/a.orientations, i%a.orientations
		fft.Inverse(bands[i], turned[c], l.radial(bandRing), l.angular(k, a.orientations, true))
		mean := takeMagnitude(bands[i])
		lanes.Affine(magnitudes[i], magnitudes[i], 1, float32(-mean))
		a.from(MagnitudeMeans, 1+l.scale*a.orientations+k, c)[0] = a.unit * mean
		a.autocorrelate(a.from(MagnitudeAutocorrelation, 0, 0, l.scale, k, c), magnitudes[i], bands[i].Columns)
	})
	parallel.Spans(a.channels+2, 1, func(task, _ int) {
		switch {
		case task == a.channels:
			a.record(l, MagnitudeCousins, l.scale, 0, count, lanes.Gram(magnitudes, l.pixels()))
		case task == a.channels+1:
			a.record(l, RealCousins, l.scale, 0, count, lanes.Gram(reals, l.pixels()))
		case l.scale < a.scales-1:
			a.measureParents(l, task, turned[task], reals, magnitudes)
		}
	})
	if l.scale == a.scales-1 {
		a.measureLowShifts(l, reals)
	}
}

// record stores sums of products, which come in columns of a given length, from a column of one
// of a class's matrices on.
func (a *analysis) record(l level, class Class, matrix, firstColumn, rows int, sums []float64) {
	for column := range len(sums) / rows {
		values := a.from(class, 0, firstColumn+column, matrix)
		for row, sum := range sums[column*rows:][:rows] {
			values[row] = a.meanProduct(l, sum)
		}
	}
}

// measureParents correlates all bands of a scale with the next coarser ones of one component.
func (a *analysis) measureParents(l level, c int, turned fft.Plane, reals, magnitudes [][]float32) {
	var memory fft.Memory
	defer memory.Release()
	count := a.orientations
	parents, parts, sizes := make([]fft.Plane, count), make([][]float32, 2*count), make([][]float32, count)
	for k := range parents {
		parents[k] = l.image(&memory)
		parts[k], parts[count+k], sizes[k] = parents[k].Re, parents[k].Im, memory.Floats(l.pixels())
	}
	parallel.Spans(count, 1, func(k, _ int) {
		fft.Inverse(parents[k], turned, l.radial(coarserBand), l.angular(k, count, true))
		lanes.DoublePhase(sizes[k], parents[k].Complex)
	})
	// The parents' magnitudes can keep their means, since those they are multiplied by have none.
	a.record(l, MagnitudeParents, l.scale, c*count, len(magnitudes), lanes.Products(sizes, magnitudes, l.pixels()))
	a.record(l, RealParents, l.scale, 2*c*count, len(reals), lanes.Products(parts, reals, l.pixels()))
}

// measureLowShifts correlates the coarsest bands with shifted copies of the enlarged low residual,
// and those with each other.
func (a *analysis) measureLowShifts(l level, reals [][]float32) {
	var memory fft.Memory
	defer memory.Release()
	// Both differences are the authors': their grey program divides by the residual's own number of pixels.
	step, averagedOver := 1, level{a.width, a.height, a.scales}
	if a.isColor() {
		step, averagedOver = 2, l
	}
	var shifted [][]float32
	for _, spectrum := range a.spectra {
		low := l.band(l.spectrum(&memory, spectrum, 1, 0), false, l.radial(coarserLow)).Real
		for _, shift := range lowShifts {
			shifted = append(shifted, low.ShiftWith(step*shift.dx, step*shift.dy, img.Wrap).Pix)
		}
	}
	a.record(l, RealParents, l.scale, 0, len(reals), lanes.Products(shifted, reals, l.pixels()))
	a.record(averagedOver, RealCousins, a.scales, 0, len(shifted), lanes.Gram(shifted, l.pixels()))
}

// autocorrelate sets dst to the central part of an image's circular autocorrelation, by columns.
//
// It makes two copies with longer rows: one wrapped upwards and padded with zeros, the other wrapped
// sideways. Every lag is then a plain dot product of the two, from different starts.
func (a *analysis) autocorrelate(dst []float64, pixels []float32, width int) {
	var memory fft.Memory
	defer memory.Release()
	side, reach, height := a.neighborhood, a.neighborhood/2, len(pixels)/width
	stride := (width + 2*reach + 7) &^ 7
	tall, wide := memory.Floats((height+reach)*stride), memory.Floats((height+1)*stride)
	for y := range height + reach {
		row := tall[y*stride:][:stride]
		clear(row[copy(row, pixels[(y+reach*(height-1))%height*width:][:width]):])
	}
	for y := range height {
		row, source := wide[y*stride:][:stride], pixels[y*width:][:width]
		for x := copy(row, source[reach*(width-1)%width:]); x < stride; {
			x += copy(row[x:], source)
		}
	}
	clear(wide[height*stride:])
	above, beside := make([][]float32, reach+1), make([][]float32, side)
	for dy := range above {
		above[dy] = tall[(reach-dy)*stride:]
	}
	for x := range beside {
		beside[x] = wide[x:]
	}
	for i, sum := range lanes.Products(above, beside, height*stride) {
		place := i%side*side + reach + i/side
		dst[place] = sum * a.unit * a.unit / float64(len(pixels))
		dst[side*side-1-place] = dst[place]
	}
}
