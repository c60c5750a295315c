package decode

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/decode/internal/linear"
	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func regressionOptions(more ...string) []string {
	return append(more, "Cost", "Penalty", "Standardize", "Components", "Variance", "Columns")
}

func classifierOptions(more ...string) []string {
	return regressionOptions(append(more, "Logistic", "Unweighted")...)
}

// FitClassifier fits a classifier to all the rows, for use on new ones. To learn how good it is, use [Classify].
//
// The model is a linear support vector machine with a free bias, on standardised features:
//
//	minimise ½‖w‖² + C·Σ weight·max(0, 1 − y·(w·x + b)).
//
// More than two classes get a machine for each pair, and these vote. The options are [Logistic], [Cost], [Penalty],
// [Unweighted], [Standardize], [Components], [Variance] and [Columns].
//
// Reference: Cortes and Vapnik (1995), Machine Learning 20, 273–297.
func FitClassifier(ctx context.Context, features any, labels *table.Column, options ...Option) (*Model, error) {
	return fitAll(ctx, analysis{"FitClassifier", classifierOptions()}, svm, features, labels, options)
}

// FitRegression fits ridge regression with a free bias to all the rows, on standardised features:
//
//	minimise Σ (y − w·x − b)² + λ‖w‖².
//
// The options are [Penalty], [Standardize], [Components], [Variance] and [Columns]. To learn how good it is, use [Regress].
func FitRegression(ctx context.Context, features any, values *table.Column, options ...Option) (*Model, error) {
	return fitAll(ctx, analysis{"FitRegression", regressionOptions()}, ridge, features, values, options)
}

func fitAll(ctx context.Context, a analysis, kind string, features any, target *table.Column, options []Option) (*Model, error) {
	return run(ctx, a, options, func(s *settings) (*Model, error) {
		t, err := newTask(kind, features, target, s)
		if err != nil {
			return nil, err
		}
		defer t.startBar(1).Finish()
		return t.fit(ctx, t.labelled)
	})
}

// A task is features, and what a model is to make of them.
type task struct {
	*settings
	features *features
	target   *table.Column
	labelled []int     // the rows that have a target
	blank    Model     // what all its models share
	classOf  []int     // for each row, in a classification
	values   []float64 // for each row, in a regression
	bar      *progressBar
}

func newTask(kind string, features any, target *table.Column, s *settings) (*task, error) {
	if target == nil {
		return nil, errors.New("the column to predict is nil")
	}
	f, err := featuresOf(features, s, target)
	if err != nil {
		return nil, err
	}
	if f.rows != target.Len() {
		return nil, fmt.Errorf("the features have %d rows, but %q has %d", f.rows, target.Name(), target.Len())
	}
	if min(f.rows, f.columns) > MaxItems && s.components == 0 {
		return nil, fmt.Errorf("%d rows of %d features are too many, since both are over %d; reduce them with decode.Components", f.rows, f.columns, MaxItems)
	}
	if s.has("Logistic") {
		kind = logistic
	}
	s.standardize = s.standardize || !s.has("Standardize")
	t := &task{settings: s, features: f, target: target, blank: Model{kind: kind, target: target.Name(), names: f.names, simulated: f.simulated}}
	t.labelled = slices.DeleteFunc(lists.UpTo(f.rows), target.IsMissing)
	if kind == ridge {
		err = t.readValues()
	} else {
		err = t.readClasses()
	}
	if data, ok := features.(*table.Table); ok && err == nil && s.columns == nil {
		err = t.refuseGiveaways(data)
	}
	return t, err
}

func (t *task) readValues() error {
	t.values = t.target.Floats()
	known := lists.Pick(t.values, t.labelled)
	switch {
	case !finite(floats.Dot(known, known)):
		return fmt.Errorf("%q has a value that is infinite, or too large to square", t.target.Name())
	case len(known) < 2 || summary.Constant(known):
		return fmt.Errorf("%q does not vary, so there is nothing to predict", t.target.Name())
	}
	return nil
}

func (t *task) readClasses() error {
	classes, classOf := t.target.Levels()
	switch {
	case len(classes) < 2:
		return fmt.Errorf("a classifier needs at least two classes, and %q has %d", t.target.Name(), len(classes))
	case len(classes) > MaxClasses:
		return fmt.Errorf("%q has %d classes, and the limit is %d; for a quantity, use regression", t.target.Name(), len(classes), MaxClasses)
	case t.blank.kind == svm && len(pairsOf(len(classes)))*t.features.columns > MaxValues/16:
		return fmt.Errorf("a machine for each pair of %d classes needs too many weights; use decode.Logistic", len(classes))
	case math.IsInf(t.cost, 1):
		return errors.New("a classifier needs a Penalty above 0")
	}
	examples := make([]int, len(classes))
	for _, i := range t.labelled {
		examples[classOf[i]] = i
	}
	levels := table.New(t.target.Named("predicted")).Take(examples...)
	t.blank.Classes, t.classOf = classes, classOf
	t.blank.levels = table.Stack(levels, table.New(table.Numbers("predicted", math.NaN())))
	return nil
}

