package decode

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/decode/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/progress"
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
		rows, count := upTo(f.rows), s.components
		if count == 0 && s.variance == 0 {
			count = 50
		}
		scaler, err := fitScaler(ctx, f, rows, s.standardize)
		if err != nil {
			return nil, err
		}
		bar := progress.New("Principal components", pcaStages)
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
			Table: markedIf(f.simulated, table.New(table.Ints("component", upTo(count + 1)[1:]...), table.Numbers("variance", variances...),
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
		scores, err := p.scaler.project(ctx, f, upTo(f.rows), p.axes)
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

// A componentRequest asks for a count of components, or else for a share of the variance.
type componentRequest struct {
	features *features
	rows     []int
	scaler   *scaler
	count    int
	share    float64
	bar      *progress.Bar // may be nil
}

const pcaStages = 4

func (r componentRequest) stageDone() {
	if r.bar != nil {
		r.bar.Add(1)
	}
}

type components struct {
	squares []float64 // of each component's scores, in the scaler's unit
	axes    dense.Matrix[float64]
	scores  dense.Matrix[float64] // compact, and not divided by that unit
}

func findComponents(ctx context.Context, r componentRequest) (components, error) {
	n, p := len(r.rows), r.features.columns
	side := min(n, p)
	if r.count = min(r.count, side); side > MaxItems && (r.count == 0 || r.count > 1000) {
		return components{}, fmt.Errorf("with over %d rows and features, ask for at most 1000 Components", MaxItems)
	}
	// Float32 is twice as quick, and good for components that are not dwarfed by the first.
	if n*p*side > 1<<23 {
		c, err := decompose[float32](ctx, r, 1e-3)
		if err != nil || len(c.squares) >= r.count && c.squares[len(c.squares)-1] > 1e-4*c.squares[0] {
			return c, err
		}
		r.bar = nil
	}
	return decompose[float64](ctx, r, 1e-6)
}

// decompose finds the eigenvectors of XᵀX or of XXᵀ, whichever is smaller.
func decompose[T dense.Float](ctx context.Context, r componentRequest, tolerance float64) (c components, err error) {
	x, err := scaled[T](ctx, r.features, r.rows, r.scaler)
	if err != nil {
		return c, err
	}
	defer x.Release()
	r.stageDone()
	wide, side := x.Rows < x.Columns, min(x.Rows, x.Columns)
	var vectors dense.Matrix[float64]
	if r.count > 0 && side > 16*dense.BlockWidth(r.count) {
		c.squares, vectors, err = dense.Leading(ctx, side, r.count, tolerance, func(dst, src dense.Matrix[float64]) {
			first, second := dense.Mode(0), dense.TransposeA
			if wide {
				first, second = second, first
			}
			dense.Transpose(dst, dense.Product(ctx, x, dense.Product(ctx, x, dense.Transposed[T](src), first), second))
		})
		if err != nil {
			return c, err
		}
		r.stageDone()
		c.squares = c.squares[:r.kept(c.squares)]
		vectors = vectors.Slice(0, len(c.squares))
	} else {
		mode := dense.TransposeA
		if wide {
			mode = dense.TransposeB
		}
		gram := dense.Converted[float64](dense.Product(ctx, x, x, mode|dense.Lower))
		r.stageDone()
		eigen := dense.NewEigen(ctx, gram)
		c.squares = eigen.Values[:r.kept(eigen.Values)]
		vectors = eigen.Vectors(ctx, len(c.squares))
	}
	r.stageDone()
	if c.axes = vectors; wide {
		c.axes = dense.Transposed[float64](dense.Product(ctx, x, dense.Transposed[T](vectors), dense.TransposeA))
	}
	for k := range c.axes.Rows {
		orient(c.axes.Row(k), 1)
	}
	c.scores = dense.Compact(dense.Product(ctx, x, dense.Transposed[T](c.axes), 0), r.scaler.unit)
	r.stageDone()
	return c, ctx.Err()
}

// kept returns how many of the falling eigenvalues answer the request: at least one.
func (r componentRequest) kept(values []float64) int {
	count, total := 1, values[0]
	for count < len(values) && values[count] > 1e-13*values[0] && (count < r.count || total < r.share*r.scaler.squares) {
		count, total = count+1, total+values[count]
	}
	return count
}

// orient gives a vector this length, and the sign that makes its largest value positive.
func orient(v []float64, length float64) {
	if high, low := floats.Max(v), floats.Min(v); high != 0 || low != 0 {
		floats.Scale(math.Copysign(length, high+low)/math.Sqrt(dense.Dot(v, v)), v)
	}
}
