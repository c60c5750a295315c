package storrs

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/render"
	"github.com/sheen-lab/sheen/stdlib/stats"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Choice lists the scenes of [Exp3a], [Exp3b] and [Exp4] that observers see.
type Choice struct{ Exp3a, Exp3b, Exp4 []int }

// Stimuli renders the images of Experiments 1, 3 and 4 as one set. Besides the scenes' factors it has
// "experiment" ("1", "3a", "3b" or "4"), and the "sequence", "step", "pair", "lighting" and "differs" of [Data].
func (c Choice) Stimuli(ctx context.Context, size int) (*imageset.Set, error) {
	sequence := []string{"sequence", `experiment + "-" + text(scene)`, "step", "rank(relief) - 1"}
	pair := []string{"pair", "scene", "lighting", `ifelse(group % 2 == 1, "hdri", "lamp")`, "differs", `ifelse(group < 3, "bump", "light")`}
	var sets []*imageset.Set
	for _, e := range []struct {
		name    string
		world   render.World
		scenes  render.Option
		derived []string
	}{
		{"1", Exp1(), render.Count(Exp1().Scenes), nil},
		{"3a", Exp3a(), render.Only(c.Exp3a...), sequence},
		{"3b", Exp3b(), render.Only(c.Exp3b...), sequence},
		{"4", Exp4(), render.Only(c.Exp4...), pair},
	} {
		set, err := render.Set(ctx, e.world, e.scenes, render.Size(size))
		if err != nil {
			return nil, fmt.Errorf("storrs: Experiment %s: %w", e.name, err)
		}
		factors := set.Factors.With("experiment", e.name)
		if e.derived != nil {
			factors = factors.GroupBy("scene").Derive(e.derived[0], e.derived[1], e.derived[2:]...)
		}
		sets = append(sets, set.WithFactors(factors))
	}
	return imageset.Stack(ctx, sets...)
}

// RankSequences takes the [Wins] of two models, and lists the scenes from those on which they disagree
// most. "F" is the interaction of model and relief, with instances as replicates; it is infinite where
// the models differ and their instances do not. "shape" is that of the PixelVAE's mean curve: the first
// of these that it meets, or else "other".
//
//	flat     a range under 0.25, and a line with R² over 0.7
//	linear   a range over 0.5, and a line with R² over 0.9; "other" if that falls
//	concave  a range over 0.5, and a parabola that opens downwards, with R² over 0.9
//	convex   the same, opening upwards
func RankSequences(wins *table.Table) (ranked *table.Table, err error) {
	err = table.Try(func() error {
		var rows []*table.Table
		for _, scene := range wins.Select("scene", "model", "instance", "step", "predicted").GroupBy("scene").Tables() {
			f, err := disagreement(scene)
			if err != nil {
				return err
			}
			shape, err := shapeOf(scene.Where("model", "pixelvae").GroupBy("step").Summarise("predicted", "mean(predicted)"))
			if err != nil {
				return err
			}
			rows = append(rows, scene.Head(1).Select("scene").With("F", f).With("shape", shape))
		}
		ranked = table.Stack(rows...).Sort("-F")
		return nil
	})
	return ranked, err
}

func disagreement(scene *table.Table) (float64, error) {
	cells := scene.GroupBy("model", "step").Summarise("spread", "max(predicted) - min(predicted)", "won", "first(predicted)")
	if slices.Max(cells.Col("spread").Floats()) == 0 {
		if cells.Distinct("step", "won").Len() > cells.Distinct("step").Len() {
			return math.Inf(1), nil
		}
		return 0, nil
	}
	anova, err := stats.ANOVA(scene, "predicted", "model * step")
	if err != nil {
		return 0, err
	}
	return anova.Where("effect", "model:step").Value("F"), nil
}

func shapeOf(curve *table.Table) (string, error) {
	span := curve.Summarise("span", "max(predicted) - min(predicted)").Value("span")
	if span < 1e-9 {
		return "flat", nil
	}
	line, err := stats.FitLine(curve, "predicted", "step")
	if err != nil {
		return "", err
	}
	parabola, err := stats.FitPolynomial(curve, "predicted", "step", 2)
	if err != nil {
		return "", err
	}
	switch curved := span > 0.5 && parabola.Value("r2") > 0.9; {
	case span < 0.25 && line.Value("r2") > 0.7:
		return "flat", nil
	case span > 0.5 && line.Value("r2") > 0.9:
		if line.Value("slope") < 0 {
			return "other", nil
		}
		return "linear", nil
	case curved && parabola.Value("b2") < 0:
		return "concave", nil
	case curved:
		return "convex", nil
	}
	return "other", nil
}

// ByQuota takes the ten sequences of Experiment 3b from [RankSequences]: the first flat one, 4 linear, 2
// concave and 3 convex. Where a shape has too few, the best of the rest fill in, and their "in_quota" is false.
func ByQuota(ranked *table.Table) *table.Table {
	const inQuota = `row() < recode(shape, "flat", 1, "linear", 4, "concave", 2, "convex", 3, 0)`
	return ranked.GroupBy("shape").Derive("in_quota", inQuota).Sort("-in_quota").Head(10)
}

// ByDecile takes the pairs of Experiment 4 from one model's gloss of the candidates. In each group they are
// those at the 10th, 20th … 100th percentile of the mean predicted difference, without regard to its sign.
func ByDecile(gloss *table.Table) *table.Table {
	return gloss.GroupBy("group", "scene").Summarise("difference", "2 * mean(ifelse(member == 2, value, -value))").
		Derive("size", "abs(difference)").Sort("group", "size").
		GroupBy("group").Filter("floor(10 * (row() + 1) / count()) > floor(10 * row() / count())").Drop("size")
}

// Scenes lists a table's scenes, for a [Choice].
func Scenes(chosen *table.Table) []int {
	var scenes []int
	for _, scene := range chosen.Col("scene").Floats() {
		scenes = append(scenes, int(scene))
	}
	return scenes
}
