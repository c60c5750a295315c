package storrs

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/decode"
	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/measure"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/study"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Readouts turn models' features into gloss, as the paper does: a linear SVM learns to tell glossy from
// matte on the first three quarters of some sheets, and its decision value is then the gloss of any image.
//
// As a table they have model, instance, the accuracy in per cent on the last quarter, and the features'
// dimensions. A network that has died, so that no feature varies, has a missing accuracy and predicts nothing.
type Readouts struct {
	*table.Table
	list []readout
}

type features func(context.Context, *imageset.Set) (*mat.Dense, error)

type readout struct {
	model    string
	instance int
	features features
	svm      *decode.Model
}

// ReadOut fits a read-out to a source of features, or to each of a slice of networks. A source is a
// [measure.Measure] or a [models.Model], of which the code is read unless a layer is named.
func ReadOut(ctx context.Context, sheets *imageset.Set, model string, source any, layer ...string) (*Readouts, error) {
	if len(layer) > 1 {
		return nil, fmt.Errorf("storrs: a read-out is of one layer, not of %q", layer)
	}
	var list []readout
	switch source := source.(type) {
	case measure.Measure:
		list = append(list, readout{model: model, instance: 1, features: func(ctx context.Context, images *imageset.Set) (*mat.Dense, error) {
			return measure.Matrix(ctx, images, source)
		}})
	case *models.Model:
		return ReadOut(ctx, sheets, model, []*models.Model{source}, layer...)
	case []*models.Model:
		for i, network := range source {
			list = append(list, readout{model: model, instance: i + 1, features: layerOf(func() (*models.Model, error) { return network, nil }, layer)})
		}
	default:
		return nil, fmt.Errorf("storrs: features come from a measure, a network or a slice of networks, not from a %T", source)
	}
	return fitReadouts(ctx, sheets, list)
}

// ReadOutStudy fits a read-out to each network that a study has trained; its jobs need the factors "model"
// and "instance". A regression is read from its output, and any other network from its code. Jobs that
// diverged are left out, and any other that is not done is an error.
func ReadOutStudy(ctx context.Context, sheets *imageset.Set, trained *study.Study) (*Readouts, error) {
	var list []readout
	err := table.Try(func() error {
		jobs := trained.Table().Filter(`state != "diverged"`)
		for i := range jobs.Len() {
			job := jobs.Row(i)
			r, layer := readout{model: job.Text("model"), instance: int(job.Float("instance"))}, []string(nil)
			if r.model == "resnet_regression" {
				layer = []string{"output"}
			}
			// Networks of the paper's size are too large to keep all at once.
			r.features = layerOf(func() (*models.Model, error) { return trained.Model(int(job.Float("job"))) }, layer)
			list = append(list, r)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("storrs: %w", err)
	}
	return fitReadouts(ctx, sheets, list)
}

func layerOf(load func() (*models.Model, error), layer []string) features {
	return func(ctx context.Context, images *imageset.Set) (*mat.Dense, error) {
		network, err := load()
		switch {
		case err != nil:
			return nil, err
		case len(layer) == 0:
			return network.Encode(ctx, images)
		}
		return network.Activations(ctx, images, layer[0])
	}
}

func fitReadouts(ctx context.Context, sheets *imageset.Set, list []readout) (*Readouts, error) {
	if err := sheets.Check(); err != nil {
		return nil, err
	}
	if len(list) == 0 {
		return nil, errors.New("storrs: there is no network to read out")
	}
	var rows []*table.Table
	for i := range list {
		r := &list[i]
		values, err := r.features(ctx, sheets)
		accuracy := math.NaN()
		if err == nil && varies(values) {
			r.svm, accuracy, err = FitGloss(ctx, values, sheets.Factors)
		}
		if err != nil {
			return nil, fmt.Errorf("storrs: reading out %s: %w", r.model, err)
		}
		rows = append(rows, table.New(table.Texts("model", r.model)).
			With("instance", r.instance).With("accuracy", accuracy).With("dimensions", values.RawMatrix().Cols))
	}
	return &Readouts{table.Stack(rows...), list}, nil
}

func varies(values *mat.Dense) bool {
	for i := range values.RawMatrix().Rows {
		for j, first := range values.RawRowView(0) {
			if !(math.Abs(values.At(i, j)-first) <= 1e-6*math.Abs(first)) {
				return true
			}
		}
	}
	return false
}

// FitGloss is the read-out of features that you have already: those of the first rows are for the sheets
// whose factors are given. It returns the SVM, and its accuracy in per cent on the last quarter of the sheets.
func FitGloss(ctx context.Context, values *mat.Dense, factors *table.Table) (svm *decode.Model, accuracy float64, err error) {
	err = table.Try(func() error {
		count, fitted := factors.Len(), factors.Len()*3/4
		rows, columns := values.Dims()
		if count < 8 || rows < count {
			return fmt.Errorf("a read-out needs at least 8 sheets and features for each, but has %d and %d", count, rows)
		}
		if svm, err = decode.FitClassifier(ctx, values.Slice(0, fitted, 0, columns), factors.Head(fitted).Select("gloss").Col("gloss")); err != nil {
			return err
		}
		verdicts, err := svm.Predict(ctx, values.Slice(fitted, count, 0, columns), decode.Labels(factors.Tail(count-fitted).Select("gloss")))
		if err == nil {
			accuracy = verdicts.Summarise("accuracy", "100 * mean(predicted == gloss)").Value("accuracy")
		}
		return err
	})
	return svm, accuracy, err
}

// And returns these read-outs and then the others.
func (r *Readouts) And(others ...*Readouts) *Readouts {
	all := *r
	for _, other := range others {
		all = Readouts{table.Stack(all.Table, other.Table), slices.Concat(all.list, other.list)}
	}
	return &all
}

// Only returns the read-outs of some models.
func (r *Readouts) Only(model string, more ...string) *Readouts {
	names := append([]string{model}, more...)
	return &Readouts{r.Join(table.New(table.Texts("model", names...)), "model"),
		slices.DeleteFunc(slices.Clone(r.list), func(one readout) bool { return !slices.Contains(names, one.model) })}
}

// Gloss returns the images' factors for each model and instance, with the predicted gloss as "value".
// It is above 0 on the glossy side of the boundary.
func (r *Readouts) Gloss(ctx context.Context, images *imageset.Set) (*table.Table, error) {
	var parts []*table.Table
	for _, one := range r.list {
		if one.svm == nil {
			continue
		}
		values, err := one.features(ctx, images)
		if err != nil {
			return nil, fmt.Errorf("storrs: %s: %w", one.model, err)
		}
		verdicts, err := one.svm.Predict(ctx, values)
		if err != nil {
			return nil, fmt.Errorf("storrs: %s: %w", one.model, err)
		}
		parts = append(parts, images.Factors.With("model", one.model).With("instance", one.instance).Put(verdicts.Col("decision_glossy").Named("value")))
	}
	if len(parts) == 0 {
		return nil, errors.New("storrs: no read-out is left to predict gloss")
	}
	return table.Stack(parts...), nil
}
