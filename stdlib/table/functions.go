package table

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/internal/summary"
)

// A function can be called in an expression, with between least and most arguments.
type function struct {
	least, most int
	apply       func(e evaluator, args []operand) operand
}

// many is more arguments than an expression has room for.
const many = maxExpression

var functions = map[string]function{
	"col": {1, 1, func(e evaluator, args []operand) operand { return e.name(args[0].word()) }},

	"abs":      ofNumber(math.Abs),
	"ceil":     ofNumber(math.Ceil),
	"exp":      ofNumber(math.Exp),
	"floor":    ofNumber(math.Floor),
	"log":      ofNumber(math.Log),
	"log2":     ofNumber(math.Log2),
	"log10":    ofNumber(math.Log10),
	"sign":     ofNumber(sign),
	"sqrt":     ofNumber(math.Sqrt),
	"sin":      ofNumber(math.Sin),
	"cos":      ofNumber(math.Cos),
	"tan":      ofNumber(math.Tan),
	"round":    {1, 2, round},
	"pow":      ofNumbers(2, math.Pow),
	"atan2":    ofNumbers(2, math.Atan2),
	"least":    ofNumbers(many, math.Min),
	"greatest": ofNumbers(many, math.Max),

	"ifelse":   ofColumns(3, many, ifElse),
	"in":       ofColumns(2, many, isIn),
	"recode":   {3, many, recode},
	"bin":      {3, many, bin},
	"missing":  ofColumns(1, 1, isMissing),
	"coalesce": ofColumns(2, many, coalesce),
	"number":   ofColumns(1, 1, toNumber),
	"text":     ofColumns(1, 1, toText),

	"contains":  textTest(strings.Contains),
	"hasPrefix": textTest(strings.HasPrefix),
	"hasSuffix": textTest(strings.HasSuffix),
	"lower":     ofText(strings.ToLower),
	"upper":     ofText(strings.ToUpper),
	"trim":      ofText(strings.TrimSpace),
	"length": ofColumns(1, 1, func(c ...*Column) *Column {
		return &Column{numbers: c[0].mustBeText().mapWords(func(word string) float64 { return float64(utf8.RuneCountInString(word)) })}
	}),
	"matches": {2, 2, matches},
	"extract": {2, 2, extract},
	"replace": {3, 3, replace},
	"split":   {3, 3, split},

	"row":      {0, 0, rowInGroup},
	"lag":      shift(1),
	"lead":     shift(-1),
	"filldown": fillFrom(slices.All[[]int32]),
	"fillup":   fillFrom(slices.Backward[[]int32]),
	"cumsum":   running(func(sum, v float64, _ int) float64 { return sum + v }),
	"cummean":  running(func(mean, v float64, count int) float64 { return mean + (v-mean)/float64(count) }),
	"cummin":   running(func(low, v float64, _ int) float64 { return min(low, v) }),
	"cummax":   running(func(high, v float64, _ int) float64 { return max(high, v) }),
	"rank":     {1, 1, rank},
	"ntile":    {2, 2, ntile},
	"zscore":   {1, 1, zScore},

	"count":    {0, 1, count},
	"distinct": {1, 1, distinct},
	"first":    pick(func(rows []int32) int32 { return rows[0] }),
	"last":     pick(func(rows []int32) int32 { return rows[len(rows)-1] }),
	"min":      extreme(-1),
	"max":      extreme(1),
	"any":      ofTruths(func(t total) bool { return t.sum > 0 }),
	"all":      ofTruths(func(t total) bool { return t.sum == t.count }),
	"sum":      ofTotal(func(t total) float64 { return t.sum }),
	"mean":     ofTotal(total.mean),
	"variance": ofSpread(func(squares, n float64) float64 { return squares / (n - 1) }),
	"sd":       ofSpread(standardDeviation),
	"sdpop":    ofSpread(func(squares, n float64) float64 { return math.Sqrt(squares / n) }),
	"sem":      ofSpread(func(squares, n float64) float64 { return math.Sqrt(squares / (n - 1) / n) }),
	"median":   {1, 1, func(e evaluator, args []operand) operand { return e.quantile(args[0], 0.5) }},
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

// integer returns an argument that must be a constant whole number, no lower than least.
func (x operand) integer(least int) int {
	if x.scope != perTable || x.kind != Number || x.Float(0) != math.Trunc(x.Float(0)) || x.Float(0) < float64(least) || x.Float(0) > MaxRows {
		fail("%s must be a whole number from %d to %d", x.name, least, MaxRows)
	}
	return int(x.Float(0))
}

func ofColumns(least, most int, f func(...*Column) *Column) function {
	return function{least, most, func(e evaluator, args []operand) operand { return e.elementwise(args, f) }}
}

func ofNumber(f func(float64) float64) function {
	return ofColumns(1, 1, func(c ...*Column) *Column { return &Column{numbers: mapSlice(c[0].floats(), f)} })
}

// ofNumbers applies f to the first two arguments, then to that result and the third, and so on.
func ofNumbers(most int, f func(a, b float64) float64) function {
	return ofColumns(2, most, func(c ...*Column) *Column {
		result := c[0]
		for _, next := range c[1:] {
			result = zip(Number, result.floats(), next.floats(), f)
		}
		return result
	})
}

func sign(v float64) float64 {
	if v == 0 || math.IsNaN(v) {
		return v
	}
	return math.Copysign(1, v)
}

// round takes halves away from zero.
func round(_ evaluator, args []operand) operand {
	decimals := 0
	if len(args) == 2 {
		decimals = args[1].integer(-300)
	}
	scale := math.Pow10(max(decimals, -decimals))
	return operand{&Column{numbers: mapSlice(args[0].floats(), func(v float64) float64 {
		switch {
		case decimals < 0:
			return math.Round(v/scale) * scale
		case math.Abs(v*scale) < largestExact:
			return math.Round(v*scale) / scale
		}
		return v
	})}, args[0].scope}
}
