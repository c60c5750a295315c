package main

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"

	"github.com/sheen-lab/sheen/stdlib/stats"
	"github.com/sheen-lab/sheen/stdlib/table"
)

//go:embed stats.py
var statsScript string

func init() { suites["analysis"] = append(suites["analysis"], timeStats) }

// A statsCase is an analysis of subjects, who each have a row for every combination of two factors.
type statsCase struct {
	name           string
	levels, lights int
	subjects       []int
	analyse        func(ctx context.Context, data *table.Table) (*stats.Result, error)
}

var statsCases = []statsCase{
	{"one-way ANOVA", 1, 1, []int{60, 1_000_000}, func(_ context.Context, data *table.Table) (*stats.Result, error) {
		return stats.ANOVA(data, "y", "group")
	}},
	{"Welch ANOVA", 1, 1, []int{60, 1_000_000}, func(_ context.Context, data *table.Table) (*stats.Result, error) {
		return stats.WelchANOVA(data, "y", "group")
	}},
	{"two-way ANOVA", 4, 1, []int{30, 50_000}, func(_ context.Context, data *table.Table) (*stats.Result, error) {
		return stats.ANOVA(data, "y", "group * level")
	}},
	{"three-way ANOVA", 4, 2, []int{30, 10_000}, func(_ context.Context, data *table.Table) (*stats.Result, error) {
		return stats.ANOVA(data, "y", "group * level * light")
	}},
	{"repeated ANOVA", 6, 1, []int{20, 50_000}, func(_ context.Context, data *table.Table) (*stats.Result, error) {
		return stats.RepeatedANOVA(data, "y", "level", "subject")
	}},
	{"repeated ANOVA of trials", 6, 200, []int{30, 800}, func(_ context.Context, data *table.Table) (*stats.Result, error) {
		return stats.RepeatedANOVA(data, "y", "level", "subject")
	}},
	{"two-way repeated ANOVA", 6, 3, []int{20, 20_000}, func(_ context.Context, data *table.Table) (*stats.Result, error) {
		return stats.RepeatedANOVA(data, "y", "level * light", "subject")
	}},
	{"mixed ANOVA", 6, 1, []int{30, 50_000}, func(_ context.Context, data *table.Table) (*stats.Result, error) {
		return stats.MixedANOVA(data, "y", "level", "group", "subject")
	}},
	bootstrapCase("mean(y)", "percentile"), bootstrapCase("mean(y)", "BCa"),
	bootstrapCase("sd(y)", "BCa"), bootstrapCase("median(y)", "percentile"), bootstrapCase("cor(x, y)", "BCa"),
}

func bootstrapCase(statistic, method string) statsCase {
	var options []stats.Option
	if method == "BCa" {
		options = append(options, stats.BCa())
	}
	return statsCase{"bootstrap " + statistic + " " + method, 1, 1, []int{30, 2000}, func(ctx context.Context, data *table.Table) (*stats.Result, error) {
		return stats.Bootstrap(ctx, data, statistic, options...)
	}}
}

// data are in groups of unequal size, and in random order.
func (c statsCase) data(subjects int) *table.Table {
	random := rand.New(rand.NewPCG(uint64(subjects), 0))
	data := table.New(table.Range("subject", subjects)).Cross(table.New(table.Range("level", c.levels))).Cross(table.New(table.Range("light", c.lights)))
	return data.Take(random.Perm(data.Len())...).
		DeriveFunc("x", func(table.Row) float64 { return random.NormFloat64() }).
		DeriveFunc("y", func(row table.Row) float64 { return row.Float("x") + row.Float("level")/50 + random.ExpFloat64() }).
		Derive("group", `"g" + text(subject % 7 % 3)`, "level", `"v" + text(level)`, "light", `"l" + text(light)`)
}

func timeStats(r *run) error {
	type question struct {
		Case string `json:"case"`
		Path string `json:"path"`
	}
	var questions []question
	var results []result
	var outcomes []*stats.Result
	for _, c := range statsCases {
		for _, subjects := range c.subjects {
			timed := result{Case: fmt.Sprintf("stats %s, %d rows", c.name, subjects*c.levels*c.lights), Peer: "pingouin", Target: 10}
			if !r.wants(timed.Case) {
				continue
			}
			data, path := c.data(subjects), filepath.Join(r.scratch, fmt.Sprintf("stats%d.csv", len(questions)))
			var outcome *stats.Result
			err := data.Write(path)
			if err == nil {
				timed.Seconds, err = seconds(func() (err error) { outcome, err = c.analyse(r.ctx, data); return err })
			}
			if err != nil {
				return err
			}
			questions, results, outcomes = append(questions, question{c.name, path}), append(results, timed), append(outcomes, outcome)
		}
	}
	if len(questions) == 0 {
		return nil
	}
	var answers []struct {
		Seconds float64
		Values  []float64
	}
	if err := r.askPython(statsScript, questions, &answers); err != nil {
		return err
	}
	for i, timed := range results {
		if !sameStatistics(outcomes[i], answers[i].Values) {
			return fmt.Errorf("%s: pingouin gives %v, and we give\n%v", timed.Case, answers[i].Values, outcomes[i])
		}
		timed.PeerSeconds = answers[i].Seconds
		if err := r.report(timed); err != nil {
			return err
		}
	}
	return nil
}

// sameStatistics compares each F, or the ends of an interval within the error of 10,000 draws.
func sameStatistics(ours *stats.Result, theirs []float64) bool {
	if !ours.Has("F") {
		return max(math.Abs(ours.Value("low")-theirs[0]), math.Abs(ours.Value("high")-theirs[1])) < 0.3*ours.Value("se")
	}
	same := ours.Len() == len(theirs)
	for i := 0; same && i < len(theirs); i++ {
		same = math.Abs(ours.Row(i).Float("F")/theirs[i]-1) < 1e-6
	}
	return same
}
