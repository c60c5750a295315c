package table

import (
	"go/token"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/internal/summary"
)

// A function can be called in an expression, with between least and most arguments.
type function struct {
	least, most int
	apply       func(e evaluator, args []operand) operand
}

var functions = map[string]function{
	"col": {1, 1, func(e evaluator, args []operand) operand { return e.name(args[0].word()) }},

	"abs":   ofNumber(math.Abs),
	"ceil":  ofNumber(math.Ceil),
	"exp":   ofNumber(math.Exp),
	"floor": ofNumber(math.Floor),
	"log":   ofNumber(math.Log),
	"log2":  ofNumber(math.Log2),
	"log10": ofNumber(math.Log10),
	"round": ofNumber(math.Round),
	"sqrt":  ofNumber(math.Sqrt),
	"pow":   ofColumns(2, 2, func(c ...*Column) *Column { return zip(Number, c[0].floats(), c[1].floats(), math.Pow) }),

	"ifelse":  ofColumns(3, 3, ifElse),
	"in":      ofColumns(2, maxExpression, isIn),
	"missing": ofColumns(1, 1, isMissing),
	"number":  ofColumns(1, 1, toNumber),
	"text":    ofColumns(1, 1, func(c ...*Column) *Column { return Texts("", c[0].Texts()...) }),

	"contains":  textTest(strings.Contains),
	"hasPrefix": textTest(strings.HasPrefix),
	"hasSuffix": textTest(strings.HasSuffix),
	"extract":   {2, 2, extract},

	"count":    {0, 1, count},
	"distinct": {1, 1, distinct},
	"first":    pick(func(rows []int32) int32 { return rows[0] }),
	"last":     pick(func(rows []int32) int32 { return rows[len(rows)-1] }),
	"sum":      summaryOfOne(floats.Sum),
	"mean":     summaryOfOne(summary.Mean),
	"median":   summaryOfOne(func(x []float64) float64 { return summary.Quantile(x, 0.5) }),
	"min":      summaryOfOne(floats.Min),
	"max":      summaryOfOne(floats.Max),
	"sd":       summaryOfOne(summary.SD),
	"sdpop":    summaryOfOne(summary.PopulationSD),
	"sem":      summaryOfOne(summary.SEM),
	"quantile": {2, 2, quantile},
	"cor":      summaryOfTwo(summary.Pearson),
	"rmse":     summaryOfTwo(summary.RMSE),
	"r2":       summaryOfTwo(summary.R2),
}

func (e evaluator) call(name string, args []operand) operand {
	f, ok := functions[name]
	if !ok {
		fail("no function %q%s", name, spell.Suggest(name, slices.Sorted(maps.Keys(functions))))
	}
	if len(args) < f.least {
		fail("too few arguments to %s in %q: it needs %d", name, e.source, f.least)
	}
	if len(args) > f.most {
		fail("too many arguments to %s in %q: it takes %d", name, e.source, f.most)
	}
	return f.apply(e, args)
}

// word returns the text of an argument that must be a constant.
func (x operand) word() string {
	if x.scope != perTable || x.kind != Text {
		fail("%s must be text in double quotes", x.name)
	}
	return x.Text(0)
}

func (c *Column) mustBeText() {
	if c.kind != Text {
		fail("%q holds %v values where text is needed; convert it with text(...)", c.name, c.kind)
	}
}

func ofColumns(least, most int, f func(...*Column) *Column) function {
	return function{least, most, func(e evaluator, args []operand) operand { return e.elementwise(args, f) }}
}

func ofNumber(f func(float64) float64) function {
	return ofColumns(1, 1, func(c ...*Column) *Column { return &Column{numbers: mapSlice(c[0].floats(), f)} })
}

func ifElse(c ...*Column) *Column {
	conditions := c[0].truths()
	rows := firstRows(len(conditions))
	for i, condition := range conditions {
		if math.IsNaN(condition) {
			rows[i] = absent
		} else if condition == 0 {
			rows[i] += int32(len(rows))
		}
	}
	return concat("", c[1], c[2]).take(rows)
}

func isIn(c ...*Column) *Column {
	found := binary(token.EQL, c[0], c[1])
	for _, candidate := range c[2:] {
		found = binary(token.LOR, found, binary(token.EQL, c[0], candidate))
	}
	return found
}

func isMissing(c ...*Column) *Column {
	return Bools("", mapSlice(firstRows(c[0].Len()), func(row int32) bool { return c[0].IsMissing(int(row)) })...)
}

