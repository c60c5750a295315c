package storrs

import (
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/table"
)

func noSuchExperiment(number int) error {
	return fmt.Errorf("storrs: models are compared with people in Experiments 1, 3 and 4, not %d", number)
}

// People gives each observer's judgement of each stimulus in Experiment 1, 3 or 4, as "human". Like a
// table's verbs, it panics on a mistake.
//
//	1: observer, image; the mean rating, and that from 0 to 1
//	3: observer, sequence, step; its wins and showings, and their ratio
//	4: observer, pair, lighting, differs; the share of choices of b, less 0.5
func (d *Data) People(experiment int) *table.Table {
	switch experiment {
	case 1:
		return d.Exp1.GroupBy("observer", "image").Summarise("rating", "mean(rating)").Derive("human", "(rating - 1) / 5")
	case 3:
		return d.Exp3.Longer("side", "step", "lower", "higher").GroupBy("observer", "sequence", "step").
			Summarise("wins", "sum(step == chosen)", "showings", "count()").Derive("human", "wins / showings")
	case 4:
		return d.Exp4.GroupBy("observer", "pair", "lighting", "differs").Summarise("human", "mean(chose_b) - 0.5")
	}
	panic(noSuchExperiment(experiment))
}

// Predicted gives each model instance's prediction on the scale of [Data.People], as "predicted". In
// Experiment 1 its values are stretched from 0 to 1, and in Experiment 4 its differences from −0.5 to 0.5.
func (d *Data) Predicted(experiment int) *table.Table {
	switch experiment {
	case 1:
		return d.Exp1Models.GroupBy("model", "instance").Derive("predicted", "(value - min(value)) / (max(value) - min(value))")
	case 3:
		return d.Exp3Models
	case 4:
		return d.Exp4Models.GroupBy("model", "instance").Derive("predicted", "ifelse(a == b, 0, 0.5 * (b - a) / max(abs(b - a)))")
	}
	panic(noSuchExperiment(experiment))
}

func columnsAmong(t *table.Table, names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !t.Has(name) })
}

// Score gives the error "rmse" and the correlation "r" of each model instance with each observer, over
// the stimuli, or in Experiment 3 over each sequence. The people may come in several "version"s.
func Score(people, predicted *table.Table) *table.Table {
	stimulus := columnsAmong(people, "image", "pair", "sequence", "step")
	if len(stimulus) == 0 {
		panic(fmt.Errorf("storrs: people judge an image, a pair, or a sequence's step, but the columns are %q", people.Names()))
	}
	return predicted.Join(people, stimulus[0], stimulus[1:]...).
		GroupBy(slices.Concat(columnsAmong(people, "version"), []string{"model", "instance"}, columnsAmong(people, "sequence", "observer"))...).
		Summarise("rmse", "rmse(human, predicted)", "r", "cor(human, predicted)")
}

// Limit is the best score that any model could get. An observer's error is "low" from the mean of all
// observers, and "high" from that of the others; "r_high" and "r_low" are the same correlations.
func Limit(people *table.Table) *table.Table {
	return people.GroupBy(columnsAmong(people, "image", "pair", "sequence", "step")...).
		Derive("all", "mean(human)", "others", "(sum(human) - human) / (count() - 1)").
		GroupBy(columnsAmong(people, "sequence", "observer")...).
		Summarise("low", "rmse(human, all)", "high", "rmse(human, others)", "r_low", "cor(human, others)", "r_high", "cor(human, all)").
		Summarise("low", "mean(low)", "high", "mean(high)", "r_low", "mean(r_low)", "r_high", "mean(r_high)")
}

// Wins adds "predicted" to the gloss of relief sequences: the share of its comparisons with the other
// steps that an image wins, when the glossier is always chosen.
func Wins(gloss *table.Table) *table.Table {
	return gloss.GroupBy("model", "instance", "scene").Derive("step", "rank(relief) - 1", "predicted", "(rank(value) - 1) / (count() - 1)")
}

// Predictions puts the gloss of [Choice.Stimuli] in the form of the published predictions, and adds the
// model "ground_truth". The responses are left for you to fill in.
func Predictions(gloss *table.Table) *Data {
	truth := gloss.GroupBy("image").Head(1).With("model", groundTruth).With("instance", 1).Derive("value", "specular")
	gloss = table.Stack(gloss, truth)
	return &Data{
		Exp1Models: gloss.Where("experiment", "1").Select("model", "instance", "image", "value"),
		Exp3Models: Wins(gloss.Where("experiment", "3a", "3b")).Select("model", "instance", "sequence", "step", "predicted"),
		Exp4Models: gloss.Where("experiment", "4").Derive("member", `recode(member, 1, "a", 2, "b")`).
			Select("model", "instance", "pair", "member", "value").Wider("member", "value"),
	}
}
