package decode

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Projection is the outcome of [PCA]. As a table it has a row for each component, with its variance (over n − 1),
// its share of the total and the cumulative share.
type Projection struct {
	*table.Table
	Scores *Embedding // the fitted rows, in columns pc1, pc2 and so on
	Axes   *mat.Dense // a row of length 1 for each component, whose largest loading is positive
	Means  []float64  // of the features

	scaler *scaler
	axes   dense.Matrix[float64]
	names  []string
}

// PCA finds the principal components of centred features: up to 50 of them, or as [Components] or [Variance] say.
// It takes [Standardize], [Labels] and [Columns] too.
//
// A component with under 1e-13 of the first one's variance does not count, and asking for one is an error.
func PCA(ctx context.Context, features any, options ...Option) (*Projection, error) {
	a := analysis{"PCA", []string{"Components", "Variance", "Standardize", "Labels", "Columns"}}
	return run(ctx, a, options, func(s *settings) (*Projection, error) {
		f, err := featuresOf(features, s, nil)
		if err != nil {
			return nil, err
		}
		rows, count := lists.UpTo(f.rows), s.components
		if count == 0 && s.variance == 0 {
			count = 50
		}
		scaler, err := fitScaler(ctx, f, rows, s.standardize)
		if err != nil {
			return nil, err
		}
		bar := newProgressBar("Principal components", pcaStages)
		defer bar.Finish()
		c, err := findComponents(ctx, componentRequest{f, rows, scaler, count, s.variance, bar})
		if err != nil {
			return nil, err
		}
		if count = len(c.squares); count < s.components {
			return nil, fmt.Errorf("%d components were asked for, but the %d rows of %d features span only %d dimensions", s.components, f.rows, f.columns, count)
		}
		variances := floats.ScaleTo(make([]float64, count), scaler.unit*scaler.unit/float64(f.rows-1), c.squares)
		shares := floats.ScaleTo(make([]float64, count), 1/scaler.squares, c.squares)
		return &Projection{
			Table: markedIf(f.simulated, table.New(table.Ints("component", lists.UpTo(count + 1)[1:]...), table.Numbers("variance", variances...),
				table.Numbers("share", shares...), table.Numbers("cumulative", floats.CumSum(make([]float64, count), shares)...))),
			Scores: newEmbedding(c.scores, "pc", f.about, f.simulated), Axes: gonumMatrix(dense.Compact(c.axes, 1)), Means: slices.Clone(scaler.means),
			scaler: scaler, axes: c.axes, names: f.names,
		}, nil
	})
}

// Transform returns the scores of new rows, with the means, scales and axes of the fitted ones. It takes [Labels]
// and [Columns].
func (p *Projection) Transform(ctx context.Context, features any, options ...Option) (*Embedding, error) {
	return run(ctx, analysis{"Projection.Transform", []string{"Labels", "Columns"}}, options, func(s *settings) (*Embedding, error) {
		f, err := matching(features, s, p.axes.Columns, p.names)
		if err != nil {
			return nil, err
		}
		scores, err := p.scaler.project(ctx, f, lists.UpTo(f.rows), p.axes)
		if err != nil {
			return nil, err
		}
		return newEmbedding(dense.Compact(scores, p.scaler.unit), "pc", f.about, f.simulated || p.Simulated()), nil
	})
}

// Loadings returns the axes as a table, with a row for each feature.
func (p *Projection) Loadings() *table.Table {
	loadings := table.FromMatrix(p.Axes.T(), numbered("pc", p.axes.Rows)...)
	return markedIf(p.Simulated(), beside(table.New(featureColumn(p.names, p.axes.Columns)), loadings.Columns()...))
}
