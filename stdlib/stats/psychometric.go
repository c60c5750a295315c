package stats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/stats/internal/psychometric"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// maxStimulusLevels keeps a psychometric fit to about a minute.
const maxStimulusLevels = 20_000

// Guess gives [Psychometric] the proportion correct by chance: 0.5 with two alternatives.
func Guess(rate float64) Option { return valueOption("Guess", rate) }

// YesNo makes [Psychometric] fit the lower asymptote too, as a yes/no task or a point of subjective
// equality needs.
func YesNo() Option { return valueOption("YesNo", true) }

// Sigmoid chooses the shape of a psychometric function: "logistic", the default, "normal", or
// "gumbel", which is Weibull's function when x is a logarithm.
func Sigmoid(name string) Option { return valueOption("Sigmoid", name) }

// ThresholdAt makes the threshold the level at which the function gives this proportion.
func ThresholdAt(proportion float64) Option { return valueOption("ThresholdAt", proportion) }

// LapsePrior sets the beta prior on the lapse rate. The default is Beta(1, 10).
func LapsePrior(alpha, beta float64) Option {
	return valueOption("LapsePrior", [2]float64{alpha, beta})
}

// NormalPriors puts normal priors about zero on a and b in S(a + b·x), in place of those on the
// threshold and width. Unlike those, they depend on the units of x.
func NormalPriors(sd float64) Option { return valueOption("NormalPriors", sd) }

// Psychometric fits a psychometric function by integrating its posterior on a grid:
//
//	ψ(x) = guess + (1 − guess − lapse) · S(x), with binomial responses.
//
// Each row is a trial, and y is as yes is in [DPrime]; or with the option [Trials], y counts the
// successes. One of the options [Guess] and [YesNo] must be given. S may rise or fall. Its threshold
// is where S is a half, unless [ThresholdAt] says otherwise, and its width is from 0.05 to 0.95.
// The priors are those of psignifit 4, which follow the range and spacing of x.
//
// The result has n, the posterior means of the threshold, of the slope of ψ there, and of width,
// lapse and guess, and central credible intervals: low to high for the threshold, and slope_low to
// slope_high. If the threshold more likely lies outside the tested range than in it, the data do
// not fix it, and it and the slope and width are missing. Curve gives the mean of ψ and its band.
//
// Reference: Schütt, Harmeling, Macke & Wichmann (2016), Vision Research 122, 105–123.
func Psychometric(ctx context.Context, data *table.Table, y, x string, options ...Option) (*Curved, error) {
	takes := []string{"Confidence", "Trials", "Guess", "YesNo", "Sigmoid", "ThresholdAt", "LapsePrior", "NormalPriors"}
	var curves []*table.Table
	result, err := analysis{"Psychometric", takes}.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		model, err := s.psychometricModel()
		if err != nil {
			return nil, err
		}
		levels, dropped, err := s.stimulusLevels(data, y, x)
		if err != nil {
			return nil, err
		}
		draws, err := model.Posterior(ctx, levels)
		if err != nil {
			return nil, err
		}
		first, last := levels[0].X, levels[len(levels)-1].X
		curves = append(curves, s.keyed(data, s.posteriorCurve(model, draws, first, last, x, y)))

		var trials, inside float64
		for _, level := range levels {
			trials += level.Trials
		}
		var thresholds, slopes, widths, lapses, guesses []float64
		for _, f := range draws {
			threshold, slope := model.Threshold(f)
			thresholds, slopes, widths = append(thresholds, threshold), append(slopes, slope), append(widths, math.Abs(f.Width))
			lapses, guesses = append(lapses, f.Lapse), append(guesses, f.Guess)
			if first <= threshold && threshold <= last {
				inside++
			}
		}
		threshold, slope, width := s.credible(thresholds), s.credible(slopes), summary.Mean(widths)
		sentence := []string{apaValue("Threshold", threshold[0], apaMeasure), s.apaCredible(threshold), apaValue("slope", slope[0], apaMeasure), s.apaCredible(slope)}
		if 2*inside < float64(len(draws)) {
			missing := [3]float64{math.NaN(), math.NaN(), math.NaN()}
			threshold, slope, width, sentence = missing, missing, math.NaN(), []string{"The threshold probably lies outside the tested range"}
		}
		return say(resultRow(
			cell{"n", trials}, cell{"threshold", threshold[0]}, cell{"low", threshold[1]}, cell{"high", threshold[2]},
			cell{"slope", slope[0]}, cell{"slope_low", slope[1]}, cell{"slope_high", slope[2]}, cell{"width", width},
			cell{"lapse", summary.Mean(lapses)}, cell{"guess", summary.Mean(guesses)}, cell{"dropped", float64(dropped)},
		), "", sentence...), nil
	})
	if err != nil {
		return nil, err
	}
	return &Curved{result, curves}, nil
}

