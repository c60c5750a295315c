package stats

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func tTest(name string, options ...string) analysis {
	return analysis{name, append(options, "Confidence", "Bootstrapped", "Draws", "Seed")}
}

// OneSampleT tests whether the mean of column y differs from mu:
//
//	t = (mean − mu) / (sd / √n), on n − 1 degrees of freedom.
//
// The result has n, the difference mean − mu with its interval from low to high, t, df, p, and
// Cohen's d = (mean − mu) / sd.
//
// Reference: Student (1908), Biometrika 6, 1–25.
func OneSampleT(data *table.Table, y string, mu float64, options ...Option) (*Result, error) {
	return tTest("OneSampleT").run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		if math.IsNaN(mu) || math.IsInf(mu, 0) {
			return nil, fmt.Errorf("cannot test against a mean of %v", mu)
		}
		values, err := measurements(data, y)
		if err != nil {
			return nil, err
		}
		kept, dropped := complete(values)
		cells, d, err := s.testDifferences(kept[0], slices.Repeat([]float64{mu}, len(kept[0])))
		if err != nil {
			return nil, err
		}
		row := resultRow(append(cells, cell{"d", d}, cell{"dropped", float64(dropped)})...)
		return say(row, "", apaTest(italic("t"), row.Value("t"), row.Value("df")), apaP(row.Value("p")),
			s.apaInterval(row.Value("low"), row.Value("high"), apaMeasure), apaValue(italic("d"), d, apaNumber)), nil
	})
}

// PairedT tests whether the mean of column y differs between two levels, a and b, of the column
// within. Rows are paired by subject, in any order. With D the n differences a − b,
//
//	t = mean(D) / (sd(D) / √n), on n − 1 degrees of freedom.
//
// The result has a, b and the columns of [OneSampleT], with two effect sizes:
// dz = mean(D) / sd(D), and d = mean(D) / √((sd(a)² + sd(b)²) / 2), which is comparable with that
// of two groups. Level a is the one that sorts first, unless the option [Against] chooses b.
// Incomplete pairs are dropped and counted. It is an error for a subject to have two rows at one level.
func PairedT(data *table.Table, y, within, subject string, options ...Option) (*Result, error) {
	return tTest("PairedT", "Against").run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		c, err := withinSubjects(data, y, within, subject)
		if err != nil {
			return nil, err
		}
		return c.compare(s.against, s.paired)
	})
}

func (s settings) paired(a, b []float64) ([]cell, error) {
	kept, dropped := complete(a, b)
	a, b = kept[0], kept[1]
	cells, dz, err := s.testDifferences(a, b)
	if err != nil {
		return nil, err
	}
	d := (summary.Mean(a) - summary.Mean(b)) / pooledSD(a, b)
	return append(cells, cell{"d", d}, cell{"dz", dz}, cell{"dropped", float64(dropped)}), nil
}

// testDifferences tests a − b against zero, and also returns mean / sd of those differences.
func (s settings) testDifferences(a, b []float64) (cells []cell, effect float64, err error) {
	n := float64(len(a))
	if n < 2 {
		return nil, 0, fmt.Errorf("the test needs at least 2 complete observations, and there are %v", n)
	}
	differences := floats.SubTo(make([]float64, len(a)), a, b)
	mean, sd := summary.Mean(differences), summary.SD(differences)
	if summary.Negligible(sd, floats.Norm(a, math.Inf(1))) {
		return nil, 0, errors.New("the differences do not vary, so t is not defined")
	}
	cells, err = s.tCells(mean, sd/math.Sqrt(n), n-1, differences)
	return slices.Insert(cells, 0, cell{"n", n}), mean / sd, err
}

// TwoGroupT tests whether the mean of column y differs between two independent groups, the levels
// a and b of the column between. It is Welch's test,
//
//	t = (mean(a) − mean(b)) / √(sd(a)²/n_a + sd(b)²/n_b),
//
// on Satterthwaite's degrees of freedom, or with [EqualVariance] Student's, on n_a + n_b − 2.
// The result has a, b, n_a, n_b, the difference with its interval from low to high, t, df, p, and
// Cohen's d, the difference over the pooled sd. Level a is the one that sorts first, unless the
// option [Against] chooses b.
//
// Reference: Welch (1947), Biometrika 34, 28–35.
func TwoGroupT(data *table.Table, y, between string, options ...Option) (*Result, error) {
	return tTest("TwoGroupT", "Against", "EqualVariance").run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		c, err := betweenSubjects(data, y, between)
		if err != nil {
			return nil, err
		}
		return c.compare(s.against, s.twoGroups)
	})
}

