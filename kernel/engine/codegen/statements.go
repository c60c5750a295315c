package codegen

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// inList reports whether the statement being emitted may be replaced by several.
func (e *emitter) inList() bool { return inList(e.stack[len(e.stack)-1], e.parent(0)) }

func inList(statement, parent ast.Node) bool {
	switch parent := parent.(type) {
	case nil, *ast.BlockStmt, *ast.CaseClause, *ast.LabeledStmt:
		return true
	case *ast.CommClause:
		return parent.Comm != statement
	}
	return false
}

func (e *emitter) statement(statement ast.Stmt) string {
	text := e.rewritten(statement)
	if _, block := statement.(*ast.BlockStmt); block {
		return text
	}
	uses := e.usesFor(source.DeclaredNames(statement)...)
	if _, labelled := statement.(*ast.LabeledStmt); labelled {
		uses = ""
	}
	if !e.inList() {
		return text
	}
	if after := uses + e.writeThrough(statement); after != "" {
		text += ";" + after + "{}"
	}
	return e.Directive(statement.Pos()) + text
}

func (e *emitter) rewritten(statement ast.Stmt) string {
	switch s := statement.(type) {
	case *ast.ExprStmt:
		return e.expressionStatement(s)
	case *ast.GoStmt:
		return e.goStatement(s)
	case *ast.SendStmt:
		if e.inList() || !isClause(e.parent(0)) {
			return bridged + "To(" + e.emit(s.Chan) + ").Send(" + e.emit(s.Value) + ")"
		}
	case *ast.LabeledStmt:
		if e.Unused[s.Label.Pos()] {
			return e.emit(s.Stmt)
		}
	case *ast.BranchStmt:
		if s.Tok == token.GOTO {
			return "{" + poll + e.copy(s) + "}"
		}
	case *ast.IfStmt:
		e.openings[s.Body] = e.usesFor(source.DeclaredNames(s.Init)...)
	case *ast.ForStmt:
		e.openings[s.Body] = e.usesFor(source.DeclaredNames(s.Init)...)
		if !e.boundedFor(s) {
			e.openings[s.Body] += poll
		}
	case *ast.RangeStmt:
		return e.rangeLoop(s)
	case *ast.SwitchStmt:
		e.openClauses(s.Body, e.usesFor(source.DeclaredNames(s.Init)...))
	case *ast.TypeSwitchStmt:
		e.openClauses(s.Body, e.usesFor(slices.Concat(source.DeclaredNames(s.Init), source.DeclaredNames(s.Assign))...))
	case *ast.CommClause:
		e.openings[s] = e.usesFor(source.DeclaredNames(s.Comm)...) + poll
	case *ast.SelectStmt:
		if !slices.ContainsFunc(s.Body.List, func(clause ast.Stmt) bool { return clause.(*ast.CommClause).Comm == nil }) {
			e.openings[s.Body] = "case <-" + bridged + "Stopped(): for { " + bridged + "Ended() };"
		}
	}
	return e.copy(statement)
}

func isClause(node ast.Node) bool {
	_, ok := node.(*ast.CommClause)
	return ok
}

// usesFor returns statements that use those of the variables which the compiler would reject.
func (e *emitter) usesFor(names ...*ast.Ident) (uses string) {
	for _, name := range names {
		if name != nil && e.Unused[name.Pos()] && e.Variable(name) == nil {
			uses += "_ = " + name.Name + ";"
		}
	}
	return uses
}

func (e *emitter) openClauses(body *ast.BlockStmt, uses string) {
	if len(body.List) > 0 {
		e.openings[body.List[0]] = uses
	} else {
		e.openings[body] = "default:" + uses
	}
}

func (e *emitter) rangeLoop(loop *ast.RangeStmt) string {
	key, _ := loop.Key.(*ast.Ident)
	value, _ := loop.Value.(*ast.Ident)
	e.openings[loop.Body] = e.usesFor(key, value)
	if !e.boundedRange(loop) {
		e.openings[loop.Body] += poll
	}
	_, overChannel := e.Info.TypeOf(loop.X).Underlying().(*types.Chan)
	return e.copyWith(loop, func(child ast.Node) string {
		if child == loop.X && overChannel && !e.Recovers(loop.Body) {
			return bridged + "Values(" + e.emit(child) + ")"
		}
		return e.emit(child)
	})
}

func (e *emitter) receive(receive *ast.UnaryExpr) string {
	for up := 0; ; up++ {
		switch parent := e.parent(up).(type) {
		case *ast.ParenExpr:
			continue
		case *ast.ExprStmt, *ast.AssignStmt:
			assignment, _ := parent.(*ast.AssignStmt)
			if clause, ok := e.parent(up + 1).(*ast.CommClause); ok && clause.Comm == parent &&
				(assignment == nil || ast.Unparen(assignment.Rhs[0]) == receive) {
				return e.copy(receive)
			}
		}
		if results := e.Results(receive); len(results) == 2 {
			if _, plain := results[1].(*types.Basic); !plain {
				return e.copy(receive)
			}
			return bridged + "ReceiveOK(" + e.emit(receive.X) + ")"
		}
		return bridged + "Receive(" + e.emit(receive.X) + ")"
	}
}
