package scope

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// define adds the statements' variables to the world.
func (c *Change) define(s *settling, keepOldTypes bool) {
	for i, statement := range c.Run.Statements {
		for _, name := range source.DeclaredNames(statement) {
			if variable, ok := c.Run.Info.Defs[name].(*types.Var); ok && name.Name != "_" {
				c.Defines = append(c.Defines, Define{variable, c.Run.TypeText(variable.Type()), i})
			}
		}
	}
	for _, define := range c.Defines {
		name := define.Variable.Name()
		old := c.declared.Variables[name]
		if keepOldTypes && old != "" && old != define.Type {
			continue
		}
		if old != define.Type {
			s.changed[name] = true
		}
		c.World.undeclare(name)
		c.World.Variables[name] = define.Type
	}
}

// breakPoint returns the index of a statement that changes a variable's type after code which
// uses the variable may have been called, or -1. That code must be compiled for the old type
// until the statement has run, as in `data := clean()` where clean reads data.
func (c *Change) breakPoint() int {
	for _, define := range c.Defines {
		name := define.Variable.Name()
		if old := c.declared.Variables[name]; old == "" || old == define.Type {
			continue
		}
		users := c.declared.affectedBy(source.Set{name: true})
		for _, statement := range c.Run.Statements[:define.Statement+1] {
			for mentioned := range source.Mentions(statement) {
				if users[mentioned] && mentioned != name && !slices.ContainsFunc(c.Run.Statements, spansCell) {
					return define.Statement
				}
			}
		}
	}
	return -1
}

// spansCell reports whether a statement needs the cell to run as one function.
func spansCell(statement ast.Stmt) (spans bool) {
	ast.Inspect(statement, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.DeferStmt, *ast.ReturnStmt:
			spans = true
		case *ast.BranchStmt:
			spans = spans || node.Tok == token.GOTO
		}
		_, literal := node.(*ast.FuncLit)
		return !literal
	})
	return spans
}

// Outcome returns the change that follows a run in which only some of change.Defines were
// reached: the others' names go back to what they were. It returns nil if nothing has to change.
func (c *Catalog) Outcome(change *Change, reached func(define int) bool) (*Change, error) {
	wanted := map[string]string{}
	for _, define := range change.Defines {
		wanted[define.Variable.Name()] = change.declared.Variables[define.Variable.Name()]
	}
	for i, define := range change.Defines {
		if reached(i) {
			wanted[define.Variable.Name()] = define.Type
		}
	}
	maps.DeleteFunc(wanted, func(name, text string) bool { return change.World.Variables[name] == text })
	if len(wanted) == 0 {
		return nil, nil
	}
	w, changed := change.World.clone(), source.Set{}
	for name, text := range wanted {
		changed[name] = true
		w.undeclare(name)
		if decl := change.declared.Decls[name]; text != "" {
			w.Variables[name] = text
		} else if decl != nil {
			w.store(decl)
		}
	}
	return c.reconcile(w, changed)
}
