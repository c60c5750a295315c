package stats

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// RepeatedANOVA tests whether the mean of column y differs among the k levels of the column within,
// each measured once in each of n subjects:
//
//	F = (SS_effect / df1) / (SS_error / df2), with df1 = k − 1 and df2 = (k − 1)(n − 1).
//
// The result has n, F, df1, df2, p without correction for sphericity, and two effect sizes:
// eta2_partial = SS_effect / (SS_effect + SS_error), and eta2_general, whose denominator also holds
// SS_subjects. Subjects who lack a level are dropped and counted. It is an error for a subject to
// have two rows at one level.
func RepeatedANOVA(data *table.Table, y, within, subject string, options ...Option) (*Result, error) {
	return analysis{name: "RepeatedANOVA"}.run(data, options, func(data *table.Table, _ settings) (*table.Table, error) {
		c, err := withinSubjects(data, y, within, subject)
		if err != nil {
			return nil, err
		}
		scores, dropped := complete(c.values...)
		k, n := float64(len(scores)), float64(len(scores[0]))
		if k < 2 || n < 2 {
			return nil, fmt.Errorf("the test needs at least 2 levels of %q and 2 subjects measured at all of them; there are %v and %v", within, k, n)
		}
		ss := sumsOfSquares(scores)
		df1, df2 := k-1, (k-1)*(n-1)
		if summary.Negligible(math.Sqrt(ss.error/df2), 1) || math.IsNaN(ss.error) {
			return nil, errors.New("all subjects show exactly the same effect, so F is not defined")
		}
		return resultRow(
			cell{"n", n}, cell{"F", (ss.effect / df1) / (ss.error / df2)}, cell{"df1", df1}, cell{"df2", df2},
			// gonum's F distribution takes its upper tail as 1 − CDF, which loses small p values.
			cell{"p", mathext.RegIncBeta(df2/2, df1/2, ss.error/(ss.effect+ss.error))},
			cell{"eta2_partial", ss.effect / (ss.effect + ss.error)},
			cell{"eta2_general", ss.effect / (ss.effect + ss.error + ss.subjects)},
			cell{"dropped", float64(dropped)},
		), nil
	})
}

type squares struct{ effect, subjects, error float64 }

// sumsOfSquares splits the variation in scores[level][subject], in units of the largest score.
func sumsOfSquares(scores [][]float64) squares {
	subjectMeans := make([]float64, len(scores[0]))
	unit := 0.0
	for _, level := range scores {
		floats.AddScaled(subjectMeans, 1/float64(len(scores)), level)
		unit = max(unit, floats.Norm(level, math.Inf(1)))
	}
	grand := summary.Mean(subjectMeans)
	square := func(v float64) float64 { return (v / unit) * (v / unit) }
	var ss squares
	for _, level := range scores {
		effect := summary.Mean(level) - grand
		for subject, score := range level {
			ss.effect += square(effect)
			ss.subjects += square(subjectMeans[subject] - grand)
			ss.error += square(score - subjectMeans[subject] - effect)
		}
	}
	return ss
}
