package stats

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

// With two groups and two coefficients, the fit is each group's own proportion.
func TestBinomialFitOfTwoGroupsHasAClosedForm(t *testing.T) {
	design, successes, trials := [][]float64{{1, 1}, {0, 1}}, []float64{3, 15}, []float64{10, 20}
	z := distuv.UnitNormal.Quantile
	density := func(p float64) float64 { return distuv.UnitNormal.Prob(z(p)) }
	for _, c := range []struct {
		link      link
		slope, se float64
	}{
		{logitLink, math.Log(7), math.Sqrt(1./3 + 1./7 + 1./15 + 1./5)},
		{probitLink, z(0.75) - z(0.3), math.Hypot(math.Sqrt(0.3*0.7/10)/density(0.3), math.Sqrt(0.75*0.25/20)/density(0.75))},
	} {
		fit, err := fitBinomial(design, successes, trials, c.link)
		if err != nil {
			t.Fatal(err)
		}
		likelihood := distuv.Binomial{N: 10, P: 0.3}.LogProb(3) + distuv.Binomial{N: 20, P: 0.75}.LogProb(15)
		if math.Abs(fit.coefficients[1]-c.slope)+math.Abs(fit.covariance.se(only(1, 2))-c.se)+math.Abs(fit.logLikelihood-likelihood) > 1e-11 {
			t.Errorf("got %v, want a slope of %v ± %v and a log likelihood of %v", fit, c.slope, c.se, likelihood)
		}
	}
}

func TestSeparationIsFoundAndOverlapIsNot(t *testing.T) {
	ones := []float64{1, 1, 1, 1, 1, 1}
	for _, l := range []link{logitLink, probitLink} {
		for _, c := range []struct {
			x, y []float64
			want error
		}{
			{[]float64{1, 2, 3, 4, 5, 6}, []float64{0, 0, 0, 1, 1, 1}, errSeparation},
			{[]float64{1, 2, 3, 3, 5, 6}, []float64{0, 0, 0, 1, 1, 1}, errSeparation},
			{[]float64{0, 0, 0, 0, 1, 1}, []float64{0, 1, 0, 1, 1, 1}, errSeparation},
			{[]float64{1, 2, 3, 3.0001, 5, 600}, []float64{0, 0, 0, 1, 1, 1}, errSeparation},
			{[]float64{1, 2, 3, 4, 5, 6}, ones, errSeparation},
			{[]float64{1, 2, 3, 4, 5, 6}, []float64{0, 0, 1, 0, 1, 1}, nil},
			{[]float64{-900, 2, 3, 3.01, 5, 900}, []float64{0, 0, 1, 0, 1, 1}, nil},
			{ones, []float64{0, 0, 1, 0, 1, 1}, redundantColumn(1)},
		} {
			if _, err := fitBinomial([][]float64{ones, c.x}, c.y, ones, l); !errors.Is(err, c.want) {
				t.Errorf("%v against %v: got %v, want %v", c.y, c.x, err, c.want)
			}
		}
	}
}
