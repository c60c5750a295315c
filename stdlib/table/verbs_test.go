package table_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestMoreVerbs(t *testing.T) {
	data := trials()
	check(t, data.Tail(2).SelectMatching("t$", "^(w|r)"), "rt:? 4 | who:'a' ?")
	check(t, data.Count("step"), "step:1 2 | n:3 2")
	check(t, data.GroupBy("step").Head(1).Drop("who"), "step:1 2 | rt:0.5 1.5")
	check(t, data.Head(1).Join(data.Suffix("_2", "step", "rt"), "who").Drop("who", "step", "rt"), "step_2:1 2 | rt_2:0.5 1.5")
	check(t, data.Head(1).OuterJoin(table.New(table.Numbers("who", math.NaN()), table.Ints("n", 7)), "who"), "who:'b' ? | step:1 ? | rt:0.5 ? | n:? 7")
	check(t, data.GroupBy("step").Describe().Select("column", "step", "n", "missing", "distinct", "max"),
		"column:'who' 'who' 'rt' 'rt' | step:1 2 1 2 | n:2 2 3 1 | missing:1 0 0 1 | distinct:2 2 3 1 | max:? ? 4 1.5")
	check(t, data.Summarise("a", "any(rt > 3)", "b", "all(rt > 1)", "c", "max(who)", "d", "any(rt > NA)"), "a:true | b:false | c:'b' | d:?")
	wide := table.New(table.Range("k", 50), table.Range("v", 50)).Wider("k", "v")
	check(t, wide.Drop(wide.Matching(`^[0-3]|^.$|^4[0-7]`)...).Rename("49", "x"), "48:48 | x:49")
	files := table.New(table.Texts("file", "ann/01_2-10.mat", "", "bo/12_3-1.mat"))
	check(t, files.Extract("file", `(\d+)_(\d+)-(\d+)`, "id", "run", "block").Drop("file"), "id:'01' ? '12' | run:2 ? 3 | block:10 ? 1")
	check(t, files.Extract("file", `(?P<who>\w+)/`).Drop("file"), "who:'ann' ? 'bo'")
	check(t, table.New(table.Numbers("k", 0, math.Copysign(0, -1), 0.5, math.NaN(), -math.NaN())).Count("k"), "k:0 0.5 ? | n:2 1 2")
}

func TestMoreFunctions(t *testing.T) {
	for expression, want := range map[string]string{
		`recode(who, "a", "ann")`:                  "'b' 'ann' 'b' 'ann' ?",
		`recode(who, "a", 1, 0)`:                   "0 1 0 1 ?",
		`recode(step, 1, "one", 2, "two")`:         "'one' 'one' 'two' 'two' 'one'",
		`recode(rt, 4, NA)`:                        "0.5 2 1.5 ? ?",
		`ifelse(rt < 1, "x", rt < 3, "y", "z")`:    "'x' 'y' 'y' ? 'z'",
		"coalesce(rt, step)":                       "0.5 2 1.5 2 4",
		"bin(rt, 1, 2, 4)":                         "? '[2, 4]' '[1, 2)' ? '[2, 4]'",
		"ntile(rt, 2)":                             "1 2 1 ? 2",
		"ntile(step, 2)":                           "1 1 2 2 1",
		"cummean(step) * (row() + 1) + cummin(rt)": "1.5 2.5 4.5 ? 7.5",
		"zscore(0.1 + step - step)":                "? ? ? ? ?",
		"round(rt / 3, 2) + round(step * 60, -2)":  "100.17 100.67 100.5 ? 101.33",
		"greatest(rt, step, 1.75) * sign(-step)":   "-1.75 -2 -2 ? -4",
		"cos(pi * step)":                           "-1 -1 1 1 -1",
		`split(upper(who) + "_é_x", "_", -3)`:      "'B' 'A' 'B' 'A' ?",
		`length(who + "é") + matches(who, "^a")`:   "2 3 2 3 ?",
		"who > lag(who)":                           "? false true false ?",
	} {
		check(t, trials().Derive("x", expression).Select("x"), "x:"+want)
	}
}

func TestOrderOfLevels(t *testing.T) {
	data := table.New(table.Texts("s", "s10", "top", "s2", "", "low", "s02b"), table.Range("i", 6)).Order("s", "top")
	check(t, data.Sort("s").Drop("i"), "s:'top' 'low' 's2' 's02b' 's10' ?")
	check(t, data.Filter(`s >= "s2"`).Drop("i"), "s:'s10' 's2' 's02b'")
	check(t, data.Head(3).Wider("s", "i"), "top:1 | s2:2 | s10:0")
	more := table.Stack(data.Head(2), table.New(table.Texts("s", "new", "low")))
	if levels, _ := more.Col("s").Levels(); !slices.Equal(levels, []string{"top", "low", "s10", "new"}) {
		t.Errorf("after Stack the levels are %v", levels)
	}
	for _, c := range slices.Concat(data.Columns(), data.Head(4).Columns(), trials().Columns()) {
		levels, codes, order := c.Codes()
		var sorted []string
		for _, i := range order {
			sorted = append(sorted, levels[i])
		}
		if !slices.Equal(sorted, table.New(c).Distinct().DropMissing().Sort(c.Name()).Col(c.Name()).Texts()) ||
			!slices.EqualFunc(codes, c.Texts(), func(code int32, text string) bool { return code < 0 && text == "" || levels[code] == text }) {
			t.Errorf("%v has levels %v, codes %v and order %v", c, levels, codes, order)
		}
	}
}

func TestSample(t *testing.T) {
	data := table.New(table.Range("i", 1000)).Derive("odd", "i % 2")
	shuffled := data.Sample(1000)
	check(t, shuffled.Sort("i"), compact(data))
	check(t, data.Sample(1000, table.Seed(1)), compact(shuffled))
	check(t, data.GroupBy("odd").Sample(600, table.WithReplacement()).Count("odd"), "odd:0 1 | n:600 600")
	if r := shuffled.Summarise("r", "cor(i, row())").Value("r"); math.Abs(r) > 0.1 || compact(data.Sample(1000, table.Seed(2))) == compact(shuffled) {
		t.Errorf("the rows are not shuffled by the seed: r = %v", r)
	}
}

func TestMoreMistakesAreNamed(t *testing.T) {
	data := trials()
	mistakes := map[string]func(){
		"no column matches":              func() { data.Matching("^z") },
		`no row has "c"`:                 func() { data.Order("who", "c") },
		`"c" is not a level`:             func() { data.Order("who").Filter(`who < "c"`) },
		"cannot draw 6 rows from 5":      func() { data.Sample(6) },
		"cannot combine":                 func() { data.FillMissing(0, "who") },
		`"b" in row 0 of "who" does not`: func() { data.Extract("who", "(a)", "x") },
		"a name for each":                func() { data.Extract("who", "(a)(b)", "x") },
		`no column "rtt"`:                func() { data.Summarise("a", "mean(rtt)", "b", "mean(stp)") },
		"the table to join is nil":       func() { data.Join(nil, "who") },
	}
	for want, expression := range map[string]string{
		`leaves "b" among number`:   `recode(who, "a", 1)`,
		"must be distinct":          `recode(step, 1, 2, 1, 3)`,
		"rising numbers":            "bin(rt, 2, 1)",
		"whole number from 0":       "lag(rt, -1)",
		"pairs of a condition":      "ifelse(true, 1, false, 2)",
		"more digits than a number": `number("9007199254740993")`,
	} {
		mistakes[want] = func() { data.Derive("x", expression) }
	}
	for want, mistake := range mistakes {
		if err := table.Try(func() error { mistake(); return nil }); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
