package bayes

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/summary"
)

// A spread is a normal prior on a setting, cut off at two bounds.
type spread struct{ center, sd, low, high float64 }

// The priors of the noise's logarithm and of the warp's power.
var (
	lossNoise = spread{math.Log(0.01), 4, math.Log(leastNoise), math.Log(10)}
	lossPower = spread{1, 0.25, -1, 3}
	lifeNoise = spread{math.Log(0.01), 2, math.Log(1e-3), math.Log(10)}
	unwarped  = spread{1, 1, 1, 1}
)

// leastNoise keeps the correlations of points that nearly coincide positive definite.
const leastNoise = 1e-9

// The logarithms of the lengths scatter about their mean, which itself is known only roughly. So with
// few trials all variables count alike, and a variable stands out only as the trials show that it does.
const (
	lengthScatter, lengthDoubt = 1, 1
	usualLength                = 0.4 // times the root of the number of variables, as distances grow
	shortest, longest          = 0.01, 100.0
)

// warp is the power transformation of Yeo and Johnson (2000), with the logarithm of its derivative.
func warp(y, power float64) (warped, logSlope float64) {
	sign, log := 1.0, math.Log1p(math.Abs(y))
	if y < 0 {
		sign, power = -1, 2-power
	}
	if power == 0 {
		return sign * log, -log
	}
	return sign * math.Expm1(power*log) / power, (power - 1) * log
}

// standardise goes by the median and quartiles, which a few dreadful losses do not move. They must not be all alike.
func standardise(losses []float64) []float64 {
	y := slices.Clone(losses)
	largest := floats.Norm(y, math.Inf(1))
	for i := range y {
		y[i] /= largest // or differences might overflow
	}
	quantile := func(p float64) float64 { return summary.Quantile(slices.Clone(y), p) }
	middle, width := quantile(0.5), quantile(0.75)-quantile(0.25)
	if width < 1e-300 || summary.Negligible(width, middle) {
		width = floats.Max(y) - floats.Min(y)
	}
	for i := range y {
		y[i] = min(max((y[i]-middle)/width, -1e12), 1e12)
	}
	return y
}

// A fit finds the settings of a process: the logarithm of each axis's length, that of the noise, and the
// warp's power. The mean and the variance that are best for those have closed forms.
type fit struct {
	owners       []int
	x            [][]float64
	y            []float64
	noise, power spread

	system            *system
	pulls, pulledRows matrix
}

func newFit(axes Axes, x [][]float64, y []float64, noise, power spread) *fit {
	owners := axes.owners()
	return &fit{
		owners: owners, x: x, y: y, noise: noise, power: power,
		system: newSystem(len(x), len(owners)), pulls: dense.New[float64](len(x), len(x)), pulledRows: dense.New[float64](len(x), len(owners)),
	}
}

// solve returns the most probable process.
func (f *fit) solve(ctx context.Context) *process {
	axes := f.owners[len(f.owners)-1] + 1
	each := func(length, noise, power float64) []float64 {
		return append(slices.Repeat([]float64{math.Log(length)}, axes), noise, power)
	}
	settings := each(usualLength*math.Sqrt(float64(axes)), f.noise.center, f.power.center)
	const steps, tolerance = 40, 1e-2
	descend(ctx, settings, each(shortest, f.noise.low, f.power.low), each(longest, f.noise.high, f.power.high), steps, tolerance,
		func(settings, gradient []float64) float64 {
			return f.surprise(settings, gradient) + f.penalty(settings, gradient)
		})
	p, _ := f.at(settings)
	p.columns = dense.Transposed[float64](p.points)
	return p
}

// at returns a process without its columns, which lasts until the next call, and the logarithm of the warp's Jacobian.
func (f *fit) at(settings []float64) (p *process, logJacobian float64) {
	n, last := len(f.x), len(settings)-1
	p = &process{system: f.system, x: f.x, y: make([]float64, n), noise: slices.Repeat([]float64{math.Exp(settings[last-1])}, n)}
	for _, owner := range f.owners {
		p.lengths = append(p.lengths, math.Exp(settings[owner]))
	}
	for i, y := range f.y {
		warped, logSlope := warp(y, settings[last])
		p.y[i], logJacobian = warped, logJacobian+logSlope
	}
	p.set(f.x, p.lengths, p.noise)
	shares := p.solve(slices.Repeat([]float64{1}, n))
	p.mean = dense.Dot(shares, p.y) / floats.Sum(shares)
	residuals := shifted(p.y, -p.mean)
	p.weights = p.solve(residuals)
	p.variance = dense.Dot(residuals, p.weights) / float64(n)
	return p, logJacobian
}

// surprise returns minus the log marginal likelihood of the observations, and sets its gradient.
func (f *fit) surprise(settings, gradient []float64) float64 {
	p, logJacobian := f.at(settings)
	last := len(settings) - 1
	surprise := float64(len(f.x))/2*(math.Log(2*math.Pi*p.variance)+1) - logJacobian
	clear(gradient)
	// A change in A counts by half of A⁻¹ − weights·weightsᵀ/variance.
	dense.Mul(endless, f.pulls, p.whitener, p.whitener, dense.TransposeA|dense.Lower)
	for i, y := range f.y {
		surprise += math.Log(p.factor.Row(i)[i])
		row, slopes, share := f.pulls.Row(i), p.slopes.Row(i), p.weights[i]/p.variance
		for j := range i {
			row[j] = (row[j] - share*p.weights[j]) * slopes[j]
			f.pulls.Values[j*f.pulls.Stride+i] = row[j]
		}
		gradient[last-1] += (row[i] - share*p.weights[i]) * p.noise[i] / 2
		row[i] = 0

		const step = 1e-5
		above, slopeAbove := warp(y, settings[last]+step)
		below, slopeBelow := warp(y, settings[last]-step)
		gradient[last] += (share*(above-below) - (slopeAbove - slopeBelow)) / (2 * step)
	}
	dense.Mul(endless, f.pulledRows, f.pulls, p.points, 0)
	for i := range f.x {
		total, pulled := floats.Sum(f.pulls.Row(i)), f.pulledRows.Row(i)
		for c, z := range p.points.Row(i) {
			gradient[f.owners[c]] -= 2 * z * (z*total - pulled[c])
		}
	}
	return surprise
}

// penalty returns minus the log prior of the settings, up to a constant, and adds its gradient.
func (f *fit) penalty(settings, gradient []float64) (penalty float64) {
	pull := func(offset, sd float64) float64 {
		penalty += offset * offset / (2 * sd * sd)
		return offset / (sd * sd)
	}
	axes := len(settings) - 2
	count := float64(axes)
	mean := floats.Sum(settings[:axes]) / count
	shared := pull(mean-math.Log(usualLength*math.Sqrt(count)), lengthDoubt) / count
	for i, length := range settings[:axes] {
		gradient[i] += shared + pull(length-mean, lengthScatter)
	}
	for i, s := range []spread{f.noise, f.power} {
		gradient[axes+i] += pull(settings[axes+i]-s.center, s.sd)
	}
	return penalty
}
