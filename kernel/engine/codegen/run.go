package codegen

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

var runKey = source.Key("run")

// declareRun defines the cell's statements as a function. Their variables are its locals, and
// each is handed to the kernel as soon as it exists.
func (e *emitter) declareRun() {
	e.begin(runKey, !e.change.Staged) // if it is staged, functions are replaced while it runs
	defines := map[int][]int{}
	for i, define := range e.change.Defines {
		defines[define.Statement] = append(defines[define.Statement], i)
	}
	jumps := slices.ContainsFunc(e.Statements, func(statement ast.Stmt) bool {
		return contains(statement, func(branch *ast.BranchStmt) bool { return branch.Tok == token.GOTO })
	})
	var text strings.Builder
	for _, index := range e.change.Order() {
		statement, announce := e.Statements[index], ""
		for _, i := range defines[index] {
			variable := e.change.Defines[i].Variable
			e.locals[variable] = fmt.Sprint(variable.Name(), source.Mark, "v", i)
			announce += fmt.Sprintf("%sDefine(%d, &%s);", bridged, i, e.locals[variable])
		}
		if announce == "" && !jumps && !e.change.Staged && hasLoop(statement) {
			text.WriteString(e.inRegisters(statement) + "\n")
		} else {
			text.WriteString(e.emit(statement) + "\n" + announce)
		}
	}
	name := "_run" + runKey
	e.program.define(runKey, "func "+name+"() {"+text.String()+"}", name, nil)
}

func contains[N ast.Node](root ast.Node, matches func(N) bool) bool {
	for node := range ast.Preorder(root) {
		if node, ok := node.(N); ok && matches(node) {
			return true
		}
	}
	return false
}

func has[N ast.Node](root ast.Node) bool { return contains(root, func(N) bool { return true }) }

func hasLoop(statement ast.Stmt) bool {
	return has[*ast.ForStmt](statement) || has[*ast.RangeStmt](statement)
}

// inRegisters emits a loop that reads copies of the notebook's variables, which the compiler can
// keep in registers as it would main's. Each assignment is also written through, so the variables
// are right whenever the loop is interrupted, and to any function that it calls.
func (e *emitter) inRegisters(statement ast.Stmt) string {
	copies, prologue := map[*types.Var]string{}, ""
	assigned := e.copyable(statement)
	for _, variable := range slices.SortedFunc(maps.Keys(assigned), func(a, b *types.Var) int { return int(a.Pos() - b.Pos()) }) {
		name, original := fmt.Sprint(variable.Name(), source.Mark, "c", len(copies)), e.variable(variable, statement.Pos())
		prologue += name + " := " + original + "; _ = " + name + ";"
		if assigned[variable] {
			prologue += name + "p := &" + original + ";"
		}
		copies[variable] = name
	}
	e.copies = copies
	defer func() { e.copies = nil }()
	return "{" + prologue + e.emit(statement) + "}"
}

// copyable returns the variables that a statement can work on copies of, and whether it assigns each.
func (e *emitter) copyable(statement ast.Stmt) map[*types.Var]bool {
	assigned, unfit := map[*types.Var]bool{}, map[*types.Var]bool{}
	ast.PreorderStack(statement, nil, func(node ast.Node, stack []ast.Node) bool {
		if name, ok := node.(*ast.Ident); ok && e.Variable(name) != nil {
			variable := e.Variable(name)
			use, parent := wholeUse(e.Checked, name, stack)
			assignment := assigns(parent, use)
			assigned[variable] = assigned[variable] || assignment
			_, inRange := parent.(*ast.RangeStmt)
			if at := slices.Index(stack, parent); assignment && (inRange || at < 1 || !inList(parent, stack[at-1])) {
				unfit[variable] = true
			}
		}
		return !scope.IsFunction(node)
	})
	maps.DeleteFunc(assigned, func(variable *types.Var, _ bool) bool {
		return unfit[variable] || registers(variable.Type()) > maxRegisters || e.program.slots.shared[e.Slot(variable)]
	})
	return assigned
}

const maxRegisters = 4

// registers counts a type's fields. The compiler never keeps an array in registers.
func registers(t types.Type) (count int) {
	switch t := t.Underlying().(type) {
	case *types.Array:
		return maxRegisters + 1
	case *types.Struct:
		for field := range t.Fields() {
			count += registers(field.Type())
		}
		return count
	}
	return 1
}

// writeThrough returns the stores that follow an assignment to copies.
func (e *emitter) writeThrough(statement ast.Stmt) (stores string) {
	var targets []ast.Expr
	switch statement := statement.(type) {
	case *ast.AssignStmt:
		targets = statement.Lhs
	case *ast.IncDecStmt:
		targets = []ast.Expr{statement.X}
	}
	for _, target := range targets {
		ast.PreorderStack(target, nil, func(node ast.Node, stack []ast.Node) bool {
			if root, ok := node.(*ast.Ident); ok && e.copies[e.Variable(root)] != "" && !e.inLiteral() {
				if use, _ := wholeUse(e.Checked, root, stack); use == target {
					stores += "*" + e.copies[e.Variable(root)] + "p = " + e.copies[e.Variable(root)] + ";"
				}
			}
			return true
		})
	}
	return stores
}
