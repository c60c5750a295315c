package decode

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/decode/internal/layout"
	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// An Embedding is a point for each row, in order. As a table it has the [Labels], and then the columns dim1, dim2
// and so on. Given as features, it stands for its coordinates.
type Embedding struct {
	*table.Table
	Coordinates *mat.Dense
	// Loss is what the method minimised: Kruskal's stress-1 for [MDS] and [ClassicalMDS], the Kullback-Leibler
	// divergence for [TSNE], and the error of reconstruction for [LLE]. It is NaN for [PCA].
	Loss       float64
	Iterations int // of MDS or TSNE

	about *table.Table
}

// newEmbedding takes over the points, which must be compact.
func newEmbedding(points layout.Points, stem string, about *table.Table, simulated bool) *Embedding {
	e := &Embedding{Coordinates: gonumMatrix(points), Loss: math.NaN(), about: about}
	e.Table = markedIf(simulated, beside(about, table.FromMatrix(e.Coordinates, numbered(stem, points.Columns)...).Columns()...))
	return e
}

func (sp *space) embedding(points layout.Points, unit, loss float64, iterations int) *Embedding {
	e := newEmbedding(dense.Compact(points, unit), "dim", sp.about, sp.simulated)
	e.Loss, e.Iterations = loss, iterations
	return e
}

func numbered(stem string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint(stem, i+1))
	}
	return names
}

func gonumMatrix(compact dense.Matrix[float64]) *mat.Dense {
	return mat.NewDense(compact.Rows, compact.Columns, compact.Values)
}

func (sp *space) checkDimensions(dimensions int) error {
	if dimensions >= sp.items {
		return fmt.Errorf("%d dimensions need more than %[1]d items, not %d", dimensions, sp.items)
	}
	return nil
}

// principalScores returns the features' first components, or as many as there are.
func (sp *space) principalScores(ctx context.Context, count int) (layout.Points, error) {
	c, err := findComponents(ctx, componentRequest{features: sp.features, rows: lists.UpTo(sp.items), scaler: sp.scaler, count: count})
	return c.scores, err
}

// startFrom returns centred points with so many axes. They are the given ones divided by unit, and any further axes are
// random, with this standard deviation.
func startFrom(given layout.Points, unit float64, axes int, sd float64, random *rand.Rand) layout.Points {
	byAxis := dense.New[float64](axes, given.Rows)
	dense.Transpose(byAxis, given)
	for axis := range axes {
		row := byAxis.Row(axis)
		if floats.Scale(1/unit, row); axis >= given.Columns {
			for i := range row {
				row[i] = sd * random.NormFloat64()
			}
		}
	}
	centerRows(byAxis)
	return dense.Transposed[float64](byAxis)
}

func centerRows(m dense.Matrix[float64]) {
	for k := range m.Rows {
		floats.AddConst(-floats.Sum(m.Row(k))/float64(m.Columns), m.Row(k))
	}
}
