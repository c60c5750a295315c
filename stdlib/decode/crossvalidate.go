package decode

import (
	"context"
	"fmt"
	"html"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Decoding is the outcome of cross-validation. As a table it is one row, so that result.Value("accuracy") reads it.
type Decoding struct {
	*table.Table
	// Predictions has a row for each of the labels, in order, and again for each repeat: the labels' table,
	// "fold", and the columns of [Model.Predict] from the model that did not see the row. A classifier adds
	// "correct". A row that was never held out has missing values.
	Predictions *table.Table
	// Confusion has a row for each pair of classes, "actual" and "predicted", with their count and its share of
	// the actual class. It is nil for a regression.
	Confusion *table.Table
	Models    []*Model // of each fold, and again for each repeat
	Method    string   // says what was fitted, and how the rows were folded
}

func foldingOptions() []string {
	return []string{"Folds", "Holdout", "Repeats", "Groups", "Ungrouped", "Confidence", "Seed"}
}

// Classify measures how well a linear classifier reads the labels from the features of rows that it has not seen.
// It takes the options of [FitClassifier], and [Folds], [Holdout], [Repeats], [Groups], [Ungrouped], [Confidence] and [Seed].
//
// The folds are stratified. Rows stay in one fold if they have the same "scene" (or, without one, "image") in the
// labels' table or the features' image set, or if their features are copies. Scaling and PCA are fitted in each fold.
//
// The accuracy is balanced: the mean, over the k classes, of the share of that class that was recognised. So chance
// is 1/k however unequal the classes are. The interval from low to high is Wilson's, for a number of trials that is
// lowered to allow for unequal classes, for groups that are right or wrong together, and for folds that share rows.
func Classify(ctx context.Context, features any, labels *table.Column, options ...Option) (*Decoding, error) {
	return crossValidate(ctx, analysis{"Classify", classifierOptions(foldingOptions()...)}, svm, features, labels, options)
}

// Regress is like [Classify] for a quantity, with the model and options of [FitRegression]. The folds are
// stratified by tenths of the values. Over all held-out rows,
//
//	r2 = 1 − Σ(value − predicted)² / Σ(value − mean)²,
//
// which is 0 at chance and negative for predictions worse than the mean. Its interval is by the delta method over groups.
func Regress(ctx context.Context, features any, values *table.Column, options ...Option) (*Decoding, error) {
	return crossValidate(ctx, analysis{"Regress", regressionOptions(foldingOptions()...)}, ridge, features, values, options)
}

// A round is one repeat of a cross-validation.
type round struct {
	foldOf  []int
	outputs dense.Matrix[float64] // missing for rows that were not held out
}

func (r round) tested(i int) bool { return !math.IsNaN(r.outputs.Row(i)[0]) }

func crossValidate(ctx context.Context, a analysis, kind string, features any, target *table.Column, options []Option) (*Decoding, error) {
	return run(ctx, a, options, func(s *settings) (*Decoding, error) {
		t, err := newTask(kind, features, target, s)
		if err != nil {
			return nil, err
		}
		groups, reason, err := t.group(ctx)
		if err != nil {
			return nil, err
		}
		shares, err := t.shares(groups, reason)
		if err != nil {
			return nil, err
		}
		if t.holdout > 0 {
			t.folds = 1
		}
		rounds, random := make([]round, t.repeats), rand.New(rand.NewPCG(t.seed, 0))
		for i := range rounds {
			rounds[i] = round{t.deal(groups, shares, random), t.blank.newOutputs(t.features.rows)}
		}
		d := &Decoding{Method: t.describe(len(groups), reason)}
		if d.Models, err = t.fitFolds(ctx, rounds); err != nil {
			return nil, err
		}
		var scores []*table.Column
		if d.Predictions = markedIf(t.blank.simulated, t.predictions(rounds)); kind == ridge {
			scores, err = t.explained(rounds, groups)
		} else {
			scores, d.Confusion = t.accuracy(rounds, groups)
		}
		d.Table = table.New(append(scores, table.Ints("n", len(t.labelled)), table.Ints("groups", len(groups)),
			table.Ints("features", t.features.columns), table.Ints("dropped", t.features.rows-len(t.labelled)))...)
		d.Table = markedIf(t.blank.simulated, d.Table)
		return d, err
	})
}

func (t *task) fitFolds(ctx context.Context, rounds []round) ([]*Model, error) {
	models := make([]*Model, len(rounds)*t.folds)
	defer t.startBar(len(models)).Finish()
	// Each fit has its own copy of the features, so only so many run at once.
	side := min(t.features.rows, t.features.columns)
	batch := max(1<<26/(t.features.rows*t.features.columns+4*side*side), 1)
	for first := 0; first < len(models); first += batch {
		err := parallel.For(ctx, min(batch, len(models)-first), func(k int) error {
			k += first
			r := rounds[k/t.folds]
			train, test, err := t.split(r.foldOf, k%t.folds)
			if err != nil {
				return err
			}
			if models[k], err = t.fit(ctx, train); err != nil {
				return fmt.Errorf("in fold %d: %w", k%t.folds+1, err)
			}
			return models[k].decide(ctx, t.features, test, r.outputs)
		})
		if err != nil {
			return nil, err
		}
	}
	return models, nil
}

func (t *task) describe(groups int, reason string) string {
	inputs := "centred features"
	if t.standardize {
		inputs = "standardised features"
	}
	if names := t.features.names; len(names) > 0 && len(names) <= 12 {
		inputs += " (" + strings.Join(names, ", ") + ")"
	}
	if t.components > 0 || t.variance > 0 {
		inputs = "principal components of " + inputs
	}
	folding := fmt.Sprintf("%d stratified folds", t.folds)
	if t.holdout > 0 {
		folding = fmt.Sprintf("a stratified %.3g%% held out", 100*t.holdout)
	}
	if t.repeats > 1 {
		folding += fmt.Sprintf(", %d times", t.repeats)
	}
	if groups < len(t.labelled) {
		reason += fmt.Sprintf(" (%d groups)", groups)
	}
	score := "Balanced accuracy"
	if t.blank.kind == ridge {
		score = "R²"
	}
	return fmt.Sprintf("%s and %.6g%% interval for %q, by %s on %s; %s, %s.", score, 100*t.confidence, t.target.Name(), t.blank.kind, inputs, folding, reason)
}

func (t *task) predictions(rounds []round) *table.Table {
	about := t.target.Source()
	if about == nil {
		about = t.features.about
	}
	if about == nil {
		about = table.New(t.target)
	}
	about = about.Put(t.target)
	tables := make([]*table.Table, len(rounds))
	for repeat, r := range rounds {
		folds := make([]float64, len(r.foldOf))
		for i, fold := range r.foldOf {
			if folds[i] = math.NaN(); r.tested(i) {
				folds[i] = float64(fold + 1)
			}
		}
		own := table.New(table.Numbers("fold", folds...))
		if len(rounds) > 1 {
			own = own.With("repeat", repeat+1).Select("repeat", "fold")
		}
		if own = own.Put(t.blank.columns(r.outputs)...); t.classOf != nil {
			own = own.Put(t.target.Named("actual")).Derive("correct", "predicted == actual").Drop("actual")
		}
		tables[repeat] = beside(about, own.Columns()...)
	}
	return table.Stack(tables...)
}

// String returns the scores, and how they were got.
func (d *Decoding) String() string { return d.Table.String() + "\n" + d.Method }

// Display shows the same.
func (d *Decoding) Display() (display.Content, error) { return captioned(d.Table, d.Method) }

// captioned shows a table with a line of text under it.
func captioned(t *table.Table, caption string) (display.Content, error) {
	content, err := t.Display()
	if err != nil {
		return content, err
	}
	content.Data["text/plain"] = content.Text() + "\n" + caption
	content.Data["text/html"] = fmt.Sprintf("%s<p>%s</p>", content.Data["text/html"], html.EscapeString(caption))
	return content, nil
}
