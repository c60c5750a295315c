package stats_test

import (
	"context"
	"encoding/json"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/stats"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(got, want, relative float64) bool { return math.Abs(got-want) <= relative*math.Abs(want) }

// A reference is a line of testdata/reference.jsonl, which testdata/reference.py writes.
type reference struct {
	Data, Where   string
	Call, Columns []string
	Rows          [][]any
}

func TestAgreesWithPeersOnSeededDesigns(t *testing.T) {
	designs := must(table.Read("testdata/designs.csv"))
	checkReferences(t, func(source string) *table.Table {
		if seed, err := strconv.Atoi(source); err == nil {
			return designs.Where("design", seed)
		}
		return nil
	})
}

func TestAgreesWithPeersOnTextbookTables(t *testing.T) {
	const shared = "../../../shared/data/statistics/"
	if _, err := os.Stat(shared); err != nil {
		t.Skip("the shared data are absent")
	}
	checkReferences(t, func(source string) *table.Table {
		if strings.HasSuffix(source, ".csv") {
			return must(table.Read(shared + source))
		}
		return nil
	})
}

func checkReferences(t *testing.T, load func(source string) *table.Table) {
	checked := 0
	for line := range strings.Lines(string(must(os.ReadFile("testdata/reference.jsonl")))) {
		var r reference
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		data := load(r.Data)
		if data == nil {
			continue
		}
		if r.Where != "" {
			data = data.Filter(r.Where)
		}
		got, err := analyse(t.Context(), data, r.Call[0], append(r.Call[1:], "", ""))
		if err != nil || got.Len() != len(r.Rows) {
			t.Errorf("%s %q: want %d rows, got %v\n%v", r.Data, r.Call, len(r.Rows), err, got)
			continue
		}
		for _, want := range r.Rows {
			checked += r.check(t, got, want)
		}
	}
	if t.Logf("%d values compared", checked); checked < 1000 {
		t.Errorf("only %d values were compared", checked)
	}
}

// check finds the row by its words, and compares its numbers.
func (r reference) check(t *testing.T, got *table.Table, want []any) (checked int) {
	for i, value := range want {
		if word, isText := value.(string); isText {
			got = got.Where(r.Columns[i], word)
		}
	}
	for i, value := range want {
		if number, isNumber := value.(float64); isNumber {
			name := r.Columns[i]
			allowed := 1e-8 * math.Abs(number)
			if !strings.HasPrefix(name, "p") && !strings.HasPrefix(name, "ss") && math.Abs(number) < 1e-14 { // zero but for rounding
				allowed = 1e-14
			}
			switch r.Call[0] {
			case "curve":
				allowed *= 100
			case "percentile", "BCa": // both sides are random
				allowed = 0.06 * got.Value("se")
			}
			if checked++; !(math.Abs(got.Value(name)-number) <= allowed) {
				t.Errorf("%s where %q, %q: %s is %v, want %v in %v", r.Data, r.Where, r.Call, name, got.Value(name), number, want)
			}
		}
	}
	return checked
}

func tableOf(result *stats.Result, err error) (*table.Table, error) {
	if err != nil {
		return nil, err
	}
	return result.Table, nil
}

// analyse is the twin of PEERS in testdata/peers.py.
func analyse(ctx context.Context, data *table.Table, name string, a []string) (*table.Table, error) {
	holm, discoveries, third := stats.Correction(stats.Holm), stats.Correction(stats.BenjaminiHochberg), stats.SumsOfSquares(3)
	switch name {
	case "one sample":
		return tableOf(stats.OneSampleT(data, a[0], 0.5))
	case "paired t":
		return tableOf(stats.PairwiseWithin(data, a[0], a[1], a[2]))
	case "Welch t":
		return tableOf(stats.Pairwise(data, a[0], a[1], discoveries))
	case "Student t":
		return tableOf(stats.TwoGroupT(data, a[0], a[1], stats.EqualVariance(), stats.Correction(stats.Bonferroni)))
	case "Wilcoxon":
		return tableOf(stats.PairwiseWithin(data, a[0], a[1], a[2], stats.Nonparametric(), discoveries))
	case "Mann-Whitney":
		return tableOf(stats.Pairwise(data, a[0], a[1], stats.Nonparametric()))
	case "permuted pairs":
		return tableOf(stats.PairedPermutation(ctx, data, a[0], a[1], a[2], holm))
	case "permuted groups":
		return tableOf(stats.TwoGroupPermutation(ctx, data, a[0], a[1], holm))
	case "ANOVA", "ANOVA 2", "ANOVA with gaps":
		return tableOf(stats.ANOVA(data, a[0], a[1], stats.Covariates(strings.Fields(a[2])...)))
	case "ANOVA 3":
		return tableOf(stats.ANOVA(data, a[0], a[1], stats.Covariates(strings.Fields(a[2])...), third))
	case "Welch ANOVA":
		return tableOf(stats.WelchANOVA(data, a[0], a[1]))
	case "repeated":
		return tableOf(stats.RepeatedANOVA(data, a[0], a[1], a[2]))
	case "mixed":
		return tableOf(stats.MixedANOVA(data, a[0], a[1], a[2], a[3]))
	case "multivariate":
		if a[2] == "" {
			return tableOf(stats.RepeatedANOVA(data, a[0], a[1], a[3]))
		}
		return tableOf(stats.MixedANOVA(data, a[0], a[1], a[2], a[3], third))
	case "Kruskal-Wallis":
		return tableOf(stats.KruskalWallis(data, a[0], a[1]))
	case "Friedman":
		return tableOf(stats.Friedman(data, a[0], a[1], a[2]))
	case "Pearson":
		return tableOf(stats.Pearson(data, a[0], a[1]))
	case "Spearman":
		return tableOf(stats.Spearman(data, a[0], a[1]))
	case "Kendall":
		return tableOf(stats.Kendall(data, a[0], a[1]))
	case "permuted":
		return tableOf(stats.CorrelationPermutation(ctx, data, a[0], a[1]))
	case "percentile", "BCa":
		options := []stats.Option{stats.Draws(100_000)}
		if name == "BCa" {
			options = append(options, stats.BCa())
		}
		return tableOf(stats.Bootstrap(ctx, data, a[0]+"("+strings.Join(a[1:len(a)-2], ", ")+")", options...))
	}
	return fitted(ctx, data, name, a), nil
}

func fitted(ctx context.Context, data *table.Table, name string, a []string) *table.Table {
	var model *stats.Model
	switch {
	case name == "cubic":
		return must(stats.FitPolynomial(data, a[0], a[1], 3)).Parameters.Table
	case name == "curve" && a[0] == "sigmoid":
		return must(stats.FitLogistic(ctx, data, a[0], a[1])).Parameters.Table
	case name == "curve":
		return must(stats.FitCurve(ctx, data, a[0], a[1], "a * exp(-x / tau)", stats.Start("a", 1), stats.Start("tau", 1))).Parameters.Table
	case name == "linear":
		model = must(stats.LinearRegression(data, a[0], a[1]))
	default:
		var options []stats.Option
		if name == "probit" {
			options = append(options, stats.Probit())
		}
		if a[2] != "" {
			options = append(options, stats.Trials(a[2]))
		}
		model = must(stats.LogisticRegression(data, a[0], a[1], options...))
	}
	first := must(model.Predict(data)).Head(1).Select("fit", "fit_low", "fit_high")
	return table.Stack(model.Table, model.Overall.With("term", "overall"), first.With("term", "first"))
}
