package decode

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// The kinds of model.
const svm, logistic, ridge = "linear SVM", "logistic regression", "ridge regression"

// A Model is a fitted linear read-out, together with the scaling and PCA that came before it.
type Model struct {
	Classes    []string // nil for a regression
	Components int      // how many principal components it was fitted to, or 0 for the features themselves
	// Objective is the minimum of ½‖w‖² + C·Σ weight·loss, summed over the pairs of classes of an SVM. The loss is
	// the hinge, −log p, or half the squared error. For least squares it is Σ loss alone.
	Objective float64

	kind, target string
	rows         int
	simulated    bool
	names        []string
	levels       *table.Table // the column "predicted": each class as the labels had it, and then a missing value
	scaler       *scaler
	weights      dense.Matrix[float64] // of the scaled features: a row for each of contrasts
	biases       []float64
}

// pairsOf lists the pairs of so many classes, as the one that scores positive and the one that scores negative.
func pairsOf(classes int) (pairs [][2]int) {
	for i := range classes {
		for j := i + 1; j < classes; j++ {
			pairs = append(pairs, [2]int{j, i})
		}
	}
	return pairs
}

// contrasts names the rows of the weights.
func (m *Model) contrasts() (names []string) {
	switch {
	case m.kind == ridge:
		return []string{"weight"}
	case m.kind == logistic && len(m.Classes) > 2:
		return m.Classes
	}
	for _, pair := range pairsOf(len(m.Classes)) {
		names = append(names, m.Classes[pair[0]]+" vs "+m.Classes[pair[1]])
	}
	return names
}

func (m *Model) rawWeights(contrast int) []float64 {
	return floats.MulTo(make([]float64, m.weights.Columns), m.weights.Row(contrast), m.scaler.scales)
}

// Weights returns a row for each feature, with its weight in the features' own units. A regression has the column
// "weight"; logistic regression of many classes has a column for each; any other classifier has one for each pair,
// such as "glossy vs matte", which is positive towards the first.
func (m *Model) Weights() *table.Table {
	var columns []*table.Column
	for k, name := range m.contrasts() {
		columns = append(columns, table.Numbers(name, m.rawWeights(k)...))
	}
	return markedIf(m.simulated, beside(table.New(featureColumn(m.names, m.weights.Columns)), columns...))
}

// Biases returns b, where a score is w·x + b, for each column of weights in [Model.Weights].
func (m *Model) Biases() []float64 {
	biases := slices.Clone(m.biases)
	for k := range biases {
		biases[k] -= floats.Dot(m.rawWeights(k), m.scaler.means)
	}
	return biases
}

// Direction returns the normal of the boundary between two classes: the vector of length 1, in the features' own
// units, along which the decision value of this class rises fastest.
func (m *Model) Direction(class string) ([]float64, error) {
	index := slices.Index(m.Classes, class)
	if len(m.Classes) != 2 {
		return nil, fmt.Errorf("decode.Model.Direction: a direction needs two classes, and the model has %d", len(m.Classes))
	}
	if index < 0 {
		return nil, fmt.Errorf("decode.Model.Direction: there is no class %q%s", class, spell.Suggest(class, m.Classes))
	}
	w := m.rawWeights(0)
	length := floats.Norm(w, 2)
	if length == 0 {
		return nil, errors.New("decode.Model.Direction: the weights are all 0")
	}
	floats.Scale(float64(2*index-1)/length, w)
	return w, nil
}

// Predict applies the model to new rows, and takes [Labels] and [Columns]. The result has what is known of the rows and
// the column "predicted". A classifier adds a decision value for each class, as in "decision_glossy", and logistic
// regression also a probability, as in "p_glossy".
//
// With two classes a decision value is w·x + b for one and its negative for the other. For an SVM of more it is
// the number of pairs that the class wins, plus under a third for the sum of its margins, as in scikit-learn.
func (m *Model) Predict(ctx context.Context, features any, options ...Option) (*table.Table, error) {
	return run(ctx, analysis{"Model.Predict", []string{"Labels", "Columns"}}, options, func(s *settings) (*table.Table, error) {
		f, err := matching(features, s, m.weights.Columns, m.names)
		if err != nil {
			return nil, err
		}
		outputs, rows := m.newOutputs(f.rows), lists.UpTo(f.rows)
		if err := m.decide(ctx, f, rows, outputs); err != nil {
			return nil, err
		}
		return markedIf(m.simulated || f.simulated, beside(f.about, m.columns(outputs)...)), nil
	})
}

