package interpret

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/sheen-lab/sheen/kernel/engine/bridge"
)

func (l *lowering) statement(index int) {
	switch s := l.Statements[index].(type) {
	case *ast.ExprStmt:
		l.expressionStatement(s)
	case *ast.IncDecStmt:
		l.update(s, s.X, map[token.Token]token.Token{token.INC: token.ADD, token.DEC: token.SUB}[s.Tok], nil)
	case *ast.AssignStmt:
		if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
			l.assign(s.Lhs, nil, s.Rhs)
		} else {
			l.update(s, s.Lhs[0], s.Tok-token.ADD_ASSIGN+token.ADD, s.Rhs[0])
		}
	case *ast.DeclStmt:
		spec := s.Decl.(*ast.GenDecl).Specs[0].(*ast.ValueSpec)
		var targets []ast.Expr
		for _, name := range spec.Names {
			targets = append(targets, name)
		}
		l.assign(targets, spec.Type, spec.Values)
	default:
		require(false)
	}
	for i, define := range l.change.Defines {
		if define.Statement == index {
			pointer := l.defined[define.Variable].Addr().Interface()
			l.step(l.Statements[index], func() { bridge.Define(i, pointer) })
		}
	}
}

func (l *lowering) expressionStatement(s *ast.ExprStmt) {
	results := force(l.operands([]ast.Expr{s.X}))
	if l.DropsError(s) {
		l.stopAtError(s, results[len(results)-1])
	}
	if shown := results[:l.change.Shown(s)]; len(shown) > 0 {
		l.step(s, func() {
			var values []any
			for _, result := range shown {
				values = append(values, result.Interface())
			}
			bridge.Show(values...)
		})
	}
}

func (l *lowering) stopAtError(at ast.Node, result register) {
	l.step(at, func() {
		err, _ := result.Interface().(error)
		bridge.Must0(err)
	})
}

// assign reads every operand on both sides before it stores anything, as Go does.
func (l *lowering) assign(targets []ast.Expr, declared ast.Expr, values []ast.Expr) {
	places := make([]place, len(targets))
	for i, target := range targets {
		if name, ok := target.(*ast.Ident); !ok || name.Name != "_" && l.Info.Defs[name] == nil {
			// In a parallel assignment the compiler may add a map's entry before it reads a value that panics.
			require(len(values) < 2 || l.Info.Types[target].Addressable() || ok)
			places[i] = l.place(target)
		}
	}
	operands := l.operands(values)
	for i, target := range targets {
		if places[i].locate == nil {
			var t reflect.Type
			if declared != nil {
				t = l.resolve(l.Info.TypeOf(declared))
			} else {
				t = operands[i].t
			}
			require(t != nil)
			storage := reflect.New(t).Elem()
			places[i] = fixed(storage)
			if variable, ok := l.Info.Defs[target.(*ast.Ident)].(*types.Var); ok {
				l.defined[variable] = storage
			}
		}
		if len(operands) > 0 {
			operands[i] = l.convert(target, operands[i], places[i].t)
		}
	}
	if len(operands) == 0 {
		return
	}
	var locations []location
	for _, place := range places {
		locations = append(locations, place.locate())
	}
	for i, value := range force(operands) {
		l.step(targets[i], func() { locations[i].store(value.Value) })
	}
}

// update lowers `target op= value`, or with no value an increment or decrement.
func (l *lowering) update(at ast.Node, target ast.Expr, operator token.Token, value ast.Expr) {
	place := l.place(target)
	var right operand
	if value == nil {
		require(isNumber(place.t))
		right = l.known(reflect.ValueOf(1).Convert(place.t))
	} else {
		right = l.operand(value)
	}
	location := place.locate()
	left := ready(l.produce(target, place.t, location.load))
	result := l.arithmetic(at, operator, left, right).read()
	l.step(at, func() { location.store(result.Value) })
}
