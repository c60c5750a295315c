package table_test

import (
	"math"
	"math/rand"
	"slices"
	"strings"
	"testing"
	"testing/quick"

	"github.com/sheen-lab/sheen/stdlib/table"
)

func trials() *table.Table {
	return table.New(
		table.Texts("who", "b", "a", "b", "a", ""),
		table.Ints("step", 1, 1, 2, 2, 1),
		table.Numbers("rt", 0.5, 2, 1.5, math.NaN(), 4),
	)
}

// compact writes a table on one line, with ? for a missing value and text in quotes.
func compact(t *table.Table) string {
	var columns []string
	for _, c := range t.Columns() {
		cells := c.Texts()
		for i := range cells {
			if c.IsMissing(i) {
				cells[i] = "?"
			} else if c.Kind() == table.Text {
				cells[i] = "'" + cells[i] + "'"
			}
		}
		columns = append(columns, c.Name()+":"+strings.Join(cells, " "))
	}
	return strings.Join(columns, " | ")
}

func check(t *testing.T, got *table.Table, want string) {
	t.Helper()
	if compact(got) != want {
		t.Errorf("\n got %s\nwant %s", compact(got), want)
	}
}

func TestVerbs(t *testing.T) {
	data := trials()
	ages := table.New(table.Texts("who", "a", "c", ""), table.Ints("age", 30, 40, 50))
	check(t, data.Select("rt", "step").Rename("rt", "s").Head(2), "s:0.5 2 | step:1 1")
	check(t, data.Drop("who", "rt").With("step", "x").Take(4, 4), "step:'x' 'x'")
	check(t, data.Filter("rt > 1").Select("rt"), "rt:2 1.5 4")
	check(t, data.Filter("!(rt > 1)").Select("rt"), "rt:0.5")
	check(t, data.FilterFunc(func(r table.Row) bool { return r.IsMissing("rt") }), "who:'a' | step:2 | rt:?")
	check(t, data.Head(1).DeriveFunc("rt", func(r table.Row) float64 { return 2 * r.Float("rt") }), "who:'b' | step:1 | rt:1")
	check(t, data.Where("who", "a", "b", "a").Select("rt"), "rt:2 ? 0.5 1.5")
	check(t, data.DropMissing().Select("rt"), "rt:0.5 2 1.5")
	check(t, data.Distinct("who"), "who:'b' 'a' ?")
	check(t, data.Sort("-rt").Select("rt"), "rt:4 2 1.5 0.5 ?")
	check(t, data.Sort("who", "-step").Drop("rt"), "who:'a' 'a' 'b' 'b' ? | step:2 1 2 1 1")
	check(t, data.GroupBy("who").Summarise("n", "count()", "k", "count(rt)", "m", "mean(rt)"), "who:'b' 'a' ? | n:2 2 1 | k:2 1 1 | m:1 2 4")
	check(t, data.GroupBy("step").Summarise("x", "step * distinct(who)"), "step:1 2 | x:2 4")
	check(t, data.GroupBy("who").Derive("rt", "rt - mean(rt)").Select("rt"), "rt:-0.5 0 0.5 ? 0")
	check(t, data.GroupBy("step").Derive("step", "rt", "z", "step").Select("z"), "z:0.5 2 1.5 ? 4")
	check(t, data.GroupBy("step").Filter("rt == max(rt)").Select("rt"), "rt:1.5 4")
	check(t, data.GroupBy("step").Apply(func(g *table.Table) *table.Table { return g.Select("rt").Head(2) }), "step:1 1 2 2 | rt:0.5 2 1.5 ?")
	check(t, data.Join(ages, "who"), "who:'a' 'a' | step:1 2 | rt:2 ? | age:30 30")
	check(t, data.LeftJoin(ages, "who").Select("age"), "age:? 30 ? 30 ?")
	check(t, data.Select("rt").Head(2).Cross(ages.Head(2)).Drop("who"), "rt:0.5 0.5 2 2 | age:30 40 30 40")
	check(t, data.Wider("step", "rt"), "who:'b' 'a' ? | 1:0.5 2 4 | 2:1.5 ? ?")
	check(t, data.Head(2).Longer("k", "v", "step", "rt"), "who:'b' 'b' 'a' 'a' | k:'step' 'rt' 'step' 'rt' | v:1 0.5 1 2")
	check(t, table.Stack(data.Head(1), ages.Head(1)), "who:'b' 'a' | step:1 ? | rt:0.5 ? | age:? 30")
	check(t, data, compact(trials()))
}

