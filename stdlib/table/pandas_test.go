package table_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// fromPandas makes a table of a column of text and two of numbers.
func fromPandas(columns [][]any, last string) *table.Table {
	texts, numbers := make([]string, len(columns[0])), [2][]float64{}
	for row := range texts {
		texts[row], _ = columns[0][row].(string)
		for i := range numbers {
			number, ok := columns[i+1][row].(float64)
			if !ok {
				number = math.NaN()
			}
			numbers[i] = append(numbers[i], number)
		}
	}
	return table.New(table.Texts("who", texts...), table.Numbers("level", numbers[0]...), table.Numbers(last, numbers[1]...))
}

func agrees(c *table.Column, want []any) bool {
	for row, value := range want[:min(len(want), c.Len())] {
		if number, ok := value.(float64); ok && math.Abs(c.Float(row)-number) < 1e-9 || value == nil && c.IsMissing(row) || value == c.Text(row) {
			continue
		}
		return false
	}
	return c.Len() == len(want)
}

func TestVerbsAgreeWithPandas(t *testing.T) {
	var cases []map[string][][]any
	if err := json.Unmarshal([]byte(contents("testdata/pandas_verbs.json")), &cases); err != nil || len(cases) == 0 {
		t.Fatal(err)
	}
	for seed, want := range cases {
		a, b := fromPandas(want["a"], "x"), fromPandas(want["b"], "y")
		for name, got := range map[string]*table.Table{
			"join":  a.Join(b, "who", "level"),
			"left":  a.LeftJoin(b, "who", "level"),
			"outer": a.OuterJoin(b, "level", "who"),
			"semi":  a.SemiJoin(b, "who", "level"),
			"anti":  a.AntiJoin(b, "who", "level"),
			"summarise": a.GroupBy("who", "level").Summarise("size", "count()", "count", "count(x)", "distinct", "distinct(x)", "first", "first(x)",
				"last", "last(x)", "mean", "mean(x)", "median", "median(x)", "min", "min(x)", "max", "max(x)", "sd", "sd(x)", "sem", "sem(x)",
				"variance", "variance(x)", "sum", "sum(x)", "quantile", "quantile(x, 0.3)"),
			"windows": a.GroupBy("who").Derive("row", "row()", "lag", "lag(x)", "lead", "lead(x, 2)", "down", "filldown(x)", "up", "fillup(x)",
				"sum", "cumsum(x)", "high", "cummax(x)", "rank", "rank(x)", "z", "zscore(x)", "bin", "bin(x, -1, 0, 0.55)").
				Derive("bin", `replace(bin, "]", ")")`).Drop("who", "level", "x"),
			"sort":     a.Sort("-who", "level"),
			"filter":   a.Filter(`x > 0 || who < "s8"`),
			"distinct": a.Distinct("who", "level"),
			"last":     a.GroupBy("who").Tail(1).Sort("who"),
			"wider":    a.DropMissing().GroupBy("level", "who").Summarise("x", "mean(x)").Wider("who", "x"),
			"longer":   a.Longer("variable", "value", "level", "x"),
			"fill":     a.FillMissing(9, "x").FillMissing("?"),
			"describe": a.Describe("level", "x").Drop("column", "kind", "missing", "distinct"),
		} {
			if !slices.EqualFunc(got.Columns(), want[name], agrees) {
				t.Errorf("seed %d, %s:\n got %.1500s\nwant %.1500s", seed, name, compact(got), must(json.Marshal(want[name])))
			}
		}
	}
}