func (s settings) psychometricModel() (psychometric.Model, error) {
	name := chosen(s, "Sigmoid", "logistic")
	shapes := psychometric.Shapes()
	model := psychometric.Model{
		Shape: shapes[name], Guess: chosen(s, "Guess", 0.0), FitGuess: chosen(s, "YesNo", false),
		Proportion: chosen(s, "ThresholdAt", 0.0), LapsePrior: chosen(s, "LapsePrior", [2]float64{1, 10}), NormalSD: chosen(s, "NormalPriors", 0.0),
	}
	between := func(v, low, high float64) bool { return low <= v && v <= high }
	switch {
	case model.Shape.Value == nil:
		return model, fmt.Errorf("no sigmoid is named %q%s", name, spell.Suggest(name, slices.Sorted(maps.Keys(shapes))))
	case model.FitGuess == s.has("Guess"):
		return model, errors.New("give either stats.Guess(0.5), or the like, for a forced choice, or stats.YesNo()")
	case !between(model.Guess, 0, 0.5):
		return model, fmt.Errorf("the guess rate is from 0 to 0.5, not %v", model.Guess)
	case s.has("ThresholdAt") && !between(model.Proportion, model.Guess+0.02, 0.98):
		return model, fmt.Errorf("the proportion at threshold is from %v to 0.98, not %v", model.Guess+0.02, model.Proportion)
	case !between(model.LapsePrior[0], 1, 1e6) || !between(model.LapsePrior[1], 1, 1e6):
		return model, fmt.Errorf("the parameters of the lapse prior are from 1 to a million, not %v", model.LapsePrior)
	case s.has("NormalPriors") && !between(model.NormalSD, 1e-12, 1e12):
		return model, fmt.Errorf("the sd of the priors must be positive, not %v", model.NormalSD)
	}
	return model, nil
}

// stimulusLevels pools the trials at each value of x, in rising order.
func (s settings) stimulusLevels(data *table.Table, y, x string) (levels []psychometric.Level, dropped int, err error) {
	successes, trials, err := s.successes(data, y)
	if err != nil {
		return nil, 0, err
	}
	xs, err := measurements(data, x)
	if err != nil {
		return nil, 0, err
	}
	kept, dropped := complete(xs, successes, trials)
	pooled := map[float64]psychometric.Level{}
	for i, at := range kept[0] {
		if kept[2][i] > 0 {
			pooled[at] = psychometric.Level{X: at, Successes: pooled[at].Successes + kept[1][i], Trials: pooled[at].Trials + kept[2][i]}
		}
	}
	if len(pooled) < 3 || len(pooled) > maxStimulusLevels {
		return nil, 0, fmt.Errorf("a fit takes from 3 to %d different values of %q, and there are %d", maxStimulusLevels, x, len(pooled))
	}
	if err := checkMixed(y, kept[1], kept[2]); err != nil {
		return nil, 0, err
	}
	return slices.SortedFunc(maps.Values(pooled), func(a, b psychometric.Level) int { return cmp.Compare(a.X, b.X) }), dropped, nil
}

// credible gives the mean of some draws, and the ends of their central interval. It reorders them.
func (s settings) credible(draws []float64) [3]float64 {
	levels := s.centralLevels()
	return [3]float64{summary.Mean(draws), summary.SelectQuantile(draws, levels[0]), summary.SelectQuantile(draws, levels[1])}
}

func (s settings) apaCredible(estimate [3]float64) string {
	return s.apaRange("CrI", estimate[1], estimate[2], apaMeasure)
}

func (s settings) posteriorCurve(model psychometric.Model, draws []psychometric.Function, first, last float64, x, y string) *table.Table {
	const thinning = 17 // a band needs fewer draws than a reported interval
	xs := floats.Span(make([]float64, curvePoints), first, last)
	var columns [3][]float64
	values := make([]float64, len(draws)/thinning)
	for _, at := range xs {
		for i := range values {
			values[i] = model.At(draws[i*thinning+thinning/2], at)
		}
		for i, v := range s.credible(values) {
			columns[i] = append(columns[i], v)
		}
	}
	if s.has("Trials") {
		y = "proportion"
	}
	return table.New(table.Numbers(x, xs...), table.Numbers(y, columns[0]...), table.Numbers("low", columns[1]...), table.Numbers("high", columns[2]...))
}
