package decode

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// An Option changes an analysis. One that the analysis cannot honour is an error.
type Option struct {
	name  string
	apply func(*settings)
	err   error
}

type settings struct {
	given []string // the names of the options

	columns     []string
	labels      *table.Table
	standardize bool
	seed        uint64

	cost       float64
	components int
	variance   float64

	folds, repeats      int
	holdout, confidence float64
	groups              []any

	dimensions, iterations, starts, neighbors int
	perplexity                                float64

	measure, method string
	by              any
	permutations    int
}

func defaults() *settings {
	return &settings{cost: 1, folds: 5, repeats: 1, confidence: 0.95, dimensions: 2, starts: 1, neighbors: 5,
		measure: "euclidean", method: "spearman", permutations: 1000}
}

func (s *settings) has(option string) bool { return slices.Contains(s.given, option) }

func (s *settings) checkConflicts() error {
	for _, pair := range [][2]string{{"Components", "Variance"}, {"Folds", "Holdout"}, {"Groups", "Ungrouped"}, {"Cost", "Penalty"}} {
		if s.has(pair[0]) && s.has(pair[1]) {
			return fmt.Errorf("give %s or %s, not both", pair[0], pair[1])
		}
	}
	return nil
}

func flag(name string) Option { return Option{name: name, apply: func(*settings) {}} }

func bounded[T int | float64](name string, value, low, high T, apply func(*settings)) Option {
	if value < low || value > high || math.IsNaN(float64(value)) {
		return Option{name: name, err: fmt.Errorf("the option %s takes a value from %v to %v, not %v", name, low, high, value)}
	}
	return Option{name: name, apply: apply}
}

func oneOf(name, value string, known []string, apply func(*settings)) Option {
	if !slices.Contains(known, value) {
		return Option{name: name, err: fmt.Errorf("the option %s does not know %q%s", name, value, spell.Suggest(value, known))}
	}
	return Option{name: name, apply: apply}
}

// Columns names the features among the columns of a table. The other columns then describe the rows.
func Columns(names ...string) Option {
	if len(names) == 0 {
		return Option{name: "Columns", err: errors.New("the option Columns needs at least one name")}
	}
	return Option{name: "Columns", apply: func(s *settings) { s.columns = append(s.columns, names...) }}
}

// Labels gives a table with a row for each row of the features, such as an image set's Factors. Its columns
// come first in the result. An image set, or a table with [Columns], brings its own.
func Labels(about *table.Table) Option {
	if about == nil {
		return Option{name: "Labels", err: errors.New("the option Labels needs a table, not nil")}
	}
	return Option{name: "Labels", apply: func(s *settings) { s.labels = about }}
}

// Standardize says whether each feature is divided by its standard deviation (over n), after its mean is
// subtracted. That is the default for linear models, and for nothing else. A constant feature is ignored.
func Standardize(on bool) Option {
	return Option{name: "Standardize", apply: func(s *settings) { s.standardize = on }}
}

// Seed chooses the random numbers of folds, starts and permutations. The default is 0.
func Seed(seed int) Option {
	return Option{name: "Seed", apply: func(s *settings) { s.seed = uint64(seed) }}
}

// Logistic makes a classifier logistic regression, multinomial for more than two classes, instead of an SVM.
func Logistic() Option { return flag("Logistic") }

// Unweighted makes every row count the same in a classifier's fit. By default every class does: a row of a class
// with m of the n rows, among k classes, has the weight n/(k·m).
func Unweighted() Option { return flag("Unweighted") }

// Cost sets C, where a linear model minimises ½‖w‖² + C·Σ loss. The default is 1.
func Cost(c float64) Option { return bounded("Cost", c, 1e-12, 1e12, func(s *settings) { s.cost = c }) }

// Penalty sets 1/C, the λ of ridge regression. For regression it may be 0, which gives least squares.
func Penalty(lambda float64) Option {
	if lambda == 0 {
		return Option{name: "Penalty", apply: func(s *settings) { s.cost = math.Inf(1) }}
	}
	return bounded("Penalty", lambda, 1e-12, 1e12, func(s *settings) { s.cost = 1 / lambda })
}