func toNumber(c ...*Column) *Column {
	x := c[0]
	if x.kind != Text {
		return &Column{numbers: x.numbers}
	}
	numbers := x.mapWords(func(word string) float64 {
		number, _ := parseNumber(word)
		return number
	})
	for row, number := range numbers {
		if math.IsNaN(number) && !x.IsMissing(row) {
			fail("%q in row %d of %s is not a number", spell.Clip(x.Text(row)), row, x.name)
		}
	}
	return &Column{numbers: numbers}
}

func textTest(holds func(text, part string) bool) function {
	return function{2, 2, func(_ evaluator, args []operand) operand {
		x, part := args[0], args[1].word()
		x.mustBeText()
		numbers := x.mapWords(func(word string) float64 { return truth(holds(word, part)) })
		return operand{&Column{kind: Bool, numbers: numbers}, x.scope}
	}}
}

// extract gives the pattern's last parenthesised part, or the whole match if it has none.
func extract(_ evaluator, args []operand) operand {
	x := args[0]
	x.mustBeText()
	pattern, err := regexp.Compile(args[1].word())
	if err != nil {
		fail("%v", err)
	}
	parts := mapSlice(x.words, func(word string) string {
		if found := pattern.FindStringSubmatch(word); found != nil {
			return found[len(found)-1]
		}
		return ""
	})
	return operand{Texts("", parts...).take(x.codes), x.scope}
}

// eachGroup calls f with each group's rows in which no argument is missing.
func (e evaluator) eachGroup(args []operand, f func(group int, columns []*Column, rows []int32)) {
	columns := mapSlice(args, func(x operand) *Column { return e.spread(x, perRow) })
	members := e.members()
	var rows []int32
	for group := range e.Len() {
		rows = append(rows[:0], members.of(group)...)
		for _, c := range columns {
			rows = slices.DeleteFunc(rows, func(row int32) bool { return c.IsMissing(int(row)) })
		}
		f(group, columns, rows)
	}
}

func count(e evaluator, args []operand) operand {
	counts := make([]int, e.Len())
	e.eachGroup(args, func(group int, _ []*Column, rows []int32) { counts[group] = len(rows) })
	return operand{Ints("", counts...), perGroup}
}

func distinct(e evaluator, args []operand) operand {
	x := e.spread(args[0], perRow)
	counts := make([]int, e.Len())
	for _, row := range partitionBy(x.Len(), append(slices.Clone(e.keys), x)).firsts {
		if !x.IsMissing(int(row)) {
			counts[e.partition().ids[row]]++
		}
	}
	return operand{Ints("", counts...), perGroup}
}

func pick(choose func(rows []int32) int32) function {
	return function{1, 1, func(e evaluator, args []operand) operand {
		chosen := slices.Repeat([]int32{absent}, e.Len())
		e.eachGroup(args, func(group int, _ []*Column, rows []int32) {
			if len(rows) > 0 {
				chosen[group] = choose(rows)
			}
		})
		return operand{e.spread(args[0], perRow).take(chosen), perGroup}
	}}
}

// reduce gives f the complete values of each group, which it may reorder. A group without any
// has a missing summary.
func (e evaluator) reduce(args []operand, f func(values [][]float64) float64) operand {
	results := blank("", Number, e.Len())
	values := make([][]float64, len(args))
	e.eachGroup(args, func(group int, columns []*Column, rows []int32) {
		for i, c := range columns {
			numbers := c.floats()
			values[i] = values[i][:0]
			for _, row := range rows {
				values[i] = append(values[i], numbers[row])
			}
		}
		if len(rows) > 0 {
			results.numbers[group] = f(values)
		}
	})
	return operand{results, perGroup}
}

func summaryOfOne(f func([]float64) float64) function {
	return function{1, 1, func(e evaluator, args []operand) operand {
		return e.reduce(args, func(values [][]float64) float64 { return f(values[0]) })
	}}
}

func summaryOfTwo(f func(x, y []float64) float64) function {
	return function{2, 2, func(e evaluator, args []operand) operand {
		return e.reduce(args, func(values [][]float64) float64 { return f(values[0], values[1]) })
	}}
}

func quantile(e evaluator, args []operand) operand {
	p := args[1]
	if p.scope != perTable || p.kind != Number || p.IsMissing(0) || p.Float(0) < 0 || p.Float(0) > 1 {
		fail("a quantile is a number from 0 to 1, not %s", p.name)
	}
	return e.reduce(args[:1], func(values [][]float64) float64 { return summary.Quantile(values[0], p.Float(0)) })
}
