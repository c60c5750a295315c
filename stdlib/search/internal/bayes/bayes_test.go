package bayes

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*max(1, math.Abs(want))) {
		t.Errorf("%s is %v, not %v", what, got, want)
	}
}

func wantGradient(t *testing.T, what string, at []float64, f func(x, gradient []float64) float64) {
	t.Helper()
	got := make([]float64, len(at))
	f(at, got)
	value := func(x []float64) float64 { return f(x, make([]float64, len(x))) }
	for i, want := range fd.Gradient(nil, value, at, &fd.Settings{Formula: fd.Central, Step: 1e-5}) {
		near(t, what, got[i], want, 1e-4)
	}
}

func cube(sides int) Axes { return slices.Repeat(Axes{{High: 1}}, sides) }

func TestProcessAgreesWithScikitLearn(t *testing.T) {
	var want struct {
		X, New                        [][]float64
		Y, Settings, Means, Variances []float64
		Likelihood                    float64
	}
	if err := wholefile.ReadJSON("testdata/reference.json", &want); err != nil {
		t.Fatal(err)
	}
	f := newFit(cube(3), want.X, want.Y, lossNoise, lossPower)
	near(t, "the log marginal likelihood", -f.surprise(want.Settings, make([]float64, 5)), want.Likelihood, 1e-7)
	fitted, _ := f.at(want.Settings)
	p := fitted.given(fitted.x, fitted.y, fitted.noise)
	for i, b := range p.predict(want.New) {
		near(t, "the mean", b.mean, want.Means[i], 1e-10)
		near(t, "the variance", b.variance, want.Variances[i], 1e-10)
	}
}

var motley = Axes{{Low: 1e-3, High: 1, Log: true}, {High: 2, Whole: true, Unordered: true}, {Low: 1, High: 40, Whole: true, Log: true}, {Low: -1, High: 1}}

// motleyTrials are noisy, and some are dead or under way.
func motleyTrials(random *rand.Rand, count int) (trials []Trial) {
	for i := range count {
		p := motley.draw(random)
		trials = append(trials, Trial{p, math.Exp(math.Sin(math.Log(p[0]))+p[1]*p[3]) + 0.2*random.NormFloat64(), i%9 == 0})
		if p[2] > 20 {
			trials[i].Loss = math.NaN()
		}
	}
	return trials
}

func TestGradientsAgreeWithDifferences(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{12, 30, 100} {
		promise, _ := newPromise(t.Context(), motley, motleyTrials(random, count))
		f := newFit(motley, promise[0].x, promise[0].y, lossNoise, lossPower)
		settings := []float64{-1, 0.3, -0.5, 1, -3, 3 * random.Float64()}
		wantGradient(t, "the likelihood's slope", settings, f.surprise)
		wantGradient(t, "the prior's slope", settings, f.penalty)
		for range 5 {
			x := motley.features(motley.draw(random))
			wantGradient(t, "the promise's slope", x, promise.at)
			near(t, "the promise of one point", promise.at(x, make([]float64, len(x))), promise.of([][]float64{x})[0], 1e-6)
		}
	}
}

func TestFitRecoversLengthsAndNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	x, y, draws := make([][]float64, 200), make([]float64, 200), make([]float64, 200)
	for i := range x {
		x[i], draws[i] = cube(3).features(cube(3).draw(random)), random.NormFloat64()
	}
	lengths, truth := []float64{0.2, 0.8, 100}, newSystem(len(x), 3)
	truth.set(x, lengths, slices.Repeat([]float64{0.01}, len(x)))
	for i := range y {
		y[i] = floats.Dot(truth.factor.Row(i)[:i+1], draws[:i+1])
	}
	p := newFit(cube(3), x, y, lossNoise, lossPower).solve(t.Context())
	near(t, "the first length's error", math.Log(p.lengths[0]/lengths[0]), 0, 0.3)
	near(t, "the second length's error", math.Log(p.lengths[1]/lengths[1]), 0, 0.3)
	near(t, "the noise's error", math.Log(p.noise[0]*p.variance/0.01), 0, 0.4)
	if p.lengths[2] < 5 {
		t.Errorf("an axis that does not matter has the length %v", p.lengths[2])
	}
}