// Components keeps so many principal components. A linear model is then fitted to those, or to all if there are fewer.
func Components(n int) Option {
	return bounded("Components", n, 1, MaxItems, func(s *settings) { s.components = n })
}

// Variance is like [Components], for the fewest that hold this share of the variance, such as 0.99.
func Variance(share float64) Option {
	return bounded("Variance", share, 0.01, 1, func(s *settings) { s.variance = share })
}

// Folds sets the number of folds. The default is 5, or the number of groups if that is less.
func Folds(n int) Option { return bounded("Folds", n, 2, 100_000, func(s *settings) { s.folds = n }) }

// Holdout tests on this share of the rows and trains once, on the rest.
func Holdout(share float64) Option {
	return bounded("Holdout", share, 0.001, 0.999, func(s *settings) { s.holdout = share })
}

// Repeats cross-validates so many times, with new folds each time.
func Repeats(n int) Option {
	return bounded("Repeats", n, 1, 1000, func(s *settings) { s.repeats = n })
}

// Groups says which rows must stay in one fold, in place of scenes and copies: those that agree in all the keys.
// A key is a column, or the name of one in the labels' table.
func Groups(key any, moreKeys ...any) Option {
	return Option{name: "Groups", apply: func(s *settings) { s.groups = append(append(s.groups, key), moreKeys...) }}
}

// Ungrouped lets any row fall in any fold. It is for showing what a leak does, and for rows that are identical by chance.
func Ungrouped() Option { return flag("Ungrouped") }

// Confidence sets the level of intervals. The default is 0.95.
func Confidence(level float64) Option {
	return bounded("Confidence", level, 0.5, 0.999999, func(s *settings) { s.confidence = level })
}

// Dimensions sets the number of an embedding's dimensions. The default is 2.
func Dimensions(n int) Option {
	return bounded("Dimensions", n, 1, 1000, func(s *settings) { s.dimensions = n })
}

// Iterations sets how many [TSNE] runs, 1,000 by default, or the most that [MDS] runs, 300 by default.
func Iterations(n int) Option {
	return bounded("Iterations", n, 1, 1_000_000, func(s *settings) { s.iterations = n })
}

// Starts makes [MDS] keep the best of so many runs: one from the classical solution, and the others from random points.
func Starts(n int) Option { return bounded("Starts", n, 1, 1000, func(s *settings) { s.starts = n }) }

// NonMetric makes [MDS] keep only the order of the dissimilarities.
func NonMetric() Option { return flag("NonMetric") }

// Perplexity sets about how many neighbours each point has in [TSNE]. The default is 30, or a third of the other points if that is less.
func Perplexity(neighbors float64) Option {
	return bounded("Perplexity", neighbors, 1, 2000, func(s *settings) { s.perplexity = neighbors })
}

// Neighbors sets the size of a neighbourhood in [LLE] and [Trustworthiness]. The default is 5.
func Neighbors(n int) Option {
	return bounded("Neighbors", n, 1, 1000, func(s *settings) { s.neighbors = n })
}

// Measure chooses the dissimilarity of two rows:
//
//	"euclidean"    their distance, which is the default
//	"sqeuclidean"  its square
//	"cityblock"    Σ |a − b|
//	"correlation"  1 − Pearson's r
//	"spearman"     1 − Spearman's ρ
//	"cosine"       1 − the cosine of their angle
func Measure(name string) Option {
	known := []string{"euclidean", "sqeuclidean", "cityblock", "correlation", "spearman", "cosine"}
	return oneOf("Measure", name, known, func(s *settings) { s.measure = name })
}

// By makes [Dissimilarity] compare conditions instead of rows: the mean features at each level of a column. That
// is given itself, or by its name among the labels.
func By(condition any) Option {
	return Option{name: "By", apply: func(s *settings) { s.by = condition }}
}

// Method chooses the correlation in [Compare]: "spearman", which is the default, "pearson", or "kendall" for τa.
func Method(name string) Option {
	return oneOf("Method", name, []string{"spearman", "pearson", "kendall"}, func(s *settings) { s.method = name })
}

// Permutations sets how many relabellings [Compare] tries. The default is 1,000, and 0 leaves out the test.
func Permutations(n int) Option {
	return bounded("Permutations", n, 0, 10_000_000, func(s *settings) { s.permutations = n })
}
