package stats

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

var bootstrapOptions = []string{"BCa", "Draws", "Seed"}

func tTest(name string, options ...string) analysis {
	return comparing(name, slices.Concat(options, []string{"Confidence", "Bootstrapped"}, bootstrapOptions)...)
}

// OneSampleT tests whether the mean of column y differs from mu:
//
//	t = (mean − mu) / (sd / √n), on n − 1 degrees of freedom.
//
// The result has n, the difference mean − mu with its interval from low to high, t, df, p, and
// Cohen's d = (mean − mu) / sd with its interval d_low to d_high, from the noncentral t distribution.
//
// Reference: Student (1908), Biometrika 6, 1–25.
func OneSampleT(data *table.Table, y string, mu float64, options ...Option) (*Result, error) {
	return tTest("OneSampleT").oneSample(data, y, mu, options, func(s settings, x samples) (outcome, error) {
		return s.differencesT(x, "d")
	})
}

// PairedT tests whether the mean of column y differs between two levels, a and b, of the column
// within. Rows are paired by subject, in any order. With D the n differences a − b,
//
//	t = mean(D) / (sd(D) / √n), on n − 1 degrees of freedom.
//
// The result has a, b and the columns of [OneSampleT], with two effect sizes:
// dz = mean(D) / sd(D), which has the interval, and d = mean(D) / √((sd(a)² + sd(b)²) / 2), which is
// comparable with that of two groups. Level a is the one that sorts first, unless the option
// [Against] chooses b. A subject's rows at one level are averaged, and incomplete pairs are dropped.
func PairedT(data *table.Table, y, within, subject string, options ...Option) (*Result, error) {
	return tTest("PairedT").paired(data, y, within, subject, options, settings.pairedT)
}

func (s settings) pairedT(x samples) (outcome, error) {
	o, err := s.differencesT(x, "dz")
	o.sizes = slices.Insert(o.sizes, 0, cell{"d", x.meanDifference() / x.pooledSD()})
	return o, err
}

// differencesT tests a − b against zero. The effect size of that name is their mean / sd.
func (s settings) differencesT(x samples, size string) (outcome, error) {
	differences, n := x.differences(), float64(len(x.a))
	mean, sd := summary.Mean(differences), summary.SD(differences)
	if summary.Negligible(sd, x.largest()) || sd <= x.noise {
		return outcome{}, errors.New("the differences do not vary, so t is not defined")
	}
	o, err := s.tOutcome(mean, sd/math.Sqrt(n), n-1, differences, nil)
	s.addEffectSize(&o, size, mean/sd, n, n-1)
	return o, err
}

// TwoGroupT tests whether the mean of column y differs between two independent groups, the levels
// a and b of the column between. It is Welch's test,
//
//	t = (mean(a) − mean(b)) / √(sd(a)²/n_a + sd(b)²/n_b),
//
// on Satterthwaite's degrees of freedom, or with [EqualVariance] Student's, on n_a + n_b − 2.
// The result has a, b, n_a, n_b, the difference with its interval from low to high, t, df, p,
// Cohen's d (the difference over the pooled sd) with an interval that takes the variances to be
// equal, and Hedges' g, which is d without its bias. Level a is the one that sorts first, unless the
// option [Against] chooses b.
//
// Reference: Welch (1947), Biometrika 34, 28–35.
func TwoGroupT(data *table.Table, y, between string, options ...Option) (*Result, error) {
	return tTest("TwoGroupT", "EqualVariance").unpaired(data, y, between, options, settings.twoGroupT)
}

func (s settings) twoGroupT(x samples) (outcome, error) {
	na, nb := float64(len(x.a)), float64(len(x.b))
	difference, pooled := x.meanDifference(), x.pooledSD()
	if pooled <= x.noise {
		return outcome{}, errors.New("neither group varies, so t is not defined")
	}
	se, df := pooled*math.Sqrt(1/na+1/nb), na+nb-2
	if !s.has("EqualVariance") {
		seA, seB := summary.SEM(x.a), summary.SEM(x.b)
		se = math.Hypot(seA, seB)
		df = 1 / (math.Pow(seA/se, 4)/(na-1) + math.Pow(seB/se, 4)/(nb-1))
	}
	o, err := s.tOutcome(difference, se, df, x.a, x.b)
	s.addEffectSize(&o, "d", difference/pooled, na*nb/(na+nb), na+nb-2)
	o.sizes = append(o.sizes, cell{"g", difference / pooled * (1 - 3/(4*(na+nb)-9))})
	return o, err
}

func (x samples) differences() []float64 { return floats.SubTo(make([]float64, len(x.a)), x.a, x.b) }

func (x samples) meanDifference() float64 {
	return summary.Mean(minus(x.a, x.a[0])) - summary.Mean(minus(x.b, x.a[0]))
}

func (x samples) largest() float64 {
	return max(floats.Norm(x.a, math.Inf(1)), floats.Norm(x.b, math.Inf(1)))
}

func (x samples) pooledSD() float64 {
	dfA, dfB := float64(len(x.a)-1), float64(len(x.b)-1)
	return math.Hypot(summary.SD(x.a)*math.Sqrt(dfA), summary.SD(x.b)*math.Sqrt(dfB)) / math.Sqrt(dfA+dfB)
}

// tOutcome reports a difference, which is the mean of a less that of any b.
func (s settings) tOutcome(difference, se, df float64, a, b []float64) (o outcome, err error) {
	margin, kind := se*s.reach(df), ""
	low, high := difference-margin, difference+margin
	if s.has("Bootstrapped") {
		low, high, err = s.bootstrapDifference(*chosen[*context.Context](s, "Bootstrapped", nil), a, b)
		kind = s.bootstrapKind()
	} else if slices.ContainsFunc(bootstrapOptions, s.has) {
		err = errors.New("the options BCa, Draws and Seed need Bootstrapped")
	}
	t := difference / se
	return outcome{
		cells:  []cell{{"difference", difference}, {"low", low}, {"high", high}, {"t", t}, {"df", df}},
		p:      s.p(tTails(t, df)),
		before: []string{apaValue("difference", difference, apaMeasure), kind + s.apaInterval(low, high, apaMeasure), apaTest(italic("t"), t, df)},
	}, err
}

// addEffectSize adds a standardised difference, which times √n has a noncentral t distribution.
func (s settings) addEffectSize(o *outcome, name string, size, n, df float64) {
	low, high := s.noncentrality(size*math.Sqrt(n), df)
	low, high = low/math.Sqrt(n), high/math.Sqrt(n)
	o.sizes = []cell{{name, size}, {name + "_low", low}, {name + "_high", high}}
	o.after = []string{apaValue(italic(name), size, apaNumber), s.apaInterval(low, high, apaNumber)}
}
