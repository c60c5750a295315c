package stats

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// rowFunctions give each row a value that depends on no other row.
var rowFunctions = []string{
	"col", "abs", "ceil", "exp", "floor", "log", "log2", "log10", "round", "sqrt", "pow",
	"ifelse", "in", "missing", "number", "text", "contains", "hasPrefix", "hasSuffix", "extract",
}

// A call is a summary in a statistic, with its arguments' values in each row of the data.
type call struct {
	function  string
	arguments [][]float64
}

// A summaryResampler is a [resampler] that gives a list of values for each of some calls. Its
// jackknife has a value for each unit, stratum after stratum.
type summaryResampler interface {
	draw(ctx context.Context, s settings) ([][]float64, error)
	jackknife() [][]float64
}

// A shortcut resamples without building tables. It serves statistics that are arithmetic on
// summaries, if those all follow from sums or are all quantiles.
type shortcut struct {
	summaries summaryResampler
	outer     string // the statistic, in terms of the summaries s0, s1, ...
	strata    [][]int32
}

// shortcutFor returns nil for a statistic that has none.
func shortcutFor(p population, statistic string) *shortcut {
	files := token.NewFileSet()
	tree, err := parser.ParseExprFrom(files, "", statistic, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	offset := func(at token.Pos) int { return files.Position(at).Offset }
	var calls []call
	outer, done, possible := "", 0, true
	ast.Inspect(tree, func(node ast.Node) bool {
		summary, name := summaryAt(node)
		if summary == nil {
			return true
		}
		c := call{function: name}
		for _, argument := range summary.Args {
			ast.Inspect(argument, func(inner ast.Node) bool {
				nested, _ := summaryAt(inner)
				possible = possible && nested == nil
				return possible
			})
			values := p.data.Derive("value", statistic[offset(argument.Pos()):offset(argument.End())]).Col("value")
			if possible = possible && values.Kind() != table.Text; possible {
				c.arguments = append(c.arguments, values.Floats())
			}
		}
		outer += fmt.Sprintf("%ss%d", statistic[done:offset(node.Pos())], len(calls))
		calls, done = append(calls, c), offset(node.End())
		return false
	})
	if !possible || len(calls) == 0 {
		return nil
	}
	quick := &shortcut{outer: outer + statistic[done:], strata: p.strata}
	if quick.summaries, possible = sumsFor(p, calls); !possible {
		quick.summaries, possible = quantilesFor(p, calls)
	}
	if !possible {
		return nil
	}
	return quick
}

// summaryAt returns the node if it calls a function that may look at other rows.
func summaryAt(node ast.Node) (*ast.CallExpr, string) {
	if c, isCall := node.(*ast.CallExpr); isCall {
		if name := fmt.Sprint(c.Fun); !slices.Contains(rowFunctions, name) {
			return c, name
		}
	}
	return nil, ""
}

func (q *shortcut) combine(summaries [][]float64) []float64 {
	if q.outer == "s0" {
		return summaries[0]
	}
	columns := make([]*table.Column, len(summaries))
	for i, values := range summaries {
		columns[i] = table.Numbers("s"+strconv.Itoa(i), values...)
	}
	return table.New(columns...).Derive("value", q.outer).Col("value").Floats()
}

func (q *shortcut) draw(ctx context.Context, s settings) ([]float64, error) {
	summaries, err := q.summaries.draw(ctx, s)
	if err != nil {
		return nil, err
	}
	return q.combine(summaries), nil
}

func (q *shortcut) jackknife(context.Context, settings) (without [][]float64, err error) {
	values := q.combine(q.summaries.jackknife())
	for _, stratum := range q.strata {
		without, values = append(without, values[:len(stratum)]), values[len(stratum):]
	}
	return without, nil
}

func zeroLists(count, length int) [][]float64 {
	return slices.Collect(slices.Chunk(make([]float64, count*length), length))
}
