package stats

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"
)

// A link gives the log of the probability of a success at a value of the linear predictor, its
// slope, and minus its curvature. By symmetry, those of a failure are at minus that value.
type link func(eta float64) (logP, slope, bend float64)

func logitLink(eta float64) (logP, slope, bend float64) {
	odds := math.Exp(-math.Abs(eta))
	likely, unlikely := 1/(1+odds), odds/(1+odds)
	if eta < 0 {
		return eta - math.Log1p(odds), likely, likely * unlikely
	}
	return -math.Log1p(odds), unlikely, likely * unlikely
}

func probitLink(eta float64) (logP, slope, bend float64) {
	switch normal := distuv.UnitNormal; {
	case eta > 0:
		logP = math.Log1p(-normal.CDF(-eta))
	case eta > -37:
		logP = math.Log(normal.CDF(eta))
	default: // the probability underflows, so use the series for Mills' ratio
		u := 1 / (eta * eta)
		logP = normal.LogProb(eta) - math.Log(-eta) + math.Log1p(-u*(1-3*u*(1-5*u*(1-7*u))))
	}
	slope = math.Exp(distuv.UnitNormal.LogProb(eta) - logP)
	return logP, slope, slope * (slope + eta)
}

func (l link) probability(eta float64) float64 {
	logP, _, _ := l(eta)
	return math.Exp(logP)
}

var errSeparation = errors.New("the predictors separate successes from failures perfectly in some or all rows, so no finite estimate is best")

// A binomialFit is a generalised linear model for counts of successes.
type binomialFit struct {
	coefficients  []float64
	covariance    covariance // from the expected information, as in R's glm
	logLikelihood float64    // with the binomial coefficients
}

// fitBinomial maximises the likelihood by Newton's method. The design is a list of columns, with
// one of ones if there is an intercept. It may fail with errSeparation or a [redundantColumn].
func fitBinomial(design [][]float64, successes, trials []float64, l link) (binomialFit, error) {
	constant := 0.0
	for i, n := range trials {
		if k := successes[i]; k > 0 && k < n {
			constant += combin.LogGeneralizedBinomial(n, k)
		}
	}
	b, err := basisOf(design)
	if err != nil {
		return binomialFit{}, err
	}
	problem := binomialProblem{b.axes, successes, trials, l}
	best, settled := problem.maximise()
	if !settled || problem.separated(design, best.eta) {
		return binomialFit{}, errSeparation
	}
	var factors mat.Cholesky
	var root mat.TriDense
	if !factors.Factorize(problem.information(best.expected)) || root.InverseTri(factors.RawU()) != nil {
		return binomialFit{}, errSeparation
	}
	fit := binomialFit{coefficients: b.coefficients(best.along), logLikelihood: best.logLikelihood + constant}
	for i := range design {
		fit.covariance = append(fit.covariance, b.coefficients(mat.Col(nil, i, &root)))
	}
	return fit, nil
}

// A binomialProblem is posed on orthonormal axes, which makes it blind to units and offsets.
type binomialProblem struct {
	axes              [][]float64
	successes, trials []float64
	link              link
}

// A binomialPoint is the likelihood at some amounts along the axes, and each row's derivatives.
type binomialPoint struct {
	along                          []float64
	logLikelihood                  float64
	eta, score, observed, expected []float64
}

func (p binomialProblem) at(along []float64) binomialPoint {
	n := len(p.trials)
	point := binomialPoint{along, 0, make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)}
	for i, axis := range p.axes {
		floats.AddScaled(point.eta, along[i], axis)
	}
	for i, eta := range point.eta {
		yes, no := p.successes[i], p.trials[i]-p.successes[i]
		logYes, slopeYes, bendYes := p.link(eta)
		logNo, slopeNo, bendNo := p.link(-eta)
		point.logLikelihood += yes*logYes + no*logNo
		point.score[i] = yes*slopeYes - no*slopeNo
		point.observed[i] = yes*bendYes + no*bendNo
		point.expected[i] = p.trials[i] * slopeYes * slopeNo
	}
	return point
}

func (p binomialProblem) information(weights []float64) *mat.SymDense {
	information := mat.NewSymDense(len(p.axes), nil)
	weighted := make([]float64, len(weights))
	for i, axis := range p.axes {
		floats.MulTo(weighted, axis, weights)
		for j := range i + 1 {
			information.SetSym(j, i, floats.Dot(weighted, p.axes[j]))
		}
	}
	return information
}

func (p binomialProblem) maximise() (best binomialPoint, settled bool) {
	const iterations, halvings, smallGain = 200, 40, 1e-12
	k := len(p.axes)
	best = p.at(make([]float64, k))
	for range iterations {
		gradient, step := mat.NewVecDense(k, nil), mat.NewVecDense(k, nil)
		for i, axis := range p.axes {
			gradient.SetVec(i, floats.Dot(axis, best.score))
		}
		var factors mat.Cholesky
		if !factors.Factorize(p.information(best.observed)) || factors.SolveVecTo(step, gradient) != nil {
			return best, false
		}
		for halving := range halvings {
			next := p.at(floats.AddScaledTo(make([]float64, k), best.along, math.Ldexp(1, -halving), step.RawVector().Data))
			// The last gains are smaller than the rounding error of the sum.
			if next.logLikelihood >= best.logLikelihood*(1+1e-10) {
				best = next
				break
			}
		}
		if mat.Dot(gradient, step) < smallGain {
			return best, true
		}
	}
	return best, false
}

// separated reports whether some coefficient rests only on rows that are fitted with certainty,
// and so could grow for ever.
func (p binomialProblem) separated(design [][]float64, eta []float64) bool {
	const certain = 1e-9
	doubtful := make([][]float64, len(design))
	for row, n := range p.trials {
		if k := p.successes[row]; k == 0 && p.link.probability(eta[row]) < certain || k == n && p.link.probability(-eta[row]) < certain {
			continue
		}
		for i, column := range design {
			doubtful[i] = append(doubtful[i], column[row])
		}
	}
	if len(doubtful[0]) == len(eta) {
		return false
	}
	_, err := basisOf(doubtful)
	return err != nil
}
