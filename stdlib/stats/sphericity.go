package stats

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A sphericityResult tells how far some contrasts are from being independent and equally variable.
type sphericityResult struct {
	contrasts      int
	epsilon        float64
	w, chi2, df, p float64 // Mauchly's test
}

// sphericity takes the residuals of orthonormal contrasts among that many conditions. With S their
// covariance and q their number, ε = tr(S)² / (q·tr(S²)) and W = det(S) / (tr(S)/q)^q.
func sphericity(residuals [][]float64, errorDF float64, conditions int) sphericityResult {
	missing := math.NaN()
	r := sphericityResult{len(residuals), 1, missing, missing, missing, missing}
	if len(residuals) == 1 {
		return r
	}
	vectors := residuals
	if len(residuals) > len(residuals[0]) { // the subjects' products are fewer, and have the same traces
		vectors = zeroLists(len(residuals[0]), len(residuals))
		for contrast, scores := range residuals {
			for subject, score := range scores {
				vectors[subject][contrast] = score
			}
		}
	}
	products := mat.NewSymDense(len(vectors), nil)
	for i, a := range vectors {
		for j, b := range vectors[:i+1] {
			products.SetSym(j, i, floats.Dot(a, b))
		}
	}
	q, trace := float64(len(residuals)), products.Trace()
	r.epsilon = min(1, math.Pow(trace/products.Norm(2), 2)/q)

	var factors mat.Cholesky
	if errorDF < q || trace == 0 || !factors.Factorize(products) || factors.Cond() > 1e13 {
		return r
	}
	logW := min(0, factors.LogDet()-q*math.Log(trace/q))
	n := errorDF - (2*q*q+q+2)/(6*q)
	r.w, r.chi2, r.df = math.Exp(logW), math.Abs(n*logW), q*(q+1)/2-1
	// The second term of the series for p, in the form that R gives it.
	weight := (q + 2) * (q - 1) * (q - 2) * (2*q*q*q + 6*q*q + 3*float64(conditions) + 2) / (288 * n * n * q * q)
	first := chiSquareTail(r.chi2, r.df)
	r.p = min(1, first+weight*(chiSquareTail(r.chi2, r.df+4)-first))
	return r
}

func (r sphericityResult) cells(f, df1, df2 float64) []cell {
	if missing := math.NaN(); math.IsNaN(f) {
		r = sphericityResult{r.contrasts, missing, missing, missing, missing, missing}
	}
	return []cell{
		{"epsilon", r.epsilon}, {"p_gg", fTail(f, r.epsilon*df1, r.epsilon*df2)},
		{"mauchly_w", r.w}, {"mauchly_chi2", r.chi2}, {"mauchly_df", r.df}, {"mauchly_p", r.p},
	}
}

func (r sphericityResult) remark() string {
	if r.contrasts == 1 {
		return ""
	}
	remark := apaValue("Greenhouse–Geisser ε", r.epsilon, apaFraction)
	if !math.IsNaN(r.p) {
		remark += " (Mauchly’s " + apaTest("χ²", r.chi2, r.df) + ", " + apaP(r.p) + ")"
	}
	return remark
}