// newOutputs returns missing values, with a column for each class or one for a regression.
func (m *Model) newOutputs(rows int) dense.Matrix[float64] {
	return missingMatrix(rows, max(len(m.Classes), 1))
}

func missingMatrix(rows, columns int) dense.Matrix[float64] {
	return dense.Matrix[float64]{Rows: rows, Columns: columns, Stride: columns, Values: slices.Repeat([]float64{math.NaN()}, rows*columns)}
}

// decide fills these rows of the outputs with decision values or predictions.
func (m *Model) decide(ctx context.Context, f *features, rows []int, outputs dense.Matrix[float64]) error {
	pairs := pairsOf(len(m.Classes))
	for part := range slices.Chunk(rows, max(1<<22/m.weights.Rows, 256)) {
		products, err := m.scaler.project(ctx, f, part, m.weights)
		if err != nil {
			return err
		}
		for k, i := range part {
			scores, output := products.Row(k), outputs.Row(i)
			floats.Add(scores, m.biases)
			switch {
			case len(m.Classes) == 2:
				output[0], output[1] = -scores[0], scores[0]
			case m.kind == svm:
				vote(output, scores, pairs)
			default:
				copy(output, scores)
			}
		}
	}
	return nil
}

func vote(decisions, margins []float64, pairs [][2]int) {
	clear(decisions)
	for k, pair := range pairs {
		decisions[pair[0]] += margins[k]
		decisions[pair[1]] -= margins[k]
	}
	for class, sum := range decisions {
		decisions[class] = sum / (3 * (math.Abs(sum) + 1))
	}
	for k, pair := range pairs {
		if margins[k] > 0 {
			decisions[pair[0]]++
		} else {
			decisions[pair[1]]++
		}
	}
}

// columns turns outputs into the columns of [Model.Predict].
func (m *Model) columns(outputs dense.Matrix[float64]) []*table.Column {
	if m.kind == ridge {
		return []*table.Column{table.Numbers("predicted", outputs.Values...)}
	}
	winners, chances := make([]int, outputs.Rows), missingMatrix(outputs.Rows, outputs.Columns)
	for i := range winners {
		decisions := outputs.Row(i)
		if winners[i] = len(m.Classes); math.IsNaN(decisions[0]) {
			continue
		}
		if winners[i] = floats.MaxIdx(decisions); m.kind == logistic {
			row := chances.Row(i)
			if copy(row, decisions); len(row) == 2 {
				row[0] = 0
			}
			total := floats.LogSumExp(row)
			for class, score := range row {
				row[class] = math.Exp(score - total)
			}
		}
	}
	columns := []*table.Column{m.levels.Take(winners...).Columns()[0]}
	add := func(prefix string, values dense.Matrix[float64]) {
		byClass := dense.Transposed[float64](values)
		for class, name := range m.Classes {
			columns = append(columns, table.Numbers(prefix+name, byClass.Row(class)...))
		}
	}
	if add("decision_", outputs); m.kind == logistic {
		add("p_", chances)
	}
	return columns
}

// String describes the model.
func (m *Model) String() string {
	text := fmt.Sprintf("%s of %q, fitted to %d rows of %d features", m.kind, m.target, m.rows, m.weights.Columns)
	if m.Components > 0 {
		text += fmt.Sprintf(" in %d principal components", m.Components)
	}
	return text
}

// Display shows the description, and the weights.
func (m *Model) Display() (display.Content, error) { return captioned(m.Weights(), m.String()) }