// startBar counts the preparation and each solution of so many fits.
func (t *task) startBar(fits int) *progressBar {
	solutions := 1
	if t.blank.kind == svm {
		solutions = len(pairsOf(len(t.blank.Classes)))
	}
	t.bar = newProgressBar("Fitting "+t.blank.kind, fits*(1+solutions))
	return t.bar
}

// fit looks at these rows and no others.
func (t *task) fit(ctx context.Context, rows []int) (_ *Model, err error) {
	m, reduced := t.blank, t.components > 0 || t.variance > 0
	leastSquares := math.IsInf(t.cost, 1)
	// Least squares does not depend on the features' scales, but its rounding does.
	if m.scaler, err = fitScaler(ctx, t.features, rows, t.standardize || leastSquares && !reduced); err != nil {
		return nil, err
	}
	var x dense.Matrix[float32]
	var c components
	if !reduced {
		x, err = scaled[float32](ctx, t.features, rows, m.scaler)
	} else if c, err = findComponents(ctx, componentRequest{t.features, rows, m.scaler, t.components, t.variance, nil}); err == nil {
		floats.Scale(1/m.scaler.unit, c.scores.Values)
		x, m.Components = dense.Converted[float32](c.scores), c.scores.Columns
	}
	if err != nil {
		return nil, err
	}
	defer x.Release()
	t.bar.Add(1)

	// Dividing the features by a unit is made up for by the cost.
	cost, perObjective := t.cost*m.scaler.unit*m.scaler.unit, m.scaler.unit*m.scaler.unit
	if leastSquares {
		cost = 1e11 / m.scaler.squares // a trace of a penalty settles features that repeat others
		perObjective = cost
	}
	solutions, objective, err := t.solve(ctx, linear.Design{X: x, Rows: lists.UpTo(len(rows))}, rows, cost)
	if err != nil {
		return nil, err
	}
	m.rows, m.Objective, m.weights = len(rows), objective/perObjective, dense.New[float64](len(solutions), x.Columns)
	for k, w := range solutions {
		copy(m.weights.Row(k), w)
		m.biases = append(m.biases, w[x.Columns])
	}
	if reduced {
		m.weights = dense.Product(ctx, m.weights, c.axes, 0)
	}
	if !finite(m.Objective) {
		return nil, errors.New("the fit overflowed; standardise the features")
	}
	return &m, ctx.Err()
}

// solve returns the weights of each contrast, with its bias last.
func (t *task) solve(ctx context.Context, d linear.Design, rows []int, cost float64) (solutions [][]float64, objective float64, err error) {
	if t.blank.kind == ridge {
		defer t.bar.Add(1)
		w, objective, err := linear.Ridge(ctx, d, lists.Pick(t.values, rows), cost)
		return [][]float64{w}, objective, err
	}
	classOf, members := lists.Pick(t.classOf, rows), make([][]int, len(t.blank.Classes))
	for k, class := range classOf {
		members[class] = append(members[class], k)
	}
	costs := slices.Repeat([]float64{cost}, len(rows))
	if !t.has("Unweighted") {
		for k, class := range classOf {
			costs[k] *= float64(len(rows)) / float64(len(members)*len(members[class]))
		}
	}
	if t.blank.kind == logistic {
		defer t.bar.Add(1)
		return linear.Logistic(ctx, d, classOf, len(members), costs)
	}
	pairs := pairsOf(len(members))
	solutions, objectives := make([][]float64, len(pairs)), make([]float64, len(pairs))
	err = parallel.For(ctx, len(pairs), func(k int) (err error) {
		defer t.bar.Add(1)
		both := d.Rows
		if len(pairs) > 1 {
			both = slices.Concat(members[pairs[k][0]], members[pairs[k][1]])
		}
		signs := make([]float64, len(both))
		for i, row := range both {
			if signs[i] = -1; classOf[row] == pairs[k][0] {
				signs[i] = 1
			}
		}
		solutions[k], objectives[k], err = linear.SVM(ctx, linear.Design{X: d.X, Rows: both}, signs, lists.Pick(costs, both))
		return err
	})
	return solutions, floats.Sum(objectives), err
}
