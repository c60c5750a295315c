package stats

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// gonum takes the upper tails of the normal and F distributions as 1 − CDF, which loses small p values.

func normalTail(z float64) float64 { return distuv.UnitNormal.CDF(-z) }

func fTail(f, df1, df2 float64) float64 {
	if math.IsNaN(f) {
		return f
	}
	return mathext.RegIncBeta(df2/2, df1/2, df2/(df2+df1*f))
}

func chiSquareTail(x, df float64) float64 { return distuv.ChiSquared{K: df}.Survival(x) }

// studentsT is the normal distribution when df is infinite.
func studentsT(df float64) interface {
	distuv.Quantiler
	CDF(float64) float64
} {
	if math.IsInf(df, 1) {
		return distuv.UnitNormal
	}
	return distuv.StudentsT{Sigma: 1, Nu: df}
}

// tails are the chances of a statistic at most and at least as large as the one observed.
type tails struct{ atMost, atLeast float64 }

func tTails(t, df float64) tails {
	if math.IsNaN(t) {
		return tails{t, t}
	}
	return tails{studentsT(df).CDF(t), studentsT(df).CDF(-t)}
}

// p is the tail that was asked for, or else twice the smaller.
func (s settings) p(t tails) float64 {
	switch {
	case s.has("Greater"):
		return t.atLeast
	case s.has("Less"):
		return t.atMost
	}
	return min(1, 2*t.atMost, 2*t.atLeast)
}

// reach is the number of standard errors from an estimate to either end of its interval.
func (s settings) reach(df float64) float64 { return -studentsT(df).Quantile(s.centralLevels()[0]) }

// normalMargin is half the width of the interval of a normally distributed estimate.
func (s settings) normalMargin(standardError float64) float64 {
	return s.reach(math.Inf(1)) * standardError
}

// centralLevels are the quantiles at the ends of an interval.
func (s settings) centralLevels() [2]float64 {
	return [2]float64{(1 - s.confidence) / 2, (1 + s.confidence) / 2}
}

// legendre gives the points and weights that integrate a smooth function from 0 to 1.
var legendre = sync.OnceValues(func() (at, weights []float64) {
	at, weights = make([]float64, 64), make([]float64, 64)
	quad.Legendre{}.FixedLocations(at, weights, 0, 1)
	return at, weights
})

// noncentrality returns the interval for the noncentrality of a t distribution, given one draw t.
// Its ends are quantiles of t·S − Z, where Z is normal and S² is χ²/df. gonum's NoncentralT
// turns to a rough approximation for large t, which reliable effects often reach.
//
// Reference: Steiger and Fouladi (1997), in What if there were no significance tests?, 221–257.
func (s settings) noncentrality(t, df float64) (low, high float64) {
	if t < 0 {
		low, high = s.noncentrality(-t, df)
		return -high, -low
	}
	const far = 8.5 // standard deviations beyond which nothing is left
	t = max(t, 1e-100)
	least, most := max(0, 1-far/math.Sqrt(2*df)-1/df), 1+far/math.Sqrt(df)
	scaled := distuv.Chi{K: df}
	logPeak := scaled.LogProb(math.Sqrt(df)) + math.Log(df)/2
	at, weights := legendre()
	// above gives P(t·S − Z > delta) and its density. Only a band of S leaves that in doubt.
	above := func(delta float64) (chance, density float64) {
		from, to := min(max((delta-far)/t, least), most), min(max((delta+far)/t, least), most)
		chance = chiSquareTail(df*to*to, df)
		for i := range at {
			v := from + at[i]*(to-from)
			mass := weights[i] * (to - from) * math.Exp(logPeak+(df-1)*math.Log(max(v, 1e-300))-df*(v-1)*(v+1)/2)
			chance += mass * distuv.UnitNormal.CDF(t*v-delta)
			density += mass * distuv.UnitNormal.Prob(t*v-delta)
		}
		return chance, density
	}
	// Newton's method, which halves the bracket whenever it would leave it.
	solve := func(wanted float64) float64 {
		below, beyond, delta := t*least-far, t*most+far, t
		for range 100 {
			chance, density := above(delta)
			step := (chance - wanted) / density
			if math.Abs(step) < 1e-9*(1+math.Abs(delta)) {
				return delta + step
			}
			if step > 0 {
				below = delta
			} else {
				beyond = delta
			}
			if delta += step; !(delta > below && delta < beyond) {
				delta = (below + beyond) / 2
			}
		}
		return delta
	}
	levels := s.centralLevels()
	return solve(levels[1]), solve(levels[0])
}