func TestVerbsOnNoRows(t *testing.T) {
	empty := trials().Head(0)
	check(t, empty.Summarise("n", "count()", "m", "mean(rt)", "k", "distinct(who)", "f", "first(who)"), "n:0 | m:? | k:0 | f:?")
	check(t, empty.GroupBy("who").Summarise("m", "mean(rt)", "one", "1"), "who: | m: | one:")
	check(t, empty.Derive("rt", "rt / max(rt)").Sort("rt").Join(trials().Select("who"), "who"), "who: | step: | rt:")
	check(t, empty.Wider("step", "rt"), "who:")
	check(t, table.Stack(), "")
}

func TestExpressions(t *testing.T) {
	data := trials().Put(table.Ints("loop.thisN", 0, 1, 2, 3, 4), table.Texts("file name", "s01.png", "s12.png", "x", "x", ""))
	for expression, want := range map[string]string{
		"1/2 + step%2*2":                            "2.5 2.5 0.5 0.5 2.5",
		"-pow(rt, 0) + loop.thisN":                  "-1 0 1 ? 3",
		"rt > 1 && step == 1":                       "false true false false true",
		"rt > 1 || step == 1":                       "true true true ? true",
		`who < "b"`:                                 "false true false true ?",
		`who + "-" + text(step)`:                    "'b-1' 'a-1' 'b-2' 'a-2' ?",
		`ifelse(rt > 1, who, NA)`:                   "? 'a' 'b' ? ?",
		`in(rt, 2, 4)`:                              "false true false ? true",
		`missing(who) + missing(rt)`:                "0 0 0 1 1",
		`hasSuffix(col("file name"), ".png")`:       "true true false false ?",
		`number(extract(col("file name"), "\\d+"))`: "1 12 ? ? ?",
		"sqrt(1 - step)":                            "0 0 ? ? 0",
		"last(rt) - first(rt) + 0*step":             "3.5 3.5 3.5 3.5 3.5",
	} {
		check(t, data.Derive("x", expression).Select("x"), "x:"+want)
	}
}

func TestSummaries(t *testing.T) {
	data := table.New(table.Numbers("x", 4, 1, math.NaN(), 2, 9), table.Numbers("y", 5, 2, 0, 3, 10))
	for expression, want := range map[string]float64{
		"sum(x)": 16, "median(x)": 3, "quantile(x, 0.25)": 1.75, "min(x)": 1, "mean(x > 1)": 0.75,
		"sd(x)": math.Sqrt(38.0 / 3), "sdpop(x)": math.Sqrt(9.5), "sem(x)": math.Sqrt(38.0 / 12),
		"cor(x, -y)": -1, "rmse(x, y)": 1, "r2(x, y)": 1 - 4.0/38, "mean(abs(x - mean(x)))": 2.5,
	} {
		if got := data.Summarise("v", expression).Value("v"); math.IsNaN(got) || math.Abs(got-want) > 1e-12 {
			t.Errorf("%s = %v, want %v", expression, got, want)
		}
	}
	// In the second, rounding alone makes the values differ.
	check(t, data.Summarise("a", "sum(NA)", "b", "cor(x, (x + 0.1) - x)", "c", "r2(0.1, x)"), "a:? | b:? | c:?")
	check(t, data.Head(1).Summarise("sd", "sd(x)"), "sd:?")
}