func (s settings) twoGroups(a, b []float64) ([]cell, error) {
	rows := float64(len(a) + len(b))
	a, b = slices.DeleteFunc(slices.Clone(a), math.IsNaN), slices.DeleteFunc(slices.Clone(b), math.IsNaN)
	na, nb := float64(len(a)), float64(len(b))
	if na < 2 || nb < 2 {
		return nil, fmt.Errorf("each group needs at least 2 values, and they have %v and %v", na, nb)
	}
	difference, pooled := summary.Mean(a)-summary.Mean(b), pooledSD(a, b)
	if pooled == 0 {
		return nil, errors.New("neither group varies, so t is not defined")
	}
	se, df := pooled*math.Sqrt(1/na+1/nb), na+nb-2
	if !s.equalVariance {
		se = math.Hypot(summary.SEM(a), summary.SEM(b))
		df = 1 / (math.Pow(summary.SEM(a)/se, 4)/(na-1) + math.Pow(summary.SEM(b)/se, 4)/(nb-1))
	}
	cells, err := s.tCells(difference, se, df, a, b)
	return slices.Concat([]cell{{"n_a", na}, {"n_b", nb}}, cells, []cell{{"d", difference / pooled}, {"dropped", rows - na - nb}}), err
}

func pooledSD(a, b []float64) float64 {
	dfA, dfB := float64(len(a)-1), float64(len(b)-1)
	return math.Hypot(summary.SD(a)*math.Sqrt(dfA), summary.SD(b)*math.Sqrt(dfB)) / math.Sqrt(dfA+dfB)
}

// tCells reports a difference, which is the mean of the first sample less that of any second.
func (s settings) tCells(difference, se, df float64, samples ...[]float64) (cells []cell, err error) {
	if math.IsInf(se, 0) || math.IsNaN(se) {
		return nil, errors.New("the values are too large to square; rescale them")
	}
	margin := se * studentsT(df).Quantile((1+s.confidence)/2)
	low, high := difference-margin, difference+margin
	if s.bootstrap != nil {
		low, high, err = s.bootstrapDifference(samples)
	}
	t := difference / se
	return []cell{{"difference", difference}, {"low", low}, {"high", high}, {"t", t}, {"df", df}, {"p", twoSidedP(t, df)}}, err
}

func studentsT(df float64) distuv.StudentsT { return distuv.StudentsT{Sigma: 1, Nu: df} }

func twoSidedP(t, df float64) float64 { return 2 * studentsT(df).Survival(math.Abs(t)) }

// compare runs a test on each pair of levels that is asked for, a row for each.
func (c conditions) compare(references []string, test func(a, b []float64) ([]cell, error)) (*table.Table, error) {
	pairs, err := c.pairs(references)
	if err != nil {
		return nil, err
	}
	rows := make([]*table.Table, len(pairs))
	for i, pair := range pairs {
		a, b := c.levels[pair[0]], c.levels[pair[1]]
		cells, err := test(c.values[pair[0]], c.values[pair[1]])
		if err != nil {
			return nil, fmt.Errorf("%s against %s: %w", a, b, err)
		}
		rows[i] = table.New(table.Texts("a", a), table.Texts("b", b)).Cross(resultRow(cells...))
	}
	return table.Stack(rows...), nil
}

func (c conditions) pairs(references []string) ([][2]int, error) {
	if len(references) == 0 {
		if len(c.levels) != 2 {
			return nil, fmt.Errorf("%q has %d levels and the test compares 2; keep two, or give stats.Against(level)", c.factor.Name(), len(c.levels))
		}
		// Words come in order of appearance, and the sign must not depend on the order of rows.
		if c.factor.Kind() == table.Text && c.levels[0] > c.levels[1] {
			return [][2]int{{1, 0}}, nil
		}
		return [][2]int{{0, 1}}, nil
	}
	var pairs [][2]int
	for _, reference := range references {
		b := slices.Index(c.levels, reference)
		if b < 0 {
			return nil, fmt.Errorf("%q is not a level of %q, which has %q", reference, c.factor.Name(), c.levels[:min(len(c.levels), 12)])
		}
		for a, level := range c.levels {
			if !slices.Contains(references, level) {
				pairs = append(pairs, [2]int{a, b})
			}
		}
	}
	if len(pairs) == 0 {
		return nil, fmt.Errorf("%q has no level to compare with %q", c.factor.Name(), references)
	}
	return pairs, nil
}