func TestImprovementAgreesWithItsDefinition(t *testing.T) {
	for mean, want := range map[float64]float64{0: 0.398942, -1: 1.083315} {
		worth, _, _ := logImprovement(belief{mean, 1}, 0)
		near(t, "the tabulated improvement", math.Exp(worth), want, 1e-6)
	}
	random, sum := rand.New(rand.NewPCG(5, 6)), 0.0
	for range 1_000_000 {
		sum += max(0.2-(0.7+1.5*random.NormFloat64()), 0) / 1e6
	}
	worth, _, _ := logImprovement(belief{0.7, 1.5 * 1.5}, 0.2)
	near(t, "the improvement by Monte Carlo", math.Exp(worth), sum, 3e-3)

	// With the density at the best taken out, the integral does not underflow.
	for _, above := range []float64{3, 24.9, 25.1, 1000} {
		rest := quad.Fixed(func(gain float64) float64 { return gain * math.Exp(-gain*above-gain*gain/2) }, 0, 50/above, 200, nil, 0)
		worth, _, _ := logImprovement(belief{above, 1}, 0)
		near(t, "the improvement far in the tail", worth-distuv.UnitNormal.LogProb(above), math.Log(rest), 1e-8)
		wantGradient(t, "the improvement's slope", []float64{above, 1}, func(x, gradient []float64) (worth float64) {
			worth, gradient[0], gradient[1] = improving(0, 0.3)(belief{x[0], x[1]})
			return worth
		})
	}
}

func TestDescentStopsAtABound(t *testing.T) {
	x := []float64{-1.2, 1}
	descend(t.Context(), x, []float64{-2, -2}, []float64{0.5, 2}, 200, 1e-12, func(x, gradient []float64) float64 {
		valley := x[1] - x[0]*x[0]
		gradient[0], gradient[1] = -400*valley*x[0]-2*(1-x[0]), 200*valley
		return 100*valley*valley + (1-x[0])*(1-x[0])
	})
	near(t, "the distance from Rosenbrock's least value in the box", floats.Distance(x, []float64{0.5, 0.25}, 2), 0, 1e-5)
}

func TestTheChosenPointIsBetterThanManyAtRandom(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 5 {
		trials := motleyTrials(random, 30)
		chosen, _ := Chooser{Axes: motley}.Next(t.Context(), trials)
		x := [][]float64{motley.features(chosen)}
		for range 20_000 {
			x = append(x, motley.features(motley.draw(random)))
		}
		promise, _ := newPromise(t.Context(), motley, trials)
		if worths := promise.of(x); worths[0] < floats.Max(worths)-0.05 {
			t.Errorf("%v promises %v, and another point %v", chosen, worths[0], floats.Max(worths))
		}
	}
}

func TestPointsUnderWayAreKeptApart(t *testing.T) {
	c, trials := Chooser{Axes: cube(3), Starts: 12}, []Trial{}
	for i := range 18 {
		p, _ := c.Next(t.Context(), trials)
		for _, other := range trials {
			if floats.Distance(p, other.Point, 2) < 0.03 {
				t.Errorf("trial %d at %v is beside %+v", i, p, other)
			}
		}
		trials = append(trials, Trial{p, math.Sin(5*p[0]) + math.Cos(4*p[1]) + p[2], i >= c.Starts})
	}
	for axis := range 3 {
		parts := map[int]bool{}
		for _, trial := range trials[:c.Starts] {
			parts[int(trial.Point[axis]*12)] = true
		}
		if len(parts) != c.Starts {
			t.Errorf("the starts cover %d parts of axis %d", len(parts), axis)
		}
	}
}