func TestMistakesAreNamed(t *testing.T) {
	data := trials()
	many := table.New(table.Ints("i", make([]int, 20_000)...))
	mistakes := map[string]func(){
		`no column "Stp"; the nearest is "step"`: func() { data.Select("Stp") },
		`among "who", "step", "rt"`:              func() { data.GroupBy("participant") },
		`no row has "A" in column "who"`:         func() { data.Where("who", "A") },
		"holds text values, so none equals 1":    func() { data.Where("who", 1) },
		`two columns are named "rt"`:             func() { data.Rename("step", "rt") },
		"has 1 values":                           func() { data.Put(table.Ints("one", 1)) },
		"not []int":                              func() { data.With("x", []int{1}) },
		"no row 5":                               func() { data.Take(5) },
		"needs a table of one row":               func() { data.Value("rt") },
		"is not a condition":                     func() { data.Filter("step") },
		"a value for each row":                   func() { data.Summarise("x", "rt") },
		"has no partner":                         func() { data.Derive("x", "1", "y") },
		`both tables have a column "step"`:       func() { data.Join(data, "who") },
		"cannot combine":                         func() { data.Join(table.New(table.Ints("who", 1)), "who") },
		"more than one row has step = 1":         func() { data.Drop("who").Wider("step", "rt") },
		"400000000 rows":                         func() { many.Join(many, "i") },
	}
	for want, expression := range map[string]string{
		`no function "men"; the nearest is "mean"`: "men(rt)",
		"compare with ==":                          "step = 1",
		"double quotes":                            "who == 'a'",
		"cannot compare who (text) with 1":         "who == 1",
		`such as "b" in row 0`:                     "who * 2",
		"pow(x, y)":                                "rt ^ 2",
		"`who == \"a\"`":                           "who == a",
		"drop the zero":                            "step == 010",
		"too many arguments":                       "max(rt, 1)",
		"too few arguments":                        "cor(rt)",
		"from 0 to 1":                              "quantile(rt, 50)",
		"no meaning":                               "rt[0]",
		"is not a number":                          "number(who)",
		"missing closing )":                        `extract(who, "(")`,
		"at most 4096 bytes":                       strings.Repeat("(", 1e6),
	} {
		mistakes[want] = func() { data.Derive("x", expression) }
	}
	for want, mistake := range mistakes {
		if err := table.Try(func() error { mistake(); return nil }); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestColumnsShareNoMemoryWithCallers(t *testing.T) {
	values := []float64{1, 2}
	c := table.Numbers("x", values...)
	values[0], c.Floats()[1] = 7, 7
	check(t, table.New(c), "x:1 2")
}

func TestLevels(t *testing.T) {
	levels, index := table.Numbers("x", 10, math.NaN(), 2.5, 10).Levels()
	if !slices.Equal(levels, []string{"2.5", "10"}) || !slices.Equal(index, []int{1, -1, 0, 1}) {
		t.Errorf("got %v and %v", levels, index)
	}
}

// The sizes and kinds of key reach both the array and the map behind a partition.
func TestGroupsAndJoinsAgreeWithCountingByHand(t *testing.T) {
	property := func(seed int64) bool {
		random := rand.New(rand.NewSource(seed))
		rows, levels, unit := random.Intn(400), 1+random.Intn(100), []float64{1, 0.3, -1e9}[random.Intn(3)]
		a, b := make([]float64, rows), make([]float64, rows)
		counts := map[[2]float64]int{}
		for i := range rows {
			a[i], b[i] = float64(random.Intn(levels))*unit, float64(random.Intn(levels))
			counts[[2]float64{a[i], b[i]}]++
		}
		data := table.New(table.Numbers("a", a...), table.Numbers("b", b...)).Derive("b", "text(b)")
		groups := data.GroupBy("a", "b").Summarise("n", "count()").Derive("b", "number(b)")
		pairs := 0
		for i := range groups.Len() {
			row := groups.Row(i)
			n := counts[[2]float64{row.Float("a"), row.Float("b")}]
			if pairs += n * n; float64(n) != row.Float("n") {
				return false
			}
		}
		return groups.Len() == len(counts) && data.Join(data, "b", "a").Len() == pairs
	}
	if err := quick.Check(property, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestRangeCountsFromZero(t *testing.T) {
	check(t, table.New(table.Range("trial", 3)), "trial:0 1 2")
	if table.Try(func() error { table.Range("trial", -1); return nil }) == nil {
		t.Error("a negative count gave no error")
	}
}
