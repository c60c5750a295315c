package storrs_test

import (
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/papers/storrs"
	"github.com/sheen-lab/sheen/stdlib/stats"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func (r reanalysis) observers() {
	groups := r.Observers.Derive("experiment", `ifelse(experiment == "pilot", experiment, "exp" + experiment)`).
		GroupBy("experiment").Summarise("observers", "count()", "trials", "mean(trials)", "female", `sum(gender == "f")`,
		"age_mean", "mean(age)", "age_min", "min(age)", "age_max", "max(age)")
	for _, column := range groups.Drop("experiment").Names() {
		r.record(groups, "{experiment}_"+column, column)
	}
}

func bothReadings(placed *table.Table) *table.Table {
	return table.Stack(
		placed.Derive("rank", "stimulus", "stimulus", "box").With("version", "as_published"),
		placed.Derive("rank", "box").With("version", "corrected"))
}

func (r reanalysis) rankings() {
	networks := table.New(table.Ints("stimulus", 1, 2, 3, 4, 5), table.Ints("latents", 2, 5, 10, 20, 40))
	pilot := bothReadings(r.Pilot).Join(networks, "stimulus").GroupBy("version", "latents").Summarise("rank", "mean(rank)")
	r.record(pilot, "pilot_rank_{latents}_latents_{version}", "rank")

	ranks := bothReadings(r.Exp2).Derive("step", "stimulus - 1", "seeds", `ifelse(sequence % 8 < 4, "first4", "last4")`).
		GroupBy("version", "seeds", "observer", "step").Summarise("rank", "mean(rank)")
	r.record(ranks.GroupBy("version", "seeds", "step").Summarise("rank", "mean(rank)"), "exp2_rank_step{step}_{seeds}_{version}", "rank")
	anova := must(stats.RepeatedANOVA(ranks, "rank", "step", "observer", stats.By("version", "seeds"))).Table
	r.record(anova, "exp2_f_{seeds}_{version}", "F")
	r.record(anova, "exp2_p_{seeds}_{version}", "p")
	r.record(anova, "exp2_eta2_{seeds}_{version}", "eta2_partial")
	boot := must(stats.Bootstrap(r.t.Context(), ranks, "cor(step, rank)", stats.By("version", "seeds"))).Table
	r.record(boot, "exp2_r_{seeds}_{version}", "estimate")
	r.record(boot, "exp2_boot_low_r_{seeds}_{version}", "low")
	r.record(boot, "exp2_boot_high_r_{seeds}_{version}", "high")
}

func (r reanalysis) recordLimits(humans *table.Table, experiment, suffix string) {
	limits := humans.GroupBy("version").Apply(func(version *table.Table) *table.Table {
		limit := storrs.Limit(version).With("version", version.Row(0).Text("version"))
		return table.Stack(
			limit.With("limit", "inclusive").Derive("rmse", "low", "r", "r_high"),
			limit.With("limit", "leave_one_out").Derive("rmse", "high", "r", "r_low"))
	})
	r.record(limits, experiment+"_rmse_observers_{limit}"+suffix, "rmse")
	r.record(limits.Where("version", "corrected"), "fig7c_"+experiment+"_r_observers_{limit}", "r")
}

// advantage is each PixelVAE's score less that of a model with one instance.
func advantage(scores *table.Table, score, rival string, groups ...string) *table.Table {
	return scores.GroupBy(groups...).Derive("gain", fmt.Sprintf("%s - mean(ifelse(model == %q, %[1]s, NA))", score, rival)).Where("model", "pixelvae")
}

func (r reanalysis) experiment1() *table.Table {
	boot := stats.Bootstrapped(r.t.Context())
	r.record(r.Exp1.Summarise("rating", "mean(rating)"), "exp1_rating_mean", "rating")
	humans := r.People(1)
	consensus := humans.GroupBy("image").Summarise("rating", "mean(rating)", "human", "mean(human)")
	r.record(consensus, "exp1_rating_mean_image_{image}", "rating")

	const scaled = "(value - min(value)) / (max(value) - min(value))"
	predictions := r.Predicted(1)
	fit := predictions.Join(consensus, "image").GroupBy("model", "instance").Summarise("r2", "r2(human, predicted)")
	r.record(fit.GroupBy("model").Summarise("r2", "mean(r2)"), "exp1_r2_{model}", "r2")
	networks := must(stats.TwoGroupT(fit.Where("model", "pixelvae", "resnet"), "r2", "model", stats.EqualVariance(), boot))
	r.recordTest(networks.Table, "exp1_*_pixelvae_vs_resnet", "boot")
	truth := must(stats.OneSampleT(advantage(fit, "r2", "ground_truth"), "gain", 0, boot))
	r.recordTest(truth.Table, "exp1_*_pixelvae_vs_ground_truth", "boot")

	averaged := r.Exp1Models.GroupBy("model", "image").Summarise("value", "mean(value)", "sd", "sdpop(value)", "instances", "count()")
	scatter := averaged.Where("model", "pixelvae").Join(consensus, "image")
	r.record(must(stats.Pearson(scatter, "value", "rating")).Table, "exp1_r_mean_pixelvae", "r")
	bars := scatter.Summarise("as_published", "mean(sd / sqrt(count()))", "corrected", "mean(sd / sqrt(instances))")
	r.record(bars.Longer("version", "sem", "as_published", "corrected"), "exp1_sem_pixelvae_{version}", "sem")

	profiles := averaged.GroupBy("model").Derive("scaled", scaled).Select("model", "image", "scaled")
	distances := profiles.Join(profiles.Where("model", "pixelvae").Drop("model").Rename("scaled", "reference"), "image").
		GroupBy("model").Summarise("distance", "sqrt(sum(pow(scaled - reference, 2)))")
	r.record(distances, "fig7b_exp1_distance_{model}", "distance")

	scores := storrs.Score(humans, predictions)
	r.record(scores.GroupBy("model").Summarise("rmse", "mean(rmse)"), "exp1_rmse_{model}", "rmse")
	r.recordLimits(humans.With("version", "corrected"), "exp1", "")
	return scores.With("experiment", "exp1")
}

func (r reanalysis) experiment3() *table.Table {
	wins := r.People(3)
	r.record(wins.Distinct("showings"), "exp3_showings_per_image", "showings")
	r.record(wins.Summarise("most", "max(wins)"), "exp3_wins_max", "most")
	humans := wins.Rename("human", "corrected").Derive("as_published", "wins / 14").Longer("version", "human", "as_published", "corrected")
	r.record(humans.GroupBy("version").Summarise("human", "mean(human)"), "exp3_proportion_mean_{version}", "human")
	r.record(humans.GroupBy("version", "step").Summarise("human", "mean(human)"), "exp3_proportion_step{step}_{version}", "human")
	r.recordLimits(humans, "exp3", "_{version}")

	consensus := humans.GroupBy("version", "sequence", "step").Summarise("human", "mean(human)")
	fit := r.Exp3Models.Join(consensus, "sequence", "step").
		GroupBy("version", "model", "instance", "sequence").Summarise("r2", "r2(human, predicted)").
		GroupBy("version", "model", "instance").Summarise("r2", "median(r2)")
	r.record(fit.GroupBy("version", "model").Summarise("r2", "median(r2)"), "exp3_r2_{model}_{version}", "r2")
	test := must(stats.OneSampleT(advantage(fit, "r2", "texture", "version"), "gain", 0, stats.By("version"), stats.Bootstrapped(r.t.Context())))
	r.recordTest(test.Table, "exp3_*_pixelvae_vs_texture_{version}", "boot")

	shapes := r.Exp3Models.GroupBy("model", "sequence", "step").Summarise("predicted", "mean(predicted)").
		Join(consensus.Where("version", "corrected"), "sequence", "step").Sort("step").GroupBy("model", "sequence").
		Summarise("people", "last(human) < max(human)", "network", "last(predicted) < max(predicted)", "r", "cor(human, predicted)").
		GroupBy("model").Summarise("nonmonotonic", "sum(people)", "matches", "sum(people == network)", "anticorrelated", "sum(r < 0)")
	r.record(shapes.Head(1), "exp3_nonmonotonic_sequences", "nonmonotonic")
	r.record(shapes, "exp3_pattern_matches_{model}", "matches")
	r.record(shapes, "exp3_anticorrelated_sequences_{model}", "anticorrelated")

	scores := storrs.Score(humans, r.Predicted(3))
	r.record(scores.GroupBy("version", "model").Summarise("rmse", "mean(rmse)"), "exp3_rmse_{model}_{version}", "rmse")
	return scores.With("experiment", "exp3")
}

func (r reanalysis) experiment4() *table.Table {
	humans := r.People(4)
	r.record(humans.GroupBy("lighting", "differs").Summarise("human", "mean(human)"), "exp4_deviation_{lighting}_{differs}", "human")
	r.recordLimits(humans.With("version", "corrected"), "exp4", "")

	predictions := r.Predicted(4)
	paired := predictions.Join(humans.GroupBy("pair").Summarise("human", "mean(human)"), "pair")
	fit := paired.GroupBy("model", "instance").Summarise("r", "cor(human, predicted)")
	r.record(fit.GroupBy("model").Summarise("r", "mean(r)"), "exp4_r_{model}", "r")
	test := must(stats.OneSampleT(advantage(fit, "r", "object_dnn"), "gain", 0, stats.Bootstrapped(r.t.Context())))
	r.recordTest(test.Table, "exp4_*_pixelvae_vs_object_dnn", "boot")

	pixelVAEs := paired.Where("model", "pixelvae")
	links := table.Stack(
		must(stats.FitLine(pixelVAEs, "human", "predicted", stats.By("instance"))).With("link", "linear"),
		must(stats.FitLogistic(r.t.Context(), pixelVAEs, "human", "predicted", stats.By("instance"))).With("link", "logistic"),
	).GroupBy("link").Summarise("as_published", "last(r2)", "corrected", "mean(r2)")
	r.record(links.Longer("version", "r2", "as_published", "corrected"), "exp4_r2_{link}_{version}", "r2")

	scores := storrs.Score(humans, predictions)
	r.record(scores.GroupBy("model").Summarise("rmse", "mean(rmse)"), "exp4_rmse_{model}", "rmse")
	return scores.With("experiment", "exp4")
}

// pool stacks the experiments' scores, with Experiment 3 averaged within the named unit.
func pool(exp1, exp3, exp4 *table.Table, exp3Unit string) *table.Table {
	others := table.Stack(exp1, exp4).Rename("observer", "unit").Cross(exp3.Distinct("version"))
	return table.Stack(others, exp3.Rename(exp3Unit, "unit")).
		GroupBy("version", "experiment", "model", "instance", "unit").Summarise("rmse", "mean(rmse)", "r", "mean(r)")
}

func (r reanalysis) overall(exp1, exp3, exp4 *table.Table) {
	rivals := func(scores *table.Table) *table.Table {
		units := scores.Where("model", "pixelvae", "texture", "object_dnn").Derive("unit", "experiment + unit").
			GroupBy("version", "model", "unit").Summarise("rmse", "mean(rmse)")
		return must(stats.PairedT(units, "rmse", "model", "unit", stats.Against("pixelvae"), stats.By("version"), stats.Bootstrapped(r.t.Context()))).
			Derive("d", "dz")
	}
	scores := pool(exp1, exp3, exp4, "sequence")
	r.recordTest(rivals(scores), "fig6_*_pixelvae_vs_{a}_{version}", "boot")
	r.recordTest(rivals(pool(exp1, exp3, exp4, "observer")).Where("version", "corrected"), "fig6_*_pixelvae_vs_{a}_by_observer", "boot")

	instances := scores.GroupBy("version", "model", "instance").Summarise("rmse", "mean(rmse)")
	means := instances.GroupBy("version", "model").Summarise("rmse", "mean(rmse)").Join(storrs.Models(), "model")
	r.record(means, "fig6_rmse_{model}_{version}", "rmse")
	r.record(means.Where("role", "layer"), "supp4a_rmse_{model}_{version}", "rmse")
	r.record(means.Where("role", "retrained"), "supp4b_rmse_{model}_{version}", "rmse")

	continuous := instances.GroupBy("version").Derive("excess", `rmse - mean(ifelse(model == "ground_truth", rmse, NA))`).
		Where("model", "resnet_regression", "pixelvae_continuous")
	r.record(must(stats.OneSampleT(continuous, "excess", 0, stats.By("version", "model"))).Table, "supp4b_t_{model}_vs_ground_truth_{version}", "t")
	welch := must(stats.TwoGroupT(continuous, "rmse", "model", stats.Against("pixelvae_continuous"), stats.By("version")))
	r.record(welch.Table, "supp4b_t_{a}_vs_{b}_{version}", "t")

	variants := means.Where("role", "variant")
	r.record(variants, "supp5_rmse_{model}_{version}", "rmse")
	counts := variants.GroupBy("version").Derive("rival", `ifelse(family == "ResNet", rmse, NA)`).GroupBy("version").Summarise(
		"all", `sum(family == "PixelVAE" && rmse < min(rival))`,
		"all_but_best", `sum(family == "PixelVAE" && rmse < min(ifelse(rival > min(rival), rival, NA)))`)
	r.record(counts, "supp5_pixelvaes_beating_all_resnets_{version}", "all")
	r.record(counts, "supp5_pixelvaes_beating_all_but_best_resnet_{version}", "all_but_best")
	families := must(stats.TwoGroupT(variants, "rmse", "family", stats.EqualVariance(), stats.By("version")))
	r.record(families.Table, "supp5_t_pixelvae_vs_resnet_{version}", "t")
}

func (r reanalysis) trainingSets(exp1, exp3, exp4 *table.Table) {
	compare := func(exp3Unit string) (units, tests *table.Table) {
		units = pool(exp1, exp3.Where("version", "corrected"), exp4, exp3Unit).
			Where("model", "pixelvae", "pixelvae_continuous", "pixelvae_high_variation", "resnet", "texture").
			GroupBy("experiment", "model", "unit").Summarise("r", "mean(r)")
		return units, must(stats.PairedT(units, "r", "model", "unit", stats.Against("resnet", "texture"), stats.By("experiment"))).Table
	}
	units, tests := compare("sequence")
	r.record(units.GroupBy("experiment", "model").Summarise("r", "mean(r)"), "fig7c_{experiment}_r_{model}", "r")
	r.recordTest(tests, "fig7c_{experiment}_*_{a}_vs_{b}", "ci")
	r.record(tests.GroupBy("b").Summarise("significant", "sum(p < 0.05 / count())"), "fig7c_significant_vs_{b}", "significant")
	_, tests = compare("observer")
	r.record(tests, "fig7c_{experiment}_t_{a}_vs_{b}_by_observer", "t")
}
