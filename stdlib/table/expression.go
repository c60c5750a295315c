package table

import (
	"go/ast"
	goconstant "go/constant"
	"go/parser"
	"go/token"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// maxExpression bounds an expression's length in bytes, and with it the depth of its nesting.
const maxExpression = 4096

// A scope says how many values an operand has. Each can be spread to those after it.
type scope int

const (
	perTable scope = iota
	perGroup
	perRow
)

// An operand is the value of part of an expression. Its column is named by its source, for messages.
type operand struct {
	*Column
	scope scope
}

// An evaluator computes an expression a whole column at a time.
type evaluator struct {
	*Groups
	source string
}

func (g *Groups) evaluate(source string) operand {
	if len(source) > maxExpression {
		fail("an expression has at most %d bytes, and this one has %d", maxExpression, len(source))
	}
	tree, err := parser.ParseExpr(source)
	if err != nil {
		fail(`cannot read %q: %v (compare with ==, put text in double quotes, and write an unusual name as col("name"))`, source, err)
	}
	return evaluator{g, source}.eval(tree)
}

func (g *Groups) spread(x operand, to scope) *Column {
	switch {
	case x.scope == to:
		return x.Column
	case x.scope == perGroup:
		return x.take(g.partition().ids)
	case to == perGroup:
		return x.repeat(g.Len())
	}
	return x.repeat(g.table.rows)
}

// elementwise applies f to operands that have been spread to the same length.
func (g *Groups) elementwise(operands []operand, f func(...*Column) *Column) operand {
	widest := slices.Max(mapSlice(operands, func(x operand) scope { return x.scope }))
	return operand{f(mapSlice(operands, func(x operand) *Column { return g.spread(x, widest) })...), widest}
}

func (e evaluator) text(node ast.Node) string { return e.source[node.Pos()-1 : node.End()-1] }

func (e evaluator) eval(node ast.Expr) operand {
	var result operand
	switch node := node.(type) {
	case *ast.ParenExpr:
		return e.eval(node.X)
	case *ast.Ident, *ast.SelectorExpr:
		return e.name(e.text(node))
	case *ast.BasicLit:
		result.Column = literal(node)
	case *ast.UnaryExpr:
		x := e.eval(node.X)
		result = operand{unary(node.Op, x.Column), x.scope}
	case *ast.BinaryExpr:
		result = e.elementwise([]operand{e.eval(node.X), e.eval(node.Y)}, func(c ...*Column) *Column {
			return binary(node.Op, c[0], c[1])
		})
	case *ast.CallExpr:
		result = e.call(e.text(node.Fun), mapSlice(node.Args, e.eval))
	default:
		fail("%q has no meaning in an expression over columns", e.text(node))
	}
	return operand{result.Named(e.text(node)), result.scope}
}

var predeclared = map[string]any{"true": true, "false": false, "NA": math.NaN(), "Inf": math.Inf(1), "pi": math.Pi}

func (e evaluator) name(name string) operand {
	if value, ok := predeclared[name]; ok && !e.table.Has(name) {
		return operand{constant(value).Named(name), perTable}
	}
	if !e.table.Has(name) {
		e.refuseBareText(name)
	}
	c := e.table.column(name)
	// A key that Derive has replaced need no longer be constant within its group.
	if slices.Contains(e.keys, c) {
		return operand{c.take(e.partition().firsts), perGroup}
	}
	return operand{c, perRow}
}

// refuseBareText explains a word that is no column but a value in one, as in cup == left.
func (e evaluator) refuseBareText(word string) {
	for _, c := range e.table.columns {
		if c.kind == Text && strings.Contains(e.source, c.name) && slices.Contains(c.Texts(), word) {
			fail("no column %q; as a value of %q it needs double quotes, in a formula between back quotes: `%[2]s == %[1]q`", word, c.name)
		}
	}
}

func literal(node *ast.BasicLit) *Column {
	value := goconstant.MakeFromLiteral(node.Value, node.Kind, 0)
	switch {
	case node.Kind == token.STRING:
		return Texts("", goconstant.StringVal(value))
	case node.Kind == token.INT && strings.HasPrefix(node.Value, "0") && node.Value != "0":
		fail("%s would not be a decimal number; drop the zero, or write the text %s", node.Value, strconv.Quote(node.Value))
	case value.Kind() == goconstant.Unknown || node.Kind != token.INT && node.Kind != token.FLOAT:
		fail("%s is neither a number nor text in double quotes", node.Value)
	}
	number, _ := goconstant.Float64Val(value)
	return Numbers("", number)
}

func (c *Column) truths() []float64 {
	if c.kind != Bool {
		fail("%q is not a condition: it gives %v values, not true or false", c.name, c.kind)
	}
	return c.numbers
}

func unary(op token.Token, x *Column) *Column {
	switch op {
	case token.ADD:
		return &Column{numbers: x.floats()}
	case token.SUB:
		return &Column{numbers: mapSlice(x.floats(), func(v float64) float64 { return 0 - v })}
	case token.NOT:
		return &Column{kind: Bool, numbers: mapSlice(x.truths(), func(v float64) float64 { return 1 - v })}
	}
	fail("there is no operator %v in an expression over columns", op)
	return nil
}

var arithmetic = map[token.Token]func(a, b float64) float64{
	token.ADD: func(a, b float64) float64 { return a + b },
	token.SUB: func(a, b float64) float64 { return a - b },
	token.MUL: func(a, b float64) float64 { return a * b },
	token.QUO: func(a, b float64) float64 { return a / b },
	token.REM: math.Mod,
}

var comparisons = map[token.Token]func(a, b float64) bool{
	token.EQL: func(a, b float64) bool { return a == b },
	token.NEQ: func(a, b float64) bool { return a != b },
	token.LSS: func(a, b float64) bool { return a < b },
	token.LEQ: func(a, b float64) bool { return a <= b },
	token.GTR: func(a, b float64) bool { return a > b },
	token.GEQ: func(a, b float64) bool { return a >= b },
}

func binary(op token.Token, a, b *Column) *Column {
	switch {
	case op == token.LAND || op == token.LOR:
		return logic(truth(op == token.LOR), a, b)
	case comparisons[op] != nil:
		return compare(op, a.compact(), b.compact())
	case op == token.ADD && a.kind == Text && b.kind == Text:
		return joinTexts(a, b)
	case arithmetic[op] == nil:
		fail("there is no operator %v in an expression over columns; there are && and ||, and pow(x, y)", op)
	}
	return zip(Number, a.floats(), b.floats(), arithmetic[op])
}

// zip applies f to each pair of values, unless one of them is missing.
func zip(kind Kind, a, b []float64, f func(a, b float64) float64) *Column {
	numbers := allocate[float64](len(a))
	parallel.Spans(len(a), grain, func(from, to int) {
		for i := from; i < to; i++ {
			if math.IsNaN(a[i]) || math.IsNaN(b[i]) {
				numbers[i] = math.NaN()
			} else {
				numbers[i] = f(a[i], b[i])
			}
		}
	})
	return &Column{kind: kind, numbers: numbers}
}

// logic is && or ||: one operand with the decisive value settles it, even if the other is missing.
func logic(decisive float64, a, b *Column) *Column {
	x, y := a.truths(), b.truths()
	result := zip(Bool, x, y, func(_, _ float64) float64 { return 1 - decisive })
	for i := range x {
		if x[i] == decisive || y[i] == decisive {
			result.numbers[i] = decisive
		}
	}
	return result
}

func compare(op token.Token, a, b *Column) *Column {
	if (a.kind == Text) != (b.kind == Text) {
		fail("cannot compare %s (%v) with %s (%v)", a.name, a.kind, b.name, b.kind)
	}
	x, y := a.numbers, b.numbers
	holds := comparisons[op]
	switch {
	case a.kind != Text:
	case op != token.EQL && op != token.NEQ && (a.ordered || b.ordered):
		scale := a
		if !a.ordered {
			scale = b
		}
		x, y = a.placesAmong(scale), b.placesAmong(scale)
	case len(b.words) == 1:
		x = a.mapWords(func(word string) float64 { return truth(holds(float64(strings.Compare(word, b.words[0])), 0)) })
		return zip(Bool, x, b.mapWords(func(string) float64 { return 0 }), func(result, _ float64) float64 { return result })
	default:
		both := concat("", Texts("", a.words...), Texts("", b.words...)).sortable()
		x, y = gather(both, a.codes, math.NaN()), gather(both[len(a.words):], b.codes, math.NaN())
	}
	return zip(Bool, x, y, func(a, b float64) float64 { return truth(holds(a, b)) })
}

// mapWords applies f to a column of text, calling it once for each distinct word.
func (c *Column) mapWords(f func(string) float64) []float64 {
	c = c.compact()
	return gather(mapSlice(c.words, f), c.codes, math.NaN())
}

func joinTexts(a, b *Column) *Column {
	pairs := partitionBy(a.Len(), []*Column{a, b})
	return Texts("", mapSlice(pairs.firsts, func(row int32) string {
		if i := int(row); !a.IsMissing(i) && !b.IsMissing(i) {
			return a.Text(i) + b.Text(i)
		}
		return ""
	})...).take(pairs.ids)
}
